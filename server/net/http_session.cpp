#include "net/http_session.hpp"

#include <limits>
#include <optional>
#include <sstream>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>
#include <boost/beast/websocket/rfc6455.hpp>
#include <boost/range/iterator_range_core.hpp>
#include <boost/url/parse.hpp>
#include <fmt/chrono.h>
#include <fmt/format.h>
#include <poll.h>

#include "net/hijacked_connection.hpp"
#include "net/websocket_session.hpp"

namespace pond::net {
namespace {

namespace http = boost::beast::http;
using boost::system::error_code;
using namespace std::chrono_literals;

// On localhost, browsers send other programs' cookies too.
constexpr std::uint32_t max_header_bytes = 32 << 10;
constexpr Duration header_timeout = 30s;
constexpr Duration response_timeout = 10min;  // opening a long replay
constexpr Duration linger_timeout = 2s;

/// Allows for a link of 400 kbit/s.
Duration compute_transfer_timeout(std::size_t bytes) {
  return 30s + std::chrono::seconds(bytes / 50'000);
}

/// Returns the Date header, formatted once per second and thread.
const std::string& get_http_date() {
  thread_local std::pair<std::time_t, std::string> cached;
  if (const std::time_t now = std::time(nullptr); now != cached.first) {
    cached = {now, fmt::format("{:%a, %d %b %Y %H:%M:%S} GMT", fmt::gmtime(now))};
  }
  return cached.second;
}

/// Returns the response to a request whose body length or host is ambiguous: RFC 9112, sections 3.2 and 6.
std::optional<Response> check_framing(const http::request_header<>& header) {
  if (header.count(http::field::host) > 1) {
    return Response::from_error({ErrorCode::bad_request, "the Host header is given twice"});
  }
  const std::size_t count = header.count(http::field::transfer_encoding);
  const std::string_view coding = header[http::field::transfer_encoding];
  if (count == 0 || (count == 1 && header.version() > 10 && boost::iequals(coding, "chunked")))
    return std::nullopt;
  Response response = Response::from_error(
      {ErrorCode::bad_request,
       "Transfer-Encoding must be only chunked, in HTTP/1.1, got " + quote_text(coding)});
  if (count == 1 && header.version() > 10 && boost::iends_with(coding, "chunked")) response.status = 501;
  return response;
}

/// Converts an absolute-form target to a path and a Host header, and joins the lines of subprotocols.
void normalize_header(http::request_header<>& header) {
  const std::string target(header.target());
  if (boost::istarts_with(target, "http://") || boost::istarts_with(target, "https://")) {
    const std::size_t query_start = std::min(target.find('?'), target.size());
    const std::string base = target.substr(0, query_start);
    if (const auto url = boost::urls::parse_uri(base); url && !url->has_userinfo()) {
      header.set(http::field::host, std::string(url->encoded_host_and_port()));
      header.target((url->encoded_path().empty() ? "/" : std::string(url->encoded_path())) +
                    target.substr(query_start));
    }
  }
  if (header.count(http::field::sec_websocket_protocol) < 2) return;
  const auto lines = boost::make_iterator_range(header.equal_range(http::field::sec_websocket_protocol));
  std::string list;
  for (const auto& line : lines) list.append(list.empty() ? "" : ", ").append(line.value());
  header.set(http::field::sec_websocket_protocol, list);
}

class HttpSession final : public Connection, public HttpExchange, public BodySink {
 public:
  HttpSession(ConnectionRegistry& registry, TcpSocket socket, ConnectionPermits permits)
      : Connection(registry, std::move(permits)), socket_(std::move(socket)) {}

  void read_header() {
    is_idle_ = true;
    response_ = {};
    parser_.emplace();
    parser_->header_limit(max_header_bytes);
    parser_->body_limit(std::numeric_limits<std::uint64_t>::max());  // until the route is known
    set_timeout(get_permits().admission_error ? linger_timeout : header_timeout);
    http::async_read_header(socket_, buffer_, *parser_, bind_handler(&HttpSession::on_header));
  }

  void begin_shutdown() override {
    if (is_idle_ || source_) abort();
  }

  void set_address_permit(Quota::Permit permit) override { get_permits().address_permit = std::move(permit); }

  bool has_disconnected() override {
    pollfd descriptor{socket_.native_handle(), POLLRDHUP, 0};
    return ::poll(&descriptor, 1, 0) > 0;
  }

  void read_body(std::size_t limit, std::function<void(std::string)> on_body) override {
    body_limit_ = limit;
    const std::uint64_t length = parser_->content_length().value_or(limit);
    if (length > limit) return reject_request(http::error::body_limit);
    if (parser_->is_done()) return on_body({});
    on_body_ = std::move(on_body);
    parser_->body_limit(limit);
    buffer_.reserve(std::min<std::size_t>(length, 64 << 10));  // the capacity limits each of Beast's reads
    set_timeout(compute_transfer_timeout(length));
    if (!boost::beast::iequals(parser_->get()[http::field::expect], "100-continue")) {
      return on_continue_sent({}, 0);
    }
    constexpr std::string_view continue_response = "HTTP/1.1 100 Continue\r\n\r\n";
    boost::asio::async_write(socket_, boost::asio::buffer(continue_response),
                             bind_handler(&HttpSession::on_continue_sent));
  }

  void respond(Response response) override {
    // A tunnel is not reused: its next request could come from another client or be for another server's
    // room.
    const bool keep_alive = parser_->is_done() && parser_->keep_alive() && !get_permits().admission_error &&
                            !get_registry().is_stopping && get_permits().forwarded_for.empty();
    prepare_response(std::move(response), keep_alive);
    send_response();
  }

  void stream(Response response, const BodySourceFactory& make_source) override {
    if (!is_head_request()) source_ = make_source(*this);
    prepare_response(std::move(response), false);
    http::async_write(socket_, response_,
                      bind_handler(source_ ? &HttpSession::on_chunk_sent : &HttpSession::on_response_sent));
    if (source_) discard_input({}, 0);  // detects a disconnect
  }

  void upgrade(std::string subprotocol, WebSocketHandlerFactory make_handler) override {
    start_websocket_session(get_registry(), std::move(socket_), get_permits(), parser_->release(),
                            std::move(subprotocol), std::move(make_handler));
    abort();
  }

  HijackedConnection hijack() override {
    auto& request = parser_->get();
    if (!boost::beast::websocket::is_upgrade(request)) request.keep_alive(false);
    std::ostringstream received;
    received << request.base()
             << std::string_view(static_cast<const char*>(buffer_.data().data()), buffer_.size());
    HijackedConnection hijacked{get_registry(), std::move(socket_), get_permits(), received.str()};
    abort();
    return hijacked;
  }

  void write(SharedText chunk) override {
    chunk_ = std::move(chunk);
    set_timeout(compute_transfer_timeout(chunk_->size()));
    boost::asio::async_write(socket_, boost::asio::buffer(*chunk_),
                             bind_handler(&HttpSession::on_chunk_sent));
  }

  void finish() override {
    get_registry().loop.post([self = shared_from_this()] { self->abort(); });
  }

 private:
  void close_socket() override {
    error_code ignored;
    socket_.close(ignored);
    on_body_ = nullptr;
    source_.reset();
  }

  bool is_head_request() const { return parser_->get().method() == http::verb::head; }

  void on_header(error_code error, std::size_t /*bytes*/) {
    if (error) return reject_request(error);
    is_idle_ = false;
    set_timeout(response_timeout);
    auto& header = parser_->get();
    if (auto rejection = check_framing(header)) {
      prepare_response(std::move(*rejection), false);  // what follows may not be a request
      return send_response();
    }
    normalize_header(header);
    const bool is_forwarded = !get_permits().forwarded_for.empty();
    Request request{
        is_head_request() ? "GET" : std::string(header.method_string()),
        std::string(header.target()),
        {},
        is_forwarded ? get_permits().forwarded_for : socket_.remote_endpoint(error).address().to_string(),
        is_forwarded,
        header.version() == 10,
        boost::beast::websocket::is_upgrade(header),
        get_permits().admission_error};
    for (const auto& field : header) {
      request.headers.emplace_back(boost::to_lower_copy(std::string(field.name_string())), field.value());
    }
    get_registry().handler(std::move(request), std::static_pointer_cast<HttpSession>(shared_from_this()));
  }

  void on_continue_sent(error_code error, std::size_t /*bytes*/) {
    if (error) return abort();
    http::async_read(socket_, buffer_, *parser_, bind_handler(&HttpSession::on_body));
  }

  void on_body(error_code error, std::size_t /*bytes*/) {
    const auto callback = std::exchange(on_body_, nullptr);
    if (error || !callback) return reject_request(error);
    buffer_.shrink_to_fit();
    set_timeout(response_timeout);
    callback(std::move(parser_->get().body()));
  }

  void reject_request(error_code error) {
    const bool is_malformed = error.category() == make_error_code(http::error::bad_method).category() &&
                              error != http::error::end_of_stream && error != http::error::partial_message;
    if (!is_malformed) return abort();
    const auto make_request_error = [&]() -> RequestError {
      if (error == http::error::body_limit) {
        return {ErrorCode::too_large, fmt::format("the body must be at most {} bytes", body_limit_)};
      }
      if (error == http::error::header_limit) {
        return {ErrorCode::too_large, fmt::format("the headers must be at most {} bytes", max_header_bytes)};
      }
      return {ErrorCode::bad_request, "not an HTTP/1 request: " + error.message()};
    };
    respond(Response::from_error(make_request_error()));
  }

  void prepare_response(Response response, bool keep_alive) {
    response_.result(response.status);
    response_.set(http::field::date, get_http_date());
    for (const auto& [name, value] : response.headers) response_.set(name, value);
    response_.keep_alive(keep_alive);
    response_.body() = std::move(response.body);
    set_timeout(compute_transfer_timeout(response_.body().size()));
  }

  void send_response() {
    if (response_.result_int() != 204 && response_.result_int() != 304) response_.prepare_payload();
    if (is_head_request()) response_.body().clear();
    http::async_write(socket_, response_, bind_handler(&HttpSession::on_response_sent));
  }

  void on_response_sent(error_code error, std::size_t /*bytes*/) {
    if (error || get_registry().is_stopping) return abort();
    if (response_.keep_alive()) return read_header();
    // Closing with unread input would reset the connection, and the client could lose the response.
    socket_.shutdown(TcpSocket::shutdown_send, error);
    set_timeout(linger_timeout);
    discard_input(error, 0);
  }

  void on_chunk_sent(error_code error, std::size_t /*bytes*/) {
    if (error || !source_) return abort();
    chunk_.reset();
    set_timeout(response_timeout);
    source_->on_ready();
  }

  void discard_input(error_code error, std::size_t /*bytes*/) {
    if (error) return abort();
    buffer_.clear();
    socket_.async_read_some(buffer_.prepare(4096), bind_handler(&HttpSession::discard_input));
  }

  TcpSocket socket_;
  bool is_idle_ = true;  // between requests
  boost::beast::flat_buffer buffer_{128 << 10};
  std::optional<http::request_parser<http::string_body>> parser_;
  std::size_t body_limit_ = 0;
  std::function<void(std::string)> on_body_;
  http::response<http::string_body> response_;
  std::shared_ptr<BodySource> source_;
  SharedText chunk_;  // being written
};

}  // namespace

void start_http_session(ConnectionRegistry& registry, TcpSocket socket, ConnectionPermits permits) {
  if (registry.is_stopping) return;
  const auto session = std::make_shared<HttpSession>(registry, std::move(socket), std::move(permits));
  registry.connections.insert(session);
  session->read_header();
}

}  // namespace pond::net
