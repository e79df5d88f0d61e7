// Sparse times sparse: lists the terms, sorts them by place, and adds up each place's.
//
// The rows are taken in batches, so the scratch memory is bounded by the sizes of the operands and
// the result, unless one row alone has more terms than a batch.
#pragma once

#include <cusp/products/dense.h>
#include <cusp/products/groups.h>
#include <cusp/products/semiring.h>

#include <vector>

CUSP_NAMESPACE_BEGIN
namespace detail {

template <class Left, class Right>
struct terms_of_entry {
  Left A;
  Right B;
  CUSP_HOST_DEVICE std::int64_t operator()(std::size_t k) const {
    const auto j = static_cast<typename Right::index>(element(A.columns, k));
    return B.row_at(j + 1) - B.row_at(j);
  }
};

template <class Left, class Right, class I, class Term>
struct list_term {
  Left A;  // In COO form.
  Right B;
  const std::int64_t* first_term;  // For each entry of A.
  std::size_t first_entry, last_entry;
  Term term;
  I *rows, *columns;
  typename Term::sum_type* terms;

  CUSP_CALLS_ANYTHING
  CUSP_HOST_DEVICE void operator()(std::size_t t) const {
    const std::int64_t wanted = first_term[first_entry] + static_cast<std::int64_t>(t);
    const std::size_t k =
        bisect(first_entry, last_entry, [&](std::size_t e) { return first_term[e + 1] <= wanted; });
    const auto m = B.row_at(static_cast<typename Right::index>(element(A.columns, k))) +
                   (wanted - first_term[k]);
    rows[t] = static_cast<I>(element(A.rows, k));
    columns[t] = static_cast<I>(element(B.columns, m));
    terms[t] = term(element(A.values, k), element(B.values, m));
  }
};

// A row of the product has at least the distinct columns of any row of B that it uses. Those that
// rise from the row's start are distinct for certain.
template <class Right>
struct rising_columns {
  Right B;
  CUSP_HOST_DEVICE std::int64_t operator()(std::ptrdiff_t j) const {
    const auto first = B.row_at(j), last = B.row_at(j + 1);
    auto k = first;
    while (k < last && (k == first || element(B.columns, k - 1) < element(B.columns, k))) ++k;
    return k - first;
  }
};

template <class Left>
struct fewest_in_row_step {
  Left A;
  const std::int64_t* rising;
  CUSP_HOST_DEVICE std::uint64_t operator()(std::size_t i) const {
    std::int64_t most = 0;
    for (auto k = A.row_at(i); k < A.row_at(i + 1); ++k)
      most = larger(most, rising[element(A.columns, k)]);
    return static_cast<std::uint64_t>(most);
  }
};

// Calls use(groups, terms) for each batch of rows, in order. A and B are checked CSR.
template <class I, class Context, class Left, class Right, class Term, class Use>
void for_each_product_batch(const char* function, const Context& context, const Left& A,
                            const Right& B, Term term, Use use) {
  constexpr std::int64_t terms_per_batch = std::int64_t{1} << 24;
  if (A.num_entries == 0 || B.num_entries == 0) return;
  const auto left_rows = make_scratch<typename Left::index_type>(context, A.num_entries);
  expand_offsets(context, offsets_of(A), left_rows);
  const auto left =
      kernel_arrays(function, coo_over(A.num_rows, A.num_cols, left_rows, A.column_indices,
                                       prefix(A.values, A.num_entries)));
  const auto right = kernel_arrays(function, B);
  const auto first_term = offsets_from_counts(
      context, A.num_entries, terms_of_entry<decltype(left), decltype(right)>{left, right});
  const auto before_row = gathered(first_term.offsets, offsets_of(A));

  for (std::size_t row = 0; row < A.num_rows;) {
    const std::int64_t done = fetch_element(context, before_row, row);
    const std::size_t last =
        static_cast<std::int64_t>(first_term.total) - done <= terms_per_batch
            ? A.num_rows
            : bisect(row + 1, A.num_rows, [&](std::size_t r) {
                return fetch_element(context, before_row, r + 1) - done <= terms_per_batch;
              });
    const auto count = static_cast<std::size_t>(fetch_element(context, before_row, last) - done);
    const auto entry_at = [&](std::size_t r) {
      return static_cast<std::size_t>(fetch_element(context, A.row_offsets, r));
    };
    const auto rows = make_scratch<I>(context, count), columns = make_scratch<I>(context, count);
    const auto terms = make_scratch<typename Term::sum_type>(context, count);
    for_each_index(context, count,
                   list_term<std::decay_t<decltype(left)>, std::decay_t<decltype(right)>, I, Term>{
                       left, right, first_term.offsets.data(), entry_at(row), entry_at(last), term,
                       rows.data(), columns.data(), terms.data()});
    use(group_entries(function, context, rows, columns), terms);
    row = last;
  }
}

template <class Out>
struct store_value {
  Out* values;
  template <class Index, class Sum>
  CUSP_HOST_DEVICE void operator()(Index g, const Sum& sum) const {
    values[g] = static_cast<Out>(sum);
  }
  template <class Index, class T, class Reduce>
  CUSP_HOST_DEVICE void operator()(Index g, const folded<T, Reduce>& sum) const {
    values[g] = sum.value;
  }
};

template <class Context, class Left, class Right, class Target, class Term>
void multiply_sparse(const Context& context, const Left& a, const Right& b, Target& target,
                     Term term) {
  using I = typename Target::index_type;
  using V = value_t<Target>;
  require_inner_dimension(multiply_name, a, b);
  const auto require_room = [&](std::uint64_t entries) {
    require_index_range<I>(multiply_name, a.num_rows, b.num_cols, entries);
  };
  const auto& A = as_csr(multiply_name, context, a);
  const auto& B = as_csr(multiply_name, context, b);
  require_room(0);
  if (static_cast<double>(a.num_rows) * static_cast<double>(b.num_cols) >
      static_cast<double>(std::numeric_limits<I>::max())) {
    const auto left = kernel_arrays(multiply_name, A);
    const auto right = kernel_arrays(multiply_name, B);
    const auto rising = scratch_copy<std::int64_t>(
        context, tabulated(B.num_rows, rising_columns<decltype(right)>{right}));
    require_room(sum_elements(context, fewest_in_row_step<decltype(left)>{left, rising.data()},
                              reads(positions(A.num_rows))));
  }

  struct piece {
    scratch<I, Context> rows, columns;
    scratch<V, Context> values;
  };
  std::vector<piece> pieces;
  std::size_t entries = 0;
  for_each_product_batch<I>(
      multiply_name, context, A, B, term, [&](auto&& groups, const auto& terms) {
        require_room(entries += groups.rows.size());
        auto values = make_scratch<V>(context, groups.rows.size());
        sum_groups(context, groups.starts, groups.order, terms, store_value<V>{values.data()});
        pieces.push_back({std::move(groups.rows), std::move(groups.columns), std::move(values)});
      });

  const auto joined = [&](auto member) {
    auto whole = make_scratch<value_t<decltype(pieces[0].*member)>>(context, entries);
    std::size_t placed = 0;
    for (piece& p : pieces) {
      const auto part = std::move(p.*member);
      copy_elements(context, part,
                    range{whole.data() + std::exchange(placed, placed + part.size()), part.size()});
    }
    return whole;
  };
  const auto rows = joined(&piece::rows), columns = joined(&piece::columns);
  const auto values = joined(&piece::values);
  store_result(context, coo_over(a.num_rows, b.num_cols, rows, columns, values), target);
}

template <class Mask, class I, class Sum>
struct take_masked {
  Mask mask;  // In COO form.
  const I *rows, *columns;
  const Sum* sums;
  std::size_t groups;
  Sum* found;

