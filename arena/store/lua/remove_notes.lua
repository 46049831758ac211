-- Removes some games from a bot's notes, and from the order in which those are dropped. The games follow the keys.
local notes, order = ARGV[1], ARGV[2]

local size = number_in(notes, 'size')
for place = 3, #ARGV do
  size = size - redis.call('HSTRLEN', notes, ARGV[place])
  redis.call('HDEL', notes, ARGV[place])
end
local games = redis.call('LRANGE', order, 0, -1)
redis.call('UNLINK', order)
for _, game in ipairs(games) do
  if redis.call('HEXISTS', notes, game) == 1 then redis.call('RPUSH', order, game) end
end
if size > 0 then redis.call('HSET', notes, 'size', size) else redis.call('UNLINK', notes) end
