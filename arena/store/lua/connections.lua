-- Gives {every stored connection, the API processes that are serving}. The others' heartbeats are dropped.
local fields, connections, servers = redis.call('HGETALL', CONNECTIONS), {}, {}
for place = 1, #fields, 2 do
  local name = fields[place]
  if tonumber(name) then
    connections[#connections + 1] = fields[place + 1]
  elseif is_serving(name) then
    servers[#servers + 1] = name
  else
    redis.call('HDEL', CONNECTIONS, name)
  end
end
return {connections, servers}
