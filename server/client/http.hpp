#pragma once

#include <functional>
#include <string>

namespace pond::client {

/// The result of an HTTP request.
struct HttpResponse {
  int status = 0;    // 0 if there was no response
  std::string body;  // the error message if `status` is 0

  bool is_success() const { return status / 100 == 2; }
};

using ResponseCallback = std::function<void(HttpResponse)>;

}  // namespace pond::client
