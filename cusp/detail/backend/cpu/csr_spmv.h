// CSR SpMV on the CPU.
//
// The work, counted as rows plus entries, is cut into equal chunks. A cut may fall inside a row;
// such a row's parts are added in order afterwards.
#pragma once

#include <cusp/detail/backend/empty_spmv.h>
#include <cusp/detail/backend/sparse_arrays.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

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

template <class Index>
struct csr_cut {
  Index row, entry;
};

template <class Matrix, class Index>
std::size_t work_before(const Matrix& A, Index row) {
  return static_cast<std::size_t>(row) + static_cast<std::size_t>(A.row_at(row) - A.row_at(0));
}

template <class Matrix, class Index = typename Matrix::index>
scratch<csr_cut<Index>, cpu_context> cut_evenly(const cpu_context& context, const Matrix& A) {
  if (A.row_at(A.num_rows) > A.nnz) {
    fail<format_exception>("cusp::multiply", "row_offsets ends at ", A.row_at(A.num_rows),
                           " but the matrix has ", A.nnz, " values");
  }
  constexpr std::size_t cuts_per_group = 64;
  const std::size_t chunks = divide_up(work_before(A, A.num_rows), elements_per_chunk);
  auto cuts = make_scratch<csr_cut<Index>>(context, chunks + 1);
  context.for_each_chunk(divide_up(chunks, cuts_per_group), [&](std::size_t group) {
    const std::size_t last = smaller(chunks, (group + 1) * cuts_per_group);
    for (std::size_t c = group * cuts_per_group; c < last; ++c) {
      const std::size_t work = c * elements_per_chunk;
      const Index row =
          bisect<Index>(0, A.num_rows, [&](Index r) { return work_before(A, r + 1) <= work; });
      cuts.data()[c] = {row, A.row_at(row) + static_cast<Index>(work - work_before(A, row))};
    }
  });
  cuts.data()[chunks] = {A.num_rows, A.row_at(A.num_rows)};
  return cuts;
}

template <class Sum, class Total>
struct chunk_sums {
  Sum head, tail;
  Total total;
};

// By value, so that the compiler need not reload anything after a store to y.
template <class Sums, class Matrix, class X, class Term, class Epilogue, class Index>
Sums multiply_chunk(Matrix A, X x, Term term, Epilogue epilogue, csr_cut<Index> from,
                    csr_cut<Index> to) {
  Sums sums{};
  Index first = from.entry;
  if (from.row < to.row) {
    first = A.row_at(from.row + 1);
    sums.head = sum_of_entries(A, x, term, from.entry, first);
  }
  decltype(sums.total) total{};
  for (Index row = from.row; ++row < to.row;) {
    const Index last = A.row_at(row + 1);
    total = total + call_step(epilogue, row, sum_of_entries(A, x, term, first, last));
    first = last;
  }
  sums.tail = sum_of_entries(A, x, term, first, to.entry);
  sums.total = total;
  return sums;
}

template <class Matrix, class X, class Term, class Epilogue>
void csr_spmv(const cpu_context& context, const Matrix& A, X x, Term term, Epilogue epilogue) {
  using Sum = typename Term::sum_type;
  using Total = total_t<Epilogue, typename Matrix::index, Sum>;
  using Sums = chunk_sums<Sum, Total>;
  if (A.num_rows == 0 || A.nnz == 0) return empty_spmv<Sum>(context, A.num_rows, epilogue);
  if (!begin_step(epilogue)) return;
  const auto all_cuts = cut_evenly(context, A);
  const auto* cuts = all_cuts.data();
  const auto sums = make_scratch<Sums>(context, all_cuts.size() - 1);
  context.for_each_chunk(sums.size(), [&](std::size_t c) {
    sums.data()[c] = multiply_chunk<Sums>(A, x, term, epilogue, cuts[c], cuts[c + 1]);
  });

  Sum carried{};
  Total total{};
  for (std::size_t c = 0; c < sums.size(); ++c) {
    const Sums& chunk = sums.data()[c];
    if (cuts[c].row < cuts[c + 1].row) {
      total = total + (chunk.total + call_step(epilogue, cuts[c].row, carried + chunk.head));
      carried = Sum{};
    }
    carried = carried + chunk.tail;
  }
  if constexpr (is_summed<Total>) epilogue.finish(total);
}

CUSP_NAMESPACE_END
