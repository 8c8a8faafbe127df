-- What every script of a job begins with. KEYS[1] is the job's own key; all others
-- are made from it, and so share its hash tag. ARGV[1] is the input, as JSON.

local input = cjson.decode(ARGV[1])
local jobKey = KEYS[1]
local prefix = jobKey:sub(1, -#'job' - 1)
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000) ---@type integer milliseconds

---@param name string
---@return string key of the run that the input names
local function key(name) return prefix .. input.run .. ':' .. name end

---@param hash string
---@param field string|integer
---@return table|nil
local function load(hash, field)
  local text = redis.call('HGET', hash, field)
  return text and cjson.decode(text) or nil
end

---@param hash string
---@param field string|integer
---@param value table
local function save(hash, field, value) redis.call('HSET', hash, field, cjson.encode(value)) end

---@param counts table<string, integer>
---@param name string
---@param n integer
local function add(counts, name, n)
  local sum = (counts[name] or 0) + n
  counts[name] = sum ~= 0 and sum or nil
end

---@return table|nil run that the input names, unless the job is another or is going
local function loadRun()
  local job = redis.call('HMGET', jobKey, 'id', 'deleting')
  return job[1] == input.job and not job[2] and load(prefix .. 'runs', input.run) or nil
end

-- A job that has lost items which feeds hold takes a new identity, under which every
-- feed begins afresh.
---@param id string
---@return string reply
local function renew(id)
  redis.call('HSET', jobKey, 'id', id, 'renewed', input.job)
  return '{"gone":"items"}'
end

---@return string reply when there is no run to load
local function gone()
  return redis.call('HGET', jobKey, 'renewed') == input.job and '{"gone":"items"}' or '{"gone":"job"}'
end

---@return string[] the run's workers whose time has not run out
local function liveWorkers() return redis.call('ZRANGE', key('workers'), now, '+inf', 'BYSCORE') end

---@param run table
---@return boolean
local function isComplete(run) return run.status == 'crawled' or run.status == 'finished' end
