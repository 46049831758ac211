-- Says that an API process is there to hold WebSockets.
redis.call('HDEL', CONNECTIONS, ARGV[1])
redis.call('HSET', CONNECTIONS, ARGV[1], now())
