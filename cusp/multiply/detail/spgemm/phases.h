// SpGEMM in two phases. The symbolic phase counts each row's entries and finds the columns that are
// wanted of it. The numeric phase sums the values, and finds the other columns.
#pragma once

#include <cusp/convert/detail/sorted_rows.h>
#include <cusp/detail/backend/pooled_arrays.h>
#include <cusp/detail/backend/spgemm.h>
#include <cusp/multiply/detail/spgemm/expand_and_sort.h>

#include <optional>
#include <vector>

CUSP_NAMESPACE_BEGIN_IN(detail)

// The GPU's kernels give a row of A to one warp or block, count its terms in 32 bits, and sweep the
// columns with a bitmap. What is too large for that is expanded and sorted, which is always even.
template <class Context, class Right>
std::int64_t longest_kernel_row(const Context& context, const Right& B, std::size_t num_cols) {
  if (std::is_same_v<Context, cpu_context>) return INT64_MAX;
  constexpr std::size_t huge = std::size_t{1} << 25;
  const bool is_huge = num_cols > 8 * huge ||
                       (static_cast<std::size_t>(B.nnz) >= huge &&
                        longest_row(context, range{B.rows, B.num_rows + std::size_t{1}}) >= huge);
  return is_huge ? 0 : 8192;
}

// A row of the product has at least the distinct columns of any row of B that it uses.
template <class Right>
struct distinct_columns {
  Right B;
  CUSP_HOST_DEVICE std::int64_t operator()(std::ptrdiff_t j) const {
    std::int64_t count = 0;
    for (auto k = B.row_at(j), first = k, last = B.row_at(j + 1); k < last; ++k) {
      count += k == first || element(B.columns, k - 1) != element(B.columns, k);
    }
    return count;
  }
};

template <class Left>
struct fewest_in_row_step {
  Left A;
  const std::int64_t* distinct;
  CUSP_HOST_DEVICE std::uint64_t operator()(std::size_t i) const {
    std::int64_t most = 0;
    for (auto k = A.row_at(i); k < A.row_at(i + 1); ++k)
      most = larger(most, distinct[element(A.columns, k)]);
    return static_cast<std::uint64_t>(most);
  }
};

// Counting such a product's entries takes a CPU many seconds, so a lower bound goes first.
template <class I, class Left, class Right>
void refuse_certain_overflow(const char* function, const cpu_context& context, const Left& A,
                             const Right& B, std::size_t num_cols) {
  if (static_cast<double>(A.num_rows) * static_cast<double>(num_cols) <=
      static_cast<double>(std::numeric_limits<I>::max()))
    return;
  const auto distinct =
      scratch_copy<std::int64_t>(context, tabulated(B.num_rows, distinct_columns<Right>{B}));
  require_index_range<I>(function, A.num_rows, num_cols,
                         sum_elements(context, fewest_in_row_step<Left>{A, distinct.data()},
                                      reads(positions(A.num_rows))));
}

template <class I, class Context, class Left, class Right>
class symbolic_spgemm {
 public:
  symbolic_spgemm(const char* function, const Context& context, const Left& A, const Right& B,
                  std::size_t num_cols)
      : context_(context), offsets_(context, A.num_rows + std::size_t{1}) {
    require_index_range<I>(function, A.num_rows, num_cols, 0);
    facts.num_cols = num_cols;
    fill_elements(context, offsets_, 0);
    if (A.nnz == 0 || B.nnz == 0) return;
    if constexpr (std::is_same_v<Context, cpu_context>)
      refuse_certain_overflow<I>(function, context, A, B, num_cols);
    facts.limits.entries = longest_kernel_row(context, B, num_cols);
    pattern_.emplace(context, A, B, facts, offsets_.data());
    if constexpr (!std::is_same_v<Context, cpu_context>) {
      std::size_t expanded = 0;
      const auto keep = [&](auto groups, const auto&) {
        require_index_range<I>(function, A.num_rows, num_cols, expanded += groups.rows.size());
        for_each_index(context, groups.rows.size(),
                       count_of_row<I>{{groups.rows.data(), groups.rows.size()}, offsets_.data()});
        expanded_.emplace_back(std::move(groups.rows), std::move(groups.columns));
      };
      if (facts.leaves_rows_out)
        for_each_product_batch<I>(function, context, A, B, facts.limits, no_term{}, keep);
    }
    if (facts.even_shift == 0)
      facts.extent = sum_elements(context, spgemm_extent{}, reads(offsets_));
    require_index_range<I>(function, A.num_rows, num_cols, facts.extent.entries);
    exclusive_sum(context, offsets_.data(), offsets_.size());
  }

