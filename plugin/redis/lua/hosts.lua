-- The fleet's frontier, which mirrors one machine's. Each host has a queue, and is in
-- "ready" whenever it may have a request to lease. A lease reserves a place at its
-- host, which becomes a transfer when the worker enters.

---@class Host
---@field reserved integer leases that have not entered
---@field transfers integer
---@field started integer when the last transfer did
---@field ended integer
---@field gap integer
---@field floor integer
---@field held integer until when
---@field ceiling integer on concurrency, while it is overloaded
---@field penalty integer
---@field slowed integer when
---@field wanted integer until when a waiting transfer goes before new leases
---@field limit integer the concurrency that was last asked for

local hostFields = { 'reserved', 'transfers', 'started', 'ended', 'gap', 'floor', 'held', 'ceiling', 'penalty', 'slowed', 'wanted', 'limit' }
local hosts, offered = {}, {}

---@param slot string
---@return Host
local function host(slot)
  if not hosts[slot] then
    local packed = redis.call('HGET', key('hosts'), slot)
    local values, h = packed and cmsgpack.unpack(packed) or {}, {}
    for i, field in ipairs(hostFields) do h[field] = values[i] or 0 end
    hosts[slot] = h
  end
  return hosts[slot]
end

---@param h Host
---@return integer when the next transfer may start
local function readyAt(h)
  local gap = math.max(h.gap, h.penalty, h.floor)
  return math.max(h.held, gap > 0 and h.started + gap or 0, h.floor > 0 and h.ended + h.floor or 0)
end

---@param h Host
---@param limit integer
---@return integer
local function limitOf(h, limit) return h.ceiling > 0 and math.min(h.ceiling, limit) or limit end

local function saveHosts()
  for slot, h in pairs(hosts) do
    if h.reserved + h.transfers + h.floor + h.ceiling + h.penalty == 0 and math.max(readyAt(h), h.wanted) <= now then
      redis.call('HDEL', key('hosts'), slot)
    else
      local values = {}
      for i, field in ipairs(hostFields) do values[i] = h[field] end
      redis.call('HSET', key('hosts'), slot, cmsgpack.pack(values))
    end
  end
end

---@param slot string
local function offer(slot)
  if not offered[slot] then
    offered[slot] = true
    redis.call('ZADD', key('ready'), 'NX', now, slot)
  end
end

---@param id integer|string
---@param slot string
---@param priority integer|string
---@param wait integer|nil
local function enqueue(id, slot, priority, wait)
  if wait then
    redis.call('ZADD', key('later'), now + wait, id .. ' ' .. priority .. ' ' .. slot)
  else
    redis.call('ZADD', key('queue:' .. slot), 0 - priority, string.format('%012d', id)) -- padded, to sort by age
    offer(slot)
  end
end

-- A lease is a field of its worker's hash: "RESERVED PRIORITY SLOT".
local leasePattern = '^(%d) (%S+) (.*)$'

---@param run table
---@param worker string
---@param id integer|string
---@param lease string
---@return string slot, string priority
local function endLease(run, worker, id, lease)
  local reserved, priority, slot = lease:match(leasePattern)
  redis.call('HDEL', key('leases:' .. worker), id)
  run.leased = run.leased - 1
  if reserved == '1' then
    host(slot).reserved = host(slot).reserved - 1
    offer(slot)
  end
  return slot, priority
end

---@param run table
---@param worker string
local function giveBack(run, worker)
  local leases = redis.call('HGETALL', key('leases:' .. worker))
  for i = 1, #leases, 2 do enqueue(leases[i], endLease(run, worker, leases[i], leases[i + 1])) end
end

-- retire takes from a worker all that it holds. Its name is its fencing token, and is
-- never used again. Its last reply stays a while, in case that never arrived.
---@param run table
---@param worker string
local function retire(run, worker)
  giveBack(run, worker)
  for _, slot in ipairs(redis.call('HVALS', key('turns:' .. worker))) do
    host(slot).transfers = host(slot).transfers - 1
    offer(slot)
  end
  for role, owner in pairs(run.roles) do
    if owner == worker then run.roles[role] = nil end
  end
  redis.call('DEL', key('turns:' .. worker))
  redis.call('ZREM', key('workers'), worker)
  redis.call('HDEL', key('members'), worker)
  redis.call('EXPIRE', key('reply:' .. worker), 24 * 3600)
end

---@param run table
local function retireSilent(run)
  for _, worker in ipairs(redis.call('ZRANGE', key('workers'), '-inf', '(' .. now, 'BYSCORE')) do retire(run, worker) end
end
