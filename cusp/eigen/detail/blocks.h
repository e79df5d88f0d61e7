// Blocks of long vectors in a context's memory, and their products with each other and with small
// matrices on the host.
#pragma once

#include <cusp/detail/backend/basis.h>
#include <cusp/detail/backend/plan_array.h>
#include <cusp/direct_solver/detail/cpu/team.h>
#include <cusp/eigen/detail/small_matrices.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// A view of `count` vectors that are `pitch` apart.
template <class V>
struct vector_block {
  V* first = nullptr;
  std::size_t length = 0, pitch = 0, count = 0;

  range<V*> operator[](std::size_t j) const { return {first + j * pitch, length}; }
  vector_block part(std::size_t from, std::size_t how_many) const {
    return {first + from * pitch, length, pitch, how_many};
  }
};

template <class V, class Context>
class block_storage : public vector_block<V> {
 public:
  block_storage() = default;

  // The pitch is an odd number of cache lines, so that the vectors do not compete for one set.
  block_storage(const Context& context, std::size_t rows, std::size_t columns)
      : vector_block<V>{nullptr, rows, (divide_up(rows, 32) | 1) * 32, columns},
        elements_(context, checked_product("cusp::eigen", this->pitch, columns)) {
    this->first = elements_.data();
  }

 private:
  scratch<V, Context> elements_;
};

template <class Context, class V>
void copy_block(const Context& context, const vector_block<V>& from, const vector_block<V>& to) {
  for (std::size_t j = 0; j < from.count; ++j) copy_elements(context, from[j], to[j]);
}

// The CPU takes so many rows at once, which then stay in the cache for all columns.
constexpr std::size_t rows_in_cache = 256;

// Calls work(task, first row, rows) for the runs of rows in each task.
template <class Work>
void for_each_run(const cpu_context& context, std::size_t length, std::size_t tasks, Work work) {
  const std::size_t each = divide_up(divide_up(length, rows_in_cache), tasks) * rows_in_cache;
  context.for_each_chunk(tasks, [&](std::size_t task) {
    const std::size_t last = smaller(length, (task + 1) * each);
    for (std::size_t first = task * each; first < last; first += rows_in_cache)
      work(task, first, static_cast<int>(smaller(rows_in_cache, last - first)));
  });
}

inline std::size_t tasks_for(std::size_t length) {
  return std::clamp<std::size_t>(length / 4096, 1, 64);
}

// A^H B.
template <class V, class Wide = promoted_t<V, double>>
small_matrix<Wide> inner_products(const cpu_context& context, const vector_block<V>& A,
                                  const vector_block<V>& B) {
  constexpr std::size_t group = cpu_team<V>::solve_width;
  const std::size_t tasks = tasks_for(A.length);
  const std::size_t size = A.count * B.count;
  std::vector<Wide> partial(tasks * size);
  for_each_run(context, A.length, tasks, [&](std::size_t task, std::size_t first, int rows) {
    const cpu_team<V> team{};
    [[maybe_unused]] V conjugated[is_complex<V> ? rows_in_cache : 1];
    for (std::size_t i = 0; i < A.count; i += group) {
      const auto columns = static_cast<int>(smaller(group, A.count - i));
      for (std::size_t j = 0; j < B.count; ++j) {
        const V* b = B[j].first + first;
        if constexpr (is_complex<V>) {
          for (int k = 0; k < rows; ++k) conjugated[k] = cusp::conj(b[k]);
          b = conjugated;
        }
        V sums[group] = {};
        team.subtract_dots(sums, A[i].first + first, A.pitch, rows, columns, b);
        for (int k = 0; k < columns; ++k)
          partial[task * size + j * A.count + i + k] -= Wide(cusp::conj(sums[k]));
      }
    }
  });
  return small_table(A.count, B.count, [&](std::size_t i, std::size_t j) {
    Wide sum{};
    for (std::size_t task = 0; task < tasks; ++task) sum += partial[task * size + j * A.count + i];
    return sum;
  });
}

// How a product of a block and a small matrix reaches its result.
enum class product_use : std::uint8_t { replaces, is_subtracted };

template <class V, class Wide>
std::vector<V> rounded_elements(const small_matrix<Wide>& Q, double sign) {
  std::vector<V> elements(Q.values.size());
  for (std::size_t k = 0; k < elements.size(); ++k) elements[k] = V(sign * Q.values[k]);
  return elements;
}

// to = A Q, where `to` may be a part of A; or to -= A Q.
template <class V, class Wide>
void combine(const cpu_context& context, const vector_block<V>& A, const small_matrix<Wide>& Q,
             const vector_block<V>& to, product_use use = product_use::replaces) {
  constexpr std::size_t group = 16;
  const bool replaces = use == product_use::replaces;
  const std::vector<V> weights = rounded_elements<V>(Q, replaces ? -1 : 1);
  const std::size_t tasks = tasks_for(A.length);
  std::vector<V> buffers(replaces ? tasks * rows_in_cache * Q.num_cols : 0);
  for_each_run(context, A.length, tasks, [&](std::size_t task, std::size_t first, int rows) {
    const cpu_team<V> team{};
    const auto sums = [&](std::size_t j) {
      return replaces ? &buffers[(task * Q.num_cols + j) * rows_in_cache] : to[j].first + first;
    };
    for (std::size_t j = 0; j < Q.num_cols && replaces; ++j) std::fill_n(sums(j), rows, V{});
    for (std::size_t i = 0; i < A.count; i += group) {
      const auto columns = static_cast<int>(smaller(group, A.count - i));
      for (std::size_t j = 0; j < Q.num_cols; ++j) {
        team.subtract_product(sums(j), A[i].first + first, A.pitch, rows, columns,
                              &weights[j * A.count + i]);
      }
    }
    for (std::size_t j = 0; j < Q.num_cols && replaces; ++j)
      std::copy_n(sums(j), rows, to[j].first + first);
  });
}

