-- Puts one of a heat's games back, unplayed.
if is_held() then return redis.error_reply(HELD_ERROR) end
put_back(ARGV[1], ARGV[2])
