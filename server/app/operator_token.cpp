#include "app/operator_token.hpp"

#include <boost/algorithm/string/trim.hpp>

#include "base/logging.hpp"
#include "base/random.hpp"
#include "storage/file.hpp"
#include "web/trust_options.hpp"

namespace pond::app {

std::string load_operator_token(const std::filesystem::path& data_directory) {
  namespace fs = std::filesystem;
  constexpr std::size_t generated_length = 32;  // 160 bits
  const fs::path path = data_directory / operator_token_file_name;
  try {
    if (fs::exists(path)) {
      fs::permissions(path, fs::perms::owner_read | fs::perms::owner_write);  // a restored copy may be wider
      std::string token = boost::trim_copy(read_file(path));
      if (token.size() >= web::min_operator_token_length) return token;
    }
    std::string token = generate_token(generated_length);
    replace_file(path, token + '\n');
    return token;
  } catch (const std::system_error& error) {
    logging::error("there is no operator's token; set --operator-token", {{"cause", error.what()}});
    return {};
  }
}

}  // namespace pond::app
