-- Takes or keeps the lock on the upkeep for so many milliseconds, unless another worker has it.
local name, ms = ARGV[1], ARGV[2]

local holder = redis.call('GET', UPKEEP)
if holder and holder ~= name then return 0 end
redis.call('DEL', UPKEEP)
redis.call('SET', UPKEEP, name, 'PX', ms)
return 1
