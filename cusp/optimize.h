/// \file
/// A form of a sparse matrix that is made once and multiplies faster.
#pragma once

#include <cusp/detail/backend/trace.h>
#include <cusp/format_utils.h>
#include <cusp/multiply.h>
#include <cusp/optimize/detail/encoding.h>

#include <ostream>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Finds the first number that narrowing would turn into infinity or strip of its digits.
struct narrow_step {
  template <class Wide, class Narrow>
  CUSP_HOST_DEVICE first_found operator()(std::size_t k, const Wide& wide, Narrow& narrow) const {
    narrow = static_cast<Narrow>(wide);
    const bool is_lost = !is_finite(narrow) ||
                         cusp::abs(narrow) < ::cuda::std::numeric_limits<real_t<Narrow>>::min();
    return is_lost && is_finite(wide) && wide != Wide{} ? first_found{k} : first_found{};
  }
};

// A checked CSR matrix as plain arrays of the wanted types, which are copies only if they must be.
template <class I, class Value, class Context>
class contiguous_rows {
 public:
  template <class Matrix>
  contiguous_rows(const char* function, const Context& context, const Matrix& A) {
    require_index_range<I>(function, A.num_rows, A.num_cols, A.num_entries);
    const auto values = prefix(A.values, A.num_entries);
    arrays.rows = in_place_or_copied(context, offsets_of(A), offsets_);
    arrays.columns = in_place_or_copied(context, prefix(A.column_indices, A.num_entries), columns_);
    if constexpr (sizeof(real_t<Value>) < sizeof(real_t<value_t<Matrix>>)) {
      values_ = {context, values.size()};
      arrays.values = values_.data();
      if (const auto lost = sum_elements(context, narrow_step{}, reads(positions(values.size())),
                                         reads(values), writes(values_))) {
        fail(function, "values[", lost.position, "] is ",
             fetch_element(context, values, lost.position),
             ", outside the range of the storage type; scale the matrix");
      }
    } else {
      arrays.values = in_place_or_copied(context, values, values_);
    }
    arrays.num_rows = static_cast<typename raw_rows<I, Value>::index>(A.num_rows);
    arrays.nnz = static_cast<typename raw_rows<I, Value>::index>(A.num_entries);
  }

  raw_rows<I, Value> arrays{};

 private:
  template <class Array, class T>
  static const T* in_place_or_copied(const Context& context, const Array& array,
                                     [[maybe_unused]] scratch<T, Context>& copy) {
    if constexpr (std::is_same_v<decltype(raw_cbegin(array)), const T*>) {
      return raw_cbegin(array);
    } else {
      return (copy = scratch_copy<T>(context, array)).data();
    }
  }

  scratch<I, Context> offsets_, columns_;
  scratch<Value, Context> values_;
};

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN

/// What optimize chose for a matrix. `operator<<` puts it in words.
struct optimization_summary {
  std::size_t entries = 0;         ///< All the matrix's entries.
  std::size_t sliced_entries = 0;  ///< The entries in slices of 32 rows, which store diagonals.
  /// The values that the slices store; a constant diagonal needs one.
  std::size_t sliced_values = 0;
  std::size_t tiles = 0;                     ///< The tiles of the other entries on the GPU.
  std::size_t tiles_with_short_columns = 0;  ///< The tiles whose columns take 16 bits.
  std::size_t tiles_with_value_codes = 0;    ///< The tiles whose values take 8 bits.
  std::size_t panels = 0;   ///< The column panels that long, scattered rows are cut into.
  double bytes = 0;         ///< About how many bytes of the matrix a product reads.
  double bytes_as_csr = 0;  ///< The bytes that a product with plain CSR reads.
  /// The entries of slices that store no value, because they read the one across the diagonal.
  std::size_t mirrored_entries = 0;
  /// The entries that the GPU reads with a thread for each row, in place of tiles.
  std::size_t jagged_entries = 0;
  /// The most used columns, whose elements of x the GPU keeps in shared memory.
  std::size_t hot_columns = 0;
};

