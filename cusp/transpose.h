/// \file
/// The transpose of a matrix.
#pragma once

#include <cusp/convert.h>
#include <cusp/detail/backend/cpu/transpose.h>
#include <cusp/detail/backend/ranks.h>

CUSP_DECLARE_HOOK(transpose)

CUSP_NAMESPACE_BEGIN_IN(detail)

constexpr const char* transpose_name = "cusp::transpose";

// An entry's row in CSR, from a table that has the row of every 16th. That is less to write and to
// gather from than a row for each.
template <class Arrays>
struct row_finder {
  using Index = typename Arrays::index;
  static constexpr Index gap = 16;
  Arrays A;
  const Index* samples;  // Null while the samples are being made.

  CUSP_HOST_DEVICE Index operator()(std::ptrdiff_t i) const {
    const std::int64_t k = samples == nullptr ? i * gap : i;
    const Index first = samples == nullptr ? 0 : samples[k / gap];
    const Index last = samples == nullptr ? A.num_rows - 1 : samples[k / gap + 1];
    return bisect(first, last, [&](Index row) { return A.row_at(row + 1) <= k; });
  }
};

// Finds the first column that is out of range on the way.
struct make_keys_step {
  is_outside is_bad;
  template <class Column, class Key>
  CUSP_HOST_DEVICE first_found operator()(std::size_t k, Column column, Key& key,
                                          Key& order) const {
    key = static_cast<Key>(column);
    order = static_cast<Key>(k);
    return is_bad(column) ? first_found{k} : first_found{};
  }
};

template <class A, class B>
bool shares_arrays(const A& a, const B& b) {
  return overlap(a.values, b.values) || overlap(row_array(a), row_array(b)) ||
         overlap(row_array(a), b.column_indices);
}

// A stable sort by column, of as few bits as the columns have. `rows` has each entry's row.
template <class Context, class Source, class Rows, class Target>
void transpose_entries(const Context& context, const Source& A, const Rows& rows, Target& target) {
  using Key = std::make_unsigned_t<typename Source::index_type>;
  const std::size_t count = A.num_entries;
  require_index_range<Key>(transpose_name, 0, 0, count);
  const auto keys = make_scratch<Key>(context, count), order = make_scratch<Key>(context, count);
  if (sum_elements(context, make_keys_step{{A.num_cols}}, reads(positions(count)),
                   reads(A.column_indices), writes(keys), writes(order))) {
    check_indices(transpose_name, context, A);
  }
  radix_sort(context, keys.data(), order.data(), count,
             {0, bit_width(larger<std::size_t>(A.num_cols, 1) - 1)},
             [&](const auto& new_rows, const auto& sorted) {
               const auto store = [&](const auto& columns, const auto& values) {
                 store_result(context, coo_over(A.num_cols, A.num_rows, new_rows, columns, values),
                              target);
               };
               if constexpr (is_contiguous<const decltype(A.values)> &&
                             (has_format<Target, coo_format> || has_format<Target, csr_format>)) {
                 if (!shares_arrays(A, target))
                   return store(gathered(rows, sorted), gathered(A.values, sorted));
               }
               store(scratch_copy<value_t<Rows>>(context, gathered(rows, sorted)),
                     scratch_copy<value_t<Source>>(context, gathered(A.values, sorted)));
             });
}

template <class Source, class Target>
void transpose_on_cpu(const cpu_context& context, const Source& A, Target& target) {
  using I = typename Source::index_type;
  check_indices(transpose_name, context, A);
  const auto rows = make_scratch<I>(context, A.num_entries);
  const auto columns = make_scratch<I>(context, A.num_entries);
  const auto values = make_scratch<value_t<Source>>(context, A.num_entries);
  transpose_by_counts(context, used_arrays(transpose_name, A), A.num_cols, rows.data(),
                      columns.data(), values.data());
  store_result(context, coo_over(A.num_cols, A.num_rows, rows, columns, values), target);
}

