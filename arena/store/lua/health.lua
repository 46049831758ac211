-- Marks a bot 'up' or 'down' after a check or a probe, or else as its 'connection' now stands.
local bot, how, at = ARGV[1], ARGV[2], tonumber(ARGV[3])

if is_held() then return redis.error_reply(HELD_ERROR) end
local hosting = cjson.decode(redis.call('HGET', BOTS, bot) or '{}').hosting
local is_connected_bot = hosting and hosting.type == 'connected'
if how == 'connection' and not is_connected_bot then return end
local is_up = how ~= 'down' and (not is_connected_bot or is_ready(bot, hosting.code_digest) == true)

local was_up = number_in(STREAKS, bot) < FORFEITS_TO_GO_DOWN
if is_up then
  redis.call('HSET', SEEN, bot, at)
  set_streak(bot, 0)
  redis.call('HDEL', PROBES, bot)
else
  local failed = how == 'down' and cjson.decode(redis.call('HGET', PROBES, bot) or '[0]')[1] or 0
  set_streak(bot, FORFEITS_TO_GO_DOWN)
  redis.call('HSET', PROBES, bot, cjson.encode({failed + 1, at}))
end
if is_up ~= was_up then note_bot_change(bot) end
