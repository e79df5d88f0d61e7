// Reads the common spellings of numbers, eight digits at a time. Reading a file is mostly this.
//
// The text is followed by text_source::padding readable bytes. Each function returns the end of the
// number, or null to leave it to std::from_chars.
#pragma once

#include <cusp/detail/config.h>

#include <cuda/std/bit>

#include <array>
#include <cstdlib>
#include <cstring>
#include <limits>

CUSP_NAMESPACE_BEGIN_IN(detail)

inline constexpr std::uint32_t powers_of_ten[] = {1,      10,      100,      1000,     10000,
                                                  100000, 1000000, 10000000, 100000000};

// One digit in each byte, the first in the lowest.
constexpr std::uint64_t eight_digits(std::uint64_t word) {
  word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
  word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
  return (word * 10000 + (word >> 32)) & 0xffffffff;
}

// Appends a run of digits to `value`, which wraps after 19 of them.
inline const char* append_digits(const char* at, std::uint64_t& value) {
  static_assert(::cuda::std::endian::native == ::cuda::std::endian::little);
  constexpr std::uint64_t each_byte = 0x0101010101010101;
  for (;;) {
    std::uint64_t word = 0;
    std::memcpy(&word, at, sizeof word);
    word ^= '0' * each_byte;
    const std::uint64_t over_nine = ((word + 0x76 * each_byte) | word) & 0x80 * each_byte;
    // A predicted branch lets the next load start before this word has been looked at.
    if (over_nine == 0) {
      value = value * powers_of_ten[8] + eight_digits(word);
      at += 8;
      continue;
    }
    const int digits = ::cuda::std::countr_zero(over_nine) / 8;
    value = value * powers_of_ten[digits] + eight_digits(word << 8 << 8 * (7 - digits));
    return at + digits;
  }
}

template <class Integer, std::enable_if_t<std::is_integral_v<Integer>, int> = 0>
inline const char* read_plain_number(const char* at, Integer& value) {
  const bool is_negative = std::is_signed_v<Integer> && *at == '-';
  const char* const first = at + (is_negative ? 1 : 0);
  std::uint64_t digits = 0;
  at = append_digits(first, digits);
  if (at == first || at - first > std::numeric_limits<Integer>::digits10) return nullptr;
  value = static_cast<Integer>(is_negative ? 0 - digits : digits);
  return at;
}

__extension__ using uint128 = unsigned __int128;

// A power of ten, rounded down to significand * 2^exponent with the top bit set.
struct binary_power {
  std::uint64_t significand;
  int exponent;
};

constexpr int largest_power = 27;  // 5^27 still fits 63 bits.

inline constexpr auto binary_powers = [] {
  std::array<binary_power, 2 * largest_power + 1> powers{};
  std::uint64_t five = 1;
  for (int k = 0, bits = 1; k <= largest_power; ++k, five *= 5) {
    while (five >> bits != 0) ++bits;
    const auto reciprocal = static_cast<std::uint64_t>((uint128{1} << (63 + bits)) / five);
    powers[largest_power - k] = {reciprocal, -k - 63 - bits};
    powers[largest_power + k] = {five << (64 - bits), k + bits - 64};
  }
  return powers;
}();

// digits * 10^exponent, after Eisel and Lemire. The top 63 bits of the product are less than 2 too
// small, so they round rightly unless they are that close to a tie.
template <class Real>
inline bool scale_by_ten(std::uint64_t digits, std::ptrdiff_t exponent, Real& value) {
  if (digits == 0) {
    value = 0;
    return true;
  }
  if (std::abs(exponent) > largest_power) return false;
  const binary_power& power = binary_powers[largest_power + exponent];
  const int zeros = ::cuda::std::countl_zero(digits);
  auto top = static_cast<std::uint64_t>(uint128{digits << zeros} * power.significand >> 64);
  const auto extra = static_cast<int>(top >> 63);
  top >>= extra;
  constexpr std::uint64_t tie = std::uint64_t{1} << (62 - std::numeric_limits<Real>::digits);
  if (tie - top % (2 * tie) <= 2) return false;

  constexpr int bias = 1023, fraction_bits = 52;
  const auto scale_bits = static_cast<std::uint64_t>(bias + 64 + power.exponent + extra - zeros)
                          << fraction_bits;
  double scale = 0;
  std::memcpy(&scale, &scale_bits, sizeof scale);
  const double result = static_cast<Real>(static_cast<std::int64_t>(top)) * scale;
  if (result > std::numeric_limits<Real>::max()) return false;
  value = static_cast<Real>(result);
  return true;
}

inline const char* read_plain_number(const char*, long double&) {
  return nullptr;
}

template <class Real, std::enable_if_t<std::is_floating_point_v<Real>, int> = 0>
inline const char* read_plain_number(const char* at, Real& value) {
  constexpr int most_digits = 19;
  const bool is_negative = *at == '-';
  const char* first = at + static_cast<int>(is_negative);
  std::uint64_t digits = 0;
  for (at = first; *at >= '0' && *at <= '9'; ++at)
    digits = 10 * digits + static_cast<unsigned>(*at - '0');
  if (at == first) return nullptr;
  std::ptrdiff_t length = digits == 0 && at - first == 1 ? 0 : at - first, exponent = 0;
  if (*at == '.') {
    first = at + 1;
    at = append_digits(first, digits);
    exponent = first - at;
    length += at - first;
  }
  if (*at == 'e' || *at == 'E') {
    std::int16_t stated = 0;
    at = read_plain_number(at + (at[1] == '+' && at[2] != '-' ? 2 : 1), stated);
    if (at == nullptr) return nullptr;
    exponent += stated;
  }
  if (length > most_digits || !scale_by_ten(digits, exponent, value)) return nullptr;
  constexpr Real signs[] = {1, -1};  // A branch here would be mispredicted half the time.
  value *= signs[is_negative];
  return at;
}

CUSP_NAMESPACE_END
