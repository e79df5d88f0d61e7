/// \file
/// The tentative prolongator, which holds the near-nullspace vectors exactly.
#pragma once

#include <cusp/detail/backend/radix_sort.h>
#include <cusp/precond/amg/detail/operands.h>

CUSP_DECLARE_HOOK(fit_candidates)

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class I>
struct entries_of_unknown {
  const I* aggregates;
  std::size_t block_size, count;
  CUSP_HOST_DEVICE std::size_t operator()(std::size_t row) const {
    return aggregates[row / block_size] == I(-1) ? 0 : count;
  }
};

struct aggregate_key_step {
  template <class I, class Key>
  CUSP_HOST_DEVICE void operator()(I aggregate, Key& key) const {
    key = static_cast<Key>(aggregate + 1);
  }
};

// The QR factors of B's rows in one aggregate, by Gram-Schmidt twice. A vector that depends on
// those before it leaves a column of zeros.
template <class I, class V, class Key>
struct fit_aggregate {
  const I *starts, *offsets;  // Aggregate a has nodes[starts[a + 1]] to nodes[starts[a + 2] - 1].
  const Key* nodes;
  const V* B;
  std::size_t block_size, count;
  I* columns;
  V *Q, *coarse_B;

  // Calls visit(row, its part of Q, sum). Each lane keeps to its own nodes, and all get the sum.
  CUSP_CALLS_ANYTHING
  template <class Lanes, class Visit>
  CUSP_HOST_DEVICE V sum_rows(std::size_t a, Lanes lanes, Visit visit) const {
    V sum{};
    for (I m = starts[a + 1] + lanes.member; m < starts[a + 2]; m += lanes.size) {
      for (std::size_t row = nodes[m] * block_size, end = row + block_size; row < end; ++row)
        visit(row, Q + offsets[row], sum);
    }
    return lanes.from(lanes.sum(sum), 0);
  }

  CUSP_CALLS_ANYTHING
  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t a, Lanes lanes) const {
    using Real = real_t<V>;
    V* const R = coarse_B + a * count * count;
    const bool writes = lanes.member == 0;
    for (std::size_t c = 0; c < count; ++c) {
      const Real before = real_part(sum_rows(a, lanes, [&](std::size_t row, V* q, V& sum) {
        columns[offsets[row] + c] = static_cast<I>(a * count + c);
        sum += squared_modulus(q[c] = B[row * count + c]);
      }));
      for (std::size_t other = 0; other < count && writes; ++other) R[other * count + c] = V{};
      Real after = before;
      for (std::size_t step = 0; step < 2 * c; ++step) {
        const std::size_t other = step % c;
        const V along = sum_rows(
            a, lanes, [&](std::size_t, V* q, V& sum) { sum += cusp::conj(q[other]) * q[c]; });
        after = real_part(sum_rows(a, lanes, [&](std::size_t, V* q, V& sum) {
          sum += squared_modulus(q[c] -= along * q[other]);
        }));
        if (writes) R[other * count + c] += along;
      }
      constexpr Real noise = 100 * ::cuda::std::numeric_limits<Real>::epsilon();
      const Real norm = after <= noise * noise * before ? 0 : ::cuda::std::sqrt(after);
      sum_rows(a, lanes, [&](std::size_t, V* q, V&) { q[c] = norm == 0 ? V{} : q[c] / norm; });
      if (writes) R[c * count + c] = norm;
    }
  }
};

struct one_for_own_unknown {
  std::size_t block_size;
  CUSP_HOST_DEVICE float operator()(std::size_t row, std::size_t column) const {
    return row % block_size == column ? 1 : 0;
  }
};

struct count_aggregates_step {
  template <class I>
  CUSP_HOST_DEVICE longest operator()(I aggregate) const {
    return {static_cast<std::size_t>(static_cast<I>(aggregate + 1))};
  }
};

