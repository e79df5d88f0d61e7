// Builds and throws the library's errors.
#pragma once

#include <cusp/detail/config.h>
#include <cusp/exception.h>

#include <limits>
#include <new>
#include <sstream>
#include <string>

CUSP_NAMESPACE_BEGIN_IN(detail)

// It takes the parts by value, so that literals of every length share an instantiation.
template <class... Parts>
[[gnu::cold, gnu::noinline]] std::string concatenate(Parts... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

template <class Exception = invalid_input_exception, class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(const char* function, Parts... parts) {
  throw Exception(concatenate(function, ": ", parts...));
}

class out_of_memory : public std::bad_alloc {
 public:
  explicit out_of_memory(std::string message) : message_(std::move(message)) {}
  const char* what() const noexcept override { return message_.c_str(); }

 private:
  std::string message_;
};

template <class Index>
constexpr bool fits(std::uint64_t count) {
  return count <= static_cast<std::uint64_t>(std::numeric_limits<Index>::max());
}

template <class Index, class Exception = invalid_input_exception>
void require_index_range(const char* function, std::uint64_t rows, std::uint64_t columns,
                         std::uint64_t entries) {
  if (!fits<Index>(rows) || !fits<Index>(columns) || !fits<Index>(entries)) {
    fail<Exception>(function, "a ", rows, " x ", columns, " matrix with ", entries,
                    " entries does not fit a ", 8 * sizeof(Index),
                    "-bit index; use a wider index type");
  }
}

inline std::uint64_t checked_product(const char* function, std::uint64_t a, std::uint64_t b) {
  if (b != 0 && a > std::numeric_limits<std::uint64_t>::max() / b) {
    fail(function, a, " x ", b, " overflows 64 bits");
  }
  return a * b;
}

CUSP_NAMESPACE_END
