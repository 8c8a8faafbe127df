-- Adds items to the list KEYS[1], each once. The field ARGV[1] of the hash KEYS[2] has
-- the last id that was added. After it come pairs of an id and an item.

local last = tonumber(redis.call('HGET', KEYS[2], ARGV[1])) or 0
for i = 2, #ARGV, 2 do
  if tonumber(ARGV[i]) > last then
    redis.call('RPUSH', KEYS[1], ARGV[i + 1])
    last = tonumber(ARGV[i])
  end
end
redis.call('HSET', KEYS[2], ARGV[1], last)
return last
