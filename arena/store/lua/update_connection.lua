-- Stores a connection's new state, or with '' removes it. Does nothing if another has taken its place.
local bot, id, json = ARGV[1], ARGV[2], ARGV[3]

local stored = get_connection(bot)
if stored and stored.id ~= id then return end
redis.call('HDEL', CONNECTIONS, bot)
if json ~= '' then redis.call('HSET', CONNECTIONS, bot, json) end
