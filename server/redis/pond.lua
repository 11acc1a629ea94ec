-- Everything that pond does in Redis. Each call is atomic.
-- ARGV is the number of the caller's connection, the call's name, the calling server, its term, a room's name (or
-- empty), and the call's own arguments.
--
--   pond:version            of this layout
--   pond:secret             shared secret for peer authentication
--   pond:operator_token     for servers that have none configured
--   pond:server:SERVER      "TERM ADDRESS CONNECTION"; it expires unless renewed, and all the server's leases with it
--   pond:leases             room -> "SERVER TERM EPOCH"
--   pond:epoch              the last epoch issued
--   pond:rooms              the rooms that have a log, by when they were last used
--   pond:public             the public ones, by their connections, negated
--   pond:room:ROOM          its metadata (field `record`), its log's length, and the epoch in which it was created
--   pond:deleted            tombstones: the names of deleted rooms, by the epoch of their deletion
--   pond:log:ROOM:N         the log, in chunks, since a string holds only 512 MB
--   pond:cache:SERIES       the positions of a series' entries: see checkpoint_store.hpp
--   pond:cache:SERIES:N     the entry at position N
--   pond:series             series -> the hash of the client that it counts against
--   pond:clients            those hashes, by their bytes in the cache
--   pond:client:HASH        that client's series, by their bytes
--   pond:checkpoint:ROOM    from layout 1: the room's only checkpoint, until it gets a newer one
--   pond:checkpoints        the rooms that have such a one, by when it was written
--   pond:log_bytes, pond:checkpoint_bytes

local call = redis.call
local connection, action_name, server, term, room = tonumber(ARGV[1]), ARGV[2], ARGV[3], ARGV[4], ARGV[5]
local VERSION = 2 -- layout 1 lacks only keys and fields that may be absent
local CHUNK_BYTES = 4 * 1024 * 1024
local MAX_SERIES_LENGTH = 64 -- entries

local function make_error(code, message) return redis.error_reply('POND ' .. code .. ' ' .. message) end
local function get_time() return tonumber(call('TIME')[1]) end
local function get_counter(key) return tonumber(call('GET', key) or 0) end
local function get_log_length(name) return tonumber(call('HGET', 'pond:room:' .. name, 'length') or 0) end
local function get_chunk_key(name, offset) return 'pond:log:' .. name .. ':' .. math.floor(offset / CHUNK_BYTES) end

-- At maxmemory, Redis rejects a script's first write if it could allocate, but no later write. Leases are tiny,
-- and without them no room could be watched, saved or deleted.
local function bypass_maxmemory_check() call('DEL', 'pond:nothing') end

-- A demoted primary keeps its connections and serves stale data. It rejects this write, and the caller reconnects.
local require_primary = bypass_maxmemory_check

local function get_registration(name) return string.match(call('GET', 'pond:server:' .. name) or '', '(%S+) (%S*) ?(%d*)') end

-- A call that timed out may still arrive. This rejects it once the same server has used a newer connection.
local function check_connection()
  local current_term, address, newest = get_registration(server)
  if current_term ~= term then return make_error('not_stored', "this server's Redis registration expired; it is registering again") end
  newest = tonumber(newest) or 0
  if connection < newest then return make_error('not_stored', 'the call arrived after its timeout') end
  if connection == newest then return end
  bypass_maxmemory_check()
  call('SET', 'pond:server:' .. server, string.format('%s %s %d', term, address, connection), 'KEEPTTL')
end

-- Returns the server, epoch and address of a room's owner, if its registration is valid.
local function get_owner(name)
  local owner, owner_term, epoch = string.match(call('HGET', 'pond:leases', name) or '', '(%S+) (%S+) (%S+)')
  if not owner then return end
  local current_term, address = get_registration(owner)
  if current_term == owner_term then return owner, epoch, address end
end

local function delete_log_and_metadata(name)
  local offset = 0
  while call('UNLINK', get_chunk_key(name, offset)) == 1 or offset < get_log_length(name) do offset = offset + CHUNK_BYTES end
  call('DEL', 'pond:room:' .. name)
  call('ZREM', 'pond:public', name)
end

-- An interrupted create leaves chunks of a log that has no length yet.
local function delete_uncommitted(name)
  if get_log_length(name) == 0 then delete_log_and_metadata(name) end
end

