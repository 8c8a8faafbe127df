-- Describes the job and one of its runs, by default the latest, and writes nothing.

local job = redis.call('HMGET', jobKey, 'format', 'id', 'spider', 'args', 'key', 'latest', 'paused', 'deleting')
local memory = redis.pcall('INFO', 'memory', 'persistence')
local look = {
  now = now, format = tonumber(job[1]), job = job[2] or nil, spider = job[3] or nil, args = job[4] or nil, key = job[5] or nil,
  latest = tonumber(job[6]), paused = job[7] and true, deleting = job[8] and true,
}
if type(memory) == 'string' then
  look.eviction, look.forgetful = memory:match('maxmemory_policy:(%S+)'), memory:match('aof_enabled:0') and true
end
if not look.format or look.format > input.format or look.deleting then return cjson.encode(look) end
input.run = input.run ~= 0 and input.run or look.latest
look.run = load(prefix .. 'runs', input.run)
for i, worker in ipairs(liveWorkers()) do
  local member = load(key('members'), worker)
  member.name, member.leases = worker, redis.call('HLEN', key('leases:' .. worker))
  look.workers = look.workers or {}
  look.workers[i] = member
end
return cjson.encode(look)
