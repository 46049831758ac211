-- Takes or keeps the hold on all changes for so many milliseconds, or with 0 ends it.
local token, ms, is_new = ARGV[1], ARGV[2], ARGV[3] == 'take'

if redis.call('GET', HELD) ~= (not is_new and token) then return 0 end
redis.call('DEL', HELD)
if ms ~= '0' then redis.call('SET', HELD, token, 'PX', ms) end
return 1
