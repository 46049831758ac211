-- Stores an account under the next id, and gives that id, or nothing if the name is taken.
-- `fields` is the account's JSON from just after its id.
local name_key, key_hash, fields = ARGV[1], ARGV[2], ARGV[3]

if is_held() then return redis.error_reply(HELD_ERROR) end
if redis.call('HEXISTS', ACCOUNT_NAMES, name_key) == 1 then return nil end
local id = redis.call('HLEN', ACCOUNTS) + 1
redis.call('HSET', ACCOUNTS, id, '{"id":' .. id .. ',' .. fields)
redis.call('HSET', ACCOUNT_NAMES, name_key, id)
if key_hash ~= '' then redis.call('HSET', ACCOUNT_KEYS, key_hash, id) end
return id
