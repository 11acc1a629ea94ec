#include "redis/server_registration.hpp"

#include <fmt/format.h>

#include "base/logging.hpp"
#include "base/random.hpp"

namespace pond::redis {
namespace {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

constexpr Duration renewal_interval = 400ms;

}  // namespace

ServerRegistration::ServerRegistration(const Url& url, const std::string& host, std::uint16_t port)
    : name_(generate_token(name_length)), host_(host), port_(port), connection_(url, 1s) {
  error_ = renew_or_register();
  if (error_ && is_configuration_error(*error_)) {
    throw std::runtime_error(fmt::format("{} ({})", error_->what(), url.to_string()));
  }
  if (error_) {
    logging::warning("waiting for Redis", {{"address", url.to_string()}, {"cause", error_->what()}});
  }
  renewal_task_ = PeriodicTask(renewal_interval, [this] { run_renewal(); });
}

std::uint64_t ServerRegistration::get_term() const {
  const std::lock_guard lock(mutex_);
  return steady_clock::now() < valid_until_ ? term_ : 0;
}

std::optional<RequestError> ServerRegistration::get_error() const {
  const bool has_term = get_term() != 0;
  const std::lock_guard lock(mutex_);
  if (error_ || has_term) return error_;
  return RequestError(
      ErrorCode::not_stored,
      fmt::format("this server's Redis registration expired (TTL {} ms); it is registering again",
                  time_to_live.count()));
}

std::optional<RequestError> ServerRegistration::get_write_error() const {
  const std::lock_guard lock(mutex_);
  return write_error_;
}

std::string ServerRegistration::get_operator_token() const {
  const std::lock_guard lock(mutex_);
  return operator_token_;
}

std::string ServerRegistration::get_secret() const {
  const std::lock_guard lock(mutex_);
  return secret_;
}

std::uint64_t ServerRegistration::get_log_bytes() const {
  const std::lock_guard lock(mutex_);
  return log_bytes_;
}

ScriptArguments ServerRegistration::make_script_arguments(std::string action, std::string room,
                                                          ScriptArguments arguments) const {
  arguments.insert(arguments.begin(),
                   {std::move(action), name_, std::to_string(get_term()), std::move(room)});
  return arguments;
}

void ServerRegistration::deregister() {
  if (!renewal_task_.stop()) return;
  connection_.send(make_script_arguments("deregister"), [](const Result<Reply>& /*it expires anyway*/) {});
  connection_.finish();
  const std::lock_guard lock(mutex_);
  valid_until_ = {};
}

// The TTL is measured from before each call, so a lease expires here no later than in Redis.
void ServerRegistration::register_server() {
  const std::string address =
      fmt::format("{}:{}", host_.empty() ? connection_.fetch_local_address() : host_, port_);
  const TimePoint request_time = steady_clock::now();
  const Reply secrets =
      connection_.call({"register", name_, std::to_string(term_ + 1), "", address,
                        std::to_string(time_to_live.count()), generate_token(52), generate_token(32)});
  {
    const std::lock_guard lock(mutex_);
    ++term_;
    valid_until_ = request_time + time_to_live;
    secret_ = secrets.items.at(0).text;
    operator_token_ = secrets.items.at(1).text;
  }
  term_ == 1 ? log_unsafe_settings()
             : logging::warning("joined the cluster again, without the rooms that it had");
}

void ServerRegistration::log_unsafe_settings() {
  if (connection_.fetch_info("persistence").find("aof_enabled:0") != std::string::npos) {
    logging::warning("Redis has appendonly off, so its restart loses commands");
  }
  constexpr std::string_view field = "maxmemory_policy:";
  const std::string memory = connection_.fetch_info("memory");
  if (memory.find(field) == std::string::npos) return;
  const std::size_t start = memory.find(field) + field.size();
  const std::string policy = memory.substr(start, memory.find('\r', start) - start);
  if (policy == "noeviction") return;
  logging::warning("Redis may evict leases and logs when it is full; set its maxmemory-policy to noeviction",
                   {{"maxmemory_policy", policy}});
}

void ServerRegistration::renew_registration() {
  const TimePoint request_time = steady_clock::now();
  const Reply status =
      connection_.call(make_script_arguments("renew", {}, {std::to_string(time_to_live.count())}));
  const std::lock_guard lock(mutex_);
  // A term that expired locally is never resumed, because its rooms may already be closing.
  valid_until_ =
      status.is_nil || steady_clock::now() >= valid_until_ ? TimePoint() : request_time + time_to_live;
  if (status.is_nil) return;
  log_bytes_ = static_cast<std::uint64_t>(status.items.at(0).number);
  write_error_.reset();
  if (const std::string& error = status.items.at(1).text; !error.empty()) {
    write_error_.emplace(ErrorCode::not_stored, "Redis error: " + error);
  }
}

std::optional<RequestError> ServerRegistration::renew_or_register() {
  const auto result = Result<>::try_invoke([this] {
    if (get_term() != 0) renew_registration();
    if (get_term() == 0) register_server();
  });
  if (result) return std::nullopt;
  return result.get_error().get_code() == ErrorCode::unconfirmed ? make_redis_timeout_error()
                                                                 : result.get_error();
}

void ServerRegistration::run_renewal() {
  const std::optional<RequestError> error = renew_or_register();
  const std::lock_guard lock(mutex_);
  if (error && !error_) logging::error("rejecting commands", {{"cause", error->what()}});
  if (!error && error_) logging::info("Redis is available again; accepting commands");
  error_ = error;
}

}  // namespace pond::redis
