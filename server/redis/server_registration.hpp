#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "async/periodic_task.hpp"
#include "redis/connection.hpp"

namespace pond::redis {

/// Registers this server as `pond:server:NAME`, with a TTL of 2500 ms that is renewed every 400 ms. Its room
/// leases are valid only while that key holds the same term. After expiry it registers for a new term,
/// without leases. Thread-safe.
class ServerRegistration {
 public:
  static constexpr std::size_t name_length = 8;
  static constexpr std::chrono::milliseconds time_to_live{2500};  // the TTL, which bounds failover time

  /// Advertises `host` and `port` to peers. An empty `host` means the Redis socket's local address. Throws
  /// for a configuration error. If Redis is unavailable, it retries, and `get_error` returns the cause.
  ServerRegistration(const Url& url, const std::string& host, std::uint16_t port);
  ~ServerRegistration() { deregister(); }

  const std::string& get_name() const { return name_; }

  /// Returns the current term, or 0 while unregistered.
  std::uint64_t get_term() const;

  /// Returns an error while Redis is unreachable or the registration has expired.
  std::optional<RequestError> get_error() const;

  /// Returns an error while Redis renews leases but rejects appends, because it is out of memory.
  std::optional<RequestError> get_write_error() const;

  // Both are empty until Redis has been reached.
  std::string get_secret() const;
  std::string get_operator_token() const;

  /// Returns the total size of all logs at the last renewal.
  std::uint64_t get_log_bytes() const;

  /// Returns the arguments for a call of pond.lua in the current term.
  ScriptArguments make_script_arguments(std::string action, std::string room = {},
                                        ScriptArguments arguments = {}) const;

  /// Stops renewing and deletes the key, which releases every lease. Blocks.
  void deregister();

 private:
  void register_server();
  void renew_registration();
  void run_renewal();
  std::optional<RequestError> renew_or_register();
  void log_unsafe_settings();

  std::string name_;
  std::string host_;
  std::uint16_t port_;
  Connection connection_;  // dedicated, so that nothing queues ahead of a renewal

  mutable std::mutex mutex_;
  std::uint64_t term_ = 0;
  TimePoint valid_until_;
  std::optional<RequestError> error_;
  std::optional<RequestError> write_error_;
  std::string secret_;
  std::string operator_token_;
  std::uint64_t log_bytes_ = 0;
  PeriodicTask renewal_task_;
};

}  // namespace pond::redis
