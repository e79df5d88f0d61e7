// Questions about the pattern of a CSR matrix, as the kernels see it. Each waits for its answer.
#pragma once

#include <cusp/detail/backend/bits.h>
#include <cusp/detail/backend/row_offsets.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

enum class duplicates : std::uint8_t { allowed, refused };

// Columns may fall only where a row begins, so it counts every fall and takes those off again.
template <class Matrix>
struct falls_within_rows_step {
  Matrix A;
  duplicates equal_columns;
  CUSP_HOST_DEVICE std::int64_t operator()(std::size_t position) const {
    using Index = typename Matrix::index;
    const auto i = static_cast<Index>(position);
    const auto falls_at = [&](Index k) {
      if (k == 0) return 0;
      const auto before = element(A.columns, k - 1), column = element(A.columns, k);
      return before > column || (before == column && equal_columns == duplicates::refused) ? 1 : 0;
    };
    const bool begins_row = i < A.num_rows && A.row_at(i) < A.row_at(i + 1);
    return (i < A.nnz ? falls_at(i) : 0) - (begins_row ? falls_at(A.row_at(i)) : 0);
  }
};

// Here and below, the row offsets must end at A.nnz.
template <class Context, class Matrix>
bool has_sorted_rows(const Context& context, const Matrix& A,
                     duplicates equal_columns = duplicates::allowed) {
  return sum_elements(context, falls_within_rows_step<Matrix>{A, equal_columns},
                      reads(positions(larger(A.num_rows, A.nnz)))) == 0;
}

template <class Matrix>
struct fingerprint_step {
  Matrix A;
  CUSP_HOST_DEVICE std::uint64_t operator()(std::size_t i) const {
    const auto at = [&](auto array, std::size_t size, std::uint64_t place) {
      return i < size ? mix_bits(place * 0xd1342543de82ef95 + element(array, i)) : 0;
    };
    const std::uint64_t start = i == 0 && A.num_rows != 0 ? element(A.rows, 0) : 0;
    return start + at(A.rows + 1, A.num_rows, 2 * i) + at(A.columns, A.nnz, 2 * i + 1);
  }
};

// A hash of the offsets and columns, by which a plan knows the pattern that it was made for.
template <class Context, class Matrix>
std::uint64_t fingerprint(const Context& context, const Matrix& A) {
  return sum_elements(context, fingerprint_step<Matrix>{A},
                      reads(positions(larger(A.num_rows, A.nnz))));
}

// What a plan remembers of a matrix.
struct known_pattern {
  std::size_t rows = 0, columns = 0, entries = 0;
  std::uint64_t hash = 0;

  bool operator==(const known_pattern& other) const {
    return rows == other.rows && columns == other.columns && entries == other.entries &&
           hash == other.hash;
  }

  void require(const char* function, const char* name, const known_pattern& given) const {
    if (given.rows != rows || given.columns != columns || given.entries != entries) {
      fail(function, name, " was ", rows, " x ", columns, " with ", entries,
           " entries, but is now ", given.rows, " x ", given.columns, " with ", given.entries);
    }
    if (given.hash != hash) fail(function, name, " has its entries in other places than before");
  }
};

CUSP_NAMESPACE_END
