-- Stores a game, adds it to every tally and index, and frees its seats. ../recording.py makes the plan.
local heat, game, plan = ARGV[1], ARGV[2], cjson.decode(ARGV[3])
local function blob(place) return ARGV[3 + place] end
local MOST_EVICTIONS = 200

if is_held() then return redis.error_reply(HELD_ERROR) end
local claim, progress = find_claim(heat, game)
if not claim then return 0 end

-- Read every key that will be written. Whatever is wrong with one then fails here, with nothing changed.
local function check_numbers(key, fields)
  if #fields == 0 then return end
  for _, value in ipairs(redis.call('HMGET', key, unpack(fields))) do
    assert(not value or value:match('^-?%d+$'), key .. ' holds what is not a whole number')
  end
end
local function names_in(map)
  local names = {}
  for name in pairs(map) do names[#names + 1] = name end
  return names
end
assert(blob(1), 'the game is missing')
redis.call('HLEN', games_key(claim.tournament))
redis.call('HLEN', SEEN)
redis.call('XLEN', QUEUE_CHANGES)
redis.call('XLEN', BOT_CHANGES)
check_numbers(IN_PLAY, names_in(claim.limits))
check_numbers(STREAKS, names_in(plan.forfeited))
check_numbers(SERIALS, {BOTS_SERIAL})
for key, sums in pairs(plan.sums) do
  check_numbers(key, names_in(sums))
  for _, amount in pairs(sums) do assert(amount % 1 == 0, key .. ' would gain what is not a whole number') end
end
for key in pairs(plan.lists) do redis.call('LLEN', key) end
if plan.cpu then
  assert((redis.call('GET', plan.cpu.key) or '0'):match('^%d+$'), plan.cpu.key .. ' is not a whole number')
end
for _, notes in ipairs(plan.notes) do
  assert(blob(notes.blob), 'the notes are missing')
  check_numbers(notes.key, {'size'})
  redis.call('LLEN', notes.order_key)
end
for _, fault in ipairs(plan.faults) do
  assert(blob(fault.blob), 'a fault is missing')
  redis.call('LLEN', fault.key)
end

-- An account that was disabled or deleted during the game has had its other games recounted without this one.
local needs_recount = false
for _, bot in ipairs(plan.bots) do
  needs_recount = needs_recount or cjson.decode(redis.call('HGET', BOTS, bot) or '{}').disabled
end
if needs_recount then redis.call('HLEN', RECOUNTS) end

end_claim(heat, game, claim, progress)
put_progress(claim.tournament, progress)
redis.call('HSET', games_key(claim.tournament), claim.number, blob(1))
if needs_recount then redis.call('HSET', RECOUNTS, 'tournament:' .. claim.tournament, 0) end

for key, sums in pairs(plan.sums) do
  for field, amount in pairs(sums) do redis.call('HINCRBY', key, field, amount) end
end
for key, item in pairs(plan.lists) do redis.call('RPUSH', key, item) end
if plan.cpu then
  redis.call('INCRBY', plan.cpu.key, plan.cpu.ms)
  redis.call('EXPIRE', plan.cpu.key, plan.cpu.kept_s)
end

for bot, forfeited in pairs(plan.forfeited) do
  local streak = number_in(STREAKS, bot)
  if not forfeited then redis.call('HSET', SEEN, bot, plan.at) end
  -- A game that began before the bot went down doesn't bring it back.
  if streak < FORFEITS_TO_GO_DOWN then
    if forfeited then
      set_streak(bot, streak + 1)
      if streak + 1 == FORFEITS_TO_GO_DOWN then note_bot_change(bot) end
    elseif streak > 0 then
      set_streak(bot, 0)
    end
  end
end

for _, notes in ipairs(plan.notes) do
  redis.call('HSET', notes.key, game, blob(notes.blob))
  redis.call('RPUSH', notes.order_key, game)
  local size = redis.call('HINCRBY', notes.key, 'size', #blob(notes.blob))
  for _ = 1, MOST_EVICTIONS do
    local oldest = size > plan.note_bytes and redis.call('LPOP', notes.order_key)
    if not oldest then break end
    size = redis.call('HINCRBY', notes.key, 'size', 0 - redis.call('HSTRLEN', notes.key, oldest))
    redis.call('HDEL', notes.key, oldest)
  end
end
for _, fault in ipairs(plan.faults) do
  redis.call('LPUSH', fault.key, blob(fault.blob))
  redis.call('LTRIM', fault.key, 0, plan.faults_kept - 1)
end
return 1
