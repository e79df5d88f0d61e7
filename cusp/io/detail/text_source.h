// Reads a stream in large pieces that end where a line does.
#pragma once

#include <cusp/detail/fail.h>

#include <algorithm>
#include <cstring>
#include <istream>
#include <string_view>

CUSP_NAMESPACE_BEGIN_IN(detail)

constexpr bool is_line_end(char c) {
  return c == '\n' || c == '\r';
}

// Just past the end of the line that `position` is in. Lines end in LF, CRLF or CR.
inline const char* next_line(const char* position, const char* end) {
  while (!is_line_end(*position)) ++position;
  return position + (*position == '\r' && position + 1 != end && position[1] == '\n' ? 2 : 1);
}

class text_source {
 public:
  static constexpr std::size_t longest_line = std::size_t{16} << 20;
  static constexpr std::size_t padding = 16;  // Bytes past the text that may be read.

  text_source(std::istream& in, std::string name) : in_(in), name_(std::move(name)) {}

  // The whole lines that are at hand, or else about `bytes` more. Empty at the end of the stream.
  std::string_view peek(std::size_t bytes = 65536) {
    while (taken_ == whole_ && !ended_) refill(bytes);
    return {buffer_.data() + taken_, whole_ - taken_};
  }

  void take(std::size_t bytes, std::size_t lines) {
    taken_ += bytes;
    lines_ += lines;
  }

  void skip_byte_order_mark() {
    if (peek().substr(0, 3) == "\xEF\xBB\xBF") take(3, 0);
  }

  // One line with its line end, valid until the next call. Empty at the end of the stream.
  std::string_view line() {
    const std::string_view text = peek();
    if (text.empty()) return text;
    const auto length =
        static_cast<std::size_t>(next_line(text.data(), text.data() + text.size()) - text.data());
    take(length, 1);
    return text.substr(0, length);
  }

  std::size_t lines_taken() const { return lines_; }

  template <class... Parts>
  [[noreturn, gnu::cold]] void fail_at(std::size_t line, Parts... parts) const {
    fail_with(line, {parts...});
  }

 private:
  [[noreturn, gnu::cold, gnu::noinline]] void fail_with(
      std::size_t line, std::initializer_list<message_part> parts) const {
    throw io_exception(
        concatenate(name_, ", line ", line == 0 ? 1 : line, ": ", message_of(parts)));
  }

  void refill(std::size_t bytes) {
    const std::size_t kept = filled_ - taken_;
    if (kept > longest_line)
      fail_at(lines_ + 1, "the line is longer than ", longest_line >> 20, " MiB");
    if (kept != 0) std::memmove(buffer_.data(), buffer_.data() + taken_, kept);
    bytes = std::max(bytes, kept);
    buffer_.resize(std::max(buffer_.size(), kept + bytes + padding));
    if (in_.fail()) fail_at(lines_ + 1, "the stream cannot be read");
    // Through the buffer, so that a short last read is no failure of the stream's.
    const auto got = static_cast<std::size_t>(
        in_.rdbuf()->sgetn(buffer_.data() + kept, static_cast<std::streamsize>(bytes)));
    taken_ = 0;
    filled_ = whole_ = kept + got;
    ended_ = got < bytes;
    if (ended_) {
      if (filled_ != 0 && !is_line_end(buffer_[filled_ - 1])) buffer_[whole_++] = '\n';
      return;
    }
    if (buffer_[whole_ - 1] == '\r') --whole_;  // A CR's LF may be in the next piece.
    while (whole_ != 0 && !is_line_end(buffer_[whole_ - 1])) --whole_;
  }

  std::istream& in_;
  std::string name_;
  std::string buffer_;
  std::size_t taken_ = 0, whole_ = 0, filled_ = 0, lines_ = 0;
  bool ended_ = false;
};

CUSP_NAMESPACE_END
