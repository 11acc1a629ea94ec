#include "app/server.hpp"

#include <deque>

#include "app/log_limit_report.hpp"
#include "app/operator_token.hpp"
#include "async/fork_join_pool.hpp"
#include "async/job_scheduler.hpp"
#include "async/sync_wait.hpp"
#include "async/worker_pool.hpp"
#include "base/heap_trim.hpp"
#include "base/logging.hpp"
#include "base/metrics.hpp"
#include "base/random.hpp"
#include "cluster/cluster_room_service.hpp"
#include "net/listener.hpp"
#include "room/local_room_service.hpp"
#include "storage/file_store.hpp"
#include "web/router.hpp"

namespace pond::app {
namespace {

constexpr std::chrono::seconds load_sample_interval{1};
constexpr std::chrono::seconds eviction_interval{5};
constexpr std::chrono::milliseconds lease_review_interval{250};
constexpr unsigned max_threads_per_pond = 8;  // more would only wait for memory

/// One thread that runs rooms and connections.
struct Worker {
  explicit Worker(const Clock& clock) : loop(clock) {}

  AsioEventLoop loop;
  web::WorkerContext context{loop};
  net::ConnectionRegistry connections{loop, {}};
};

std::deque<Worker> start_workers(unsigned count, const Clock& clock) {
  std::deque<Worker> workers;
  while (workers.size() < count) workers.emplace_back(clock);
  return workers;
}

/// Returns a pointer to `member` of each worker.
template <class Base, class Member>
std::vector<Base*> collect_members(std::deque<Worker>& workers, Member Worker::*member) {
  std::vector<Base*> members;
  members.reserve(workers.size());
  for (Worker& worker : workers) members.push_back(&(worker.*member));
  return members;
}

std::unique_ptr<RoomStore> open_store(const ServerOptions& options, std::uint16_t port) {
  if (!options.redis) return std::make_unique<FileStore>(options.data_directory, options.storage_limits);
  const bool advertises_listen_host = options.advertised_host.empty() && !options.listen.is_wildcard_host();
  const std::string& host = advertises_listen_host ? options.listen.host : options.advertised_host;
  return std::make_unique<redis::RedisStore>(*options.redis, options.storage_limits, host, port);
}

/// Call it with the store open, since that locks the data directory.
web::SecurityPolicy::GeneratedToken get_generated_token(const ServerOptions& options,
                                                        const redis::RedisStore* redis_store) {
  if (!options.trust.operator_token.empty()) return {};
  if (redis_store != nullptr) {
    return {[redis_store] { return redis_store->get_registration().get_operator_token(); },
            "the key pond:operator_token in Redis"};
  }
  return {[token = load_operator_token(options.data_directory)] { return token; },
          std::string("the file ").append(operator_token_file_name).append(" in the data directory")};
}

}  // namespace

/// The composition root. The event loops come first, so that they outlive every callback that posts to them.
struct Server::Impl {
  Impl(const ServerOptions& server_options, Clock server_clock)
      : options(server_options), clock(std::move(server_clock)) {
    // Distinct from other servers' ids, and exact as a JavaScript number.
    if (cluster) services.last_person_id = (generate_random_bits() >> 44U) << 32U;
  }

  ~Impl() {
    if (cluster) {  // First, so that other servers acquire the rooms while this one disconnects its clients.
      base_store->cancel_loads();
      cluster->release_all_rooms();
      close_rooms();
      redis_store->deregister();
    }
    listener.stop();
    acceptor_loop.stop();
    base_store->cancel_loads();
    replays.close_all();
    jobs.cancel_all();
    close_rooms();
    jobs.join();
    for (WorkerPool* pool : {&download_pool, &image_pool, &compression_pool, &large_compression_pool})
      pool->join();
    store.finish();
    drain_loops();  // queued tasks hold references into `rooms`, which is destroyed before the loops
    for (Worker& worker : workers) worker.loop.stop();
    for (Worker& worker : large_room_workers) worker.loop.stop();
    replay_loop.stop();
    slow_replay_loop.stop();
  }

  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;

  void start() {
    for (const auto& [id, path] : options.looping_replays) {
      const ByteSource bytes = make_file_source(path);
      replays.open_looping_replay(id, {bytes, std::filesystem::file_size(path)}, path.filename());
    }
    if (cluster) {
      run_periodically(lease_review_interval, [this] { cluster->run_maintenance(); });
    } else {
      for (const StoredRoom& room : store.list()) rooms.get_catalog().register_stored_room(room);
    }
    for (Worker& worker : workers) {
      worker.connections.handler = [this, &worker](net::Request request,
                                                   std::weak_ptr<net::HttpExchange> exchange) {
        spawn(worker.loop,
              web::handle_request(services, worker.context, std::move(request), std::move(exchange)));
      };
    }
    listener.start(connections, [this](const std::string& ip_address) {
      return services.get_limiter(ip_address)->acquire_connection_permit();
    });
    run_periodically(load_sample_interval, [this] { sample_load(); });
    run_periodically(eviction_interval, [this] { evict_idle_state(); });
  }

