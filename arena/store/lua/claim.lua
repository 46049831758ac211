-- Takes those of the chosen games that can still begin, and gives their places in the list.
local heat, roster_serial = ARGV[1], tonumber(ARGV[2])
local games, marks = cjson.decode(ARGV[3]), cjson.decode(ARGV[4])

refuse_if_held()
-- A choice made from an old roster may have a bot's old URL, version or limit, or one since retired.
if not has_lease(heat) or number_in(SERIALS, 'roster') ~= roster_serial then return {} end

local entries = {}
local function entry_of(id)
  if entries[id] == nil then entries[id] = get_entry(id) end
  return entries[id]
end

local function is_begun(id, number)
  return redis.call('GETBIT', begun_key(id), number) == 1
end

local function can_begin(game)
  local entry = entry_of(game.tournament)
  if not entry or entry.cancelled or is_begun(game.tournament, game.number) then return false end
  for counter, most in pairs(game.limits) do
    if number_in(IN_PLAY, counter) >= most then return false end
  end
  for _, bot in ipairs(game.bots) do
    local streak = number_in(STREAKS, bot)
    if streak > 0 and streak + number_in(IN_PLAY, bot) >= FORFEITS_TO_GO_DOWN then return false end
  end
  return true
end

local taken = {}
for place, game in ipairs(games) do
  if can_begin(game) then
    local entry = entry_of(game.tournament)
    redis.call('SETBIT', begun_key(game.tournament), game.number, 1)
    redis.call('HSET', claims_key(heat), game.id, cjson.encode(game))
    for counter in pairs(game.limits) do redis.call('HINCRBY', IN_PLAY, counter, 1) end
    entry.left, entry.playing = entry.left - 1, entry.playing + 1
    if not entry.running then
      entry.running = true
      set_status(game.tournament, 'running')
    end
    taken[#taken + 1] = place
  end
end

for id, mark in pairs(marks) do
  local entry = entry_of(id)
  if entry then entry.cursor, entry.wanted = mark.cursor, mark.wanted end
end
for id, entry in pairs(entries) do
  if entry then
    if type(entry.wanted) ~= 'number' or is_begun(id, entry.wanted) then entry.wanted = nil end
    put_entry(id, entry)
  end
end
return taken
