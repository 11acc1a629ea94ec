#include "base/exception_boundary.hpp"

#include <exception>

#include "base/logging.hpp"

namespace pond {

void log_current_exception() {
  try {
    throw;
  } catch (const std::exception& error) {
    logging::error("unexpected exception", {{"cause", error.what()}});
  } catch (...) {
    logging::error("unexpected exception of an unknown type");
  }
}

}  // namespace pond
