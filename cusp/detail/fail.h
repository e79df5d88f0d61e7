// Builds and throws the library's errors.
#pragma once

#include <cusp/detail/config.h>
#include <cusp/exception.h>

#include <initializer_list>
#include <limits>
#include <new>
#include <sstream>
#include <string>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Anything that a stream can print, so that all messages share one formatter. That shortens
// compilation.
class message_part {
 public:
  template <class T>
  message_part(const T& value) : value_(static_cast<const void*>(&value)), print_(print_as<T>) {}

  void print(std::ostream& out) const { print_(out, value_); }

 private:
  template <class T>
  [[gnu::cold]] static void print_as(std::ostream& out, const void* value) {
    out << *static_cast<const T*>(value);
  }

  const void* value_;
  void (*print_)(std::ostream&, const void*);
};

[[gnu::cold, gnu::noinline]] inline std::string message_of(
    std::initializer_list<message_part> parts) {
  std::ostringstream text;
  for (const message_part& part : parts) part.print(text);
  return text.str();
}

template <class Exception>
[[noreturn, gnu::cold, gnu::noinline]] void throw_message(
    std::initializer_list<message_part> parts) {
  throw Exception(message_of(parts));
}

// It takes the parts by value, so that literals of every length share an instantiation.
template <class... Parts>
[[gnu::cold, gnu::noinline]] std::string concatenate(Parts... parts) {
  return message_of({parts...});
}

template <class Exception = invalid_input_exception, class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(const char* function, Parts... parts) {
  throw_message<Exception>({function, ": ", parts...});
}

// It lets a caller turn to the methods for a singular matrix.
class singular_matrix : public invalid_input_exception {
 public:
  using invalid_input_exception::invalid_input_exception;
};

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
