-- Reads a stretch of a bitmap that starts at its first clear bit at or after the byte of a game: {offset, bytes}.
local key, number, size = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])

local first = redis.call('BITPOS', key, 0, math.floor(number / 8))
if first < 0 then return {0, ''} end
local offset = math.floor(first / 8)
return {offset, redis.call('GETRANGE', key, offset, offset + size - 1)}
