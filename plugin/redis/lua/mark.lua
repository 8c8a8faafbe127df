-- Makes a write that replicas and the disk can be waited for, and says how far the run
-- had come by then. The witness is the newest item that feeds were allowed: if it is
-- not as it was, they hold items that the job has lost, whose ids will be given again.

---@param id integer
---@return string
local function digest(id)
  local entry = redis.call('XRANGE', key('items'), id, id)[1]
  return entry and redis.sha1hex(table.concat(entry[2], '\n')) or ''
end

local run = loadRun()
if not run then return gone() end
local witness = input.witness
if witness and witness.id > (run.trimmed_item or 0) and digest(witness.id) ~= witness.digest then
  return renew(input.new_job)
end
if input.worker and (tonumber(redis.call('HGET', key('reply:' .. input.worker), 'number')) or -1) < input.number then
  return '{"gone":"writes"}'
end
redis.call('HINCRBY', jobKey, 'marks', 1)
return cjson.encode({ now = now, run = run, witness = run.last_item >= run.first_item and { id = run.last_item, digest = digest(run.last_item) } or nil })
