// CSR helpers of the set-up's steps.
#pragma once

#include <cusp/detail/stored_operator.h>
#include <cusp/multiply.h>

CUSP_NAMESPACE_BEGIN
namespace detail {

// Calls use(A as a csr_matrix of the wanted types, with sorted rows and no duplicates).
template <class I, class V, class Space, class Policy, class Matrix, class Use>
void with_canonical(const char* function, const any_policy<Policy>& exec, const Matrix& A,
                    Use use) {
  using csr = csr_matrix<I, V, Space>;
  require_square(function, A);
  if constexpr (std::is_base_of_v<csr, Matrix>) {
    const auto context = context_for<csr>(function, exec);
    check_indices(function, context, A);
    if (has_sorted_rows(context, used_arrays(function, A), duplicates::refused))
      return use(static_cast<const csr&>(A));
  }
  use(canonical_copy<V, Space, I>(function, exec, A));
}

// The same with A's own types.
template <class Policy, class Matrix, class Use>
void with_own_canonical(const char* function, const any_policy<Policy>& exec, const Matrix& A,
                        Use use) {
  with_canonical<typename Matrix::index_type, value_t<Matrix>, space_under<Policy, Matrix>>(
      function, exec, A, use);
}

template <class Matrix>
void resize_unfilled(Matrix& A, std::size_t rows, std::size_t columns, std::size_t entries) {
  require_index_range<typename Matrix::index_type>("cusp::precond::aggregation", rows, columns,
                                                   entries);
  resize_unfilled(A.row_offsets, rows + 1), resize_unfilled(A.column_indices, entries),
      resize_unfilled(A.values, entries);
  set_shape(A, rows, columns, entries);
}

template <class Policy, class Built, class Target>
void hand_over(const any_policy<Policy>& exec, Built& built, Target& target) {
  if constexpr (std::is_base_of_v<Built, Target>) {
    built.swap(target);
  } else {
    cusp::convert(exec, built, target);
  }
}

// A product whose pattern, once found, is kept in the result's own arrays. B's rows are sorted.
class repeated_product {
 public:
  template <class Context, class I, class V, class Indices>
  void find_pattern(const Context& context, const raw_rows<I, V>& A, const raw_rows<I, V>& B,
                    std::size_t num_cols, Indices& offsets, Indices& columns) {
    if (facts_) return;
    counted_product<I, Context, raw_rows<I, V>, raw_rows<I, V>> product(name, context, A, B,
                                                                        num_cols);
    resize_unfilled(offsets, A.num_rows + std::size_t{1}),
        resize_unfilled(columns, product.facts.extent.entries);
    product.write(raw_begin(offsets), raw_begin(columns));
    facts_ = product.facts;
  }

  template <class Context, class I, class V, class Indices>
  raw_rows<I, V> sum_values(const Context& context, const raw_rows<I, V>& A,
                            const raw_rows<I, V>& B, const Indices& offsets, const Indices& columns,
                            V* values) const {
    value_pass<I, V>(name, context, A, B, *facts_, times<V>{})(
        raw_cbegin(offsets), raw_cbegin(columns), {nullptr, values});
    return {raw_cbegin(offsets), raw_cbegin(columns), values, A.num_rows,
            static_cast<decltype(A.capacity)>(columns.size())};
  }

  template <class Context, class I, class V, class Matrix>
  void multiply(const Context& context, const raw_rows<I, V>& A, const raw_rows<I, V>& B,
                std::size_t num_cols, Matrix& C) {
    find_pattern(context, A, B, num_cols, C.row_offsets, C.column_indices);
    resize_unfilled(C, A.num_rows, num_cols, C.column_indices.size());
    sum_values(context, A, B, C.row_offsets, C.column_indices, raw_begin(C.values));
  }

 private:
  static constexpr const char* name = "cusp::precond::aggregation";
  std::optional<product_facts> facts_;
};

template <class Matrix>
auto rows_of(const Matrix& A) {
  return used_arrays("cusp::precond::aggregation", A);
}

// The entries of A for which marks[k] is set.
template <class I, class V>
struct marked_entries {
  raw_rows<I, V> A;
  const char* marks;

  CUSP_HOST_DEVICE I operator()(std::size_t row) const {
    I count = 0;
    for (auto k = A.rows[row]; k < A.rows[row + 1]; ++k) count += marks[k];
    return count;
  }
};

template <class I, class V>
struct copy_marked_row : marked_entries<I, V> {
  const I* offsets;
  I* columns;
  V* values;

  CUSP_HOST_DEVICE void operator()(std::size_t row) const {
    I at = offsets[row];
    for (auto k = this->A.rows[row]; k < this->A.rows[row + 1]; ++k) {
      if (this->marks[k] != 0) columns[at] = this->A.columns[k], values[at++] = this->A.values[k];
    }
  }
};

template <class Context, class Matrix, class Marks>
Matrix keep_marked(const Context& context, const Matrix& A, const Marks& marks) {
  using I = typename Matrix::index_type;
  const marked_entries<I, value_t<Matrix>> marked{rows_of(A), raw_cbegin(marks)};
  const auto counted = offsets_from_counts<I>(context, A.num_rows, marked);
  Matrix S;
  resize_unfilled(S, A.num_rows, A.num_cols, counted.total);
  copy_elements(context, counted.offsets, S.row_offsets);
  for_each_index(
      context, A.num_rows,
      copy_marked_row<I, value_t<Matrix>>{marked, counted.offsets.data(),
                                          raw_begin(S.column_indices), raw_begin(S.values)});
  return S;
}

}  // namespace detail
CUSP_NAMESPACE_END