local function release_lease(name)
  delete_uncommitted(name)
  call('HDEL', 'pond:leases', name)
  call('ZADD', 'pond:public', 'XX', 0, name)
end

local function start_epoch()
  bypass_maxmemory_check()
  local epoch = call('INCR', 'pond:epoch')
  call('HSET', 'pond:leases', room, string.format('%s %s %d', server, term, epoch))
  return epoch
end

local function write_log(offset, text)
  while #text > 0 do
    local free_bytes = CHUNK_BYTES - offset % CHUNK_BYTES
    call('SETRANGE', get_chunk_key(room, offset), offset % CHUNK_BYTES, string.sub(text, 1, free_bytes))
    offset, text = offset + free_bytes, string.sub(text, free_bytes + 1)
  end
end

local function set_length(length)
  if get_log_length(room) == 0 then call('HSET', 'pond:room:' .. room, 'created', (select(2, get_owner(room)))) end
  call('INCRBY', 'pond:log_bytes', length - get_log_length(room))
  call('HSET', 'pond:room:' .. room, 'length', length)
  call('ZADD', 'pond:rooms', get_time(), room)
end

local function get_creation_epoch() return call('HGET', 'pond:room:' .. room, 'created') or '' end

local function is_deleted() return get_log_length(room) == 0 and call('ZSCORE', 'pond:deleted', room) end
local function make_deleted_error() return make_error('not_found', 'room ' .. room .. ' was deleted') end

local function write_metadata(metadata, is_public)
  call('HSET', 'pond:room:' .. room, 'record', metadata)
  if is_public == '1' then call('ZADD', 'pond:public', 'NX', 0, room) else call('ZREM', 'pond:public', room) end
end

local function delete_layout_1_checkpoint(name)
  call('DECRBY', 'pond:checkpoint_bytes', call('STRLEN', 'pond:checkpoint:' .. name))
  call('UNLINK', 'pond:checkpoint:' .. name)
  call('ZREM', 'pond:checkpoints', name)
end

local function count_cache_bytes(series, added_bytes)
  call('INCRBY', 'pond:checkpoint_bytes', added_bytes)
  local client = call('HGET', 'pond:series', series)
  for key, member in pairs({ ['pond:clients'] = client, ['pond:client:' .. client] = series }) do
    if tonumber(call('ZINCRBY', key, added_bytes, member)) <= 0 then call('ZREM', key, member) end
  end
end

local function delete_cache_entry(series, position)
  local key = 'pond:cache:' .. series
  if call('ZREM', key, position) == 0 then return end
  count_cache_bytes(series, 0 - call('STRLEN', key .. ':' .. position))
  call('UNLINK', key .. ':' .. position)
  if call('EXISTS', key) == 0 then call('HDEL', 'pond:series', series) end
end

-- Deletes the entry whose removal leaves the shortest gap. The latest goes last.
local function thin_series(series)
  local positions = call('ZRANGE', 'pond:cache:' .. series, 0, -1)
  local function get_gap(i) return positions[i + 1] - (positions[i - 1] or 0) end
  local victim = 1
  for i = 2, #positions - 1 do
    if get_gap(i) < get_gap(victim) then victim = i end
  end
  delete_cache_entry(series, positions[victim])
end

-- Evicts from the largest series of the client with the most bytes. Checkpoints of layout 1 have no client, and go
-- only while no client has a tenth of the budget. Returns false if there is nothing to evict.
local function evict_cache_entry(budget)
  local client, bytes = unpack(call('ZRANGE', 'pond:clients', -1, -1, 'WITHSCORES'))
  local oldest = call('ZRANGE', 'pond:checkpoints', 0, 0)[1]
  if oldest and tonumber(bytes or 0) <= budget / 10 then
    delete_layout_1_checkpoint(oldest)
  elseif client then
    thin_series(call('ZRANGE', 'pond:client:' .. client, -1, -1)[1])
  end
  return (oldest or client) ~= nil
end

-- Returns nil, or the name, the log's first bytes, the metadata, the seconds since it was used, and the log's length.
local function describe(name)
  local length = get_log_length(name)
  if length == 0 then return false end
  return { name, call('GETRANGE', get_chunk_key(name, 0), 0, math.min(length, 1024) - 1),
    call('HGET', 'pond:room:' .. name, 'record'), get_time() - (call('ZSCORE', 'pond:rooms', name) or get_time()), length }
end

local public_actions, owner_actions = {}, {}

