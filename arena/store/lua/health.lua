-- Notes how a check or a probe went. One that passes brings a bot back, and one that fails puts it down.
local bot, is_up, at = ARGV[1], ARGV[2] == '1', tonumber(ARGV[3])

if is_held() then return redis.error_reply(HELD_ERROR) end
local was_up = number_in(STREAKS, bot) < FORFEITS_TO_GO_DOWN
if is_up then
  redis.call('HSET', SEEN, bot, at)
  redis.call('HDEL', STREAKS, bot)
  redis.call('HDEL', PROBES, bot)
else
  local failed = cjson.decode(redis.call('HGET', PROBES, bot) or '[0]')[1]
  redis.call('HSET', STREAKS, bot, FORFEITS_TO_GO_DOWN)
  redis.call('HSET', PROBES, bot, cjson.encode({failed + 1, at}))
end
if is_up ~= was_up then redis.call('HINCRBY', SERIALS, BOTS_SERIAL, 1) end
