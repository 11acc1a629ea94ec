#pragma once

#include <atomic>

#include "async/asio_event_loop.hpp"
#include "limits/client_limiter.hpp"
#include "limits/overload_detector.hpp"
#include "net/http.hpp"
#include "replay/replay_registry.hpp"
#include "room/room_service.hpp"
#include "stream/feed.hpp"
#include "web/mjpeg_stream.hpp"
#include "web/security_policy.hpp"
#include "web/thumbnail_cache.hpp"

namespace pond::web {

/// The server's parts that request handlers use. Thread-safe.
struct Services {
  /// Why a new client could not join and store a command now, if there is a reason.
  std::optional<RequestError> get_readiness_error() const {
    if (overload.is_overloaded()) return make_overload_error();
    if (connections.get_used() >= connections.get_limit()) {
      return net::make_connection_limit_error(connections);
    }
    return store.get_write_error();
  }

  std::shared_ptr<ClientLimiter> get_limiter(const std::string& ip_address) const {
    if (!security.is_rate_limited_address(ip_address)) return limiters.get_unlimited();
    return limiters.get_or_create(net::get_network_prefix(ip_address));
  }

  const SecurityPolicy& security;
  const Quota& connections;
  const OverloadDetector& overload;
  ClientLimiterRegistry& limiters;
  RoomStore& store;
  RoomService& room_service;
  RoomManager& rooms;  // only those that this server runs
  ReplayRegistry& replays;
  Executor& image_pool;     // encodes JPEG and QR codes
  Executor& download_pool;  // reads logs
  JobExecutor& jobs;

  Quota upload_quota{16};
  Quota fork_quota{16};
  Quota image_cell_quota{1 << 26};
  Quota jpeg_pixel_rate_quota{1'000'000'000};  // per second: eight streams of 1080p at 60 frames per second
  ThumbnailCache thumbnails{};
  std::atomic<PersonId> last_person_id = 0;
};

/// What the connections of one worker thread share. Used only on that thread.
struct WorkerContext {
  AsioEventLoop& loop;
  FeedRegistry feeds{loop};
  MjpegStreamRegistry mjpeg_streams{};
};

}  // namespace pond::web
