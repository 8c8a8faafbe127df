-- Returns the batch of messages in progress, its name first, or nil. They move from the queue
-- KEYS[1] to the list KEYS[2], and stay there until some worker names the batch as done
-- in ARGV[1]; the messages that it could not use, from ARGV[4] on, then go to KEYS[3].
-- ARGV[2] is a name for the next batch, and ARGV[3] its greatest size. It also ends with the message that passes 8 MiB.

local queue, taken, refused = KEYS[1], KEYS[2], KEYS[3]
if redis.call('LINDEX', taken, 0) == ARGV[1] then
  for i = 4, #ARGV do redis.call('RPUSH', refused, ARGV[i]) end
  redis.call('DEL', taken)
end
if ARGV[3] == '0' then return nil end
if redis.call('EXISTS', taken) == 0 then
  local kind, messages = redis.call('TYPE', queue).ok, {}
  local pop, room = ({list = 'LPOP', set = 'SPOP', zset = 'ZPOPMAX'})[kind], 8 * 1024 * 1024
  if not pop and kind ~= 'none' then
    return redis.error_reply('WRONGTYPE ' .. queue .. ' is a ' .. kind .. ', not a list, set or sorted set')
  end
  while pop and #messages < tonumber(ARGV[3]) and room > 0 do
    local popped = redis.call(pop, queue, 1)
    if not popped or not popped[1] then break end
    messages[#messages + 1], room = popped[1], room - #popped[1]
  end
  if not messages[1] then return nil end
  redis.call('RPUSH', taken, ARGV[2], unpack(messages))
end
redis.call('LSET', taken, 0, redis.call('LINDEX', taken, 0)) -- a write of its own, which this worker can wait for
return redis.call('LRANGE', taken, 0, -1)
