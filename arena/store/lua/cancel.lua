-- No more of a tournament's games begin. It stays on the board until those in play have ended.
local id = ARGV[1]

refuse_if_held()
local entry = get_entry(id)
if entry and not entry.cancelled then
  set_status(id, 'cancelled')
  entry.cancelled, entry.left, entry.wanted = true, 0, nil
  put_entry(id, entry)
end
