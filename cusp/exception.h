/// \file
/// The exceptions that the library throws. A failed CUDA call throws `thrust::system_error`, and
/// lack of memory `std::bad_alloc`.
#pragma once

#include <exception>
#include <string>
#include <utility>

// These stand outside the back end's namespace, so that a .cpp file catches what a .cu file throws.
namespace cusp {

/// The base of the library's exceptions.
class exception : public std::exception {
 public:
  /// Keeps `message` for what().
  exception(std::string message) : message_(std::move(message)) {}
  /// The function that failed, the cause and the numbers involved.
  const char* what() const noexcept override { return message_.c_str(); }

 private:
  std::string message_;
};

/// The operation does not exist for these operands, such as growing a view past its capacity.
class not_implemented_exception : public exception {
 public:
  using exception::exception;
};

/// A file cannot be opened, read, understood or written.
class io_exception : public exception {
 public:
  using exception::exception;
};

/// An argument has the wrong shape or an unusable value.
class invalid_input_exception : public exception {
 public:
  using exception::exception;
};

/// A computation cannot go on.
class runtime_exception : public exception {
 public:
  using exception::exception;
};

/// A matrix's arrays break the rules of its format.
class format_exception : public exception {
 public:
  using exception::exception;
};

/// A matrix does not fit the format or index type that it is converted to.
class format_conversion_exception : public format_exception {
 public:
  using format_exception::format_exception;
};

}  // namespace cusp
