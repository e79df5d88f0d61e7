// Counting, comparing and hashing bits, on both sides.
#pragma once

#include <cusp/detail/config.h>

#include <cstring>

CUSP_NAMESPACE_BEGIN_IN(detail)

CUSP_HOST_DEVICE constexpr int bit_width(std::uint64_t value) {
  int bits = 0;
  for (; value != 0; value >>= 1) ++bits;
  return bits;
}

CUSP_HOST_DEVICE inline int count_bits(unsigned mask) {
#ifdef __CUDA_ARCH__
  return __popc(mask);
#else
  return __builtin_popcount(mask);
#endif
}

// The mask is not zero.
CUSP_HOST_DEVICE inline int lowest_bit(unsigned mask) {
#ifdef __CUDA_ARCH__
  return __ffs(static_cast<int>(mask)) - 1;
#else
  return __builtin_ctz(mask);
#endif
}

CUSP_HOST_DEVICE constexpr unsigned bits_below(int bit) {
  return (1U << bit) - 1;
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
  auto folded = static_cast<unsigned>(key);
  if constexpr (sizeof(Integer) > sizeof(unsigned)) folded ^= static_cast<unsigned>(key >> 32);
  return folded * 0x9E3779B1U >> (32 - bits);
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
