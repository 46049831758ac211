-- Takes a bot out of a tournament: its games that have not begun become forfeits.
local id, bot = ARGV[1], ARGV[2]

refuse_if_held()
local entry = get_entry(id)
if entry and redis.call('HSETNX', tournament_key(id), 'withdrawn:' .. bot, 1) == 1 then
  entry.withdrawn = entry.withdrawn or {}
  table.insert(entry.withdrawn, tonumber(bot))
  put_entry(id, entry)
end
