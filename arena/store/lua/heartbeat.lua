-- Stores a worker's heartbeat, which counts for so many seconds.
local name, seconds, lag, host = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3]), ARGV[4]

-- A full Redis lets a script go on writing if its first write frees memory.
redis.call('HDEL', WORKERS, name)
redis.call('HSET', WORKERS, name, cjson.encode({ends = now() + seconds, lag_s = lag, host = host}))
