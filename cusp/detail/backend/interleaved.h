// Work on interleaved vectors: a row-major block with a column for each, whose width is a multiple
// of a bundle's. One gather then serves all of them.
//
//   interleaved_spmm(context, A, x, width, epilogue)  calls epilogue(row, place, sums) for each
//                                                     bundle of A x, whose place counts bundles
//   for_each_place(context, rows, width, step)        calls step(row, column, place) for each
//                                                     element, and returns each column's total
#pragma once

#include <cusp/detail/backend/bundle.h>
#include <cusp/detail/backend/cpu/csr_spmv.h>
#include <cusp/detail/backend/elements.h>
#include <cusp/detail/backend/plan_array.h>

#include <functional>

#if CUSP_HAS_KERNELS
#  include <cusp/detail/backend/cuda/spmm.h>
#endif

CUSP_NAMESPACE_BEGIN_IN(detail)

// Sets y = A x for `width` interleaved vectors. The arrays share no memory.
template <class V>
using interleaved_map = std::function<void(std::size_t width, const V* x, V* y)>;

// Fewer vectors fill too little of a bundle, or of the GPU's sectors.
constexpr std::size_t fewest_interleaved = 4;

// Whether a product alone does. The matrix must be most of the bytes, since one vector reads it in
// a shorter form.
inline bool gains_from_interleaving(std::size_t rows, std::size_t entries, bool is_on_gpu) {
  return entries >= 20 * rows && (!is_on_gpu || entries >= 2'000'000);
}

template <class V, class Context>
struct interleaving {
  static constexpr bool is_for_cpu = std::is_same_v<Context, cpu_context>;
  static constexpr std::size_t per_bundle =
      larger<std::size_t>(1, (is_for_cpu ? 32 : 16) / sizeof(V));

  static std::size_t width_for(std::size_t columns) {
    return divide_up(columns, per_bundle) * per_bundle;
  }

  // How many of so many vectors to take at once. The groups are about equal, and a block of long
  // vectors stays within 2 GB.
  static std::size_t group_size(std::size_t rows, std::size_t columns) {
    const std::size_t fitting = (std::size_t{1} << 31) / sizeof(V) / larger<std::size_t>(rows, 1);
    const std::size_t most =
        std::clamp<std::size_t>(fitting, 1, per_bundle * (is_for_cpu ? 2 : 16));
    return std::min({columns, most, width_for(divide_up(columns, divide_up(columns, most)))});
  }
};

template <class Bundle>
struct bundle_in_row {
  const Bundle* first;
  std::ptrdiff_t pitch;
  Bundle operator()(std::ptrdiff_t row) const { return first[row * pitch]; }
};

template <class Matrix, class V, class Epilogue>
void interleaved_spmm(const cpu_context& context, const Matrix& A, const V* x, std::size_t width,
                      Epilogue epilogue) {
  constexpr int per_bundle = interleaving<V, cpu_context>::per_bundle;
  using Bundle = bundle<V, per_bundle>;
  const auto bundles = static_cast<std::ptrdiff_t>(width / per_bundle);
  for_each_index(context, A.num_rows, [=](std::size_t row) {
    for (std::ptrdiff_t own = 0; own < bundles; ++own) {
      const bundle_in_row<Bundle> gather{reinterpret_cast<const Bundle*>(x) + own, bundles};
      epilogue(row, row * bundles + own,
               sum_of_entries(A, tabulated(0, gather).first, times_bundle<V, per_bundle>{},
                              A.rows[row], A.rows[row + 1]));
    }
  });
}

template <class Step, class Total = total_t<Step, std::size_t, std::size_t, std::size_t>>
std::vector<Total> for_each_place(const cpu_context& context, std::size_t rows, std::size_t width,
                                  Step step) {
  constexpr std::size_t rows_per_chunk = 1024;
  const std::size_t chunks = divide_up(rows, rows_per_chunk);
  std::vector<Total> partial(width * chunks);
  context.for_each_chunk(chunks, [&](std::size_t chunk) {
    const Step own = step;
    std::vector<Total> sums(width);
    const std::size_t last = smaller(rows, (chunk + 1) * rows_per_chunk);
    for (std::size_t row = chunk * rows_per_chunk; row < last; ++row) {
      for (std::size_t column = 0; column < width; ++column)
        sums[column] = sums[column] + call_step(own, row, column, row * width + column);
    }
    for (std::size_t column = 0; column < width; ++column)
      partial[column * chunks + chunk] = sums[column];
  });
  std::vector<Total> totals(width);
  for (std::size_t column = 0; column < width; ++column)
    totals[column] = sum_in_place(partial.data() + column * chunks, chunks);
  return totals;
}

