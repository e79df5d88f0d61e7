// SpMV for a matrix whose scattered entries fall largely in a few *hot* columns, as a power-law
// graph's do. Gathers from the cache set the pace there, so each block keeps those elements of x in
// shared memory, and sums are made in registers.
//
// A warp takes a *run* of entries, and stores a sum for each *part* of a row that the run holds.
#pragma once

#include <cusp/detail/backend/cuda/elements.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// An entry's code is its column, or its place among the hot ones, and these flags.
constexpr unsigned ends_part = 1U << 31, is_hot = 1U << 30;

struct hot_tuning {
  static constexpr int threads = 1024, run = 2048;
  // A lane has 4 adjacent entries of a step, and loads `batch` steps at once.
  static constexpr int step = 4 * warp_size, batch = 2;
  // The rest of a multiprocessor's memory caches the other gathers.
  static constexpr std::size_t most_shared_bytes = 192 << 10;
};

template <class Value>
struct hot_arrays {
  const unsigned* codes;  // Those past the last entry fill a run, and are hot.
  const Value* values;    // It is aligned to 16 bytes.
  const int* first_parts;
  int nnz, hot_columns;
};

template <class Value>
struct alignas(16) four_values {
  Value at[4];

  __device__ four_values(const Value* first, int count) {
    if constexpr (sizeof(at) % sizeof(uint4) == 0) {
      if (count >= 4) {
        uint4 words[sizeof(at) / sizeof(uint4)];
        CUSP_UNROLL
        for (std::size_t w = 0; w < sizeof(at) / sizeof(uint4); ++w)
          words[w] = load_once(reinterpret_cast<const uint4*>(first) + w);
        memcpy(at, words, sizeof(at));
        return;
      }
    }
    CUSP_UNROLL
    for (int k = 0; k < 4; ++k) at[k] = k < count ? first[k] : Value{};
  }
};

// The sums of a run's parts. The whole warp calls add() with each step's codes and terms.
template <class Sum>
class part_sums {
 public:
  __device__ explicit part_sums(Sum* parts) : parts_(parts) {}

  __device__ void add(const unsigned (&codes)[4], const Sum (&terms)[4]) {
    const bool ends_one = ((codes[0] | codes[1] | codes[2] | codes[3]) & ends_part) != 0;
    const unsigned enders = __ballot_sync(whole_warp, ends_one);
    if (enders == 0) {
      open_ = open_ + ((terms[0] + terms[1]) + (terms[2] + terms[3]));
      is_spread_ = true;
      return;
    }
    if (is_spread_) open_ = group_sum(open_);
    is_spread_ = false;
    const int lane = lane_index();
    Sum* own = parts_;
    CUSP_UNROLL
    for (const unsigned code : codes) {
      const unsigned ends = __ballot_sync(whole_warp, (code & ends_part) != 0);
      own += __popc(ends & bits_below(lane));
      parts_ += __popc(ends);
    }
    Sum head{};
    Sum tail = lane == 0 ? open_ : Sum{};
    int ended = 0;
    CUSP_UNROLL
    for (int k = 0; k < 4; ++k) {
      tail = tail + terms[k];
      if ((codes[k] & ends_part) == 0) continue;
      if (ended == 0) head = tail;
      if (ended != 0) own[ended] = tail;
      ++ended;
      tail = Sum{};
    }
    // Each tail gathers those before it, back to the last lane that ended a part.
    const int reach = smaller(lane, __clz(enders << (warp_size - 1 - lane)));
    for (int gap = 1; __any_sync(whole_warp, gap <= reach); gap *= 2) {
      const Sum earlier = from_lane(tail, lane - gap);
      if (gap <= reach) tail = earlier + tail;
    }
    const Sum before = from_lane(tail, (lane - 1) & (warp_size - 1));
    if (ends_one) *own = lane == 0 ? head : before + head;
    open_ = lane == 0 ? before : Sum{};
  }

 private:
  Sum* parts_;
  Sum open_{};              // The lanes' shares of the part that has not ended.
  bool is_spread_ = false;  // If not, only lane 0 has a share.
};

// `hot_x` has the elements of x in the hot columns.
template <class Value, class X, class T, class Term, class Sum>
__global__ __launch_bounds__(hot_tuning::threads, 1) void hot_kernel(hot_arrays<Value> A, X x,
                                                                     const T* hot_x, Term term,
                                                                     Sum* parts) {
  constexpr int batch = sizeof(Sum) > 8 ? 1 : hot_tuning::batch, step = hot_tuning::step;
  extern __shared__ uint4 table_storage[];
  T* const table = reinterpret_cast<T*>(table_storage);
  await_previous_kernel(next_kernel::ours);
#pragma unroll 8
  for (int i = static_cast<int>(threadIdx.x); i < A.hot_columns; i += hot_tuning::threads)
    table[i] = hot_x[i];
  __syncthreads();
  // Neighbouring runs cost alike, so each block gets some from everywhere.
  const int warps = static_cast<int>(gridDim.x) * (hot_tuning::threads / warp_size);
  const auto runs = static_cast<int>(divide_up(A.nnz, hot_tuning::run));
  for (int run = threadIdx.x / warp_size * gridDim.x + blockIdx.x; run < runs; run += warps) {
    part_sums<Sum> sums(parts + A.first_parts[run]);
    CUSP_DO_NOT_UNROLL
    for (int done = 0; done < hot_tuning::run; done += batch * step) {
      const int first = run * hot_tuning::run + done + 4 * lane_index();
      unsigned codes[batch][4];
      Value values[batch][4];
      CUSP_UNROLL
      for (int s = 0, k = first; s < batch; ++s, k += step) {
        const uint4 words = load_once(reinterpret_cast<const uint4*>(A.codes + k));
        const four_values<Value> loaded(A.values + k, A.nnz - k);
        memcpy(codes[s], &words, sizeof(words));
        memcpy(values[s], loaded.at, sizeof(loaded.at));
      }
      T gathered[batch][4];
      CUSP_UNROLL
      for (int e = 0; e < 4 * batch; ++e) {
        const unsigned code = codes[e / 4][e % 4];
        const auto place = static_cast<int>(code & (is_hot - 1));
        gathered[e / 4][e % 4] = (code & is_hot) != 0 ? table[place] : element(x, place);
      }
      CUSP_UNROLL
      for (int s = 0; s < batch; ++s) {
        Sum terms[4];
        CUSP_UNROLL
        for (int k = 0; k < 4; ++k) terms[k] = term(values[s][k], gathered[s][k]);
        sums.add(codes[s], terms);
      }
    }
  }
}

template <class Lazy = void>
std::size_t room_for_hot_columns() {
  return smaller<std::size_t>(
      hot_tuning::most_shared_bytes,
      once_per_device<read_attribute<cudaDevAttrMaxSharedMemoryPerBlockOptin>>());
}

template <class Value, class X, class T, class Term, class Sum>
void hot_spmv(const cuda_context& context, const hot_arrays<Value>& A, X x, const T* hot_x,
              Term term, Sum* parts) {
  const auto kernel = hot_kernel<Value, X, T, Term, Sum>;
  allow_shared_bytes(kernel, room_for_hot_columns<T>());
  launch(context, {multiprocessors(), hot_tuning::threads, start::early, A.hot_columns * sizeof(T)},
         kernel, A, x, hot_x, term, parts);
}

CUSP_NAMESPACE_END
