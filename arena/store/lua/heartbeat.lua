-- Says that a worker is there, for so many seconds more.
local name, seconds, lag = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])

redis.call('HDEL', WORKERS, name)
redis.call('HSET', WORKERS, name, cjson.encode({ends = now() + seconds, lag_s = lag}))
