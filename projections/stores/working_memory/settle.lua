-- ARGV: the offset before which ClickHouse has everything, the bytes of a tail to keep, and for how
-- many milliseconds.
local partition, progress, unflushed, flushed = unpack(KEYS)
local offset, window, lifetime = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3])

local function start_afresh()
  for _, index in ipairs({unflushed, flushed}) do
    for _, subject in ipairs(redis.call('ZRANGE', index, 0, -1)) do
      redis.call('UNLINK', partition .. ':' .. subject)
    end
  end
  redis.call('UNLINK', unflushed, flushed, progress)
  redis.call('HSET', partition, 'applied', ARGV[1], 'flushed', ARGV[1])
  redis.call('XADD', progress, ARGV[1] .. '-1', '', '')
end

local function offset_of(key, seq)
  return tonumber(redis.call('HGET', key, '@' .. seq))
end

-- Gives the seq of the last erasure that is flushed, and keeps note of the others.
local function last_erasure(key, erasures)
  local last, rest = 0, ''
  for seq in string.gmatch(erasures, '%d+') do
    if offset_of(key, seq) < offset then last = tonumber(seq) else rest = rest .. ' ' .. seq end
  end
  redis.call('HSET', key, 'erasures', rest)
  return last
end

-- Says whether all of the tail is flushed.
local function trim(key)
  local held = redis.call('HMGET', key, 'first', 'last', 'bytes', 'erasures')
  local first, last, bytes = tonumber(held[1]), tonumber(held[2]), tonumber(held[3])
  if not first then return true end
  local done = offset_of(key, last) < offset
  local erased = held[4] and last_erasure(key, held[4]) or 0
  while first <= last and (first <= erased or bytes > window) and offset_of(key, first) < offset do
    bytes = bytes - redis.call('HSTRLEN', key, first)
    redis.call('HDEL', key, first, '@' .. first)
    first = first + 1
  end
  redis.call('HSET', key, 'first', first, 'bytes', bytes)
  return done
end

local at = redis.call('HMGET', partition, 'applied', 'flushed')
if not at[1] or tonumber(at[1]) < offset then return start_afresh() end
if tonumber(at[2]) >= offset then return end

redis.call('HSET', partition, 'flushed', ARGV[1])
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
for _, subject in ipairs(redis.call('ZRANGEBYSCORE', unflushed, '-inf', '(' .. ARGV[1])) do
  local key = partition .. ':' .. subject
  if trim(key) then
    redis.call('ZREM', unflushed, subject)
    redis.call('ZADD', flushed, now + lifetime, subject)
    redis.call('PEXPIREAT', key, now + lifetime)
  end
end
redis.call('ZREMRANGEBYSCORE', flushed, '-inf', '(' .. now)
