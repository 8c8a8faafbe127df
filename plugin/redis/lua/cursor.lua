-- Stores a feed's cursor, which is ARGV[2], unless the worker has lost the feed's role.

local run = loadRun()
if not run then return gone() end
if input.role and run.roles[input.role] ~= input.worker then return '{"gone":"leases"}' end
redis.call('HSET', prefix .. 'cursors', input.name, ARGV[2])
return '{}'