#if CUSP_HAS_KERNELS
template <class Epilogue>
struct at_bundle {
  Epilogue epilogue;
  int bundles;

  template <class Sums>
  __device__ void operator()(std::size_t row, int own, const Sums& sums) const {
    epilogue(row, row * bundles + own, sums);
  }
};

template <class Matrix, class V, class Epilogue>
void interleaved_spmm(const cuda_context& context, const Matrix& A, const V* x, std::size_t width,
                      Epilogue epilogue) {
  const auto bundles = static_cast<int>(width / bundle_width<V>);
  if (A.num_rows == 0) return;
  csr_spmm<V, true>(context, A, reinterpret_cast<const bundle<V, bundle_width<V>>*>(x), bundles,
                    bundles, at_bundle<Epilogue>{epilogue, bundles});
}

// A thread keeps to one column, and takes every row of one stripe.
template <class Step, class Total>
struct striped_pass {
  Step step;
  std::size_t rows, stripes;
  unsigned width;
  Total* totals;

  __device__ void operator()(std::size_t thread) const {
    const std::size_t column = static_cast<unsigned>(thread) % width;
    Total total{};
#  pragma unroll 4
    for (std::size_t row = static_cast<unsigned>(thread) / width; row < rows; row += stripes)
      total = total + call_step(step, row, column, row * width + column);
    if constexpr (is_summed<Total>) totals[thread] = total;
  }
};

template <class Total>
struct total_at {
  const Total* totals;
  __device__ Total operator()(std::size_t, std::size_t, std::size_t place) const {
    return totals[place];
  }
};

template <class Step, class Total = total_t<Step, std::size_t, std::size_t, std::size_t>>
std::vector<Total> for_each_place(const cuda_context& context, std::size_t rows, std::size_t width,
                                  Step step) {
  const auto pass = [&](auto own, std::size_t length, std::size_t stripes) {
    auto totals = make_scratch<Total>(context, is_summed<Total> ? stripes * width : 0);
    for_each_index(context, stripes * width,
                   striped_pass<decltype(own), Total>{own, length, stripes,
                                                      static_cast<unsigned>(width), totals.data()});
    return totals;
  };
  std::size_t stripes = smaller(divide_up(rows, 4), (std::size_t{1} << 19) / width);
  auto totals = pass(step, rows, stripes);
  if constexpr (is_summed<Total>) {
    for (; stripes > 1; stripes = divide_up(stripes, 32))
      totals = pass(total_at<Total>{totals.data()}, stripes, divide_up(stripes, 32));
    return stripes == 0 ? std::vector<Total>(width) : fetch_all(context, totals.data(), width);
  } else {
    return {};
  }
}
#endif

// The epilogue of a plain product.
template <class V>
struct store_sums {
  V* y;

  template <class Sums>
  CUSP_HOST_DEVICE void operator()(std::size_t, std::size_t place, const Sums& sums) const {
    reinterpret_cast<Sums*>(y)[place] = sums;
  }
};

template <class Context, class I, class V>
interleaved_map<V> interleaved_product(const Context& context, const raw_rows<I, V>& A) {
  return [=](std::size_t width, const V* x, V* y) {
    interleaved_spmm(context, A, x, width, store_sums<V>{y});
  };
}

// y = factor diag(weights) x. With no weights they are all 1.
template <class V>
struct weigh_rows_step {
  const V* weights;
  real_t<V> factor;
  const V* x;
  V* y;

  CUSP_HOST_DEVICE void operator()(std::size_t row, std::size_t, std::size_t place) const {
    y[place] = factor * (weights == nullptr ? x[place] : weights[row] * x[place]);
  }
};

CUSP_NAMESPACE_END
