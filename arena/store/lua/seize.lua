-- Begins a restore: holds every change until it ends, and marks the store's format as unusable meanwhile.
local token, format_key, mark = ARGV[1], ARGV[2], ARGV[3]

redis.call('DEL', HELD, format_key)
redis.call('MSET', HELD, token, format_key, mark)
