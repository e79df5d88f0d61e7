// SpMV with slices of 32 rows, on the GPU.
//
// A warp takes a run of slices, with a lane for each row. It loads a window of pieces at once, one
// in each lane, while it still works on the window before.
#pragma once

#include <cusp/detail/backend/cuda/elements.h>
#include <cusp/detail/backend/cuda/mirrored_slices.h>
#include <cusp/detail/backend/cuda/tuning.h>
#include <cusp/detail/backend/slice_arrays.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Adds the pieces in lanes [first, first + Batch), and moves `position` past their values. A row
// that a piece lacks adds zero times zero, so that no branch comes between the loads.
template <int Batch, class Value, class X, class Term, class Sum>
__device__ void add_pieces(slice_piece window, int first, const Value* values, int& position,
                           X own_x, Term term, Sum& sum) {
  const unsigned own_bit = 1U << lane_index();
  Value held[Batch];
  iterator_value_t<X> gathered[Batch];
  CUSP_UNROLL
  for (int k = 0; k < Batch; ++k) {
    const slice_piece piece = from_lane(window, first + k);
    const bool has_entry = (piece.rows & own_bit) != 0;
    const unsigned stored = piece.shares_value() ? 1U << 31 : piece.rows;
    const Value* value = values + (position + __popc(stored & (own_bit - 1)));
    held[k] = has_entry ? *value : Value{};
    gathered[k] = has_entry ? element(own_x, piece.offset()) : iterator_value_t<X>{};
    position += __popc(stored);
  }
  CUSP_UNROLL
  for (int k = 0; k < Batch; ++k) sum = sum + term(held[k], gathered[k]);
}

// The same where every piece shares its value. Those are loaded last, to spare registers.
template <int Batch, class Value, class X, class Term, class Sum>
__device__ void add_shared_pieces(slice_piece window, int first, const Value* values, X own_x,
                                  Term term, Sum& sum) {
  const unsigned own_bit = 1U << lane_index();
  const int offset = window.offset();
  iterator_value_t<X> gathered[Batch];
  bool has_entry[Batch];
  CUSP_UNROLL
  for (int k = 0; k < Batch; ++k) {
    has_entry[k] = (from_lane(window.rows, first + k) & own_bit) != 0;
    const int own_offset = from_lane(offset, first + k);
    gathered[k] = has_entry[k] ? element(own_x, own_offset) : iterator_value_t<X>{};
  }
  CUSP_UNROLL
  for (int k = 0; k < Batch; ++k)
    sum = sum + term(has_entry[k] ? values[first + k] : Value{}, gathered[k]);
}

// Prefetches array[first, last), if one sector for each lane covers it.
template <class T, class Index>
__device__ void prefetch_few(const T* array, Index first, Index last) {
  constexpr int per_sector = 32 / sizeof(T);
  if (last - first <= warp_size * per_sector && lane_index() * per_sector < last - first)
    prefetch(array + first + lane_index() * per_sector);
}

// Fetches values to the cache ahead of the batches that load them.
template <class Value>
__device__ void prefetch_values(const Value* values, int count) {
  constexpr int per_line = 128 / sizeof(Value);
  CUSP_DO_NOT_UNROLL
  for (int k = lane_index() * per_line; k < count; k += warp_size * per_line) prefetch(values + k);
}

