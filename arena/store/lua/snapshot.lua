-- Reads all that choosing a game needs, as of one moment.
return {
  redis.call('HGET', SERIALS, BOTS_SERIAL),
  redis.call('ZCOUNT', LEASES, now(), '+inf'),
  redis.call('HGETALL', QUEUE),
  redis.call('HGETALL', IN_PLAY),
  redis.call('HGETALL', STREAKS),
}
