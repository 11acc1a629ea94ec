#include "async/worker_pool.hpp"

#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>

#include "base/exception_boundary.hpp"

namespace pond {

struct WorkerPool::Impl : boost::asio::thread_pool {
  using thread_pool::thread_pool;
};

WorkerPool::WorkerPool(unsigned thread_count) : impl_(std::make_unique<Impl>(thread_count)) {}

WorkerPool::~WorkerPool() {
  join();
}

void WorkerPool::post(Task task) {
  boost::asio::post(impl_->get_executor(), [task = std::move(task)] { run_guarded(task); });
}

void WorkerPool::join() {
  impl_->join();
}

}  // namespace pond
