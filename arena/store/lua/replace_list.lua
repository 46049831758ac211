-- Puts a draft in the place of a list's first items. Those that have been added to the list since are kept.
local list, draft, replaced = ARGV[1], ARGV[2], ARGV[3]

for _, item in ipairs(redis.call('LRANGE', list, replaced, -1)) do redis.call('RPUSH', draft, item) end
redis.call('UNLINK', list)
if redis.call('EXISTS', draft) == 1 then
  redis.call('RENAME', draft, list)
  redis.call('PERSIST', list)
end
