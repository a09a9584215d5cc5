-- Adds the listing ARGV[1], if there is one, for ARGV[2] milliseconds, and returns all listings.

local listings = KEYS[1] -- sorted set: "TAG REALM ENGINE ADDRESS", by when it expires

local time = redis.call("TIME")
local now = time[1] * 1000 + math.floor(time[2] / 1000)

if ARGV[1] then
  redis.call("ZADD", listings, now + ARGV[2], ARGV[1])
end
redis.call("ZREMRANGEBYSCORE", listings, "-inf", now)
return redis.call("ZRANGE", listings, 0, -1)