  CUSP_HOST_DEVICE void operator()(std::size_t k) const {
    const auto row = static_cast<I>(element(mask.rows, k)),
               column = static_cast<I>(element(mask.columns, k));
    const auto g = bisect<std::size_t>(0, groups, [&](std::size_t h) {
      return rows[h] < row || (rows[h] == row && columns[h] < column);
    });
    if (g < groups && rows[g] == row && columns[g] == column) found[k] = sums[g];
  }
};

template <class Sum, class Step>
struct finish_masked {
  const Sum* found;
  Step step;
  CUSP_HOST_DEVICE void operator()(std::size_t k) const { step(k, found[k]); }
};

// Folds the product into the entries that C, a COO or CSR matrix, already has.
template <class Context, class Left, class Right, class Target, class Initialize, class Term>
void multiply_masked(const char* function, const Context& context, const Left& a, const Right& b,
                     Target& C, Initialize initialize, Term term) {
  using I = typename Target::index_type;
  using Sum = typename Term::sum_type;
  const auto& entries = as_coo(function, context, C);
  const auto mask = kernel_arrays(function, entries);
  const auto found = make_scratch<Sum>(context, C.num_entries);
  fill_elements(context, found, Sum{});
  for_each_product_batch<I>(
      function, context, as_csr(function, context, a), as_csr(function, context, b), term,
      [&](const auto& groups, const auto& terms) {
        const auto sums = make_scratch<Sum>(context, groups.rows.size());
        sum_groups(context, groups.starts, groups.order, terms, store_row{sums.data()});
        for_each_index(
            context, C.num_entries,
            take_masked<decltype(mask), I, Sum>{mask, groups.rows.data(), groups.columns.data(),
                                                sums.data(), sums.size(), found.data()});
      });
  using store =
      store_fold<decltype(raw_begin(C.values)), decltype(raw_begin(C.values)), Initialize>;
  for_each_index(context, C.num_entries,
                 finish_masked<Sum, store>{
                     found.data(), store{raw_begin(C.values), raw_begin(C.values), initialize}});
}

}  // namespace detail
CUSP_NAMESPACE_END
