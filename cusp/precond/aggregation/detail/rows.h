// CSR helpers of the set-up's steps.
#pragma once

#include <cusp/detail/stored_operator.h>
#include <cusp/multiply.h>
#include <cusp/system/row_lanes.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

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

template <class I, class V>
struct copy_marked_entry {
  raw_rows<I, V> A;
  const I* places;
  I* columns;
  V* values;

  CUSP_HOST_DEVICE void operator()(std::size_t k) const {
    if (places[k] != places[k + 1])
      columns[places[k]] = A.columns[k], values[places[k]] = A.values[k];
  }
};

// The entries of a square matrix for which marks[k] is 1.
template <class Matrix, class Context, class I, class V>
Matrix keep_marked(const Context& context, const raw_rows<I, V>& A, const char* marks) {
  const auto places = offsets_from_counts<I>(context, A.capacity, is_marked{marks});
  Matrix S;
  resize_unfilled(S, A.num_rows, A.num_rows, places.total);
  copy_elements(context, gathered(places.offsets, range{A.rows, S.row_offsets.size()}),
                S.row_offsets);
  for_each_index(context, A.capacity,
                 copy_marked_entry<I, V>{A, places.offsets.data(), raw_begin(S.column_indices),
                                         raw_begin(S.values)});
  return S;
}

CUSP_NAMESPACE_END
