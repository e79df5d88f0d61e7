// Triangular substitution on the GPU in one kernel, with no barrier between the levels.
//
// The rows come in an order in which each needs only earlier ones. An unknown starts as a marked
// NaN, and a row that needs it polls until it is anything else, so one trip to memory both waits
// and delivers. All blocks are resident and take their rows in order, so none waits for ever.
#pragma once

#include <cusp/detail/backend/cuda/elements.h>
#include <cusp/detail/backend/sparse_arrays.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// A value as words that are each written whole. All ones is the mark.
template <class V>
struct polled {
  using word = std::conditional_t<sizeof(real_t<V>) == 4, std::uint32_t, std::uint64_t>;
  static constexpr int count = sizeof(V) / sizeof(word);
  word words[count];

  __device__ void load(const V* from) {
    for (int w = 0; w < count; ++w) words[w] = reinterpret_cast<const volatile word*>(from)[w];
  }
  __device__ bool has_arrived() const { return words[0] != ~word{} && words[count - 1] != ~word{}; }
  __device__ V value() const {
    V result;
    memcpy(&result, words, sizeof(V));
    return result;
  }
  // A result that has the mark's bits is stored as another NaN.
  __device__ static void store(V* to, const V& value) {
    word own[count];
    memcpy(own, &value, sizeof(V));
    for (int w = 0; w < count; ++w)
      reinterpret_cast<volatile word*>(to)[w] = smaller(own[w], ~word{1});
  }
};

// Row p of `rows` is row order[p] of the system, and its columns are such positions too.
template <class V>
struct ordered_triangle {
  raw_rows<int, V> rows;
  const int* order;
  // The diagonal's reciprocals, by the system's rows. Null means a unit diagonal.
  const V* reciprocals;
};

template <class V>
__global__ __launch_bounds__(element_threads) void substitution_kernel(ordered_triangle<V> T,
                                                                       int shift, const V* b, V* x,
                                                                       V* unknowns) {
  constexpr int batch = 4;
  const int lanes = 1 << shift, member = lane_index() & (lanes - 1);
  const unsigned group = whole_warp >> (warp_size - lanes) << (lane_index() - member);
  const std::int64_t rows = T.rows.num_rows,
                     stride = std::int64_t{gridDim.x} * element_threads >> shift;
  for (std::int64_t p = thread_index() >> shift; p - (lane_index() >> shift) < rows; p += stride) {
    bool is_done = p >= rows;
    const int row = is_done ? 0 : T.order[p], last = is_done ? 0 : T.rows.rows[p + 1];
    int left = is_done ? 0 : last - T.rows.rows[p] - member;
    const V right = is_done ? V{} : b[row],
            scale = T.reciprocals == nullptr ? V(1) : T.reciprocals[row];
    int columns[batch];
    V values[batch], sum{};
    polled<V> known[batch];
    unsigned pending = 0;
    while (!__all_sync(whole_warp, is_done)) {
      if (pending == 0 && left > 0) {
        CUSP_UNROLL
        for (int k = 0; k < batch; ++k) {
          known[k] = {};
          values[k] = V{};
          if (k * lanes >= left) continue;
          columns[k] = T.rows.columns[last - left + k * lanes];
          values[k] = T.rows.values[last - left + k * lanes];
          pending |= 1U << k;
        }
      }
      if (pending != 0) {
        CUSP_UNROLL
        for (int k = 0; k < batch; ++k) {
          if (pending >> k & 1) known[k].load(unknowns + columns[k]);
        }
        CUSP_UNROLL
        for (int k = 0; k < batch; ++k) pending &= known[k].has_arrived() ? ~(1U << k) : ~0U;
        if (pending == 0) {
          CUSP_UNROLL
          for (int k = 0; k < batch; ++k) sum += values[k] * known[k].value();
          left -= batch * lanes;
        }
      }
      const bool finishes = (__ballot_sync(whole_warp, left > 0) & group) == 0 && !is_done;
      if (!__any_sync(whole_warp, finishes)) continue;
      const V result = (right - group_sum(sum, lanes)) * scale;
      if (finishes && member == 0) {
        polled<V>::store(unknowns + p, result);
        x[row] = result;
      }
      is_done |= finishes;
    }
  }
}

template <class V>
int resident_substitution_blocks(int) {
  int blocks = 0;
  check_cuda(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, substitution_kernel<V>,
                                                           element_threads, 0),
             "asking about a kernel");
  return blocks;
}

// x may be b. Threads further ahead than a few levels would only slow the others with their
// polling.
template <class V>
void substitute(const cuda_context& context, const ordered_triangle<V>& T, std::size_t levels,
                const V* b, V* x) {
  constexpr std::size_t levels_ahead = 6;
  const std::size_t rows = T.rows.num_rows;
  const int shift = smaller(5, bit_width(T.rows.nnz / rows / 4));
  const std::size_t wanted =
      divide_up(smaller(rows, levels_ahead * divide_up(rows, levels)) << shift, element_threads);
  const std::size_t blocks =
      smaller(wanted, multiprocessors() * once_per_device<resident_substitution_blocks<V>>());
  const auto unknowns = make_scratch<V>(context, rows);
  check_cuda(cudaMemsetAsync(unknowns.data(), 0xFF, rows * sizeof(V), context.stream),
             "marking memory");
  launch(context, {blocks, element_threads, start::together}, substitution_kernel<V>, T, shift, b,
         x, unknowns.data());
}

CUSP_NAMESPACE_END
