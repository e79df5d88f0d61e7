// The SpMV kernel for slices that have mirrored pieces.
#pragma once

#include <cusp/detail/backend/cuda/elements.h>
#include <cusp/detail/backend/slice_arrays.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

struct alignas(16) sourced_piece {
  slice_piece piece;
  piece_source source;
};

// A warp takes a slice, and its pieces from both ends in turn, so that a value
// is read by its own row and by the facing one at about the same time, and comes from memory once.
template <class Tuning, class Index, class Value, class X, class Term, class Epilogue, class Total>
__global__ __launch_bounds__(Tuning::threads,
                             resident_blocks(Tuning::resident, Tuning::threads))  //
    void mirrored_slices_kernel(next_kernel after, slice_arrays<Index, Value> A, X x, Term term,
                                Epilogue epilogue, Total* totals) {
  constexpr int batch = Tuning::batch;
  constexpr bool takes_both_ends =
      batch >= 4;  // With wide elements, the cache is better spent on x.
  __shared__ sourced_piece all_windows[Tuning::threads];
  await_previous_kernel(after);
  if (!begin_step(epilogue)) return;
  const int lane = lane_index();
  const std::size_t slice = thread_index() / warp_size;
  const slice_start<Index> start = A.starts[smaller(slice, A.count())],
                           end = A.starts[smaller(slice + 1, A.count())];
  // The shuffle shows the compiler that the warp stays together, which frees many registers.
  const int count = from_lane(static_cast<int>(end.piece - start.piece), 0);
  const auto load_window = [&](int first) {
    const int i = first + lane;
    const Index p = !takes_both_ends ? start.piece + i
                    : i % 2 == 0     ? start.piece + i / 2
                                     : end.piece - 1 - i / 2;
    return i < count ? sourced_piece{load_once(A.pieces + p), load_once(A.sources + p)}
                     : sourced_piece{};
  };
  sourced_piece coming = load_window(0);
  const Value* values = in_register(A.values + start.value);
  const auto row = static_cast<Index>(slice * slice_rows + lane);
  const X own_x = in_register(x + row);
  prefetch_operands(epilogue, row);
  sourced_piece* window = all_windows + (threadIdx.x - lane);
  typename Term::sum_type sum{};
  for (int first = 0; first < count; first += warp_size) {
    __syncwarp();
    window[lane] = coming;
    __syncwarp();
    coming = load_window(first + warp_size);
    CUSP_DO_NOT_UNROLL
    for (int i = 0; i < smaller(warp_size, count - first); i += batch) {
      Value held[batch];
      iterator_value_t<X> gathered[batch];
      CUSP_UNROLL
      for (int k = 0; k < batch; ++k) {
        const auto [piece, source] = window[i + k];
        const bool has_entry = (piece.rows >> lane & 1) != 0;
        const Value* value = values + source.position(piece, lane);
        held[k] = has_entry ? *value : Value{};
        gathered[k] = has_entry ? element(own_x, piece.offset()) : iterator_value_t<X>{};
      }
      CUSP_UNROLL
      for (int k = 0; k < batch; ++k)
        sum = sum + term(window[i + k].source.adjusted(held[k]), gathered[k]);
    }
  }
  [[maybe_unused]] Total total =
      count != 0 && row < A.num_rows ? call_step(epilogue, row, sum) : Total{};
  if constexpr (is_summed<Total>) {
    total = block_sum<Tuning::threads>(total);
    if (threadIdx.x == 0) totals[blockIdx.x] = total;
  }
}

CUSP_NAMESPACE_END
