-- Pauses or resumes the job, or deletes some of it. The job's own key goes last and
-- bars every worker until then, so that a deletion that is cut off can be run again.

local latest = redis.call('HGET', jobKey, 'latest')
if not latest then return '{}' end
if input.action == 'pause' then
  redis.call('HSET', jobKey, 'paused', 1)
elseif input.action == 'resume' then
  redis.call('HDEL', jobKey, 'paused')
else
  input.run = latest
  if #liveWorkers() > 0 then return '{"gone":"busy"}' end
  redis.call('HSET', jobKey, 'deleting', 1)
  local found = redis.call('SCAN', input.scan or '0', 'MATCH', prefix .. '*', 'COUNT', 5000)
  for _, name in ipairs(found[2]) do
    if name ~= jobKey then redis.call('UNLINK', name) end
  end
  if found[1] ~= '0' then return cjson.encode({ scan = found[1] }) end
  redis.call('DEL', jobKey)
end
return '{}'
