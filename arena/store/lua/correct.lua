-- Moves some complete corrections into their tallies, and raises the tallies' serials, which ARGV names.
-- Gives {1 if there were none, the corrections' serial}.
local MOST_FIELDS = 500

local found = redis.call('HRANDFIELD', COMPLETE_CORRECTIONS, MOST_FIELDS, 'WITHVALUES')
if #found == 0 then return {1, number_in(SERIALS, CORRECTIONS_SERIAL)} end
if is_held() then return redis.error_reply(HELD_ERROR) end
for place = 1, #found, 2 do
  local key, field = unpack(cjson.decode(found[place]))
  redis.call('HDEL', COMPLETE_CORRECTIONS, found[place])
  -- A version with no count left must go from the tally, or it would still be fitted.
  if redis.call('HINCRBY', key, field, found[place + 1]) == 0 then redis.call('HDEL', key, field) end
end
redis.call('HINCRBY', SERIALS, CORRECTIONS_SERIAL, 1)
for _, serial in ipairs(ARGV) do
  if redis.call('HEXISTS', SERIALS, serial) == 1 then redis.call('HINCRBY', SERIALS, serial, 1) end
end
return {0, 0}
