// Vectors of one length, and operators on blocks of them as plain functions. The methods are then
// compiled once for any matrix, operator or set of ranks.
#pragma once

#include <cusp/blas/detail/row_norms.h>
#include <cusp/detail/array/dense_access.h>
#include <cusp/detail/backend/interleaved.h>
#include <cusp/eigen/detail/blocks.h>

#include <functional>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Sets y = A x for each vector. The blocks share no memory.
template <class V>
using block_map = std::function<void(const vector_block<V>& x, const vector_block<V>& y)>;

// From apply(x, y), which takes two pointers.
template <class V, class Apply>
block_map<V> by_columns(Apply apply) {
  return [apply](const vector_block<V>& x, const vector_block<V>& y) {
    for (std::size_t j = 0; j < x.count; ++j) apply(static_cast<const V*>(x[j].first), y[j].first);
  };
}

template <class V>
struct copy_place_step {
  dense_elements<const V*> from;
  dense_elements<V*> to;

  CUSP_HOST_DEVICE void operator()(std::size_t row, std::size_t column, std::size_t) const {
    to.set(row, column, from(row, column));
  }
};

// Takes several vectors at once by `together`, and a few by `each`.
template <class V, class Context>
block_map<V> by_groups(const Context& context, interleaved_map<V> together, block_map<V> each) {
  if (!together) return each;
  return [=](const vector_block<V>& x, const vector_block<V>& y) {
    std::size_t first = 0;
    for (std::size_t count = 0; first < x.count; first += count) {
      count = interleaving<V, Context>::group_size(larger(x.length, y.length), x.count - first);
      if (count < fewest_interleaved) break;
      const std::size_t width = interleaving<V, Context>::width_for(count);
      const auto from = make_scratch<V>(context, x.length * width);
      if (width != count) fill_elements(context, from, V{});
      for_each_place(context, x.length, count,
                     copy_place_step<V>{{x[first].first, x.length, count, 1, x.pitch},
                                        {from.data(), x.length, count, width, 1}});
      const auto to = make_scratch<V>(context, y.length * width);
      together(width, from.data(), to.data());
      for_each_place(context, y.length, count,
                     copy_place_step<V>{{to.data(), y.length, count, width, 1},
                                        {y[first].first, y.length, count, 1, y.pitch}});
    }
    each(x.part(first, x.count - first), y.part(first, x.count - first));
  };
}

// The map, or one that copies if it is empty.
template <class Context, class V>
block_map<V> or_copy(const Context& context, block_map<V> map) {
  if (map) return map;
  return
      [context](const vector_block<V>& x, const vector_block<V>& y) { copy_block(context, x, y); };
}

template <class V>
struct random_element_step {
  std::uint64_t stream;
  CUSP_HOST_DEVICE void operator()(std::size_t row, V& x) const {
    centred_step{}(from_random_bits<V>(mix_bits(stream + row)), x);
  }
};

// z = a x + b y
template <class V>
struct weighted_sum_step {
  V a, b;
  CUSP_HOST_DEVICE void operator()(const V& x, const V& y, V& z) const { z = a * x + b * y; }
};

struct wide_modulus_step {
  template <class V>
  CUSP_HOST_DEVICE double operator()(const V& x) const {
    return cusp::abs(x);
  }
};

// Counts the rows that are not empty, and sums their norms' logarithms.
struct log_norm_step {
  template <class V>
  CUSP_HOST_DEVICE two_sums<double, double> operator()(const V& norm) const {
    if (norm == V{}) return {};
    return {1, ::log(static_cast<double>(real_part(norm)))};
  }
};

template <class V>
struct replace_zero_step {
  V value;
  CUSP_HOST_DEVICE void operator()(V& x) const { x = x == V{} ? value : x; }
};

struct reciprocal_root_step {
  template <class V>
  CUSP_HOST_DEVICE void operator()(const V& norm, V& scale) const {
    scale = norm == V{} ? V{} : V(1 / ::cuda::std::sqrt(real_part(norm)));
  }
};

// An operator with estimates of its rows' norms.
template <class V, class Context>
struct sized_operator {
  block_map<V> apply;  // It is empty for the identity.
  scratch<V, Context> row_norms;
  double typical = 1;  // The geometric mean of those that are not zero. NaN shows a bad entry.
  std::size_t empty_rows = 0;
};

// Vectors of one length, of which this process may have only some rows.
template <class V, class Context>
struct vector_space {
  using block = vector_block<V>;
  using storage = block_storage<V, Context>;
  using Wide = promoted_t<V, double>;

