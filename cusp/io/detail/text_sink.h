// Writes numbers with the fewest digits that read back exactly, whatever the stream's locale.
#pragma once

#include <cusp/complex.h>

#include <charconv>
#include <ostream>
#include <string>

CUSP_NAMESPACE_BEGIN_IN(detail)

class text_sink {
 public:
  explicit text_sink(std::ostream& out) : out_(out) {}

  template <class... Parts>
  void line(const Parts&... parts) {
    (append(parts), ...);
    text_ += '\n';
    constexpr std::size_t worth_a_write = 65536;
    if (text_.size() >= worth_a_write) flush();
  }

  void flush() {
    out_.write(text_.data(), static_cast<std::streamsize>(text_.size()));
    text_.clear();
  }

 private:
  template <class T>
  void append(const T& part) {
    if constexpr (is_complex<T>) {
      append(part.real());
      append(" ");
      append(part.imag());
    } else if constexpr (std::is_arithmetic_v<T>) {
      char digits[64];
      text_.append(digits, std::to_chars(digits, digits + sizeof digits, +part).ptr);
    } else {
      text_ += part;
    }
  }

  std::ostream& out_;
  std::string text_;
};

CUSP_NAMESPACE_END
