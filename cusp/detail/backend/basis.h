// Work with many vectors in one pass: their inner products with two others, and their combinations.
#pragma once

#include <cusp/detail/backend/bundle.h>
#include <cusp/detail/backend/cpu/wide_vectors.h>
#include <cusp/detail/backend/elements.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// `count` vectors, `pitch` apart, and then one more if `last` is not null.
template <class V>
struct vector_list {
  const V* first;
  std::size_t length, pitch, count;
  const V* last = nullptr;

  CUSP_HOST_DEVICE std::size_t size() const { return count + (last != nullptr ? 1 : 0); }
  CUSP_HOST_DEVICE const V* operator[](std::size_t j) const {
    return j < count ? first + j * pitch : last;
  }
};

// result = the sum of coefficients[j] times vector j. It may be one of them.
template <class V>
struct combine_vectors {
  vector_list<V> vectors;
  const V* coefficients;
  V* result;
  V* copy = nullptr;

  CUSP_HOST_DEVICE void operator()(std::size_t index) const {
    constexpr std::size_t batch = 8;
    const std::size_t i = vectors.length - 1 - index;  // inner_products left the end in the cache.
    V sum = vectors.last == nullptr ? V{} : coefficients[vectors.count] * vectors.last[i];
    for (std::size_t first = 0; first < vectors.count; first += batch) {
      const V* own = vectors.first + first * vectors.pitch + i;
      const std::size_t left = vectors.count - first;
      V held[batch], weights[batch];
      CUSP_UNROLL
      for (std::size_t k = 0; k < batch; ++k) {
        held[k] = k < left ? own[k * vectors.pitch] : V{};
        weights[k] = k < left ? coefficients[first + k] : V{};
      }
      CUSP_UNROLL
      for (std::size_t k = 0; k < batch; ++k) sum += weights[k] * held[k];
    }
    result[i] = sum;
    if (copy != nullptr) copy[i] = sum;
  }
};

// The CPU takes a short run of each vector in turn, which it can stream.
template <class V>
void combine_all(const cpu_context& context, const combine_vectors<V>& combination) {
  constexpr std::size_t run = 1024;
  const vector_list<V> vectors = combination.vectors;
  context.for_each_chunk(divide_up(vectors.length, run), [&](std::size_t chunk) {
    const std::size_t first = chunk * run;
    const std::size_t count = smaller(run, vectors.length - first);
    V sums[run];
    std::fill_n(sums, count, V{});
    const auto add = [&](std::size_t j) {
      const V weight = combination.coefficients[j];
      const V* const own = vectors[j] + first;
      for (std::size_t i = 0; i < count; ++i) sums[i] += weight * own[i];
    };
    if (vectors.last != nullptr) add(vectors.count);
    for (std::size_t j = 0; j < vectors.count; ++j) add(j);
    std::copy_n(sums, count, combination.result + first);
    if (combination.copy != nullptr) std::copy_n(sums, count, combination.copy + first);
  });
}

// The number of chunks that the vectors are cut into. Each chunk gives partial sums.
inline std::size_t inner_product_chunks(std::size_t length) {
  return std::clamp<std::size_t>(length / 1024, 1, 1024);
}

// Many sums, because one would make each addition wait for the one before.
template <class V>
V inner_product_of_run(const V* x, const V* y, std::size_t count) {
  constexpr std::size_t lanes = 128 / sizeof(V);
  V sums[lanes] = {};
  for (; count >= lanes; count -= lanes, x += lanes, y += lanes) {
    for (std::size_t lane = 0; lane < lanes; ++lane) sums[lane] += cusp::conj(x[lane]) * y[lane];
  }
  for (std::size_t lane = 0; lane < count; ++lane) sums[lane] += cusp::conj(x[lane]) * y[lane];
  return sum_in_place(sums, lanes);
}

// products[2 j] and products[2 j + 1] become the inner products of vector j, conjugated, with a and
// b. `partial` holds as many products for each chunk.
template <class V>
void inner_products(const cpu_context& context, vector_list<V> vectors, const V* a, const V* b,
                    V* partial, V* products) {
  const std::size_t chunks = inner_product_chunks(vectors.length),
                    each = divide_up(vectors.length, chunks);
  context.for_each_chunk(chunks, [&](std::size_t c) {
    const std::size_t first = smaller(vectors.length, c * each);
    const std::size_t count = smaller(each, vectors.length - first);
    for (std::size_t j = 0; j < vectors.size(); ++j) {
      const V* const own = vectors[j] + first;
      with_wide_vectors([&] {
        partial[2 * j * chunks + c] = inner_product_of_run(own, a + first, count);
        partial[(2 * j + 1) * chunks + c] = inner_product_of_run(own, b + first, count);
      });
    }
  });
  for (std::size_t p = 0; p < 2 * vectors.size(); ++p)
    products[p] = sum_in_place(partial + p * chunks, chunks);
}

