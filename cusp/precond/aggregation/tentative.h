/// \file
/// The tentative prolongator, which holds the near-nullspace vectors exactly.
#pragma once

#include <cusp/detail/amg/csr_helpers.h>
#include <cusp/detail/backend/radix_sort.h>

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

  CUSP_HOST_DEVICE void operator()(std::size_t a) const {
    using Real = real_t<V>;
    const auto for_each_row = [&](auto visit) {
      for (I m = starts[a + 1]; m < starts[a + 2]; ++m) {
        for (std::size_t row = nodes[m] * block_size, end = row + block_size; row < end; ++row)
          visit(row, Q + offsets[row]);
      }
    };
    V* const R = coarse_B + a * count * count;
    for (std::size_t c = 0; c < count; ++c) {
      Real before = 0, after = 0;
      for_each_row([&](std::size_t row, V* q) {
        columns[offsets[row] + c] = static_cast<I>(a * count + c);
        before += squared_modulus(q[c] = B[row * count + c]);
      });
      for (std::size_t other = 0; other < count; ++other) R[other * count + c] = V{};
      for (std::size_t step = 0; step < 2 * c; ++step) {
        V along{};
        for_each_row([&](std::size_t, V* q) { along += cusp::conj(q[step % c]) * q[c]; });
        for_each_row([&](std::size_t, V* q) { q[c] -= along * q[step % c]; });
        R[step % c * count + c] += along;
      }
      for_each_row([&](std::size_t, V* q) { after += squared_modulus(q[c]); });
      constexpr Real noise = 100 * ::cuda::std::numeric_limits<Real>::epsilon();
      const Real norm = after <= noise * noise * before ? 0 : ::cuda::std::sqrt(after);
      for_each_row([&](std::size_t, V* q) { q[c] = norm == 0 ? V{} : q[c] / norm; });
      R[c * count + c] = norm;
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
  const auto counted = offsets_from_counts<I>(
      context, rows, entries_of_unknown<I>{raw_cbegin(aggregates), block_size, count});
  resize_unfilled(T, rows, groups * count, counted.total);
  resize_unfilled(coarse_B, groups * count * count);
  copy_elements(context, counted.offsets, T.row_offsets);
  const auto keys = make_scratch<Key>(context, nodes),
             order = scratch_copy<Key>(context, positions(nodes));
  const auto starts = make_scratch<I>(context, groups + 2);
  for_each_element(context, aggregate_key_step{}, reads(aggregates), writes(keys));
  radix_sort(context, keys.data(), order.data(), nodes, {0, bit_width(groups)},
             [&](const auto& sorted_keys, const auto& members) {
               compress_indices(context, sorted_keys, starts);
               for_each_index(context, groups,
                              fit_aggregate<I, value_t<Values>, Key>{
                                  starts.data(), counted.offsets.data(), members.first,
                                  raw_cbegin(B), block_size, count, raw_begin(T.column_indices),
                                  raw_begin(T.values), raw_begin(coarse_B)});
             });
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