template <class Tuning, class Index, class Value, class X, class Term, class Epilogue, class Total>
__global__ __launch_bounds__(Tuning::threads,
                             resident_blocks(Tuning::resident, Tuning::threads))  //
    void slices_kernel(next_kernel after, slice_arrays<Index, Value> A, int run, X x, Term term,
                       Epilogue epilogue, Total* totals) {
  constexpr int batch = Tuning::batch;
  await_previous_kernel(after);
  if (!begin_step(epilogue)) return;
  const int lane = lane_index();
  const std::size_t first_slice = thread_index() / warp_size * run;
  const slice_start<Index> starts = A.starts[smaller(first_slice + smaller(lane, run), A.count())];
  const auto load_window = [&](Index first, Index last) {
    return lane < last - first ? load_once(A.pieces + first + lane) : slice_piece{};
  };

  // Where values are shared, a slice is so brief that it would mostly wait for its few bytes.
  prefetch_few(A.values, from_lane(starts.value, 0), from_lane(starts.value, run));
  prefetch_few(A.pieces, from_lane(starts.piece, 0), from_lane(starts.piece, run));

  Total total{};
  Index next = from_lane(starts.piece, 0), last = from_lane(starts.piece, 1);
  slice_piece coming = load_window(next, last);
  if constexpr (std::is_pointer_v<X>) {
    // The last diagonal reaches a part of x that no earlier slice has read.
    const int furthest =
        from_lane(coming, static_cast<int>(smaller<Index>(last - next, warp_size)) - 1).offset();
    const int ahead = lane * static_cast<int>(128 / sizeof(*x));
    if (ahead <= run * slice_rows) prefetch(x + first_slice * slice_rows + furthest + ahead);
  }
  for (int s = 0; s < run; ++s) {
    const Index last_after = from_lane(starts.piece, s + 2);
    const Value* values = in_register(A.values + from_lane(starts.value, s));
    const auto row = static_cast<Index>((first_slice + s) * slice_rows + lane);
    const X own_x = in_register(x + row);
    prefetch_operands(epilogue, row);
    const bool is_left_out = next == last;
    int position = 0;
    typename Term::sum_type sum{};
    do {
      const slice_piece window = coming;
      const auto count = static_cast<int>(smaller<Index>(warp_size, last - next));
      next += count;
      coming = load_window(next, next == last ? last_after : last);
      if (__all_sync(whole_warp, window.shares_value() || lane >= count)) {
        constexpr int usual = Tuning::shared_batch, few = Tuning::short_batch;
        const auto add_all = [&](auto each) {
          CUSP_DO_NOT_UNROLL
          for (int first = 0; first < count; first += each.value)
            add_shared_pieces<decltype(each)::value>(window, first, values + position, own_x, term,
                                                     sum);
        };
        // Shorter batches waste fewer loads on stencils of 5 and 9 points, and are no more in
        // number.
        if (few != usual && (count <= few || (count > usual && count <= 2 * few))) {
          add_all(std::integral_constant<int, few>{});
        } else {
          add_all(std::integral_constant<int, usual>{});
        }
        position += count;
        continue;
      }
      prefetch_values(values + position, from_lane(running_sum(window.stored_values()), count - 1));
      CUSP_DO_NOT_UNROLL
      for (int first = 0; first < count; first += batch) {
        add_pieces<batch>(window, first, values, position, own_x, term, sum);
      }
    } while (next != last);
    last = last_after;
    if (!is_left_out && row < A.num_rows) total = total + call_step(epilogue, row, sum);
  }
  if constexpr (is_summed<Total>) {
    total = block_sum<Tuning::threads>(total);
    if (threadIdx.x == 0) totals[blockIdx.x] = total;
  }
}

template <class Index, class Value, class X, class Term, class Epilogue>
void slice_spmv(const cuda_context& context, const slice_arrays<Index, Value>& A, X x, Term term,
                Epilogue epilogue) {
  using Total = total_t<Epilogue, Index, typename Term::sum_type>;
  using tuning = plain_slice_tuning<Index, Value, iterator_value_t<X>>;
  constexpr std::size_t warps = tuning::threads / warp_size, fewest_blocks = 4096;
  const auto run =
      A.sources != nullptr
          ? 1
          : std::clamp<std::size_t>(A.count() / (warps * fewest_blocks), 1, tuning::longest_run);
  const std::size_t blocks = divide_up(A.count(), warps * run);
  const auto totals = make_scratch<Total>(context, is_summed<Total> ? blocks : 0);
  const next_kernel next = kernel_after(is_summed<Total>);
  if (A.sources == nullptr) {
    launch(context, {blocks, tuning::threads, start::early},
           slices_kernel<tuning, Index, Value, X, Term, Epilogue, Total>, next, A,
           static_cast<int>(run), x, term, epilogue, totals.data());
  } else {
    launch(context, {blocks, tuning::threads, start::early},
           mirrored_slices_kernel<typename tuning::base, Index, Value, X, Term, Epilogue, Total>,
           next, A, x, term, epilogue, totals.data());
  }
  if constexpr (is_summed<Total>) finish_step(context, epilogue, totals.data(), blocks);
}

CUSP_NAMESPACE_END