// B is row-major, with `count` columns, and each node has `block_size` rows of it.
template <class Context, class Indices, class Values, class Matrix>
void fit_to_aggregates(const char* function, const Context& context, const Indices& aggregates,
                       const Values& B, std::size_t block_size, std::size_t count, Matrix& T,
                       Values& coarse_B) {
  using I = value_t<Indices>;
  using Key = std::make_unsigned_t<I>;
  const std::size_t nodes = aggregates.size(), rows = nodes * block_size;
  const std::size_t groups =
      sum_elements(context, count_aggregates_step{}, reads(aggregates)).length;
  if (groups > nodes) fail(function, "an aggregate's number is outside [-1, ", nodes, ")");
  if (B.size() != rows * count)
    fail(function, "B has ", B.size(), " elements but needs ", rows * count);
  require_index_range<I>(function, rows, groups * count, B.size());
  size_rows(context, T, rows, groups * count,
            entries_of_unknown<I>{raw_cbegin(aggregates), block_size, count});
  resize_unfilled(coarse_B, groups * count * count);
  const auto keys = make_scratch<Key>(context, nodes),
             order = scratch_copy<Key>(context, positions(nodes));
  const auto starts = make_scratch<I>(context, groups + 2);
  for_each_element(context, aggregate_key_step{}, reads(aggregates), writes(keys));
  radix_sort(context, keys.data(), order.data(), nodes, {0, bit_width(groups)},
             [&](const auto& sorted_keys, const auto& members) {
               compress_indices(context, sorted_keys, starts);
               using Index = typename raw_rows<I, I>::index;
               const raw_rows<I, I> by_aggregates{starts.data() + 1, nullptr, nullptr,
                                                  static_cast<Index>(groups),
                                                  static_cast<Index>(nodes)};
               for_each_row(context, by_aggregates,
                            fit_aggregate<I, value_t<Values>, Key>{
                                starts.data(), raw_cbegin(T.row_offsets), members.first,
                                raw_cbegin(B), block_size, count, raw_begin(T.column_indices),
                                raw_begin(T.values), raw_begin(coarse_B)},
                            1);
             });
}

template <class I, class V>
struct cut_candidate {
  const I *aggregates, *offsets;
  const V* B;
  I* columns;
  V* values;

  CUSP_HOST_DEVICE void operator()(std::size_t row) const {
    if (aggregates[row] == I(-1)) return;
    columns[offsets[row]] = aggregates[row];
    values[offsets[row]] = B[row];
  }
};

// The same for one vector of a scalar problem, without normalising T's columns, which needs no
// sort.
template <class Context, class Indices, class Values, class Matrix>
void cut_into_aggregates(const Context& context, const Indices& aggregates, std::size_t groups,
                         const Values& B, Matrix& T, Values& coarse_B) {
  using I = value_t<Indices>;
  size_rows(context, T, B.size(), groups, entries_of_unknown<I>{raw_cbegin(aggregates), 1, 1});
  for_each_index(context, B.size(),
                 cut_candidate<I, value_t<Values>>{
                     raw_cbegin(aggregates), raw_cbegin(T.row_offsets), raw_cbegin(B),
                     raw_begin(T.column_indices), raw_begin(T.values)});
  resize_unfilled(coarse_B, groups);
  fill_elements(context, coarse_B, 1);
}

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(precond::aggregation)

/// The third step of the set-up. Column a of T is B on aggregate a, normalised, and `B_coarse[a]`
/// is that norm.
template <class Policy, class Aggregates, class Candidate, class Tentative, class CoarseCandidate>
void fit_candidates(const any_policy<Policy>& exec, const Aggregates& aggregates,
                    const Candidate& B, Tentative&& T, CoarseCandidate&& B_coarse) {
  CUSP_UNLESS_REPLACED(fit_candidates, exec, aggregates, B, T, B_coarse) {
    using namespace detail;
    const char* const function = "cusp::precond::aggregation::fit_candidates";
    using I = value_t<Aggregates>;
    using V = value_t<Tentative>;
    using space = space_under<Policy, Aggregates, Candidate>;
    array1d<I, space> own_aggregates;
    array1d<V, space> fine, coarse;
    csr_matrix<I, V, space> built;
    cusp::copy(exec, aggregates, own_aggregates);
    cusp::copy(exec, B, fine);
    fit_to_aggregates(function, context_for<Aggregates, Candidate>(function, exec), own_aggregates,
                      fine, 1, 1, built, coarse);
    hand_over(exec, built, T);
    cusp::copy(exec, coarse, B_coarse);
  }
}

/// `fit_candidates` with no policy: it runs where the operands are.
template <class Aggregates, class Candidate, class Tentative, class CoarseCandidate,
          std::enable_if_t<!detail::is_policy<Aggregates>, int> = 0>
void fit_candidates(const Aggregates& aggregates, const Candidate& B, Tentative&& T,
                    CoarseCandidate&& B_coarse) {
  aggregation::fit_candidates(detail::default_policy<Aggregates>{}, aggregates, B, T, B_coarse);
}

CUSP_NAMESPACE_END