#if CUSP_HAS_KERNELS
template <class V>
void combine_all(const cuda_context& context, const combine_vectors<V>& combination) {
  for_each_index(context, combination.vectors.length, combination);
}

// Lanes trade halves of their sums until each has one, which takes far fewer shuffles than a sum of
// each over the warp.
template <class V, int Count>
__device__ V trade_halves(const bundle<V, Count>& sums, int gap) {
  if constexpr (Count == 1) {
    return sums.at[0];
  } else {
    const bool is_upper = (lane_index() & gap) != 0;
    bundle<V, Count / 2> half;
    CUSP_UNROLL
    for (int p = 0; p < Count / 2; ++p) {
      V own = sums.at[p], given = sums.at[Count / 2 + p];
      if (is_upper) {
        own = sums.at[Count / 2 + p];
        given = sums.at[p];
      }
      half.at[p] = own + from_lane(given, lane_index() ^ gap);
    }
    return trade_halves(half, gap / 2);
  }
}

// The blocks of a chunk are neighbours, so all but one find a and b in the cache.
template <int Group, class V>
__global__ __launch_bounds__(element_threads) void inner_products_kernel(
    vector_list<V> vectors, const V* a, const V* b, unsigned groups, std::size_t each, V* partial) {
  await_previous_kernel(next_kernel::ours);
  const std::size_t chunk = blockIdx.x / groups, chunks = gridDim.x / groups,
                    first = blockIdx.x % groups * Group;
  const V* own[Group];
  CUSP_UNROLL
  for (int k = 0; k < Group; ++k) own[k] = first + k < vectors.size() ? vectors[first + k] : a;
  bundle<V, 2 * Group> sums;
  const std::size_t last = smaller(vectors.length, (chunk + 1) * each);
  for (std::size_t i = chunk * each + threadIdx.x; i < last; i += element_threads) {
    V held[Group];
    const V from_a = a[i], from_b = b[i];
    CUSP_UNROLL
    for (int k = 0; k < Group; ++k) held[k] = cusp::conj(own[k][i]);
    CUSP_UNROLL
    for (int k = 0; k < Group; ++k) {
      sums.at[2 * k] += held[k] * from_a;
      sums.at[2 * k + 1] += held[k] * from_b;
    }
  }
  constexpr int count = 2 * Group, lanes_each = warp_size / count,
                warps = element_threads / warp_size;
  __shared__ uninitialized_array<V, count * warps> warp_sums;
  const V sum = group_sum(trade_halves(sums, warp_size / 2), lanes_each);
  if (lane_index() % lanes_each == 0)
    warp_sums[lane_index() / lanes_each * warps + threadIdx.x / warp_size] = sum;
  __syncthreads();
  if (threadIdx.x >= count * warps) return;
  const V total = group_sum(warp_sums[threadIdx.x], warps);
  const std::size_t p = 2 * first + threadIdx.x / warps;
  if (threadIdx.x % warps == 0 && p < 2 * vectors.size()) partial[p * chunks + chunk] = total;
}

template <class V>
struct add_chunks {
  const V* partial;
  int chunks;
  V* products;

  __device__ void operator()(std::size_t thread) const {
    const V sum = segment_sum(partial + thread / warp_size * chunks, 0, chunks, warp_size);
    if (lane_index() == 0) products[thread / warp_size] = sum;
  }
};

template <class V>
void inner_products(const cuda_context& context, vector_list<V> vectors, const V* a, const V* b,
                    V* partial, V* products) {
  constexpr int group = sizeof(V) > 8 ? 4 : 8;
  const std::size_t chunks = inner_product_chunks(vectors.length),
                    groups = divide_up(vectors.size(), group);
  launch(context, {chunks * groups, element_threads, start::early}, inner_products_kernel<group, V>,
         vectors, a, b, static_cast<unsigned>(groups),
         divide_up(vectors.length, chunks * warp_size) * warp_size, partial);
  for_each_index(context, 2 * vectors.size() * warp_size,
                 add_chunks<V>{partial, static_cast<int>(chunks), products});
}
#endif

CUSP_NAMESPACE_END
