-- Reads the bots that have changed since a mark, or else all: {serial, mark, 1 if all, their JSON, their streaks}.
local mark, ids = changes_since(BOT_CHANGES, ARGV[1])

local serial = number_in(SERIALS, BOTS_SERIAL)
if not ids then return {serial, mark, 1, redis.call('HVALS', BOTS), redis.call('HGETALL', STREAKS)} end
local bots, streaks = {}, {}
for _, id in ipairs(ids) do
  bots[#bots + 1] = redis.call('HGET', BOTS, id) or nil
  streaks[#streaks + 1] = id
  streaks[#streaks + 1] = number_in(STREAKS, id)
end
return {serial, mark, 0, bots, streaks}
