-- This stands before every script. ../keys.py describes the keys.
--
-- A script that fails halfway keeps its writes, so each checks first and writes last. A full Redis refuses
-- a script only at its first write, and never for a removal: those that must go on start with one.

local QUEUE, IN_PLAY, LEASES = 'arena:board', 'arena:in-play', 'arena:leases'
local SERIALS, STREAKS, PROBES, SEEN = 'arena:serials', 'arena:streaks', 'arena:probes', 'arena:seen'
local WORKERS, UPKEEP, HELD = 'arena:live:workers', 'arena:live:upkeep', 'arena:live:held'
local FORFEITS_TO_GO_DOWN = 3

local function tournament_key(id) return 'arena:t:' .. id end
local function begun_key(id) return 'arena:t:' .. id .. ':begun' end
local function claims_key(heat) return 'arena:heat:' .. heat end

-- Redis's clock, since the workers' clocks may disagree.
local function now()
  local time = redis.call('TIME')
  return time[1] + time[2] / 1e6
end

local function refuse_if_held()
  if redis.call('EXISTS', HELD) == 1 then error({err = 'HELD for a backup or a restore'}) end
end

local function number_in(key, field)
  return tonumber(redis.call('HGET', key, field)) or 0
end

local function has_lease(heat)
  return (tonumber(redis.call('ZSCORE', LEASES, heat)) or 0) > now()
end

local function get_entry(id)
  local json = redis.call('HGET', QUEUE, id)
  return json and cjson.decode(json)
end

local function put_entry(id, entry)
  redis.call('HSET', QUEUE, id, cjson.encode(entry))
end

local function set_status(id, status)
  local old, list, place, owner = unpack(redis.call('HMGET', tournament_key(id), 'status', 'list', 'place', 'owner'))
  redis.call('ZREM', list .. old, id)
  redis.call('ZADD', list .. status, place, id)
  redis.call('HSET', tournament_key(id), 'status', status)
  if status ~= 'running' then redis.call('SREM', 'arena:account:' .. owner .. ':tournaments', id) end
end

-- Ends a claim and frees its seats. Gives the claim and its tournament's entry, for the caller to put back,
-- or nothing if the heat has no such claim.
local function end_claim(heat, game)
  local json = redis.call('HGET', claims_key(heat), game)
  if not json then return nil end
  local claim = cjson.decode(json)
  local entry = get_entry(claim.tournament)
  redis.call('HDEL', claims_key(heat), game)
  for counter in pairs(claim.limits) do
    if redis.call('HINCRBY', IN_PLAY, counter, -1) <= 0 then redis.call('HDEL', IN_PLAY, counter) end
  end
  entry.playing = entry.playing - 1
  return claim, entry
end

local function put_back(heat, game)
  local claim, entry = end_claim(heat, game)
  if not claim then return end
  if not entry.cancelled then
    redis.call('SETBIT', begun_key(claim.tournament), claim.number, 0)
    entry.left = entry.left + 1
    entry.cursor = math.min(entry.cursor, claim.number)
  end
  put_entry(claim.tournament, entry)
end