  void write(I* offsets, I* columns, columns_wanted wanted) {
    copy_elements(context_, offsets_, range{offsets, offsets_.size()});
    if (facts.extent.entries == 0) return;
    pattern_->write_columns(columns, wanted);
    for (const auto& [rows, found] : expanded_) {
      for_each_index(context_, rows.size(),
                     place_column<I>{{rows.data(), rows.size()}, found.data(), offsets, columns});
    }
  }

  spgemm_facts facts;

 private:
  Context context_;
  scratch<std::int64_t, Context> offsets_;
  std::optional<symbolic_phase<Context, Left, Right, I>> pattern_;
  std::vector<std::pair<scratch<I, Context>, scratch<I, Context>>> expanded_;
};

template <class I, class V>
struct store_product_entry {
  I* columns;  // Null if the columns are in place already.
  V* values;

  template <class Index, class Sum>
  CUSP_HOST_DEVICE void operator()(Index k, I column, const Sum& sum) const {
    if (columns != nullptr) columns[k] = column;
    values[k] = static_cast<V>(value_of(sum));
  }
};

// Returns a function (offsets, columns, store) that sums the entries of a known pattern. Unless
// rows are expanded, that takes no more memory.
template <class I, class V, class Context, class Left, class Right, class Term>
auto numeric_spgemm(const char* function, const Context& context, const Left& A, const Right& B,
                    const spgemm_facts& facts, Term term) {
  using store = store_product_entry<I, V>;
  return [=, sum_rows = numeric_phase<Context, Left, Right, I, Term, store>(context, A, B, facts)](
             const I* offsets, const I* columns, store step) {
    if (facts.extent.entries == 0) return;
    sum_rows(offsets, columns, term, step);
    if constexpr (!std::is_same_v<Context, cpu_context>) {
      if (facts.leaves_rows_out)
        sum_expanded_rows(function, context, A, B, facts.limits, offsets, term, step);
    } else {
      ignore(function, context, A, B);
    }
  };
}

template <class Matrix>
constexpr bool owns_csr_arrays() {
  if constexpr (is_contiguous_csr<Matrix>()) {
    return !is_view<decltype(Matrix::values)>;
  } else {
    return false;
  }
}

template <class Context, class Left, class Right, class Target, class Term>
void spgemm(const Context& context, const Left& a, const Right& b, Target& target, Term term) {
  using I = typename Target::index_type;
  using V = value_t<Target>;
  require_inner_dimension(multiply_name, a, b);
  // cudaMalloc and cudaFree would take as long as the product.
  [[maybe_unused]] const auto pooled = pool_arrays(context);
  const auto& A = as_csr(multiply_name, context, a);
  const auto& B = trusted_csr(multiply_name, context, b);
  if (has_format<Right, csr_format> && static_cast<const void*>(&a) != &b)
    check_indices(multiply_name, context, B);
  const auto left = used_arrays(multiply_name, A);
  with_sorted_rows(multiply_name, context, B, [&](auto right) {
    symbolic_spgemm<I, Context, std::decay_t<decltype(left)>, decltype(right)> product(
        multiply_name, context, left, right, B.num_cols);
    const auto sum_values =
        numeric_spgemm<I, V>(multiply_name, context, left, right, product.facts, term);
    const result_shape shape{A.num_rows, B.num_cols, product.facts.extent.entries};
    if constexpr (owns_csr_arrays<Target>()) {
      // The values are allocated last, while the GPU is busy with the columns.
      if (shape.entries > larger(target.column_indices.capacity(), target.values.capacity())) {
        pending_array offsets(target.row_offsets, shape.rows + 1, true);
        pending_array columns(target.column_indices, shape.entries);
        product.write(offsets.data(), columns.data(), columns_wanted::for_numeric_phase);
        pending_array values(target.values, shape.entries);
        sum_values(offsets.data(), columns.data(), {columns.data(), values.data()});
        offsets.commit();
        columns.commit();
        values.commit();
        return set_shape(target, shape.rows, shape.columns, shape.entries);
      }
    }
    const auto write = [&](I* offsets, I* columns, V* values) {
      product.write(offsets, columns, columns_wanted::for_numeric_phase);
      sum_values(offsets, columns, {columns, values});
    };
    with_blocks_of(a, target, B.num_cols, [&] {
      store_rows(context, shape, target, product.facts.leaves_rows_out, write, A, B);
    });
  });
}

CUSP_NAMESPACE_END
