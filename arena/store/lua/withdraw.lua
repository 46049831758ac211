-- Takes a bot out of a tournament: its games that have not begun become forfeits.
local id, bot = ARGV[1], ARGV[2]

if is_held() then return redis.error_reply(HELD_ERROR) end
local progress = get_progress(id)
if progress and redis.call('HSETNX', tournament_key(id), 'withdrawn:' .. bot, 1) == 1 then
  progress.withdrawn = progress.withdrawn or {}
  table.insert(progress.withdrawn, tonumber(bot))
  put_progress(id, progress)
end
