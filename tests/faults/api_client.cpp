#include "faults/api_client.hpp"

#include <nlohmann/json.hpp>

#include "protocol/json.hpp"

namespace pond::testing {
namespace {

constexpr std::chrono::seconds response_timeout{30};
constexpr std::chrono::milliseconds condition_poll_interval{2};

void collect_fields(const Json& value, const std::string& pointer, ApiResponse& response) {
  if (!value.is_structured()) {
    response.fields[pointer] = value.is_string() ? value.get<std::string>() : to_text(value);
    return;
  }
  for (const auto& item : value.items()) collect_fields(item.value(), pointer + '/' + item.key(), response);
}

/// One WebSocket connection. It ends at the first error, or once it has joined and its command is stored.
class WebSocketRequest final : public client::WebSocketListener {
 public:
  WebSocketRequest(client::ClientEventLoop& network, const client::ServerUrl& address, std::string command)
      : command_(std::move(command)), socket_(network.connect(address, *this)) {}
  ~WebSocketRequest() override {
    if (!result) socket_->close();
  }

  void on_text(std::string_view text) override {
    const Json message = parse_json(text);
    const std::string type = message.at("type");
    if (type == "hello") response_.has_joined = true;
    if (type == "error") return report_error(message);
    if (type == "ack" || type == "timeline") return finish(200, text);
    if (type != "you" || !response_.fields.empty()) return;
    collect_fields(message, "", response_);
    command_.empty() ? finish(200, text) : socket_->send(command_);
  }

  void on_binary(std::span<const std::uint8_t> /*frame*/) override {}

  void on_end(const client::CloseInfo& ending) override {
    response_.body = ending.reason;
    result = response_;
  }

  std::optional<ApiResponse> result;

 private:
  void report_error(const Json& message) {
    collect_fields(message, "", response_);
    const ErrorCode code = parse_error_code(response_.get_field("/code"));
    // Without the command's `id`, the error is about the connection, and the command may have been stored.
    if (response_.has_joined && !message.contains("id")) response_.fields.erase("/code");
    const int permanent_status = code == ErrorCode::forbidden   ? 403
                                 : code == ErrorCode::not_found ? 404
                                                                : 400;
    finish(is_temporary(code) ? 503 : permanent_status, to_text(message));
  }

  void finish(int status, std::string_view body) {
    response_.status = status;
    response_.body = body;
    result = response_;
    socket_->close();
  }

  std::string command_;
  ApiResponse response_;
  std::shared_ptr<client::WebSocket> socket_;
};

}  // namespace

std::string ApiResponse::get_field(const std::string& pointer) const {
  const auto found = fields.find(pointer);
  return found == fields.end() ? "" : found->second;
}

void ApiClient::set_port(std::uint16_t port) {
  server_ = client::parse_server_url("127.0.0.1:" + std::to_string(port));
  server_.target.clear();
}

ApiClient::PendingResponse ApiClient::start_request(const ApiRequest& request) {
  const client::ServerUrl address = server_.append_path(request.path, request.key);
  if (request.method == websocket_method) {
    const auto connection = std::make_shared<WebSocketRequest>(network_, address, request.body);
    return {connection, &connection->result};
  }
  auto pending = std::make_shared<std::optional<ApiResponse>>();
  const bool is_json = request.path.starts_with("/api/");
  network_.fetch(request.method, address, request.body, [pending, is_json](client::HttpResponse answer) {
    ApiResponse& response = pending->emplace(ApiResponse{answer.status, std::move(answer.body)});
    if ((is_json || !response.is_success()) && response.status != 0 && !response.body.empty()) {
      collect_fields(parse_json(response.body), "", response);
    }
  });
  return pending;
}

ApiResponse ApiClient::send_request(const ApiRequest& request) {
  const PendingResponse pending = start_request(request);
  run_until([&] { return pending->has_value(); });
  return pending->value();
}

void ApiClient::run_until(const std::function<bool()>& condition) {
  const TimePoint deadline = network_.now() + response_timeout;
  network_.run_until([&] { return condition() || network_.now() > deadline; });
  if (!condition()) throw std::runtime_error("timed out waiting for a response");
}

void ApiClient::schedule_poll() {
  network_.post_at(network_.now() + condition_poll_interval, [this] { schedule_poll(); });
}

}  // namespace pond::testing
