#pragma once

#include <cstdio>
#include <string>

#include <unistd.h>

namespace pond::cli {

/// A progress line on standard error, overwritten in place and erased on destruction. Terminals only.
class StatusLine {
 public:
  StatusLine() = default;
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;

  ~StatusLine() {
    if (is_shown_) std::fputs(erase_line, stderr);
  }

  bool is_visible() const { return is_terminal_; }

  void show(const std::string& text) {
    if (is_terminal_) std::fputs((erase_line + text).c_str(), stderr);
    is_shown_ = is_terminal_;
  }

 private:
  static constexpr const char* erase_line = "\r\x1b[K";

  bool is_terminal_ = isatty(STDERR_FILENO) != 0;
  bool is_shown_ = false;
};

}  // namespace pond::cli