  /// Runs `task` on the acceptor's loop, at once and then every `interval`.
  void run_periodically(Duration interval, const Task& task) {
    acceptor_loop.post([=, this] {
      acceptor_loop.post_at(acceptor_loop.now() + interval, [=, this] { run_periodically(interval, task); });
      task();
    });
  }

  void sample_load() {
    Duration cpu_time{};
    for (Worker& worker : workers) cpu_time += worker.loop.get_cpu_time();
    for (Worker& worker : large_room_workers) cpu_time += worker.loop.get_cpu_time();
    if (overload.add_sample({clock(), cpu_time / std::ssize(workers), get_metrics().late_ticks.Value()})) {
      overload.is_overloaded() ? logging::warning("overloaded; rejecting new clients")
                               : logging::info("no longer overloaded");
    }
    log_limit_report.check_limit();
  }

  void evict_idle_state() {
    rooms.evict_idle_rooms();
    replays.close_idle_replays();
    limiters.evict_idle_clients(clock());
    trim_heap();
  }

  /// Blocks until every room has made its last write.
  void close_rooms() {
    sync_wait<bool>([this](auto callback) { rooms.close_all([callback] { callback(true); }); });
  }

  /// Two passes, for tasks that one loop posts to another.
  void drain_loops() {
    for (int pass = 0; pass < 2; ++pass) {
      replay_loop.drain();
      slow_replay_loop.drain();
      for (Worker& worker : large_room_workers) worker.loop.drain();
      for (Worker& worker : workers) worker.loop.drain();
    }
  }

  SourceExecutors make_source_executors(ParallelFor parallel) {
    const auto reserve_cells = [this](std::size_t cell_count) { return rooms.reserve_cells(cell_count); };
    return {compression_pool, std::move(parallel), &jobs, reserve_cells, &large_compression_pool};
  }

  std::unique_ptr<cluster::ClusterRoomService> create_cluster_service() {
    if (redis_store == nullptr) return nullptr;
    return std::make_unique<cluster::ClusterRoomService>(*redis_store, rooms, replays, connections,
                                                         options.rooms);
  }

  const ServerOptions options;
  const Clock clock;

  AsioEventLoop acceptor_loop{clock};  // also runs the periodic tasks
  // Large rooms and replays have their own loops, so that they make no small room late.
  std::deque<Worker> workers = start_workers(options.threads, clock);
  std::deque<Worker> large_room_workers = start_workers(options.threads, clock);
  AsioEventLoop replay_loop{clock};
  AsioEventLoop slow_replay_loop{clock};
  const std::vector<net::ConnectionRegistry*> connections =
      collect_members<net::ConnectionRegistry>(workers, &Worker::connections);
  net::Listener listener{acceptor_loop, options.listen};

  std::unique_ptr<RoomStore> base_store = open_store(options, listener.get_port());
  redis::RedisStore* redis_store = dynamic_cast<redis::RedisStore*>(base_store.get());
  std::unique_ptr<RoomStore> store_decorator =
      options.decorate_store ? options.decorate_store(*base_store) : nullptr;
  RoomStore& store = store_decorator ? *store_decorator : *base_store;

  ForkJoinPool step_pool{static_cast<int>(std::min(options.threads, max_threads_per_pond)) - 1};
  WorkerPool compression_pool{options.threads};
  WorkerPool large_compression_pool{options.threads};
  WorkerPool image_pool{options.threads};
  JobScheduler jobs{std::max(1U, options.threads / 2)};  // replays, forks, timelines and PNG files
  WorkerPool download_pool{1};

  ReplayRegistry replays{{replay_loop, slow_replay_loop, make_source_executors({})},
                         redis_store != nullptr ? redis_store->get_registration().get_name() : ""};
  RoomManager rooms{{collect_members<EventLoop>(workers, &Worker::loop),
                     collect_members<EventLoop>(large_room_workers, &Worker::loop),
                     make_source_executors(std::ref(step_pool))},
                    store,
                    options.rooms,
                    [this](const std::string& room, const SharedMetadata& metadata) {
                      replays.apply_metadata(room, metadata);
                    }};
  std::unique_ptr<cluster::ClusterRoomService> cluster = create_cluster_service();
  LocalRoomService local_service{rooms};
  RoomService& room_service = cluster ? static_cast<RoomService&>(*cluster) : local_service;

  web::SecurityPolicy security{options.trust, get_generated_token(options, redis_store)};
  LogLimitReport log_limit_report{store, options.storage_limits, download_pool};
  OverloadDetector overload{options.max_load};
  ClientLimiterRegistry limiters{options.per_address};
  web::Services services{security,   listener.get_connection_quota(),
                         overload,   limiters,
                         store,      room_service,
                         rooms,      replays,
                         image_pool, download_pool,
                         jobs};
};

Server::Server(const ServerOptions& options, const Clock& clock)
    : impl_(std::make_unique<Impl>(options, clock)) {
  impl_->start();
}

Server::~Server() = default;

std::uint16_t Server::get_port() const {
  return impl_->listener.get_port();
}

void Server::drain() {
  impl_->acceptor_loop.drain();
  impl_->drain_loops();
}

}  // namespace pond::app
