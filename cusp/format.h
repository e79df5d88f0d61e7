/// \file
/// The tags that name storage formats. Every array, matrix and operator has one as its `format`.
#pragma once

#include <cusp/detail/config.h>

CUSP_NAMESPACE_BEGIN

struct unknown_format {};                     ///< An operator that is applied by calling it.
struct known_format {};                       ///< Any format whose storage the library can read.
struct dense_format : known_format {};        ///< Every element is stored.
struct array1d_format : dense_format {};      ///< A vector.
struct array2d_format : dense_format {};      ///< A dense matrix.
struct sparse_format : known_format {};       ///< Only some entries are stored.
struct coo_format : sparse_format {};         ///< Coordinates: a row, a column and a value each.
struct csr_format : sparse_format {};         ///< Compressed sparse rows.
struct bsr_format : sparse_format {};         ///< Compressed sparse rows of dense square blocks.
struct dia_format : sparse_format {};         ///< Whole diagonals.
struct ell_format : sparse_format {};         ///< ELLPACK: every row has the same number of slots.
struct hyb_format : sparse_format {};         ///< ELL for the start of each row, COO for the rest.
struct permutation_format : known_format {};  ///< One entry of value 1 in each row and column.
struct optimized_format : known_format {};    ///< The encodings of an optimized_matrix.

struct distributed_format {};  ///< An operator whose rows are distributed over MPI's ranks.
/// A vector that is distributed over MPI's ranks.
struct distributed_array_format : distributed_format {};

struct row_major {};     ///< The elements of a row are adjacent.
struct column_major {};  ///< The elements of a column are adjacent.

/// How the elements of a bsr_matrix's blocks lie, as `cusparseDirection_t` says it.
enum class block_layout : unsigned char {
  by_rows,    ///< The elements of a block's row are adjacent.
  by_columns  ///< The elements of a block's column are adjacent.
};

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class T, class = void>
constexpr bool is_iterable = false;
template <class T>
inline constexpr bool is_iterable<T, std::void_t<decltype(std::declval<T&>().begin())>> = true;

// Standard and Thrust vectors have no tag, and nor need a program's own operator.
template <class T, class = void>
struct format_of {
  using type = std::conditional_t<is_iterable<T>, array1d_format, unknown_format>;
};
template <class T>
struct format_of<T, std::void_t<typename T::format>> {
  using type = typename T::format;
};

template <class T>
using format_t = typename format_of<std::decay_t<T>>::type;

template <class T, class Format>
constexpr bool has_format = std::is_base_of_v<Format, format_t<T>>;

template <class T>
struct exactly {
  using type = T;
};

template <class...>
constexpr bool never = false;

CUSP_NAMESPACE_END