function public_actions.register(address, lifetime_ms, proposed_secret, proposed_operator_token)
  bypass_maxmemory_check()
  if get_counter('pond:version') > VERSION then return make_error('not_stored', 'Redis holds rooms in a newer format; upgrade pond') end
  call('SET', 'pond:version', VERSION)
  call('SETNX', 'pond:secret', proposed_secret)
  call('SETNX', 'pond:operator_token', proposed_operator_token)
  call('SET', 'pond:server:' .. server, term .. ' ' .. address, 'PX', lifetime_ms)
  return call('MGET', 'pond:secret', 'pond:operator_token')
end

-- Returns nil if the term has expired. Otherwise the total log bytes, and the error if Redis is out of memory.
function public_actions.renew(lifetime_ms)
  if get_registration(server) ~= term then return false end
  local probe = redis.pcall('APPEND', 'pond:server:' .. server, '')
  call('PEXPIRE', 'pond:server:' .. server, lifetime_ms)
  for _, name in ipairs(call('HRANDFIELD', 'pond:leases', 16)) do
    if not get_owner(name) then release_lease(name) end
  end
  return { get_counter('pond:log_bytes'), type(probe) == 'table' and probe.err or '' }
end

function public_actions.deregister() return call('DEL', 'pond:server:' .. server) end
function public_actions.get_address(name) return select(2, get_registration(name)) or false end

-- Returns nil if there is no such room. Otherwise the owner, its address, and the room if the caller is the owner.
-- `purpose` is 'open', 'visit' (which may create the room, but not a deleted one) or 'create'.
function public_actions.claim(purpose, max_rooms)
  require_primary()
  local stale = check_connection()
  if stale then return stale end
  if purpose ~= 'create' and is_deleted() then return make_deleted_error() end
  local owner, _, address = get_owner(room)
  if owner and owner ~= server then return { owner, address } end
  if not owner then
    if get_log_length(room) == 0 then
      if purpose == 'open' then return false end
      if call('ZCARD', 'pond:rooms') >= tonumber(max_rooms) then
        return make_error('server_full', 'the servers keep at most ' .. max_rooms .. ' rooms')
      end
    end
    delete_uncommitted(room)
    start_epoch()
  end
  return { server, (select(2, get_registration(server))), describe(room) }
end

-- Reads a room without its lease, so the result may be stale at once.
function public_actions.inspect()
  require_primary()
  return is_deleted() and make_deleted_error() or describe(room)
end

-- Reads a room after a failed write. A removal ends the lease, so a deleted room needs none.
function public_actions.read_back()
  require_primary()
  local stale = check_connection()
  if stale then return stale end
  if get_log_length(room) > 0 and get_owner(room) ~= server then return make_error('not_stored', 'the room has moved to another server') end
  return describe(room)
end

function public_actions.get_length() return { get_log_length(room), get_creation_epoch() } end

-- Reads at most to the end of the chunk that holds `offset`. `created` excludes a later room of the same name.
function public_actions.read(created, offset, count)
  require_primary()
  if get_log_length(room) == 0 or get_creation_epoch() ~= created then return make_deleted_error() end
  return call('GETRANGE', get_chunk_key(room, offset), offset % CHUNK_BYTES, offset % CHUNK_BYTES + count - 1)
end

function public_actions.list_tombstones() return call('ZRANGE', 'pond:deleted', 0, -1) end

function public_actions.list(first, last)
  local rooms = {}
  for i, name in ipairs(call('ZRANGE', 'pond:rooms', first, last)) do rooms[i] = describe(name) end
  return rooms
end

