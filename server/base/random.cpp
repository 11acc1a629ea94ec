#include "base/random.hpp"

#include <cerrno>
#include <string_view>
#include <system_error>

#include <sys/random.h>

namespace pond {

std::uint64_t generate_random_bits() {
  std::uint64_t bits = 0;
  if (getentropy(&bits, sizeof bits) != 0) {
    throw std::system_error(errno, std::generic_category(), "getentropy");
  }
  return bits;
}

std::string generate_token(std::size_t length) {
  std::string token(length, ' ');
  for (char& item : token) item = token_alphabet[generate_random_bits() % token_alphabet.size()];
  return token;
}

}  // namespace pond
