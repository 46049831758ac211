-- Reads all that choosing a game needs, as of one moment. Of tournaments and streaks it gives those that have
-- changed since a mark, with '' or 0 for one that has ended, or else all.
local mark, ids = changes_since(QUEUE_CHANGES, ARGV[1] or '')

local tournaments, streaks = {}, {}
if not ids then tournaments, streaks = redis.call('HGETALL', QUEUE), redis.call('HGETALL', STREAKS) end
for _, id in ipairs(ids or {}) do
  local bot = id:match('^' .. STREAK_CHANGE .. '(.+)')
  local changed = bot and streaks or tournaments
  changed[#changed + 1] = bot or id
  changed[#changed + 1] = bot and number_in(STREAKS, bot) or redis.call('HGET', QUEUE, id) or ''
end
return {
  number_in(SERIALS, BOTS_SERIAL),
  redis.call('ZCOUNT', LEASES, now(), '+inf'),
  redis.call('HGETALL', IN_PLAY),
  mark,
  ids and 0 or 1,
  tournaments,
  streaks,
}
