-- The store's atomic operations; ARGV[1] names one. They check and write, and know nothing of joins.
-- KEYS: the head, the output batches, their claims, the dead letters, then the maps of a commit's writes.
-- Times are in milliseconds, and state versions are text, since Lua would round them.
-- In the names below, a stamp is a state version, a turn is the commit lock, and a page is an output batch.
local head, pages, claims, aside = KEYS[1], KEYS[2], KEYS[3], KEYS[4]
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

local function after(millis)
  return string.format('%d', now + millis)
end

-- A full Redis refuses a script's first write unless it frees memory, and then allows the rest.
local function goOnWhenFull()
  redis.call('HDEL', head, 'none')
end

local function outboxSize()
  local fields = redis.call('HMGET', head, 'outboxBytes', 'setAside', 'setAsideBytes', 'troubleSince', 'trouble')
  local size = { redis.call('ZCARD', claims) }
  for i = 1, 4 do
    size[i + 1] = tonumber(fields[i] or 0)
  end
  size[6] = fields[5] or ''
  return size
end

local function isAnothers(owner, deadline, replica)
  return owner and owner ~= replica and tonumber(deadline) > now
end

local operations = {}

-- replicated is the state version that Redis's replicas are known to have, or empty if nobody waits for them.
function operations.head(replica, turnMillis, replicated)
  local state = redis.call('HMGET', head, 'stamp', 'header', 'turn', 'turnUntil', 'next', 'nextUntil')
  local hasTurn = 0
  if turnMillis ~= '0' and not isAnothers(state[5], state[6], replica) then
    goOnWhenFull()
    if isAnothers(state[3], state[4], replica) then
      -- One replica may queue, so that a busy one cannot take the commit lock again and again.
      redis.call('HSET', head, 'next', replica, 'nextUntil', after(25))
    else
      redis.call('HSET', head, 'turn', replica, 'turnUntil', after(turnMillis), 'nextUntil', '0')
      hasTurn = 1
    end
  end
  local stamp, mustWait = state[1] or '0', 0
  if replicated ~= '' and replicated ~= stamp and (turnMillis == '0' or hasTurn == 1) then
    -- WAIT covers only what came before the caller's own last write.
    goOnWhenFull()
    redis.call('HSET', head, 'readBy', replica)
    mustWait = 1
  end
  return { stamp, state[2], time[1], time[2], hasTurn, outboxSize(), mustWait }
end

function operations.passTurn(replica)
  if redis.call('HGET', head, 'turn') == replica then
    redis.call('HDEL', head, 'turn')
  end
  return 0
end

-- After the named arguments come the batches (sequence, bytes), then for each further key: command, count, arguments.
function operations.commit(replica, expected, stamp, header, evenWhenFull, claimMillis, pageCount)
  local state = redis.call('HMGET', head, 'stamp', 'turn', 'turnUntil')
  if (state[1] or '0') ~= expected or isAnothers(state[2], state[3], replica) then
    return false
  end
  if evenWhenFull == '1' then
    goOnWhenFull()
  end
  redis.call('HSET', head, 'stamp', stamp, 'header', header, 'turnUntil', '0')
  local at = 9
  local bytes = 0
  for _ = 1, tonumber(pageCount) do
    redis.call('HSET', pages, ARGV[at], ARGV[at + 1])
    redis.call('ZADD', claims, after(claimMillis), ARGV[at])
    bytes = bytes + #ARGV[at + 1]
    at = at + 2
  end
  if bytes > 0 then
    redis.call('HINCRBY', head, 'outboxBytes', bytes)
  end
  for key = 5, #KEYS do
    local command, first = ARGV[at], at + 2
    at = first + tonumber(ARGV[at + 1])
    if command == 'LTRIM' then
      redis.call('LTRIM', aside, ARGV[first], -1)
      redis.call('HINCRBY', head, 'setAside', ARGV[first + 1])
      redis.call('HINCRBY', head, 'setAsideBytes', ARGV[first + 2])
    else
      repeat -- unpack fails at 8,000 values
        local last = math.min(first + 4000, at) - 1
        redis.call(command, KEYS[key], unpack(ARGV, first, last))
        first = last + 1
      until first >= at
    end
  end
  return outboxSize()
end

function operations.claim(upTo, maxPages, claimMillis)
  local all = redis.call('ZRANGE', claims, 0, -1, 'WITHSCORES')
  local free, pending = {}, 0
  for i = 1, #all, 2 do
    if tonumber(all[i]) <= tonumber(upTo) then
      pending = pending + 1
      if tonumber(all[i + 1]) <= now then
        free[#free + 1] = tonumber(all[i])
      end
    end
  end
  table.sort(free)
  local claimed = {}
  for i = 1, math.min(#free, tonumber(maxPages)) do
    local sequence = string.format('%d', free[i])
    goOnWhenFull()
    redis.call('ZADD', claims, after(claimMillis), sequence)
    claimed[i] = { sequence, redis.call('HGET', pages, sequence) }
  end
  return { pending - #claimed, claimed }
end

function operations.extendClaims(claimMillis)
  goOnWhenFull()
  for at = 3, #ARGV do
    redis.call('ZADD', claims, 'XX', after(claimMillis), ARGV[at])
  end
  return 0
end

-- For each batch: sequence, what is left to send, the dead-letter entry, how many outputs that is, and the problem.
function operations.settle()
  for at = 2, #ARGV, 5 do
    local sequence, remainder, refused = ARGV[at], ARGV[at + 1], ARGV[at + 2]
    local before = redis.call('HSTRLEN', pages, sequence)
    if redis.call('ZREM', claims, sequence) == 1 then
      if remainder == '' then
        redis.call('HDEL', pages, sequence)
        if redis.call('HGET', head, 'troublePage') == sequence then
          redis.call('HDEL', head, 'troublePage', 'troubleSince', 'trouble')
        end
      else
        redis.call('HSET', pages, sequence, remainder)
        redis.call('ZADD', claims, 0, sequence)
        redis.call('HSETNX', head, 'troublePage', sequence)
        redis.call('HSETNX', head, 'troubleSince', after(0))
        redis.call('HSET', head, 'trouble', ARGV[at + 4])
      end
      redis.call('HINCRBY', head, 'outboxBytes', #remainder - before)
      if refused ~= '' then
        redis.call('RPUSH', aside, refused)
        redis.call('HINCRBY', head, 'setAside', ARGV[at + 3])
        redis.call('HINCRBY', head, 'setAsideBytes', #refused)
      end
    end
  end
  return outboxSize()
end

-- In a script, so that a cluster's client sends it to the node that has the pipeline.
function operations.scan(cursor, pattern)
  return redis.call('SCAN', cursor, 'MATCH', pattern, 'COUNT', 1000)
end

return operations[ARGV[1]](unpack(ARGV, 2, math.min(#ARGV, 8)))
