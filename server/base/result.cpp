#include "base/result.hpp"

#include "base/exception_boundary.hpp"

namespace pond {

RequestError get_current_error() {
  try {
    throw;
  } catch (const RequestError& error) {
    return error;
  } catch (...) {
    log_current_exception();
    return {ErrorCode::internal_error, "internal server error; the server's log has the cause"};
  }
}

}  // namespace pond
