#include "base/error_json.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace pond {

std::string format_error_json(const RequestError& error, std::string_view extra_fields) {
  const nlohmann::json message = error.what();
  return fmt::format(R"({{"type":"error"{},"code":"{}","message":{}}})", extra_fields,
                     get_name(error.get_code()),
                     message.dump(-1, ' ', /*ensure_ascii=*/false, nlohmann::json::error_handler_t::replace));
}

}  // namespace pond
