-- ARGV: start, end, then for each entry "subject offset erases head" and the entry itself.
local partition, progress, unflushed, flushed = unpack(KEYS)
local applied = tonumber(redis.call('HGET', partition, 'applied'))
if not applied or applied < tonumber(ARGV[1]) then return 0 end
if applied >= tonumber(ARGV[2]) then return 1 end

for i = 3, #ARGV, 2 do
  local subject, offset, erases, head = string.match(ARGV[i], '(%S+) (%S+) (%S+) (.+)')
  if tonumber(offset) >= applied then
    local key, seq, entry = partition .. ':' .. subject, string.match(head, '%d+'), ARGV[i + 1]
    redis.call('HSET', key, 'head', head, 'last', seq, seq, entry, '@' .. seq, offset)
    redis.call('HSETNX', key, 'first', seq)
    redis.call('HINCRBY', key, 'bytes', #entry)
    if erases == '1' then
      redis.call('HSET', key, 'erasures', (redis.call('HGET', key, 'erasures') or '') .. ' ' .. seq)
    end
    if redis.call('ZADD', unflushed, 'NX', offset, subject) == 1 then
      redis.call('PERSIST', key)
      redis.call('ZREM', flushed, subject)
    end
  end
end
redis.call('HSET', partition, 'applied', ARGV[2])
redis.call('XADD', progress, 'MAXLEN', 1, ARGV[2] .. '-1', '', '')
return 1
