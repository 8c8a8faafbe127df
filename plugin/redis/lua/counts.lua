-- The run's record is read, written and sent whole in every exchange. A table of sources
-- has counts for each of thousands of sessions, so those are kept apart and sent as they change.

---@param run table
local function setSessionCountsApart(run)
  for name, n in pairs(run.counts) do
    if name:sub(1, #'session/') == 'session/' then
      run.counts[name], run.count_version = nil, (run.count_version or 0) + 1
      redis.call('HINCRBY', key('counts'), name, n)
      redis.call('ZADD', key('count_changes'), run.count_version, name)
    end
  end
end

---@param run table
---@return table<string, integer>|nil those that have changed since the worker last heard
local function changedCounts(run)
  if (run.count_version or 0) <= input.counts then return nil end
  local changed = {}
  for _, name in ipairs(redis.call('ZRANGE', key('count_changes'), input.counts + 1, '+inf', 'BYSCORE')) do
    changed[name] = tonumber(redis.call('HGET', key('counts'), name))
  end
  return changed
end
