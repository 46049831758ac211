"""All that a Redis holds, in a form that can be compared."""

from arena.store import keys


def contents(redis, with_serials=False):
    """A restore changes the serials and the streams of changes, so they are left out unless asked for."""
    read = {
        b"string": redis.get,
        b"list": lambda key: redis.lrange(key, 0, -1),
        b"set": redis.smembers,
        b"hash": redis.hgetall,
        b"zset": lambda key: redis.zrange(key, 0, -1, withscores=True),
        b"stream": redis.xrange,
    }
    return {
        key: read[redis.type(key)](key)
        for key in redis.scan_iter()
        if with_serials or key.decode() not in (keys.SERIALS, keys.BOT_CHANGES, keys.QUEUE_CHANGES)
    }
