-- Returns up to ARGV[3] entries of the stream KEYS[1], from the id ARGV[1] to ARGV[2], as XRANGE
-- does. It stops once they have ARGV[4] bytes. Sizes are not known ahead, so it reads a few at a time.

local from, most, room, entries = ARGV[1], tonumber(ARGV[3]), tonumber(ARGV[4]), {}
local count = 1
while #entries < most do
  local some, largest = redis.call('XRANGE', KEYS[1], from, ARGV[2], 'COUNT', math.min(count, most - #entries)), 1
  if not some[1] then break end
  for _, entry in ipairs(some) do
    local size = 0
    for _, text in ipairs(entry[2]) do size = size + #text end
    entries[#entries + 1], room, largest = entry, room - size, math.max(largest, size)
    if room <= 0 then return entries end
  end
  from, count = '(' .. some[#some][1], math.max(1, math.min(32, math.floor(room / largest)))
end
return entries
