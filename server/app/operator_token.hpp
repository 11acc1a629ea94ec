#pragma once

#include <filesystem>
#include <string>

namespace pond::app {

inline constexpr std::string_view operator_token_file_name = "operator-token";

/// Returns the token in the data directory, after generating one if there is none. Only this user can read
/// the file. On a disk error it logs the cause and returns an empty string, which no request matches.
std::string load_operator_token(const std::filesystem::path& data_directory);

}  // namespace pond::app
