#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "async/worker_pool.hpp"
#include "base/result.hpp"
#include "redis/url.hpp"

struct redisContext;

namespace pond::redis {

/// An owning copy of a `redisReply`.
struct Reply {
  bool is_nil = false;
  std::int64_t number = 0;
  std::string text;
  std::vector<Reply> items;
};

/// Returns the timeout error for a call that changes no user data, so that it does not matter whether it ran.
inline RequestError make_redis_timeout_error() {
  return {ErrorCode::not_stored, "the server cannot reach Redis: the request timed out"};
}

/// Returns true for a wrong password, user, database or layout version, which a retry cannot fix.
bool is_configuration_error(const RequestError& error);

/// The ARGV of pond.lua, without the connection number.
using ScriptArguments = std::vector<std::string>;

/// A pipelined connection to Redis that reconnects on demand. Calls are thread-safe. Callbacks run in request
/// order on the connection's own thread.
class Connection {
 public:
  Connection(Url url, std::chrono::seconds timeout);
  ~Connection();

  /// Queues a call of pond.lua.
  void send(ScriptArguments arguments, ResultCallback<Reply> callback);

  /// Blocks for the reply, or throws a `RequestError`. Must not be called from a callback of this connection.
  Reply call(ScriptArguments arguments);

  /// Returns the socket's local IP address. Blocks, and throws a `RequestError`.
  std::string fetch_local_address();

  /// Returns the reply to `INFO section`, or empty if Redis denies it. Blocks, and throws a `RequestError`.
  std::string fetch_info(const std::string& section);

  /// Blocks until all queued requests complete. Afterwards `send` does nothing and `call` throws.
  void finish();

 private:
  struct Request {
    ScriptArguments arguments;
    ResultCallback<Reply> callback;
  };

  bool enqueue(Request request);
  template <class Action>
  auto run_connected(Action action);

  // Connection thread only.
  void connect();
  void run_pending_requests();
  std::vector<Result<Reply>> run_batch(std::span<const Request> batch);
  void write_command(const std::vector<std::string_view>& words);
  Reply read_reply();

  Url url_;
  std::chrono::seconds timeout_;
  std::unique_ptr<redisContext, void (*)(redisContext*)> context_;
  std::string script_digest_;
  std::uint64_t connection_count_ = 0;

  std::mutex mutex_;
  std::vector<Request> pending_requests_;
  bool is_finished_ = false;
  WorkerPool thread_{1};
};

}  // namespace pond::redis
