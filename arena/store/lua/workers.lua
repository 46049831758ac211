-- Returns the heartbeats that still count, and deletes the rest.
local beats, alive, time = redis.call('HGETALL', WORKERS), {}, now()
for place = 1, #beats, 2 do
  if cjson.decode(beats[place + 1]).ends > time then
    alive[#alive + 1] = beats[place + 1]
  else
    redis.call('HDEL', WORKERS, beats[place])
  end
end
return alive
