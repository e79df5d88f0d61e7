// SpGEMM by listing the terms, sorting them by place, and adding up each place's. It
// serves masked products, and rows that are too large for the GPU's kernels.
//
// The rows are taken in batches, so the scratch memory is bounded by the sizes of the operands and
// the result, unless one row alone has more terms than a batch.
#pragma once

#include <cusp/convert/detail/sorted_rows.h>
#include <cusp/detail/backend/spgemm.h>
#include <cusp/detail/matrix/entry_groups.h>
#include <cusp/multiply/detail/dense.h>
#include <cusp/multiply/detail/semiring.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Left, class Right>
struct terms_of_entry {
  Left A;
  Right B;
  const typename Left::index* rows;
  row_limits skipped;
  // The number of each entry's first term if no row is skipped. Null skips none.
  const std::int64_t* first_of_all;

  CUSP_HOST_DEVICE std::int64_t operator()(std::size_t k) const {
    const auto first = A.row_at(rows[k]), last = A.row_at(rows[k] + 1);
    if (first_of_all != nullptr &&
        skipped.admit(last - first, first_of_all[last] - first_of_all[first]))
      return 0;
    const auto j = static_cast<typename Right::index>(element(A.columns, k));
    return B.row_at(j + 1) - B.row_at(j);
  }
};

template <class Left, class Right, class I, class Term>
struct list_term {
  Left A;
  Right B;
  const typename Left::index* left_rows;
  const std::int64_t* first_term;  // The number of the first term of each entry of A.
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
    rows[t] = static_cast<I>(left_rows[k]);
    columns[t] = static_cast<I>(element(B.columns, m));
    terms[t] = term(element(A.values, k), element(B.values, m));
  }
};

// Calls use(groups, terms) for each batch of the rows of A that `skipped` does not admit.
template <class I, class Context, class Left, class Right, class Term, class Use>
void for_each_product_batch(const char* function, const Context& context, const Left& A,
                            const Right& B, row_limits skipped, Term term, Use use) {
  constexpr std::int64_t terms_per_batch = std::int64_t{1} << 24;
  if (A.nnz == 0 || B.nnz == 0) return;
  const std::size_t num_rows = A.num_rows;
  const range offsets{A.rows, num_rows + 1};
  const auto left_rows = make_scratch<typename Left::index>(context, A.nnz);
  expand_offsets(context, offsets, left_rows);
  const auto number_terms = [&](const std::int64_t* first_of_all) {
    return offsets_from_counts(
        context, A.nnz, terms_of_entry<Left, Right>{A, B, left_rows.data(), skipped, first_of_all});
  };
  auto first_term = number_terms(nullptr);
  if (skipped.entries != 0) first_term = number_terms(first_term.offsets.data());
  const auto entry_at = [&](std::size_t r) {
    return static_cast<std::size_t>(fetch_element(context, offsets, r));
  };
  const auto before_row = [&](std::size_t r) {
    return fetch(context, first_term.offsets.data() + entry_at(r));
  };

  for (std::size_t row = 0; row < num_rows;) {
    const std::int64_t done = before_row(row);
    const std::size_t last = static_cast<std::int64_t>(first_term.total) - done <= terms_per_batch
                                 ? num_rows
                                 : bisect(row + 1, num_rows, [&](std::size_t r) {
                                     return before_row(r + 1) - done <= terms_per_batch;
                                   });
    const auto count = static_cast<std::size_t>(before_row(last) - done);
    const auto rows = make_scratch<I>(context, count), columns = make_scratch<I>(context, count);
    const auto terms = make_scratch<typename Term::sum_type>(context, count);
    for_each_index(context, count,
                   list_term<Left, Right, I, Term>{
                       A, B, left_rows.data(), first_term.offsets.data(), entry_at(row),
                       entry_at(last), term, rows.data(), columns.data(), terms.data()});
    use(group_entries(function, context, rows, columns), terms);
    row = last;
  }
}

// The term of a product whose pattern alone is wanted.
struct no_term {
  using sum_type = char;
  template <class A, class B>
  CUSP_HOST_DEVICE char operator()(const A&, const B&) const {
    return 0;
  }
};

// The sorted rows of a batch's groups.
template <class I>
struct batch_rows {
  const I* rows;
  std::size_t count;

  CUSP_HOST_DEVICE std::size_t place_in_row(std::size_t g) const {
    return g - bisect<std::size_t>(0, g, [&](std::size_t h) { return rows[h] < rows[g]; });
  }
};

template <class I>
struct count_of_row : batch_rows<I> {
  std::int64_t* counts;
  CUSP_HOST_DEVICE void operator()(std::size_t g) const {
    if (g + 1 != this->count && this->rows[g + 1] == this->rows[g]) return;
    counts[this->rows[g]] = static_cast<std::int64_t>(this->place_in_row(g)) + 1;
  }
};

template <class I>
struct place_column : batch_rows<I> {
  const I *found, *offsets;
  I* columns;
  CUSP_HOST_DEVICE void operator()(std::size_t g) const {
    columns[offsets[this->rows[g]] + this->place_in_row(g)] = found[g];
  }
};

template <class I, class Step>
struct place_sum : batch_rows<I> {
  const I *found, *offsets;
  Step step;
  template <class Sum>
  CUSP_HOST_DEVICE void operator()(std::size_t g, const Sum& sum) const {
    step(offsets[this->rows[g]] + this->place_in_row(g), found[g], sum);
  }
};

// Calls step(entry, column, sum) for the entries of those rows, in a product with these offsets.
template <class Context, class Left, class Right, class I, class Term, class Step>
void sum_expanded_rows(const char* function, const Context& context, const Left& A, const Right& B,
                       row_limits skipped, const I* offsets, Term term, Step step) {
  for_each_product_batch<I>(
      function, context, A, B, skipped, term, [&](const auto& groups, const auto& terms) {
        sum_groups(
            context, groups.starts, groups.order, terms,
            place_sum<I, Step>{
                {groups.rows.data(), groups.rows.size()}, groups.columns.data(), offsets, step});
      });
}

template <class Mask, class I, class Sum>
struct take_masked {
  Mask mask;  // The mask's entries, as COO.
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

// Reduces the product into the entries that C, a COO or CSR matrix, already has.
template <class Context, class Left, class Right, class Target, class Initialize, class Term>
void multiply_masked(const char* function, const Context& context, const Left& a, const Right& b,
                     Target& C, Initialize initialize, Term term) {
  using I = typename Target::index_type;
  using Sum = typename Term::sum_type;
  const auto& entries = as_coo(function, context, C);
  const auto mask = kernel_arrays(function, entries);
  const auto found = filled<Sum>(context, C.num_entries, Sum{});
  for_each_product_batch<I>(
      function, context, used_arrays(function, as_csr(function, context, a)),
      used_arrays(function, as_csr(function, context, b)), row_limits{0, 0}, term,
      [&](const auto& groups, const auto& terms) {
        const auto sums = make_scratch<Sum>(context, groups.rows.size());
        sum_groups(context, groups.starts, groups.order, terms, store_row{sums.data()});
        for_each_index(
            context, C.num_entries,
            take_masked<decltype(mask), I, Sum>{mask, groups.rows.data(), groups.columns.data(),
                                                sums.data(), sums.size(), found.data()});
      });
  using store =
      store_reduction<decltype(raw_begin(C.values)), decltype(raw_begin(C.values)), Initialize>;
  for_each_index(context, C.num_entries,
                 finish_masked<Sum, store>{
                     found.data(), store{raw_begin(C.values), raw_begin(C.values), initialize}});
}

CUSP_NAMESPACE_END