template <class Context, class Source, class Target>
void transpose_sparse(const Context& context, const Source& A, Target& target) {
  if constexpr (has_format<Source, csr_format>) {
    if constexpr (std::is_same_v<Context, cpu_context>) {
      if (A.num_cols <= 4 * A.num_entries) return transpose_on_cpu(context, A, target);
    }
    checked_offsets(transpose_name, context, A);
    using finder = row_finder<decltype(kernel_arrays(transpose_name, A))>;
    const auto arrays = kernel_arrays(transpose_name, A);
    const auto samples = scratch_copy<typename finder::Index>(
        context, tabulated(A.num_entries / finder::gap + 2, finder{arrays, nullptr}));
    transpose_entries(context, A, tabulated(A.num_entries, finder{arrays, samples.data()}), target);
  } else {
    require_arrays(transpose_name, A);
    require_indices_below<format_exception>(transpose_name, context, "row_indices",
                                            prefix(A.row_indices, A.num_entries), A.num_rows);
    transpose_entries(context, A, A.row_indices, target);
  }
}

struct conjugate_step {
  template <class V>
  CUSP_HOST_DEVICE void operator()(V& value) const {
    value = cusp::conj(value);
  }
};

template <class Context, class Matrix>
void conjugate(const Context& context, Matrix& A) {
  if constexpr (has_format<Matrix, hyb_format>) {
    conjugate(context, A.ell);
    conjugate(context, A.coo);
  } else {
    for_each_element(context, conjugate_step{}, updates(storage_of(A.values)));
  }
}

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN

/// At = the transpose of A, without conjugation. At is resized, and may be A or have another
/// format. Its rows are sorted if A is sorted by row.
/// \snippet tour_of_data.cpp transpose
template <class Policy, class Matrix, class Result>
void transpose(const any_policy<Policy>& exec, const Matrix& A, Result&& At) {
  CUSP_UNLESS_REPLACED(transpose, exec, A, At) {
    using namespace detail;
    const auto context = context_for<Matrix, Result>(transpose_name, exec);
    if constexpr (is_distributed_matrix<Matrix>) {
      At = distributed_access::transposed(context, A, false);
    } else if constexpr (has_format<Matrix, array2d_format> && has_format<Result, array2d_format>) {
      require_entries_fit<value_t<Result>>(transpose_name, context, A);
      assign_dense(context, At, A.num_cols, A.num_rows, elements_of(transpose_name, A).transposed(),
                   overlap(A.values, At.values));
    } else if constexpr (has_format<Matrix, coo_format> || has_format<Matrix, csr_format>) {
      transpose_sparse(context, A, At);
    } else {
      with_blocks_of(A, At, A.num_rows,
                     [&] { transpose_sparse(context, as_coo(transpose_name, context, A), At); });
    }
  }
}

/// At = the transpose of A, where the operands are.
template <class Matrix, class Result>
void transpose(const Matrix& A, Result&& At) {
  cusp::transpose(detail::default_policy<Matrix, Result>{}, A, At);
}

/// At = the conjugate transpose of A, and otherwise as transpose.
template <class Policy, class Matrix, class Result>
void adjoint(const any_policy<Policy>& exec, const Matrix& A, Result&& At) {
  using namespace detail;
  if constexpr (is_distributed_matrix<Matrix>) {
    At = distributed_access::transposed(context_for<Matrix>("cusp::adjoint", exec), A, true);
  } else {
    cusp::transpose(exec, A, At);
    if constexpr (is_complex<value_t<Result>>)
      conjugate(context_for<Result>("cusp::adjoint", exec), At);
  }
}

/// At = the conjugate transpose of A, where the operands are.
template <class Matrix, class Result>
void adjoint(const Matrix& A, Result&& At) {
  cusp::adjoint(detail::default_policy<Matrix, Result>{}, A, At);
}

CUSP_NAMESPACE_END
