// SpMV with slices of 32 rows, on the CPU.
#pragma once

#include <cusp/detail/backend/cpu/elements.h>
#include <cusp/detail/backend/cpu/masked_slices.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Full pieces have loops of their own, which the compiler turns into vector instructions.
template <class Sum, class Value, class X, class Term>
void add_piece(slice_piece piece, piece_source source, const Value* values, X x,
               std::ptrdiff_t first_column, Term term, Sum (&sums)[slice_rows]) {
  const auto add = [&](int lane, const Value& value) {
    sums[lane] = sums[lane] + term(source.adjusted(value), element(x, first_column + lane));
  };
  const int split = piece_source::split(piece);
  if (piece.rows != ~0U) {
    const int stride = piece.shares_value() ? 0 : 1;
    int rank = 0;
    for (unsigned left = piece.rows; left != 0; left &= left - 1, rank += stride) {
      const int lane = countr_zero(left);
      add(lane, values[(lane < split ? source.head : source.tail()) + rank]);
    }
  } else if (piece.shares_value()) {
    const Value shared = values[source.head];
    for (int lane = 0; lane < slice_rows; ++lane) add(lane, shared);
  } else if (source.head == source.tail()) {
    for (int lane = 0; lane < slice_rows; ++lane) add(lane, values[source.head + lane]);
  } else {
    for (int lane = 0; lane < split; ++lane) add(lane, values[source.head + lane]);
    for (int lane = split; lane < slice_rows; ++lane) add(lane, values[source.tail() + lane]);
  }
}

// It knows no epilogue, and so is compiled once for all.
template <class Index, class Value, class X, class Term, class Sum>
[[gnu::noinline]] void sum_slice(const slice_arrays<Index, Value>& A, X x, Term term,
                                 std::size_t slice, Sum* result) {
#if CUSP_HAS_WIDE_VECTORS
  if constexpr (std::is_same_v<Value, double> && std::is_same_v<Term, times<double>> &&
                std::is_convertible_v<X, const double*>) {
    if (__builtin_cpu_supports("avx512f")) return sum_slice_by_masks(A, x, slice, result);
  }
#endif
  const Value* values = A.values + A.starts[slice].value;
  Sum sums[slice_rows] = {};
  int stored = 0;
  for (Index p = A.starts[slice].piece; p < A.starts[slice + 1].piece; ++p) {
    const slice_piece piece = A.pieces[p];
    add_piece(piece, A.sources == nullptr ? piece_source::own(stored) : A.sources[p], values, x,
              static_cast<std::ptrdiff_t>(slice * slice_rows) + piece.offset(), term, sums);
    stored += piece.stored_values();
  }
  std::copy_n(sums, slice_rows, result);
}

// An epilogue with no total may take many consecutive rows in one call. One that is derived from it
// must then not change what a row does.
template <class Epilogue, class = void>
constexpr bool takes_runs_of_rows = false;
template <class Epilogue>
constexpr bool takes_runs_of_rows<Epilogue, std::void_t<decltype(&Epilogue::apply_to_rows)>> = true;

template <class Index, class Value, class X, class Term, class Epilogue,
          class Sum = typename Term::sum_type>
auto multiply_slices(slice_arrays<Index, Value> A, X x, Term term, Epilogue epilogue,
                     std::size_t first, std::size_t last) {
  total_t<Epilogue, Index, Sum> total{};
  for (std::size_t slice = first; slice < last; ++slice) {
    if (A.starts[slice].piece == A.starts[slice + 1].piece) continue;
    const auto first_row = static_cast<Index>(slice * slice_rows);
    const Index count = smaller<Index>(slice_rows, A.num_rows - first_row);
    Sum sums[slice_rows];
    sum_slice(A, x, term, slice, sums);
    if constexpr (takes_runs_of_rows<Epilogue>) {
      epilogue.apply_to_rows(first_row, count, sums);
    } else {
      for (int lane = 0; lane < count; ++lane)
        total = total + call_step(epilogue, first_row + lane, sums[lane]);
    }
  }
  return total;
}

template <class Index, class Value, class X, class Term, class Epilogue,
          class Sum = typename Term::sum_type>
void slice_spmv(const cpu_context& context, const slice_arrays<Index, Value>& A, X x, Term term,
                Epilogue epilogue) {
  using Total = total_t<Epilogue, Index, Sum>;
  constexpr std::size_t per_chunk = 32;
  if (!begin_step(epilogue)) return;
  const auto totals = make_scratch<Total>(context, divide_up(A.count(), per_chunk));
  context.for_each_chunk(totals.size(), [&](std::size_t c) {
    totals.data()[c] = multiply_slices(A, x, term, epilogue, c * per_chunk,
                                       smaller(A.count(), (c + 1) * per_chunk));
  });
  if constexpr (is_summed<Total>) epilogue.finish(sum_in_place(totals.data(), totals.size()));
}

CUSP_NAMESPACE_END
