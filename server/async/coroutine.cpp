#include "async/coroutine.hpp"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/use_awaitable.hpp>

#include "async/asio_event_loop.hpp"
#include "base/exception_boundary.hpp"

namespace pond {

void spawn(AsioEventLoop& loop, Awaitable<> coroutine) {
  boost::asio::co_spawn(loop.get_io_context(), std::move(coroutine), [](const std::exception_ptr& error) {
    if (error) run_guarded([&] { std::rethrow_exception(error); });
  });
}

Awaitable<> suspend(const std::function<void(Task resume)>& start) {
  const auto initiate = [&start](auto handler) {
    start([shared = std::make_shared<decltype(handler)>(std::move(handler))] {
      boost::asio::post(std::move(*shared));
    });
  };
  return boost::asio::async_initiate<const boost::asio::use_awaitable_t<>&, void()>(
      initiate, boost::asio::use_awaitable);
}

Awaitable<> sleep_for(EventLoop& loop, Duration duration) {
  const std::function<void(Task)> set_timer = [&](Task resume) {
    loop.post_at(loop.now() + duration, std::move(resume));
  };
  co_await suspend(set_timer);
}

}  // namespace pond
