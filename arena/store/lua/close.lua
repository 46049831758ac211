-- Ends a tournament that has no game in play or to begin.
local id = ARGV[1]

if is_held() then return redis.error_reply(HELD_ERROR) end
local progress = get_progress(id)
if progress and progress.left == 0 and progress.playing == 0 then
  redis.call('HDEL', QUEUE, id)
  note_change(QUEUE_CHANGES, id)
  redis.call('DEL', begun_key(id), crashes_key(id))
  redis.call('HSET', tournament_key(id), 'finished_at', string.format('%.3f', now()))
  if not progress.cancelled then set_status(id, 'finished') end
end
