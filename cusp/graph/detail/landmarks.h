// Coordinates for the vertices of a graph: their distances from some landmarks. On a mesh the
// level sets of these are thin and nearly flat, in many directions.
#pragma once

#include <cusp/graph/detail/search.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

constexpr int landmark_count = warp_size;  // At most.

// A search ends here, since a longer graph would take a round for every few vertices.
constexpr int distance_bits = 14;
constexpr int longest_distance = (1 << distance_bits) - 1;

// Element v * landmark_count + k is the distance of v from landmark k of its component.
using landmark_distance = std::uint16_t;

// One breadth-first search for each landmark, which starts in all the components at once.
struct landmark_searches {
  graph_view G;
  int count;
  const int* components;
  std::size_t component_count;
  landmark_distance* distances;
  std::uint64_t* sources;  // For each component and landmark, a rank and then the vertex.
  unsigned* seen;          // A bit for each search and vertex.
  int* queues;
  bool is_first;  // The even landmarks keep their first search.

  CUSP_HOST_DEVICE bool runs(int k) const { return k < count && (is_first || k % 2 != 0); }
  CUSP_HOST_DEVICE std::size_t words() const { return divide_up(G.num_rows, warp_size); }

  CUSP_HOST_DEVICE int source(int k, std::size_t component) const {
    return static_cast<int>(sources[component * landmark_count + k] & INT_MAX);
  }

  // Returns whether v is new to search k.
  CUSP_HOST_DEVICE bool reach(int k, int v, int distance) const {
    unsigned& word = seen[k * words() + v / warp_size];
    const unsigned bit = 1U << v % warp_size;
    if ((word & bit) != 0) return false;
#ifdef __CUDA_ARCH__
    if ((atomicOr(&word, bit) & bit) != 0) return false;
#else
    word |= bit;
#endif
    distances[std::size_t{1} * v * landmark_count + k] = static_cast<landmark_distance>(distance);
    return true;
  }
};

// A landmark is a random vertex, or else one of the farthest from the landmark before it.
struct offer_landmark {
  landmark_searches searches;

  CUSP_HOST_DEVICE void operator()(std::size_t i) const {
    const std::size_t v = i / landmark_count;
    const std::size_t k = i % landmark_count;
    if (!searches.runs(static_cast<int>(k))) return;
    const std::uint64_t nearness = searches.is_first ? 0 : longest_distance - searches.distances[i];
    const std::size_t component = searches.components[v];
    shared_integer(searches.sources[component * landmark_count + k])
        .lower_to(nearness << 50 | mix_bits(i) >> 45 << 31 | v);
    searches.distances[i] = longest_distance;
  }
};

inline void run_searches(const cpu_context& context, const landmark_searches& searches) {
  const graph_view& G = searches.G;
  context.for_each_chunk(searches.count, [&](std::size_t search) {
    const auto k = static_cast<int>(search);
    if (!searches.runs(k)) return;
    int* const queue = searches.queues + search * G.num_rows;
    int end = 0;
    const auto visit = [&](int v, int distance) {
      if (searches.reach(k, v, distance)) queue[end++] = v;
    };
    for (std::size_t c = 0; c < searches.component_count; ++c) visit(searches.source(k, c), 0);
    for (int next = 0, distance = 1; next != end && distance < longest_distance; ++distance) {
      for (const int last = end; next != last; ++next) {
        for (auto e = G.rows[queue[next]]; e < G.rows[queue[next] + 1]; ++e)
          visit(G.columns[e], distance);
      }
    }
  });
}

#if CUSP_HAS_KERNELS
// A block takes a whole search, so a round costs it only two barriers.
template <class = void>
__global__ __launch_bounds__(solo_threads) void landmark_kernel(landmark_searches searches) {
  __shared__ int end;
  const graph_view& G = searches.G;
  const auto k = static_cast<int>(blockIdx.x);
  if (!searches.runs(k)) return;
  const auto thread = static_cast<int>(threadIdx.x);
  int* const queue = searches.queues + k * G.num_rows;
  const auto visit = [&](int v, int distance) {
    if (searches.reach(k, v, distance)) queue[atomicAdd(&end, 1)] = v;
  };
  if (thread == 0) end = 0;
  __syncthreads();
  for (std::size_t c = thread; c < searches.component_count; c += solo_threads)
    visit(searches.source(k, c), 0);
  const int fewest_bits = smaller(5, bit_width(G.nnz / G.num_rows / 8));
  for (int next = 0, distance = 1; distance < longest_distance; ++distance) {
    __syncthreads();
    const int last = end;
    __syncthreads();
    if (next == last) return;
    const int bits = larger(fewest_bits, lanes_per_segment_log2<solo_threads>(last - next));
    for (std::int64_t i = next + (thread >> bits); i < last; i += solo_threads >> bits) {
      const int v = queue[i];
      const std::int64_t stop = G.rows[v + 1];
      for (auto e = G.rows[v] + (thread & bits_below(bits)); e < stop; e += 4 << bits) {
        int around[4];
        CUSP_UNROLL
        for (int m = 0; m < 4; ++m)
          around[m] = e + (m << bits) < stop ? G.columns[e + (m << bits)] : v;
        CUSP_UNROLL
        for (const int u : around) visit(u, distance);
      }
    }
    next = last;
  }
}

template <class Lazy = void>
void run_searches(const cuda_context& context, const landmark_searches& searches) {
  launch(context, {static_cast<std::size_t>(searches.count), solo_threads}, landmark_kernel<Lazy>,
         searches);
}
#endif

// The graph has each edge in both directions. Only the first `used` landmarks get distances.
template <class Context>
scratch<landmark_distance, Context> landmark_distances(const Context& context, const graph_view& G,
                                                       const components<Context>& parts, int used) {
  const std::size_t count = std::size_t{landmark_count} * G.num_rows;
  auto distances = make_scratch<landmark_distance>(context, count);
  const auto queues = make_scratch<int>(context, used * G.num_rows);
  for (const bool is_first : {true, false}) {
    const auto sources = filled(context, landmark_count * parts.count, ~std::uint64_t{});
    const auto seen = zeroed<unsigned>(context, landmark_count * divide_up(G.num_rows, warp_size));
    const landmark_searches searches{G,
                                     used,
                                     parts.labels.data(),
                                     parts.count,
                                     distances.data(),
                                     sources.data(),
                                     seen.data(),
                                     queues.data(),
                                     is_first};
    for_each_index(context, count, offer_landmark{searches});
    run_searches(context, searches);
  }
  return distances;
}

CUSP_NAMESPACE_END