function public_actions.list_public(first, last)
  local rooms = {}
  for _, name in ipairs(call('ZRANGE', 'pond:public', first, last)) do
    rooms[#rooms + 1] = { describe(name), -call('ZSCORE', 'pond:public', name) }
  end
  return { call('ZCARD', 'pond:public'), rooms }
end

function public_actions.list_expired(seconds)
  return call('ZRANGEBYSCORE', 'pond:rooms', '-inf', get_time() - seconds, 'LIMIT', 0, 100)
end

-- A checkpoint is checked against the log when it is read, so it needs no lease.
function public_actions.stage_checkpoint(_, upload_id, bytes)
  local key = 'pond:draft:' .. server .. ':' .. upload_id
  call('APPEND', key, bytes)
  return call('EXPIRE', key, 60)
end

function public_actions.commit_checkpoint(series, upload_id, position, client, budget)
  local draft_key, key = 'pond:draft:' .. server .. ':' .. upload_id, 'pond:cache:' .. series .. ':' .. position
  if get_log_length(room) == 0 or call('EXISTS', draft_key) == 0 then return call('UNLINK', draft_key) end
  delete_cache_entry(series, position)
  call('RENAME', draft_key, key)
  call('PERSIST', key)
  call('HSETNX', 'pond:series', series, client)
  call('ZADD', 'pond:cache:' .. series, position, position)
  count_cache_bytes(series, call('STRLEN', key))
  if series == room then delete_layout_1_checkpoint(room) end
  if call('ZCARD', 'pond:cache:' .. series) > MAX_SERIES_LENGTH then thin_series(series) end
  while get_counter('pond:checkpoint_bytes') > tonumber(budget) and evict_cache_entry(tonumber(budget)) do end
end

-- Returns nil, or the key and position of the last entry in (after, last]. One of layout 1 may be anywhere.
function public_actions.find_checkpoint(series, after, last)
  local position = call('ZREVRANGEBYSCORE', 'pond:cache:' .. series, last, '(' .. after, 'LIMIT', 0, 1)[1]
  if position then return { 'pond:cache:' .. series .. ':' .. position, tonumber(position) } end
  return call('EXISTS', 'pond:checkpoint:' .. series) == 1 and { 'pond:checkpoint:' .. series, after + 1 }
end

function public_actions.read_checkpoint(_, key, offset) return call('GETRANGE', key, offset, offset + CHUNK_BYTES - 1) end

function owner_actions.release() release_lease(room) end

function owner_actions.record_usage(connections)
  call('ZADD', 'pond:public', 'XX', 0 - connections, room)
  call('ZADD', 'pond:rooms', 'XX', get_time(), room)
end

-- The new epoch fences off this server's earlier appends that are still in flight.
function owner_actions.open()
  delete_uncommitted(room)
  return { start_epoch(), get_log_length(room), get_creation_epoch() }
end

function owner_actions.append(epoch, offset, text, limit)
  if select(2, get_owner(room)) ~= epoch or get_log_length(room) ~= tonumber(offset) then
    return make_error('not_stored', 'an earlier command could not be stored')
  end
  if is_deleted() then return make_deleted_error() end
  if get_counter('pond:log_bytes') + #text > tonumber(limit) then return make_error('full', '') end
  write_log(tonumber(offset), text)
  set_length(offset + #text)
end

-- Writes a chunk of a new room's log, which is invisible until `commit`.
function owner_actions.stage(offset, text, limit)
  if get_log_length(room) > 0 then return make_error('conflict', 'the name ' .. room .. ' is taken') end
  if get_counter('pond:log_bytes') + offset + #text > tonumber(limit) then return make_error('full', '') end
  write_log(tonumber(offset), text)
end

function owner_actions.commit(length, metadata, is_public)
  if metadata then write_metadata(metadata, is_public) end
  set_length(tonumber(length))
  call('ZREM', 'pond:deleted', room)
end

function owner_actions.save_metadata(metadata, is_public)
  if get_log_length(room) == 0 then return make_deleted_error() end
  write_metadata(metadata, is_public)
end

-- With `max_tombstones` 0, it leaves no tombstone.
function owner_actions.remove(max_tombstones)
  bypass_maxmemory_check()
  call('ZREM', 'pond:deleted', room)
  if max_tombstones ~= '0' then
    call('ZADD', 'pond:deleted', start_epoch(), room)
    call('ZREMRANGEBYRANK', 'pond:deleted', 0, -1 - max_tombstones)
  end
  call('DECRBY', 'pond:log_bytes', get_log_length(room))
  delete_log_and_metadata(room)
  delete_layout_1_checkpoint(room)
  for _, series in ipairs({ room, room .. '+timeline' }) do
    for _, position in ipairs(call('ZRANGE', 'pond:cache:' .. series, 0, -1)) do delete_cache_entry(series, position) end
  end
  call('ZREM', 'pond:rooms', room)
  release_lease(room)
end

local action = public_actions[action_name]
if not action then
  if get_owner(room) ~= server or get_registration(server) ~= term then
    return make_error('not_stored', 'the room has moved to another server')
  end
  local stale = check_connection()
  if stale then return stale end
  action = owner_actions[action_name]
end
return action(unpack(ARGV, 6))