/// Writes a summary in a few lines.
inline std::ostream& operator<<(std::ostream& out, const optimization_summary& s) {
  out << s.entries << " entries in " << std::lround(100 * s.bytes / std::max(s.bytes_as_csr, 1.0))
      << "% of CSR's bytes\n";
  if (s.sliced_entries != 0) {
    out << "  " << s.sliced_entries << " along diagonals, with " << s.sliced_values << " values";
    if (s.mirrored_entries != 0) out << "; " << s.mirrored_entries << " mirror the upper triangle";
    out << "\n";
  }
  if (s.sliced_entries != s.entries) {
    out << "  " << s.entries - s.sliced_entries << " by rows";
    if (s.panels != 0) out << " in " << s.panels << " column panels";
    if (s.jagged_entries != 0) out << ", with a thread for each";
    if (s.hot_columns != 0) out << ", with " << s.hot_columns << " columns in shared memory";
    if (s.tiles != 0) {
      out << "; of " << s.tiles << " tiles, " << s.tiles_with_short_columns
          << " have 16-bit columns and " << s.tiles_with_value_codes << " have 8-bit values";
    }
    out << "\n";
  }
  return out;
}

/// The result of optimize. It owns its data, and works as the matrix of multiply, of the solvers,
/// of extract_diagonal and of precond::diagonal. Other operations convert it to CSR first. Threads
/// may share one.
/// \tparam StorageType What the values are rounded to. The arithmetic is still ValueType's.
template <class IndexType, class ValueType, class MemorySpace, class StorageType = ValueType>
class optimized_matrix
    : public detail::emptied_by_move<
          detail::matrix_base<IndexType, ValueType, MemorySpace, optimized_format>> {
  using context_type = detail::context_in<MemorySpace>;
  using rows_type = detail::contiguous_rows<IndexType, StorageType, context_type>;

 public:
  using storage_type = StorageType;  ///< The type in which the values are kept.

  /// 0 x 0.
  optimized_matrix() = default;

  /// See optimize.
  template <class Policy, class Matrix>
  optimized_matrix(const any_policy<Policy>& exec, const Matrix& A) {
    const detail::traced_range trace(name);
    const auto context = detail::context_for<optimized_matrix, Matrix>(name, exec);
    encode(context, detail::as_csr(name, context, A));
  }

  /// The constructor with no policy: it runs where the matrix is.
  template <class Matrix, std::enable_if_t<detail::has_format<Matrix, sparse_format>, int> = 0>
  explicit optimized_matrix(const Matrix& A) : optimized_matrix(MemorySpace{}, A) {}

  /// Takes new values from a matrix with the same entries in the same order, at a fraction of the
  /// cost of optimizing again. It waits for the stream.
  /// \throws invalid_input_exception if the pattern differs. A zero in DIA, ELL or HYB is no entry.
  /// \throws std::bad_alloc with the values half replaced, so that the call must be made again.
  template <class Policy, class Matrix>
  void update_values(const any_policy<Policy>& exec, const Matrix& A) {
    using namespace detail;
    const char* const function = "cusp::optimized_matrix::update_values";
    const traced_range trace(function);
    const auto context = context_for<optimized_matrix, Matrix>(function, exec);
    const auto& csr = trusted_csr(function, context, A);
    pattern_.require(function, "the matrix", pattern_of(function, context, csr));
    const rows_type rows(function, context, csr);
    encoded_.update_values(context, persistent(context), rows.arrays);
    keep_values(context, csr, rows);
  }

  /// `update_values` with no policy: it runs where the matrix is.
  template <class Matrix>
  void update_values(const Matrix& A) {
    update_values(MemorySpace{}, A);
  }

  /// What was chosen.
  optimization_summary summary() const {
    const auto& slices = encoded_.slices();
    const auto tiles = encoded_.tiles().census();
    const std::size_t entries = this->num_entries, sliced = encoded_.slices().entries();
    optimization_summary s{entries,
                           sliced,
                           slices.stored_values(),
                           tiles.tiles,
                           tiles.with_pages,
                           tiles.with_dictionary,
                           encoded_.panel_count()};
    const auto mean = [&](std::size_t coded_tiles, double coded, double plain) {
      return plain - (plain - coded) * static_cast<double>(coded_tiles) /
                         std::max(1.0, static_cast<double>(tiles.tiles));
    };
    const auto bytes = [](std::size_t count, double each) {
      return static_cast<double>(count) * each;
    };
    s.mirrored_entries = slices.mirrored_values();
    s.bytes = bytes(slices.pieces(), sizeof(detail::slice_piece)) +
              bytes(s.mirrored_entries == 0 ? 0 : slices.pieces(), sizeof(detail::piece_source)) +
              bytes(s.sliced_values, sizeof(StorageType)) +
              bytes(encoded_.rest(plain_rows()).num_rows, sizeof(IndexType)) +
              bytes(entries - sliced, mean(tiles.with_pages, 2, sizeof(IndexType)) +
                                          mean(tiles.with_dictionary, 1, sizeof(StorageType)));
    if constexpr (!std::is_same_v<context_type, detail::cpu_context>) {
      const auto& jagged = encoded_.jagged();
      s.hot_columns = encoded_.hot().size();
      s.jagged_entries = jagged.empty() ? 0 : entries;
      s.bytes -= bytes(s.jagged_entries, sizeof(IndexType) - 2.0) * jagged.share_with_pages();
    }
    s.bytes_as_csr =
        bytes(this->num_rows + entries, sizeof(IndexType)) + bytes(entries, sizeof(ValueType));
    return s;
  }

  /// Writes summary().
  friend std::ostream& operator<<(std::ostream& out, const optimized_matrix& P) {
    return out << P.summary();
  }

 private:
  friend struct detail::optimized_access;
  static constexpr const char* name = "cusp::optimize";

  // The indices of `csr` have been checked.
  template <class Csr>
  void encode(const context_type& context, const Csr& csr) {
    using namespace detail;
    const rows_type rows(name, context, csr);
    const auto memory = persistent(context);
    set_shape(*this, csr.num_rows, csr.num_cols, csr.num_entries);
    pattern_ = pattern_of(name, context, csr);
    if (csr.num_entries != 0) encoded_ = {context, memory, rows.arrays, csr.num_cols};
    // A solver runs a small system from plain rows.
    if (encoded_.reads_source() || csr.num_rows + csr.num_entries <= most_work_of_small_matrix) {
      offsets_ = {memory, csr.num_rows == 0 ? 0 : csr.num_rows + 1};
      columns_ = {memory, csr.num_entries};
      values_ = {memory, csr.num_entries};
      copy_elements(context, range{rows.arrays.rows, offsets_.size()}, offsets_);
      copy_elements(context, range{rows.arrays.columns, columns_.size()}, columns_);
    }
    diagonal_ = {memory, smaller(csr.num_rows, csr.num_cols)};
    keep_values(context, csr, rows);
  }

  // Its arrays are null unless the plain rows were kept.
  detail::raw_rows<IndexType, StorageType> plain_rows() const {
    using Index = typename detail::raw_rows<IndexType, StorageType>::index;
    return {offsets_.data(), columns_.data(), values_.data(), static_cast<Index>(pattern_.rows),
            static_cast<Index>(pattern_.entries)};
  }

  // It waits, so that any stream may use the matrix next.
  template <class Matrix>
  void keep_values(const context_type& context, const Matrix& csr, const rows_type& rows) {
    copy_elements(context, detail::range{rows.arrays.values, values_.size()}, values_);
    detail::sum_diagonal(context, csr, detail::prefix(diagonal_, diagonal_.size()));
    context.wait();
  }

  detail::emptied_by_move<detail::known_pattern> pattern_;
  detail::emptied_by_move<
      detail::encoded_rows<IndexType, StorageType, context_type, detail::encoding_for::many_calls>>
      encoded_;
  detail::plan_array<IndexType, context_type> offsets_, columns_;
  detail::plan_array<StorageType, context_type> values_;
  detail::plan_array<ValueType, context_type> diagonal_;
};

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Storage, class Matrix, class Space>
using optimized_t =
    optimized_matrix<typename Matrix::index_type, value_t<Matrix>, Space,
                     std::conditional_t<std::is_void_v<Storage>, value_t<Matrix>, Storage>>;

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN

/// Encodes a sparse matrix so that its products move fewer bytes, without changing a value. Each
/// part of the matrix gets the form that suits it. Where rows lie along diagonals and are exactly
/// symmetric or Hermitian, only the upper triangle's values are stored. Products differ from CSR's
/// in rounding only, and give the same bits on every run. It costs 5 to 25 products, and waits for
/// the stream.
///
/// Solvers do this by themselves to a CSR matrix once a solve has run for long enough. Call it to
/// pay once for many solves or products.
/// \tparam Storage A narrower type to round the values to, such as `float` for a `double` matrix.
/// \throws invalid_input_exception if a value lies outside the normal range of Storage.
/// \snippet tour_of_data.cpp optimize
template <class Storage = void, class Policy, class Matrix>
auto optimize(const any_policy<Policy>& exec, const Matrix& A) {
  return detail::optimized_t<Storage, Matrix, detail::space_under<Policy, Matrix>>(exec, A);
}

/// Encodes a sparse matrix, where it is.
template <class Storage = void, class Matrix>
auto optimize(const Matrix& A) {
  return cusp::optimize<Storage>(detail::default_policy<Matrix>{}, A);
}

CUSP_NAMESPACE_END
