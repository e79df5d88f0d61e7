// Comparing and hashing bits, on the host and on the GPU.
#pragma once

#include <cusp/detail/config.h>

#include <cstring>
#include <cuda/std/bit>

CUSP_NAMESPACE_BEGIN_IN(detail)

using ::cuda::std::countr_zero;
using ::cuda::std::popcount;

// The lanes of a warp, and so the bits in a mask of lanes.
constexpr int warp_size = 32;

// cuda::std::bit_width for counts of any integer type.
CUSP_HOST_DEVICE constexpr int bit_width(std::uint64_t value) {
  return static_cast<int>(::cuda::std::bit_width(value));
}

CUSP_HOST_DEVICE constexpr unsigned bits_below(int bit) {
  return (1U << bit) - 1;
}

// The floor of log2(x) for a normal x > 0, and 2^n for n from -1022 to 1023, with no library call.
CUSP_HOST_DEVICE inline int exponent_of(double x) {
  std::uint64_t bits = 0;
  memcpy(&bits, &x, sizeof(x));
  return static_cast<int>(bits >> 52) - 1023;
}

CUSP_HOST_DEVICE inline double power_of_two(int n) {
  const auto bits = static_cast<std::uint64_t>(smaller(larger(n, -1022), 1023) + 1023) << 52;
  double x = 0;
  memcpy(&x, &bits, sizeof(x));
  return x;
}

// The SplitMix64 finaliser of Steele, Lea and Flood.
CUSP_HOST_DEVICE constexpr std::uint64_t mix_bits(std::uint64_t z) {
  z += 0x9e3779b97f4a7c15;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
  z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
  return z ^ (z >> 31);
}

// The top `bits` bits of a multiplicative hash, where 0 < bits <= 32.
template <class Integer>
CUSP_HOST_DEVICE unsigned hash_to_bits(Integer key, int bits) {
  auto word = static_cast<unsigned>(key);
  if constexpr (sizeof(Integer) > sizeof(unsigned)) word ^= static_cast<unsigned>(key >> 32);
  return word * 0x9E3779B1U >> (32 - bits);
}

// A value as words. Unlike numbers, these tell -0 from 0 and find a NaN equal to itself.
template <class T>
struct bits_of {
  unsigned words[(sizeof(T) + sizeof(unsigned) - 1) / sizeof(unsigned)] = {};

  CUSP_HOST_DEVICE explicit bits_of(const T& value) { memcpy(words, &value, sizeof(T)); }

  CUSP_HOST_DEVICE bool operator==(const bits_of& other) const {
    unsigned difference = 0;
    for (std::size_t w = 0; w < sizeof(words) / sizeof(unsigned); ++w) {
      difference |= words[w] ^ other.words[w];
    }
    return difference == 0;
  }

  CUSP_HOST_DEVICE unsigned hash(int bits) const {
    unsigned mixed = 0;
    for (const unsigned word : words) mixed = hash_to_bits(mixed ^ word ^ word >> 16, 32);
    return mixed >> (32 - bits);
  }
};

CUSP_NAMESPACE_END
