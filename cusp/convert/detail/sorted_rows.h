// The operands and results of operations that work on CSR with sorted rows.
#pragma once

#include <cusp/convert.h>
#include <cusp/detail/backend/row_order.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// The arrays of a CSR matrix, cut off at its nnz.
template <class Matrix>
auto used_arrays(const char* function, const Matrix& A) {
  auto arrays = kernel_arrays(function, A);
  arrays.nnz = smaller(arrays.nnz, static_cast<decltype(arrays.nnz)>(A.num_entries));
  return arrays;
}

template <class Context, class Matrix>
known_pattern pattern_of(const char* function, const Context& context, const Matrix& A) {
  return {A.num_rows, A.num_cols, A.num_entries, fingerprint(context, used_arrays(function, A))};
}

// A matrix as CSR, without the checks of as_csr, which a known pattern makes needless.
template <class Context, class Matrix>
decltype(auto) trusted_csr([[maybe_unused]] const char* function,
                           [[maybe_unused]] const Context& context, const Matrix& A) {
  if constexpr (has_format<Matrix, csr_format>) {
    return A;
  } else {
    return as_csr(function, context, A);
  }
}

// Calls use(arrays) for a checked CSR matrix, or for a copy with sorted rows. Duplicates stay.
template <class Context, class Matrix, class Use>
void with_sorted_rows(const char* function, const Context& context, const Matrix& A, bool is_sorted,
                      Use use) {
  const auto given = used_arrays(function, A);
  if (is_sorted) return use(given);
  using I = value_t<decltype(A.column_indices)>;
  const auto columns = scratch_copy<I>(context, prefix(A.column_indices, A.num_entries));
  const auto values =
      scratch_copy<value_t<decltype(A.values)>>(context, prefix(A.values, A.num_entries));
  const auto rows = make_scratch<decltype(given.num_rows)>(context, A.num_entries);
  expand_offsets(context, offsets_of(A), rows);
  sort_entries(function, context, true, rows, columns, values);
  use(sparse_arrays<decltype(given.rows), const I*, decltype(raw_cbegin(values))>{
      given.rows, columns.data(), values.data(), given.num_rows, given.nnz});
}

template <class Context, class Matrix, class Use>
void with_sorted_rows(const char* function, const Context& context, const Matrix& A, Use use) {
  with_sorted_rows(function, context, A, has_sorted_rows(context, used_arrays(function, A)), use);
}

// Whether writing the target could change a CSR operand. Nothing shows what a fancy iterator reads.
template <class Target, class Matrix>
bool may_alias(const Target& target, const Matrix& A) {
  const auto touches = [&](const auto& array) {
    return !is_contiguous<std::remove_reference_t<decltype(array)>> ||
           overlap(array, target.row_offsets) || overlap(array, target.column_indices) ||
           overlap(array, target.values);
  };
  return touches(A.row_offsets) || touches(A.column_indices) || touches(A.values);
}

struct result_shape {
  std::size_t rows, columns, entries;
};

// Calls write(offsets, columns, values) to fill a result in CSR form. They are the target's own
// arrays where that is safe: it is not an operand, and `write` cannot fail.
template <class Context, class Target, class Write, class... Operands>
void store_rows(const Context& context, result_shape shape, Target& target,
                [[maybe_unused]] bool may_fail, Write write,
                [[maybe_unused]] const Operands&... operands) {
  using I = typename Target::index_type;
  if constexpr (is_contiguous_csr<Target>()) {
    if (!may_fail && !(may_alias(target, operands) || ...)) {
      pending_sparse result(target, shape.rows, shape.columns, shape.entries);
      const auto first = [](auto view) { return raw_begin(view); };
      write(first(result.rows.elements()), first(result.columns.elements()),
            first(result.values.elements()));
      return result.commit();
    }
  }
  const auto offsets = make_scratch<I>(context, shape.rows + 1);
  const auto rows = make_scratch<I>(context, shape.entries),
             columns = make_scratch<I>(context, shape.entries);
  const auto values = make_scratch<value_t<Target>>(context, shape.entries);
  write(offsets.data(), columns.data(), values.data());
  expand_offsets(context, offsets, rows);
  store_result(context, coo_over(shape.rows, shape.columns, rows, columns, values), target);
}

CUSP_NAMESPACE_END
