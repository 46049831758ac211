-- No more of a tournament's games begin. It stays in the queue until those in play have ended.
local id = ARGV[1]

if is_held() then return redis.error_reply(HELD_ERROR) end
local progress = get_progress(id)
if progress and not progress.cancelled then
  set_status(id, 'cancelled')
  progress.cancelled, progress.left, progress.wanted = true, 0, nil
  put_progress(id, progress)
end