  const char* function;
  Context context;
  std::size_t rows;
  std::size_t order = rows;  // Over all ranks.
  std::size_t first_row = 0;
  std::function<void(double* values, std::size_t count)> sum_over_ranks = {};
  mutable std::uint64_t random_vectors = 0;

  storage make_block(std::size_t count) const { return {context, rows, count}; }

  // Each vector differs from all before it.
  void randomise(const block& X) const {
    for (std::size_t j = 0; j < X.count; ++j) {
      for_each_element(context, random_element_step<V>{mix_bits(++random_vectors) + first_row},
                       reads(positions(rows)), writes(X[j]));
    }
  }

  small_matrix<Wide> products(const block& A, const block& B) const {
    small_matrix<Wide> C = inner_products(context, A, B);
    sum_doubles(raw_begin(C.values), C.values.size());
    return C;
  }

  // The totals of a step for each of `count` vectors. run(j, sum) calls sum(step, operands...).
  template <class Total, class Run>
  std::vector<Total> totals(std::size_t count, Run run) const {
    const auto slots = make_scratch<Total>(context, count);
    for (std::size_t j = 0; j < count; ++j) {
      run(j, [&](auto step, const auto&... operands) {
        for_each_element(context, store_total<decltype(step), Total>{step, slots.data() + j},
                         operands...);
      });
    }
    std::vector<Total> found = fetch_all(context, slots.data(), count);
    sum_doubles(found.data(), count);
    return found;
  }

  // They cannot overflow where the squares would.
  std::vector<double> one_norms(const block& X) const {
    return totals<double>(X.count,
                          [&](auto j, auto sum) { sum(wide_modulus_step{}, reads(X[j])); });
  }

  // z = a x + b y, where z may be x or y.
  void add(const Wide& a, range<V*> x, const Wide& b, range<V*> y, range<V*> z) const {
    for_each_element(context, weighted_sum_step<V>{V(a), V(b)}, reads(x), reads(y), writes(z));
  }

  void multiply_elements(range<V*> x, range<V*> y, range<V*> z) const {
    for_each_element(context, xmy_step{}, reads(x), reads(y), writes(z));
  }

  // An empty row counts as a typical one, so that a vector that lives there has a tolerance.
  sized_operator<V, Context> with_sizes(block_map<V> apply) const {
    sized_operator<V, Context> A{std::move(apply), filled(context, rows, V(1))};
    if (!A.apply) return A;
    const storage probes = make_block(2);
    fill_elements(context, A.row_norms, V{});
    for (int k = 0; k < 4; ++k) {  // The mean modulus of a probe's elements is a quarter.
      randomise(probes.part(0, 1));
      A.apply(probes.part(0, 1), probes.part(1, 1));
      for_each_element(context, add_modulus_step{}, reads(probes[1]), updates(A.row_norms));
    }
    const auto [count, logs] = totals<two_sums<double, double>>(
        1, [&](auto, auto sum) { sum(log_norm_step{}, reads(A.row_norms)); })[0];
    A.typical = count == 0 ? 1 : is_finite(logs) ? std::exp(logs / count) : NAN;
    A.empty_rows = order - static_cast<std::size_t>(count);
    if (A.empty_rows != 0)
      for_each_element(context, replace_zero_step<V>{V(A.typical)}, updates(A.row_norms));
    return A;
  }

  // The diagonal of D, where D A D has rows of about unit norm.
  storage symmetric_scales(const sized_operator<V, Context>& A) const {
    storage scales = make_block(1);
    for_each_element(context, reciprocal_root_step{}, reads(A.row_norms), writes(scales[0]));
    return scales;
  }

  // About the root mean square of the rows' differences from the adjoint's, relative to the rows.
  double asymmetry(const sized_operator<V, Context>& A) const {
    if (!A.apply) return 0;
    const storage scales = symmetric_scales(A);
    const storage probes = make_block(6);
    randomise(probes.part(0, 3));
    for (std::size_t j = 0; j < 3; ++j) multiply_elements(scales[0], probes[j], probes[j]);
    A.apply(probes.part(0, 3), probes.part(3, 3));
    const auto H = products(probes.part(0, 3), probes.part(3, 3));
    const auto skew = [&](auto i, auto j) { return H(i, j) - cusp::conj(H(j, i)); };
    return 6 * largest_modulus(small_table(3, 3, skew)) / std::sqrt(static_cast<double>(order));
  }

 private:
  // A total is made of doubles.
  template <class Total>
  void sum_doubles(Total* values, std::size_t count) const {
    constexpr std::size_t bytes_of_double = 8;
    if (sum_over_ranks)
      sum_over_ranks(reinterpret_cast<double*>(values), count * sizeof(Total) / bytes_of_double);
  }
};

CUSP_NAMESPACE_END
