-- Stores a bot's connection in place of any other, and gives an Opening of ../connections.py.
local new, only_resumes = cjson.decode(ARGV[1]), ARGV[2] == '1'

local old = get_connection(new.bot)
if old and only_resumes and old.session ~= new.session then return 0 end
local opening = not old and 1 or is_serving(old.server) and 2 or 3
redis.call('HDEL', CONNECTIONS, new.bot)
redis.call('HSET', CONNECTIONS, new.bot, ARGV[1])
return opening
