-- Ends a tournament that has no game in play or to begin.
local id = ARGV[1]

refuse_if_held()
local entry = get_entry(id)
if entry and entry.left == 0 and entry.playing == 0 then
  redis.call('HDEL', QUEUE, id)
  redis.call('DEL', begun_key(id), tournament_key(id) .. ':crashes')
  redis.call('HSET', tournament_key(id), 'finished_at', string.format('%.3f', now()))
  if not entry.cancelled then set_status(id, 'finished') end
end
