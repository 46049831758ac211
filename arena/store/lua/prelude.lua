-- Functions that every script can use. ../scripts.py declares the keys and constants, from ../keys.py.
--
-- A script that fails halfway keeps its writes, so each checks first and writes last. A full Redis refuses
-- a script only at its first write, and never for a removal: those that must go on start with one.

-- Gives the time by Redis's clock, since the workers' clocks may disagree.
local function now()
  local time = redis.call('TIME')
  return time[1] + time[2] / 1e6
end

-- A script that changes stored data starts with: if is_held() then return redis.error_reply(HELD_ERROR) end
local function is_held()
  return redis.call('EXISTS', HELD) == 1
end

local function number_in(key, field)
  return tonumber(redis.call('HGET', key, field)) or 0
end

local function note_change(stream, id)
  redis.call('XADD', stream, 'MAXLEN', '~', CHANGES_KEPT, '*', 'id', id)
end

-- Gives a mark for a stream's latest change, and the ids that have changed since an earlier mark. It gives no
-- ids if that mark is gone, as after a restore or many changes: anything may then have changed.
local function changes_since(stream, mark)
  local changes = mark ~= '' and redis.call('XRANGE', stream, mark, '+') or {}
  if not changes[1] or changes[1][1] ~= mark then
    local latest = redis.call('XREVRANGE', stream, '+', '-', 'COUNT', 1)[1]
    return latest and latest[1] or ''
  end
  local ids, is_listed = {}, {}
  for place = 2, #changes do
    local id = changes[place][2][2]
    if not is_listed[id] then ids[#ids + 1], is_listed[id] = id, true end
  end
  return changes[#changes][1], ids
end

local function note_bot_change(bot)
  redis.call('HINCRBY', SERIALS, BOTS_SERIAL, 1)
  note_change(BOT_CHANGES, bot)
end

-- Stores how many games in a row a bot has forfeited.
local function set_streak(bot, streak)
  if streak > 0 then
    redis.call('HSET', STREAKS, bot, streak)
  elseif redis.call('HDEL', STREAKS, bot) == 0 then
    return
  end
  note_change(QUEUE_CHANGES, STREAK_CHANGE .. bot)
end

local function has_lease(heat)
  return (tonumber(redis.call('ZSCORE', LEASES, heat)) or 0) > now()
end

local function get_connection(bot)
  local json = redis.call('HGET', CONNECTIONS, bot)
  return json and cjson.decode(json)
end

-- Tells whether an API process is listening on its channel, and its heartbeat is under 3 s old.
local function is_serving(server)
  return number_in(CONNECTIONS, server) > now() - 3 and redis.call('PUBSUB', 'NUMSUB', server)[2] > 0
end

-- Tells whether a connected bot takes new games now, and would play them with this code.
local function is_ready(bot, code_digest)
  local connection = get_connection(bot)
  return connection and not connection.draining and connection.code_digest == code_digest
    and is_serving(connection.server)
end

local function get_progress(id)
  local json = redis.call('HGET', QUEUE, id)
  return json and cjson.decode(json)
end

local function put_progress(id, progress)
  redis.call('HSET', QUEUE, id, cjson.encode(progress))
  note_change(QUEUE_CHANGES, id)
end

local function set_status(id, status)
  local old, list, place, owner = unpack(redis.call('HMGET', tournament_key(id), 'status', 'list', 'place', 'owner'))
  redis.call('ZREM', list .. old, id)
  redis.call('ZADD', list .. status, place, id)
  redis.call('HSET', tournament_key(id), 'status', status)
  if status ~= 'running' then redis.call('SREM', account_tournaments_key(owner), id) end
end

-- Gives a heat's claim on a game and its tournament's progress, or nothing if the heat has no such claim.
local function find_claim(heat, game)
  local json = redis.call('HGET', claims_key(heat), game)
  if not json then return nil end
  local claim = cjson.decode(json)
  return claim, assert(get_progress(claim.tournament), 'a claimed game has no unfinished tournament')
end

-- Ends a claim and frees its seats. The caller stores the progress.
local function end_claim(heat, game, claim, progress)
  redis.call('HDEL', claims_key(heat), game)
  for counter in pairs(claim.limits) do
    if redis.call('HINCRBY', IN_PLAY, counter, -1) <= 0 then redis.call('HDEL', IN_PLAY, counter) end
  end
  progress.playing = progress.playing - 1
end

local function put_back(heat, game)
  local claim, progress = find_claim(heat, game)
  if not claim then return end
  end_claim(heat, game, claim, progress)
  if not progress.cancelled then
    redis.call('SETBIT', begun_key(claim.tournament), claim.number, 0)
    progress.left = progress.left + 1
    progress.cursor = math.min(progress.cursor, claim.number)
  end
  put_progress(claim.tournament, progress)
end
