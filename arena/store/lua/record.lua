-- Stores a game, adds it to every tally and index, and frees its seats. ../recording.py makes the plan.
local heat, game, plan = ARGV[1], ARGV[2], cjson.decode(ARGV[3])
local function blob(place) return ARGV[3 + place] end
local MOST_EVICTIONS = 200

refuse_if_held()
local claim, entry = end_claim(heat, game)
if not claim then return 0 end
local tournament = tournament_key(claim.tournament)
put_entry(claim.tournament, entry)
redis.call('HSET', tournament .. ':games', claim.number, blob(1))

for key, sums in pairs(plan.sums) do
  for field, amount in pairs(sums) do redis.call('HINCRBY', key, field, amount) end
end
for key, item in pairs(plan.lists) do redis.call('RPUSH', key, item) end
for bot, version in pairs(plan.versions) do
  if version > number_in(tournament, 'version:' .. bot) then redis.call('HSET', tournament, 'version:' .. bot, version) end
end

for bot, forfeited in pairs(plan.forfeited) do
  local streak = number_in(STREAKS, bot)
  if not forfeited then redis.call('HSET', SEEN, bot, plan.at) end
  -- Only a probe or a check brings back a bot that is down: not a game that it played before it died.
  if streak < FORFEITS_TO_GO_DOWN then
    if forfeited then
      redis.call('HSET', STREAKS, bot, streak + 1)
      if streak + 1 == FORFEITS_TO_GO_DOWN then redis.call('HINCRBY', SERIALS, 'roster', 1) end
    elseif streak > 0 then
      redis.call('HDEL', STREAKS, bot)
    end
  end
end

for key, place in pairs(plan.notes) do
  redis.call('HSET', key, game, blob(place))
  redis.call('RPUSH', key .. ':order', game)
  local size = redis.call('HINCRBY', key, 'size', #blob(place))
  for _ = 1, MOST_EVICTIONS do
    if size <= plan.note_bytes then break end
    local oldest = redis.call('LPOP', key .. ':order')
    size = redis.call('HINCRBY', key, 'size', -redis.call('HSTRLEN', key, oldest))
    redis.call('HDEL', key, oldest)
  end
end
for _, fault in ipairs(plan.faults) do
  redis.call('LPUSH', fault[1], blob(fault[2]))
  redis.call('LTRIM', fault[1], 0, plan.faults_kept - 1)
end
return 1
