#include "redis/connection.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <hiredis/hiredis.h>
#include <netdb.h>
#include <poll.h>
#include <sys/socket.h>

#include "async/sync_wait.hpp"
#include "base/exception_boundary.hpp"
#include "storage/room_store.hpp"

namespace pond::redis {
namespace {

constexpr std::string_view script =
#include "pond.lua.inc"
    ;

Reply copy_reply(const redisReply& reply) {
  Reply copy{reply.type == REDIS_REPLY_NIL,
             reply.integer,
             reply.str == nullptr ? "" : std::string(reply.str, reply.len),
             {}};
  for (std::size_t i = 0; i < reply.elements; ++i) copy.items.push_back(copy_reply(*reply.element[i]));
  return copy;
}

/// The script's own errors read "POND CODE MESSAGE".
RequestError parse_script_error(std::string_view error) {
  if (!error.starts_with("POND ")) {
    return {ErrorCode::not_stored, fmt::format("Redis error: {}", error.substr(0, error.find(" script:")))};
  }
  if (error.starts_with("POND full")) return make_log_limit_error();
  const std::size_t end = error.find(' ', 5);
  return {parse_error_code(error.substr(5, end - 5)), std::string(error.substr(end + 1))};
}

bool contains_any(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return text.find(word) != text.npos; });
}

/// Returns true if the script did not run, but would on a new connection: the script cache was flushed, or a
/// failover has made this Redis a replica.
bool needs_reconnect(const Result<Reply>& reply) {
  if (reply) return false;
  const std::string_view message = reply.get_error().what();
  return message.starts_with("Redis error: ") &&
         contains_any(message, {"NOSCRIPT", "READONLY", "MASTERDOWN"});
}

}  // namespace

bool is_configuration_error(const RequestError& error) {
  return contains_any(error.what(),
                      {"AUTH", "WRONGPASS", "NOPERM", "DENIED", "DB index", "SELECT", "upgrade pond"});
}

Connection::Connection(Url url, std::chrono::seconds timeout)
    : url_(std::move(url)), timeout_(timeout), context_(nullptr, redisFree) {}

Connection::~Connection() {
  finish();
}

void Connection::send(ScriptArguments arguments, ResultCallback<Reply> callback) {
  enqueue({std::move(arguments), std::move(callback)});
}

Reply Connection::call(ScriptArguments arguments) {
  return sync_wait<Result<Reply>>([&](auto callback) {
           if (!enqueue({std::move(arguments), callback})) callback(make_shutdown_error());
         })
      .get_or_throw();
}

bool Connection::enqueue(Request request) {
  const std::lock_guard lock(mutex_);
  if (is_finished_) return false;
  pending_requests_.push_back(std::move(request));
  if (pending_requests_.size() == 1) thread_.post([this] { run_pending_requests(); });
  return true;
}

template <class Action>
auto Connection::run_connected(Action action) {
  using ActionResult = Result<decltype(action())>;
  return sync_wait<ActionResult>([&](auto callback) {
           thread_.post([&, callback] {
             callback(ActionResult::try_invoke([&] {
               connect();
               return action();
             }));
           });
         })
      .get_or_throw();
}

std::string Connection::fetch_local_address() {
  return run_connected([this] {
    sockaddr_storage storage{};
    socklen_t length = sizeof storage;
    auto* address = reinterpret_cast<sockaddr*>(&storage);
    std::array<char, NI_MAXHOST> text{};
    getsockname(context_->fd, address, &length);
    getnameinfo(address, length, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST);
    return std::string(text.data());
  });
}

std::string Connection::fetch_info(const std::string& section) {
  return run_connected([&] {
    write_command({"INFO", section});
    const auto info = Result<Reply>::try_invoke([this] { return read_reply(); });
    return info ? info->text : std::string();
  });
}

void Connection::finish() {
  {
    const std::lock_guard lock(mutex_);
    is_finished_ = true;
  }
  thread_.join();
}

void Connection::connect() {
  // Redis sends nothing unsolicited, so a readable socket means that it closed the connection.
  if (context_ && context_->err == 0) {
    pollfd descriptor{context_->fd, POLLIN, 0};
    if (poll(&descriptor, 1, 0) == 0) return;
  }
  const timeval timeout{timeout_.count(), 0};
  context_.reset(redisConnectWithTimeout(url_.host.c_str(), url_.port, timeout));
  if (!context_) throw std::bad_alloc();
  ++connection_count_;
  try {
    if (context_->err != 0 || redisSetTimeout(context_.get(), timeout) != REDIS_OK) {
      throw RequestError(ErrorCode::unconfirmed, "");
    }
    if (!url_.password.empty()) {
      write_command({"AUTH", url_.user.empty() ? std::string_view("default") : url_.user, url_.password});
      read_reply();
    }
    write_command({"SELECT", url_.database});
    read_reply();
    write_command({"SCRIPT", "LOAD", script});
    script_digest_ = read_reply().text;
  } catch (const RequestError& error) {
    const auto failed = std::move(context_);
    if (error.get_code() != ErrorCode::unconfirmed) throw;
    throw RequestError(ErrorCode::not_stored,
                       fmt::format("the server cannot reach Redis: {}", failed->errstr));
  }
}

void Connection::run_pending_requests() {
  std::unique_lock lock(mutex_);
  const std::vector<Request> batch = std::exchange(pending_requests_, {});
  lock.unlock();
  std::vector<Result<Reply>> replies = run_batch(batch);

  // Only a batch's tail is sent again, so that no call overtakes a later one that has run.
  const auto tail_size =
      std::find_if_not(replies.rbegin(), replies.rend(), needs_reconnect) - replies.rbegin();
  if (tail_size > 0) {
    context_.reset();
    std::ranges::move(run_batch(std::span(batch).last(tail_size)), replies.end() - tail_size);
  }
  for (std::size_t i = 0; i < batch.size(); ++i) run_guarded([&] { batch[i].callback(replies[i]); });
}

std::vector<Result<Reply>> Connection::run_batch(std::span<const Request> batch) {
  const auto sent = Result<>::try_invoke([&] {
    connect();
    const std::string connection_number = std::to_string(connection_count_);
    for (const Request& request : batch) {
      std::vector<std::string_view> words = {"EVALSHA", script_digest_, "0", connection_number};
      words.insert(words.end(), request.arguments.begin(), request.arguments.end());
      write_command(words);
    }
  });
  if (!sent) context_.reset();
  std::vector<Result<Reply>> replies;
  while (replies.size() < batch.size()) {
    replies.push_back(sent ? Result<Reply>::try_invoke([this] { return read_reply(); }) : sent.get_error());
  }
  return replies;
}

void Connection::write_command(const std::vector<std::string_view>& words) {
  std::vector<const char*> starts;
  std::vector<std::size_t> lengths;
  for (const std::string_view word : words) {
    starts.push_back(word.data());
    lengths.push_back(word.size());
  }
  redisAppendCommandArgv(context_.get(), static_cast<int>(words.size()), starts.data(), lengths.data());
}

Reply Connection::read_reply() {
  void* received = nullptr;
  if (context_->err != 0 || redisGetReply(context_.get(), &received) != REDIS_OK) {
    throw RequestError(ErrorCode::unconfirmed,
                       "Redis did not respond, so this may or may not have been stored");
  }
  const std::unique_ptr<redisReply, void (*)(void*)> reply(static_cast<redisReply*>(received),
                                                           freeReplyObject);
  Reply copy = copy_reply(*reply);
  if (reply->type != REDIS_REPLY_ERROR) return copy;
  throw parse_script_error(copy.text);
}

}  // namespace pond::redis
