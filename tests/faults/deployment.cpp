#include "faults/deployment.hpp"

#include "app/server.hpp"
#include "faults/faulty_store.hpp"
#include "redis/transfer_endpoint.hpp"
#include "storage/file_store.hpp"

namespace pond::testing {

Deployment::Deployment(std::optional<redis::Url> redis_url) : redis_url_(std::move(redis_url)) {}
Deployment::~Deployment() = default;

void Deployment::start_server() {
  app::ServerOptions options;
  options.listen.port = 0;
  options.threads = 2;
  options.max_load = 1000;  // so that a busy machine causes no errors
  options.data_directory = primary_directory_.get_path();
  options.redis = redis_url_;
  options.trust.unlimited = {"127.0.0.1"};
  options.trust.operator_token = simulation_operator_token;
  options.decorate_store = [this](RoomStore& inner) {
    inner_store_ = &inner;
    return std::make_unique<FaultyStore>(inner, injector);
  };
  server_ = std::make_unique<app::Server>(
      options, [this] { return std::chrono::steady_clock::now() + Duration(clock_offset_); });
  client.set_port(server_->get_port());
}

void Deployment::stop_server() {
  server_.reset();
  inner_store_ = nullptr;
}

void Deployment::advance_clock(Duration duration) {
  clock_offset_ += duration.count();
  server_->drain();
}

OfflineStore Deployment::open_primary_store() {
  if (!redis_url_) return open_file_store(primary_directory_.get_path());
  auto inner = std::make_unique<redis::RedisStore>(*redis_url_, StorageLimits{});
  auto faulty = std::make_unique<FaultyStore>(*inner, injector);
  auto endpoint = std::make_unique<redis::RedisTransferEndpoint>(*faulty, *inner);
  return {std::move(inner), std::move(faulty), std::move(endpoint)};
}

OfflineStore Deployment::open_secondary_store() {
  return open_file_store(secondary_directory_.get_path());
}

OfflineStore Deployment::open_file_store(const std::filesystem::path& data_directory) {
  auto inner = std::make_unique<FileStore>(data_directory, StorageLimits{});
  auto faulty = std::make_unique<FaultyStore>(*inner, injector);
  auto endpoint = std::make_unique<TransferEndpoint>(*faulty);
  return {std::move(inner), std::move(faulty), std::move(endpoint)};
}

}  // namespace pond::testing
