"""All that a Redis holds, in a form that can be compared."""

from arena.store import keys


def contents(redis, with_serials=False):
    """A restore changes the serials and the streams of changes, so they are left out unless asked for."""
    left_out = () if with_serials else (keys.SERIALS, keys.BOT_CHANGES, keys.QUEUE_CHANGES)
    names = [key for key in redis.keys("*") if key.decode() not in left_out]
    pipe = redis.pipeline(transaction=False)
    read = {
        b"string": pipe.get,
        b"list": lambda key: pipe.lrange(key, 0, -1),
        b"set": pipe.smembers,
        b"hash": pipe.hgetall,
        b"zset": lambda key: pipe.zrange(key, 0, -1, withscores=True),
        b"stream": pipe.xrange,
    }
    for key in names:
        pipe.type(key)
    for key, kind in zip(names, pipe.execute(), strict=True):
        read[kind](key)
    return dict(zip(names, pipe.execute(), strict=True))