// A GPU thread's part of `combine`: one row of a few columns. The groups of columns of a tile of
// rows are neighbours, so all but one find those rows in the cache.
template <class V>
struct combine_tile {
  static constexpr std::size_t rows = 256;
  static constexpr std::size_t width = 64 / sizeof(V);
  static constexpr std::size_t batch = 64 / sizeof(V);  // The loads that are in flight.
  vector_block<V> A, to;
  const V* weights;  // By columns, each filled up with zeros to its pitch.
  bool subtracts;

  CUSP_HOST_DEVICE static std::size_t pitch(std::size_t count) {
    return divide_up(count, batch) * batch;
  }

  CUSP_HOST_DEVICE std::size_t groups() const { return (to.count + width - 1) / width; }
  std::size_t threads() const { return divide_up(A.length, rows) * rows * groups(); }

  CUSP_HOST_DEVICE void operator()(std::size_t thread) const {
    const std::size_t row = thread / rows / groups() * rows + thread % rows;
    const std::size_t first = thread / rows % groups() * width;
    if (row >= A.length) return;
    V sums[width] = {};
    for (std::size_t i = 0; i < A.count; i += batch) {
      V held[batch];
      CUSP_UNROLL
      for (std::size_t k = 0; k < batch; ++k)
        held[k] = i + k < A.count ? A.first[(i + k) * A.pitch + row] : V{};
      const auto* const own =
          reinterpret_cast<const bundle<V, batch>*>(weights + first * pitch(A.count) + i);
      CUSP_UNROLL
      for (std::size_t j = 0; j < width; ++j) {
        if (first + j >= to.count) break;
        const bundle<V, batch> column = own[j * pitch(A.count) / batch];
        CUSP_UNROLL
        for (std::size_t k = 0; k < batch; ++k) sums[j] += held[k] * column.at[k];
      }
    }
    CUSP_UNROLL
    for (std::size_t j = 0; j < width; ++j) {
      if (first + j >= to.count) continue;
      V& result = to.first[(first + j) * to.pitch + row];
      result = subtracts ? result - sums[j] : sums[j];
    }
  }
};

template <class Context, class V, class Wide>
void combine_by_tiles(const Context& context, const vector_block<V>& A, const small_matrix<Wide>& Q,
                      const vector_block<V>& to, product_use use) {
  if (Q.num_cols == 0) return;
  small_matrix<Wide> padded(combine_tile<V>::pitch(Q.num_rows), Q.num_cols);
  place_in(padded, 0, 0, Q);
  const auto weights = send_all(context, rounded_elements<V>(padded, 1));
  // A thread reads its whole row before it writes, so only a second group needs a copy.
  const bool needs_copy = Q.num_cols > combine_tile<V>::width && to.first >= A.first &&
                          to.first < A.first + A.count * A.pitch;
  const block_storage<V, Context> copy(context, A.length, needs_copy ? Q.num_cols : 0);
  const combine_tile<V> tile{A, (needs_copy ? copy.part(0, Q.num_cols) : to.part(0, Q.num_cols)),
                             weights.data(), use == product_use::is_subtracted};
  for_each_index(context, tile.threads(), tile);
  copy_block<Context, V>(context, copy, to);
}

// A^H B, for two columns of B at a time.
template <class Context, class V, class Wide = promoted_t<V, double>>
small_matrix<Wide> inner_products_by_pairs(const Context& context, const vector_block<V>& A,
                                           const vector_block<V>& B) {
  if (A.count == 0 || A.length == 0) return small_matrix<Wide>(A.count, B.count);
  const std::size_t each = 2 * A.count;
  const auto partial = make_scratch<V>(context, each * inner_product_chunks(A.length));
  const auto sums = make_scratch<V>(context, each * divide_up(B.count, 2));
  for (std::size_t j = 0; j < B.count; j += 2) {
    inner_products<V>(context, {A.first, A.length, A.pitch, A.count}, B[j].first,
                      B[smaller(j + 1, B.count - 1)].first, partial.data(),
                      sums.data() + j / 2 * each);
  }
  const std::vector<V> found = fetch_all(context, sums.data(), sums.size());
  return small_table(A.count, B.count, [&](std::size_t i, std::size_t j) {
    return Wide(found[j / 2 * each + 2 * i + j % 2]);
  });
}

#if CUSP_HAS_KERNELS
template <class V, class Wide>
void combine(const cuda_context& context, const vector_block<V>& A, const small_matrix<Wide>& Q,
             const vector_block<V>& to, product_use use = product_use::replaces) {
  combine_by_tiles(context, A, Q, to, use);
}

template <class V>
auto inner_products(const cuda_context& context, const vector_block<V>& A,
                    const vector_block<V>& B) {
  return inner_products_by_pairs(context, A, B);
}
#endif

CUSP_NAMESPACE_END
