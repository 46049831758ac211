-- Takes those of the chosen games that can still begin, and gives their places in the list.
local heat, bots_serial = ARGV[1], tonumber(ARGV[2])
local games, marks = cjson.decode(ARGV[3]), cjson.decode(ARGV[4])

if is_held() then return redis.error_reply(HELD_ERROR) end
-- A choice made from an old list of bots may have a bot's old URL, version or limit, or one since retired.
if not has_lease(heat) or number_in(SERIALS, BOTS_SERIAL) ~= bots_serial then return {} end

local progresses = {}
local function progress_of(id)
  if progresses[id] == nil then progresses[id] = get_progress(id) end
  return progresses[id]
end

local function is_begun(id, number)
  return redis.call('GETBIT', begun_key(id), number) == 1
end

local function can_begin(game)
  local progress = progress_of(game.tournament)
  if not progress or progress.cancelled or is_begun(game.tournament, game.number) then return false end
  for counter, most in pairs(game.limits) do
    if number_in(IN_PLAY, counter) >= most then return false end
  end
  for _, bot in ipairs(game.bots) do
    local streak = number_in(STREAKS, bot)
    if streak > 0 and streak + number_in(IN_PLAY, bot) >= FORFEITS_TO_GO_DOWN then return false end
  end
  for bot, code_digest in pairs(game.connected) do
    if not is_ready(bot, code_digest) then return false end
  end
  return true
end

local taken = {}
for place, game in ipairs(games) do
  if can_begin(game) then
    local progress = progress_of(game.tournament)
    redis.call('SETBIT', begun_key(game.tournament), game.number, 1)
    redis.call('HSET', claims_key(heat), game.id, cjson.encode(game))
    for counter in pairs(game.limits) do redis.call('HINCRBY', IN_PLAY, counter, 1) end
    progress.left, progress.playing = progress.left - 1, progress.playing + 1
    if not progress.running then
      progress.running = true
      set_status(game.tournament, 'running')
    end
    taken[#taken + 1] = place
  end
end

for id, mark in pairs(marks) do
  local progress = progress_of(id)
  if progress then progress.cursor, progress.wanted = mark.cursor, mark.wanted end
end
for id, progress in pairs(progresses) do
  if progress then
    if type(progress.wanted) ~= 'number' or is_begun(id, progress.wanted) then progress.wanted = nil end
    put_progress(id, progress)
  end
end
return taken
