// What every test file uses.
#pragma once

#include <cusp/array1d.h>
#include <cusp/complex.h>

#include <doctest/doctest.h>

#include <ostream>
#include <string>
#include <vector>

using host = cusp::host_memory;
using device = cusp::device_memory;

#define BOTH_SPACES host, device

template <class T>
using host_array = cusp::array1d<T, host>;
template <class T>
using device_array = cusp::array1d<T, device>;

template <class Array>
auto to_vector(const Array& array) {
  const host_array<typename Array::value_type> copy(array);
  return std::vector<typename Array::value_type>(copy.begin(), copy.end());
}

// Whether the array has exactly these elements.
template <class Array>
bool holds(const Array& array, const std::vector<typename Array::value_type>& expected) {
  return to_vector(array) == expected;
}

// The message of the Exception that a call throws.
template <class Exception, class Call>
std::string message_of(Call call) {
  try {
    call();
  } catch (const Exception& error) {
    return error.what();
  }
  return "nothing was thrown";
}

#define CHECK_FAILS(Exception, words, ...)                                   \
  do {                                                                       \
    const std::string message = message_of<Exception>([&] { __VA_ARGS__; }); \
    CHECK_MESSAGE(message.find(words) != std::string::npos, message);        \
  } while (false)

#define CHECK_INVALID(words, ...) CHECK_FAILS(cusp::invalid_input_exception, words, __VA_ARGS__)
