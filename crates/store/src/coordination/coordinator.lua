-- Every operation of the coordinator in Redis. ARGV[1] names one, and its arguments follow.
--
-- Ids and versions stay strings, since Lua's numbers would round them. Times are milliseconds on
-- Redis's clock, so the orchestrators' clocks need not agree.

local leases = KEYS[1] -- hash: name -> "HOLDER EXPIRES"
local queue = KEYS[2] -- sorted set: characters, front first
local queue_expiries = KEYS[3] -- sorted set: the same, by when they expire
local requests = KEYS[4] -- hash: the same -> payload
local reservations = KEYS[5] -- sorted set: characters, by when their reservations expire
local placements = KEYS[6] -- hash: the same -> payload
local version = KEYS[7] -- string
local log = KEYS[8] -- list: newest first
local id = KEYS[9] -- string

local time = redis.call("TIME")
local now = time[1] * 1000 + math.floor(time[2] / 1000)

local function dequeue(character)
  redis.call("ZREM", queue, character)
  redis.call("ZREM", queue_expiries, character)
  redis.call("HDEL", requests, character)
end

local function unreserve(character)
  redis.call("ZREM", reservations, character)
  redis.call("HDEL", placements, character)
end

local function sweep(expiries, remove)
  for _, character in ipairs(redis.call("ZRANGEBYSCORE", expiries, "-inf", now)) do
    remove(character)
  end
end

local function refresh(character, ttl)
  local ahead = redis.call("ZRANK", queue, character)
  if not ahead then
    return false
  end
  redis.call("ZADD", queue_expiries, now + ttl, character)
  return ahead + 1
end

local function with_payloads(characters, payloads)
  local found = {}
  for index, character in ipairs(characters) do
    found[index] = { character, redis.call("HGET", payloads, character) }
  end
  return found
end

local operations = {}

function operations.identify(proposed, overwrite)
  if overwrite or redis.call("EXISTS", id) == 0 then
    redis.call("SET", id, proposed)
  end
  return redis.call("GET", id)
end

function operations.lease(name, holder, ttl)
  local other, expires = string.match(redis.call("HGET", leases, name) or "", "(%d+) (%d+)")
  if other and other ~= holder and tonumber(expires) > now then
    return 0
  end
  redis.call("HSET", leases, name, string.format("%s %.0f", holder, now + ttl))
  return 1
end

function operations.enqueue(character, payload, ttl, capacity)
  sweep(queue_expiries, dequeue)
  if not redis.call("ZSCORE", queue, character) then
    if redis.call("ZCARD", queue) >= tonumber(capacity) then
      return false
    end
    local last = redis.call("ZRANGE", queue, -1, -1, "WITHSCORES")[2] or 0
    redis.call("ZADD", queue, last + 1, character)
  end
  redis.call("HSET", requests, character, payload)
  return refresh(character, ttl)
end

function operations.position(character, ttl)
  sweep(queue_expiries, dequeue)
  return refresh(character, ttl)
end

function operations.withdraw(character)
  dequeue(character)
  unreserve(character)
end

function operations.snapshot(head, first_version)
  sweep(queue_expiries, dequeue)
  sweep(reservations, unreserve)
  redis.call("SET", version, first_version, "NX")
  local front = redis.call("ZRANGEBYSCORE", queue, "-inf", "+inf", "LIMIT", 0, head)
  return {
    redis.call("GET", version),
    redis.call("ZCARD", queue),
    with_payloads(front, requests),
    with_payloads(redis.call("ZRANGE", reservations, 0, -1), placements),
  }
end

-- Each character and its payload follow.
function operations.reserve(seen_version, next_version, ttl)
  if redis.call("GET", version) ~= seen_version then
    return 0
  end
  redis.call("SET", version, next_version)
  for index = 5, #ARGV, 2 do
    local character = ARGV[index]
    dequeue(character)
    redis.call("ZADD", reservations, now + ttl, character)
    redis.call("HSET", placements, character, ARGV[index + 1])
  end
  return 1
end

-- The entries follow.
function operations.append_log(kept)
  for index = 3, #ARGV do
    redis.call("LPUSH", log, ARGV[index])
  end
  if kept == "0" then
    redis.call("DEL", log)
  else
    redis.call("LTRIM", log, 0, kept - 1)
  end
end

function operations.read_log()
  return redis.call("LRANGE", log, 0, -1)
end

return operations[ARGV[1]](ARGV[2], ARGV[3], ARGV[4], ARGV[5])
