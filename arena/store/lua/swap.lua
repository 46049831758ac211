-- Ends a restore or a migration: draft keys take the place of a store's. Gives 0 if the hold has lapsed.
-- Alone among the scripts, its work grows with the store. Nothing else may run halfway through it.
local token, drafts, root, erases_the_rest = ARGV[1], ARGV[2], ARGV[3], ARGV[4] == '1'

if redis.call('GET', HELD) ~= token then return 0 end
local written = redis.call('KEYS', drafts .. PREFIX .. '*')
local obsolete = redis.call('SMEMBERS', drafts .. OBSOLETE)
if erases_the_rest then
  for _, key in ipairs(redis.call('KEYS', root .. PREFIX .. '*')) do
    if key:sub(1, #LIVE) ~= LIVE then redis.call('UNLINK', key) end
  end
end
redis.call('UNLINK', drafts .. OBSOLETE, BOT_CHANGES, QUEUE_CHANGES)
for _, key in ipairs(obsolete) do redis.call('UNLINK', root .. key) end
for _, key in ipairs(written) do redis.call('RENAME', key, root .. key:sub(#drafts + 1)) end
return 1
