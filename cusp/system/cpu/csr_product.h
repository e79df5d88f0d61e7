// CSR times a vector on the CPU.
//
// The work, counted as rows plus entries, is cut into equal chunks. A cut may fall inside a row;
// such a row's parts are added in order afterwards.
#pragma once

#include <cusp/system/cpu/elements.h>
#include <cusp/system/sparse_arrays.h>

CUSP_NAMESPACE_BEGIN
namespace detail {

// Two sums, because one would make each addition wait for the one before.
template <class Matrix, class X, class Term, class Index>
inline auto sum_of_entries(const Matrix& A, const X& x, const Term& term, Index first, Index last) {
  const auto term_at = [&](std::ptrdiff_t k) {
    return term(element(A.values, k), element(x, element(A.columns, k)));
  };
  typename Term::sum_type even{}, odd{};
  std::ptrdiff_t k = first;
  for (; k + 1 < last; k += 2) {
    even = even + term_at(k);
    odd = odd + term_at(k + 1);
  }
  if (k < last) even = even + term_at(k);
  return even + odd;
}

template <class Matrix, class Sum>
class csr_product<cpu_context, Matrix, Sum> {
  using Index = typename Matrix::index;

  struct cut {
    Index row, entry;
  };

  template <class Total>
  struct chunk_sums {
    Sum head, tail;
    Total total;
  };

 public:
  // A has at least one row.
  csr_product(const cpu_context& context, const Matrix& A)
      : context_(context),
        A_(A),
        chunks_(divide_up(work_before(A.num_rows), elements_per_chunk)),
        cuts_(context, chunks_ + 1) {
    if (A.row_at(A.num_rows) > A.capacity) {
      fail<format_exception>("cusp::multiply", "row_offsets ends at ", A.row_at(A.num_rows),
                             " but the matrix has ", A.capacity, " values");
    }
    constexpr std::size_t cuts_per_chunk = 64;
    context.for_each_chunk(divide_up(chunks_, cuts_per_chunk), [this](std::size_t group) {
      const std::size_t last = smaller(chunks_, (group + 1) * cuts_per_chunk);
      for (std::size_t c = group * cuts_per_chunk; c < last; ++c) cuts_.data()[c] = find_cut(c);
    });
    cuts_.data()[chunks_] = {A.num_rows, A.row_at(A.num_rows)};
  }

  template <class X, class Term, class Step>
  void operator()(X x, Term term, Step step) {
    using Total = total_t<Step, Index, Sum>;
    if (!begin_step(step)) return;
    const cut* cuts = cuts_.data();
    const auto sums = make_scratch<chunk_sums<Total>>(context_, chunks_);
    context_.for_each_chunk(chunks_, [&](std::size_t c) {
      sums.data()[c] = run_chunk<Total>(A_, x, term, step, cuts[c], cuts[c + 1]);
    });

    Sum carried{};
    Total total{};
    for (std::size_t c = 0; c < chunks_; ++c) {
      const auto& chunk = sums.data()[c];
      if (cuts[c].row < cuts[c + 1].row) {
        total = total + (chunk.total + call_step(step, cuts[c].row, carried + chunk.head));
        carried = Sum{};
      }
      carried = carried + chunk.tail;
    }
    if constexpr (is_summed<Total>) step.finish(total);
  }

 private:
  std::size_t work_before(Index row) const {
    return static_cast<std::size_t>(row) + static_cast<std::size_t>(A_.row_at(row) - A_.row_at(0));
  }

  cut find_cut(std::size_t chunk) const {
    const std::size_t work = chunk * elements_per_chunk;
    const Index row =
        bisect<Index>(0, A_.num_rows, [&](Index r) { return work_before(r + 1) <= work; });
    return {row, A_.row_at(row) + static_cast<Index>(work - work_before(row))};
  }

  // By value, so that the compiler need not reload anything after a store to y.
  template <class Total, class X, class Term, class Step>
  static chunk_sums<Total> run_chunk(Matrix A, X x, Term term, Step step, cut from, cut to) {
    chunk_sums<Total> sums{};
    Index first = from.entry;
    if (from.row < to.row) {
      first = A.row_at(from.row + 1);
      sums.head = sum_of_entries(A, x, term, from.entry, first);
    }
    Total total{};
    for (Index row = from.row; ++row < to.row;) {
      const Index last = A.row_at(row + 1);
      total = total + call_step(step, row, sum_of_entries(A, x, term, first, last));
      first = last;
    }
    sums.tail = sum_of_entries(A, x, term, first, to.entry);
    sums.total = total;
    return sums;
  }

  cpu_context context_;
  Matrix A_;
  std::size_t chunks_;
  scratch<cut, cpu_context> cuts_;
};

}  // namespace detail
CUSP_NAMESPACE_END
