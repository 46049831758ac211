-- Puts back some games of one lapsed lease: {how many, 1 if no lease has lapsed}.
local MOST_GAMES = 200

if is_held() then return redis.error_reply(HELD_ERROR) end
local heat = redis.call('ZRANGEBYSCORE', LEASES, '-inf', now(), 'LIMIT', 0, 1)[1]
if not heat then return {0, 1} end
local games = redis.call('HRANDFIELD', claims_key(heat), MOST_GAMES)
for _, game in ipairs(games) do put_back(heat, game) end
if #games < MOST_GAMES then redis.call('ZREM', LEASES, heat) end
return {#games, 0}
