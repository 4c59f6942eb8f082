"""The Lua scripts that write to Redis, each of which runs atomically.

After a script's first write, a full Redis lets the rest of it run. So those that must work then
begin with a deletion: making room must not take room.
"""

# KEYS: the six named here, each upload and its network, and the networks to drop.
# Redis cannot undo half a script, so every check comes before the first write.
COMMIT = """
local format, ids, all_ids, model, versions, receipts = unpack(KEYS, 1, 6)
local change = cjson.decode(ARGV[1])
local last_upload = 6 + 2 * change.uploads
if (redis.call('HGET', model, 'revision') or '') ~= change.expected then return 0 end
for at = 7, last_upload, 2 do
    if redis.call('EXISTS', KEYS[at]) == 0 then return redis.error_reply('OOM upload evicted') end
end

redis.call('ZREM', ids, change.id)
for at = 7, last_upload, 2 do
    redis.call('RENAME', KEYS[at], KEYS[at + 1])
    redis.call('PERSIST', KEYS[at + 1])
end
for at = last_upload + 1, #KEYS do redis.call('UNLINK', KEYS[at]) end

if change.is_first then redis.call('UNLINK', versions, receipts) end
for _, entry in ipairs(change.removed) do redis.call('ZREM', versions, entry) end
for _, entry in ipairs(change.added) do redis.call('ZADD', versions, 0, entry) end

for _, field in ipairs(redis.call('ZRANGEBYSCORE', receipts, '-inf', change.forgotten)) do
    redis.call('HDEL', model, field)
    redis.call('ZREM', receipts, field)
end
for field, receipt in pairs(change.receipts) do
    redis.call('HSET', model, field, receipt)
    redis.call('ZADD', receipts, change.writes, field)
end

redis.call('HSET', model, 'revision', change.revision, 'record', ARGV[2])
redis.call('ZADD', all_ids, 0, change.id)
if change.is_live then redis.call('ZADD', ids, 0, change.id) end
if tonumber(redis.call('GET', format) or 0) < change.format then
    redis.call('SET', format, change.format)
end
return 1
"""

APPEND = """
local length = redis.call('RPUSH', KEYS[1], ARGV[1])
redis.call('EXPIRE', KEYS[1], ARGV[2])
return length
"""

# An entry is its cost, a space and the order. Whatever else has the key is replaced.
SAVE_ORDER = """
local head = redis.pcall('GETRANGE', KEYS[1], 0, 31)
local kept = type(head) == 'string' and tonumber(string.match(head, '^(%S+) ') or '')
if kept and kept < tonumber(ARGV[1]) then return end
redis.call('SET', KEYS[1], ARGV[1] .. ' ' .. ARGV[2], 'PX', ARGV[3])
"""

# A write that leaves nothing. It uses each command of COMMIT, so a missing right shows here.
REHEARSE = """
local key = KEYS[1]
redis.call('UNLINK', key)
redis.call('ZADD', key, 0, 'a')
redis.call('ZRANGEBYSCORE', key, 0, 0)
redis.call('ZREM', key, 'a')
redis.call('HSET', key, 'a', 0)
redis.call('HGET', key, 'a')
redis.call('HDEL', key, 'a')
redis.call('SET', key, 0)
redis.call('GET', key)
redis.call('RENAME', key, key)
redis.call('PERSIST', key)
redis.call('EXISTS', key)
redis.call('UNLINK', key)
"""
