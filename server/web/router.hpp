#pragma once

#include "web/services.hpp"

namespace pond::web {

/// Checks a request, runs its route's handler, and turns any exception into the response. Spawn it on
/// `worker`'s loop.
Awaitable<> handle_request(Services& services, WorkerContext& worker, net::Request request,
                           std::weak_ptr<net::HttpExchange> exchange);

}  // namespace pond::web
