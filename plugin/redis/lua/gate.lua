-- The operations of an exchange that pace hosts, and the leasing that obeys them.

local worker = input.worker
local leasesKey, turnsKey = key('leases:' .. worker), key('turns:' .. worker)
local leastPenalty, lookAgain = 50, 10

---@type table<string, fun(op: table, run: table, member: table): table|nil>
local ops = {}

function ops.enter(op)
  local h = host(op.slot)
  h.floor = math.max(h.floor, op.floor or 0)
  local wait = readyAt(h) - now
  if h.transfers >= limitOf(h, op.limit) then wait = math.max(wait, lookAgain) end
  if wait > 0 then
    h.wanted = math.max(h.wanted, now + wait + 5 * lookAgain)
    return { wait = wait }
  end
  local reserved, priority, slot = (op.id and redis.call('HGET', leasesKey, op.id) or ''):match(leasePattern)
  if reserved == '1' then
    redis.call('HSET', leasesKey, op.id, '0 ' .. priority .. ' ' .. slot)
    host(slot).reserved = host(slot).reserved - 1
    offer(slot)
  end
  h.transfers, h.started, h.gap, h.limit, h.wanted = h.transfers + 1, now, op.wait or 0, op.limit, 0
  redis.call('HSET', turnsKey, op.turn, op.slot)
end

function ops.leave(op)
  if redis.call('HDEL', turnsKey, op.turn) == 0 then return end
  local h = host(op.slot)
  h.transfers, h.ended = h.transfers - 1, now
  offer(op.slot)
  if not op.healthy then return end
  if h.penalty > 0 then
    h.penalty = h.penalty >= leastPenalty and math.floor(h.penalty * 3 / 4) or 0
  elseif h.ceiling > 0 then
    h.ceiling = h.ceiling < h.limit and h.ceiling + 1 or 0
  end
end

function ops.floor(op)
  local h = host(op.slot)
  h.floor, h.ended = op.wait or 0, now -- the robots.txt that gave it has only just come
end

function ops.hold(op)
  local h = host(op.slot)
  h.held = math.max(h.held, now + (op.wait or 0))
end

function ops.slow(op)
  local h = host(op.slot)
  if h.slowed >= h.started then return end -- it answers a request from before the last slowing
  h.slowed = now
  local limit = limitOf(h, h.limit)
  if limit > 1 then
    h.ceiling = math.floor(limit / 2)
  else
    h.penalty = math.min(math.max(leastPenalty, math.floor(h.penalty * 3 / 2)), op.wait or 0)
  end
end

function ops.release(op, run)
  local lease = redis.call('HGET', leasesKey, op.id)
  if not lease then return end
  local slot, priority = endLease(run, worker, op.id, lease)
  enqueue(op.id, slot, priority, op.wait)
end

local function queueDue()
  for _, due in ipairs(redis.call('ZRANGE', key('later'), '-inf', now, 'BYSCORE', 'LIMIT', 0, 1000)) do
    local id, priority, slot = due:match('^(%d+) (%S+) (.*)$')
    redis.call('ZREM', key('later'), due)
    enqueue(id, slot, priority)
  end
end

---@param slot string
---@param newest boolean
---@return integer|nil id, integer|nil priority
local function pop(slot, newest)
  local queue = key('queue:' .. slot)
  local first = redis.call('ZRANGE', queue, 0, 0, 'WITHSCORES')
  if not first[1] then return nil end
  local id = newest and redis.call('ZRANGE', queue, first[2], first[2], 'BYSCORE', 'REV', 'LIMIT', 0, 1)[1] or first[1]
  redis.call('ZREM', queue, id)
  return tonumber(id), 0 - first[2]
end

-- leaseFrom leases a request only if its host could take it now, so that no worker
-- holds work that another could be doing.
---@param run table
---@param slot string
---@param demand table
---@return table|nil
local function leaseFrom(run, slot, demand)
  local h, pace = host(slot), demand.slots and demand.slots[slot] or demand.pace
  local spaced = pace.spaced or h.gap + h.floor + h.penalty > 0
  local at = math.max(readyAt(h), h.wanted)
  local id, priority
  if h.reserved + h.transfers < limitOf(h, pace.limit) and not (spaced and h.reserved > 0) then
    if at > now then
      redis.call('ZADD', key('ready'), at, slot)
      return nil
    end
    id, priority = pop(slot, demand.newest)
  end
  if not id then
    redis.call('ZREM', key('ready'), slot) -- whatever changes that offers it again
    return nil
  end
  redis.call('ZADD', key('ready'), now, slot)
  redis.call('HSET', leasesKey, id, '1 ' .. priority .. ' ' .. slot)
  h.reserved, run.leased = h.reserved + 1, run.leased + 1
  return {
    id = id, slot = slot, priority = priority,
    request = redis.call('HGET', key('requests'), id), attempts = redis.call('HGET', key('attempts'), id) or nil,
  }
end

-- take lets the hosts that have waited longest each give one request, in rounds.
---@param run table
---@param demand table
---@return table[]|nil leases, integer|nil wait until there may be more
local function take(run, demand)
  local most = math.min(demand.pages - redis.call('HLEN', leasesKey), 256)
  if demand.page_limit then most = math.min(most, demand.page_limit - run.session.pages - run.leased) end
  if most <= 0 then return nil end
  queueDue()
  local leases, visits = {}, 0
  repeat
    local slots = redis.call('ZRANGE', key('ready'), '-inf', now, 'BYSCORE', 'LIMIT', 0, most - #leases)
    for _, slot in ipairs(slots) do leases[#leases + 1] = leaseFrom(run, slot, demand) end
    visits = visits + #slots
  until #slots == 0 or #leases == most or visits > 2000
  local wait
  for _, name in ipairs({ 'ready', 'later' }) do
    local at = redis.call('ZRANGE', key(name), 0, 0, 'WITHSCORES')[2]
    if at then wait = math.min(wait or math.huge, math.max(at - now, 0)) end
  end
  return leases[1] and leases, wait
end
