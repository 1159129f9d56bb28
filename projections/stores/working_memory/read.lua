-- ARGV: pairs of a subject's hash and a seq.
-- Gives applied and flushed, then for each subject that is held: its hash, its head, and a list of
-- its entries past that seq.
local at = redis.call('HMGET', KEYS[1], 'applied', 'flushed')
if not at[1] then return false end

local reply = {at[1], at[2]}
for i = 1, #ARGV, 2 do
  local key = KEYS[1] .. ':' .. ARGV[i]
  local head, first, last = unpack(redis.call('HMGET', key, 'head', 'first', 'last'))
  if head then
    local entries = {}
    for seq = math.max(first, ARGV[i + 1] + 1), tonumber(last) do
      entries[#entries + 1] = redis.call('HGET', key, seq)
    end
    reply[#reply + 1] = {ARGV[i], head, '[' .. table.concat(entries, ',') .. ']'}
  end
end
return reply
