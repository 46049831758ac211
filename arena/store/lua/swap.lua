-- Ends a restore: the keys that it has staged take the place of the store's. 0 if its hold has lapsed.
-- Alone among the scripts, its work grows with the store. Nothing else may run halfway through it.
local token, stage, prefix, live = ARGV[1], ARGV[2], ARGV[3], ARGV[4]

if redis.call('GET', HELD) ~= token then return 0 end
local staged = {}
for _, key in ipairs(redis.call('KEYS', prefix .. '*')) do
  if key:sub(1, #stage) == stage then
    staged[#staged + 1] = key
  elseif key:sub(1, #live) ~= live then
    redis.call('UNLINK', key)
  end
end
for _, key in ipairs(staged) do redis.call('RENAME', key, key:sub(#stage + 1)) end
return 1
