-- Opens or renews a heat's lease, which covers all its games. A lapsed one is never renewed.
local heat, seconds, is_new = ARGV[1], tonumber(ARGV[2]), ARGV[3] == 'open'

if not is_new and not has_lease(heat) then return 0 end
redis.call('ZREM', LEASES, heat)
redis.call('ZADD', LEASES, now() + seconds, heat)
return 1
