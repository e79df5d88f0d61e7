// What a sample of a matrix's rows says about the multigrid that suits it.
#pragma once

#include <cusp/precond/amg/detail/operands.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

constexpr std::size_t largest_detected_block = 6;
constexpr std::size_t few_samples = 64;  // They tell what most rows are like.

// Each figure is a mean over the sampled rows, from 0 to 1.
struct matrix_statistics {
  double rows = 0;                 // The rows in the sample that have an entry off the diagonal.
  double asymmetry = 0;            // How much a row differs from its column.
  double asymmetry_of_jacobi = 0;  // The same for D^-1 A, in which the rows' scales cancel.
  double positive_share = 0;       // The part of a row's off-diagonal that has the diagonal's sign.
  double near_hubs = 0;            // The rows that are coupled notably to far longer ones.
  double long_rows = 0;            // Those with more entries than most 2-D meshes give.
  // How far D^-1 A b falls below zero, where b is the given vector and where it is |D|^-1/2. It
  // does not for the near-nullspace vector of a diffusion.
  double deficit_of_given = 0;
  double deficit_of_scaled = 0;
  double is_in_node[largest_detected_block + 1] = {};  // By the size of the node.

  CUSP_HOST_DEVICE matrix_statistics operator+(matrix_statistics other) const {
    other.rows += rows;
    other.asymmetry += asymmetry;
    other.asymmetry_of_jacobi += asymmetry_of_jacobi;
    other.positive_share += positive_share;
    other.near_hubs += near_hubs;
    other.long_rows += long_rows;
    other.deficit_of_given += deficit_of_given;
    other.deficit_of_scaled += deficit_of_scaled;
    for (std::size_t size = 0; size <= largest_detected_block; ++size)
      other.is_in_node[size] += is_in_node[size];
    return other;
  }

  // Multiplies all but `rows`.
  void scale(double factor) {
    for (double* figure : {&asymmetry, &asymmetry_of_jacobi, &positive_share, &near_hubs,
                           &long_rows, &deficit_of_given, &deficit_of_scaled})
      *figure *= factor;
    for (double& figure : is_in_node) figure *= factor;
  }

  // The unknowns of a node, or 1 if the matrix is not seen to have nodes.
  std::size_t block_size() const {
    std::size_t size = largest_detected_block;
    while (size > 1 && !(is_in_node[size] > 0.7)) --size;
    return size;
  }

  // Whether the near-nullspace vector is far from the given one, as in S A S.
  bool has_scaled_unknowns() const { return deficit_of_given > 0.01; }

  // Whether it is far from an M-matrix, as with anisotropy or elements of high order.
  bool is_skewed() const { return positive_share > 0.05; }

  bool is_unsymmetric() const { return asymmetry > 0.02; }

  // Whether the matrix is a symmetric one whose rows were scaled.
  bool has_scaled_rows() const { return is_unsymmetric() && 10 * asymmetry_of_jacobi < asymmetry; }
};

// The rows that may be sampled. On several ranks they are the own ones, which lie between ghosts.
struct sampled_rows {
  std::size_t first, count;
  const std::size_t* global_numbers;  // Of all rows. Null if they are the local ones.

  CUSP_HOST_DEVICE std::size_t global(std::size_t row) const {
    return global_numbers == nullptr ? row : global_numbers[row];
  }
};

template <class I, class V>
struct sample_row {
  static constexpr std::int64_t longest = 1024;  // A longer row is passed over.
  raw_rows<I, V> A;
  const V* B;
  sampled_rows own;
  std::size_t samples;
  matrix_statistics* found;

  struct sums {
    double off_diagonal = 0, positive = 0, to_hubs = 0, given = 0, scaled = 0;
    two_sums<double, double> plain, jacobi;  // Of the pairs' differences, and of their sizes.

    CUSP_HOST_DEVICE sums operator+(const sums& b) const {
      return {off_diagonal + b.off_diagonal,
              positive + b.positive,
              to_hubs + b.to_hubs,
              given + b.given,
              scaled + b.scaled,
              plain + b.plain,
              jacobi + b.jacobi};
    }
  };

  CUSP_CALLS_ANYTHING
  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t sample, Lanes lanes) const {
    const std::size_t stride = own.count / samples;
    const std::size_t row = own.first + sample * own.count / samples + mix_bits(sample) % stride;
    const V diagonal = entry_at(A, row, row);
    const bool is_used = diagonal != V{} && A.rows[row + 1] - A.rows[row] <= longest;
    sums all;
    for (auto k = A.rows[row] + lanes.member; is_used && k < A.rows[row + 1]; k += lanes.size) {
      if (static_cast<std::size_t>(A.columns[k]) != row) all = all + of_entry(row, k, diagonal);
    }
    unsigned node_sizes = 0;  // A bit for each.
    for (unsigned size = 2 + lanes.member; size <= largest_detected_block; size += lanes.size)
      node_sizes |= is_used && own.count % size == 0 && is_in_node(row, size) ? 1U << size : 0;
    node_sizes = lanes.sum(node_sizes);
    all = lanes.sum(all);
    if (lanes.member == 0)
      found[sample] = all.off_diagonal > 0 ? of_row(row, all, node_sizes) : matrix_statistics{};
  }

  CUSP_HOST_DEVICE sums of_entry(std::size_t row, std::size_t k, const V& diagonal) const {
    const std::size_t column = A.columns[k];
    const V other_diagonal = entry_at(A, column, column);
    // A boundary row that was set to the identity says nothing of the operator.
    if (other_diagonal == V{} || is_decoupled(A, column)) return {};
    const V across = entry_at(A, column, row);
    const V relative = A.values[k] / diagonal;
    const auto length = [&](std::size_t i) {
      return static_cast<std::int64_t>(A.rows[i + 1] - A.rows[i]);
    };
    const bool is_hub =
        length(column) > 4 * larger<std::int64_t>(length(row), A.nnz / A.num_rows + 1);
    const double part = real_part(relative);
    return {cusp::abs(relative),
            larger(part, 0.0),
            is_hub ? cusp::abs(relative) : 0,
            B == nullptr    ? part
            : B[row] == V{} ? 0
                            : real_part(relative * B[column] / B[row]),
            part * ::cuda::std::sqrt(cusp::abs(diagonal) / cusp::abs(other_diagonal)),
            compared(A.values[k], across),
            compared(relative, across / other_diagonal)};
  }

  // Complex symmetric counts as symmetric.
  CUSP_HOST_DEVICE static two_sums<double, double> compared(const V& a, const V& b) {
    return {smaller(cusp::abs(a - b), cusp::abs(a - cusp::conj(b))),
            static_cast<double>(cusp::abs(a)) + cusp::abs(b)};
  }

  CUSP_HOST_DEVICE matrix_statistics of_row(std::size_t row, const sums& all,
                                            unsigned node_sizes) const {
    const auto deficit = [](double sum) { return larger(0.0, smaller(1.0, -1 - sum)); };
    matrix_statistics result{1,
                             all.plain.first / all.plain.second,
                             all.jacobi.first / all.jacobi.second,
                             all.positive / all.off_diagonal,
                             all.to_hubs > 0.1 ? 1.0 : 0.0,
                             A.rows[row + 1] - A.rows[row] > 10 ? 1.0 : 0.0,
                             deficit(all.given),
                             deficit(all.scaled)};
    for (unsigned size = 2; size <= largest_detected_block; ++size)
      result.is_in_node[size] = node_sizes >> size & 1;
    return result;
  }

  // A node's rows reach the same nodes. That holds for some scalar problems too, but only in a
  // system do the entries between different unknowns cancel by themselves. In a discontinuous
  // element they cancel against the rest of the row.
  CUSP_HOST_DEVICE bool is_in_node(std::size_t row, unsigned size) const {
    const std::uint64_t reached = hash_of_nodes(row, size);
    const std::size_t unknown = (row - own.first) % size;
    for (std::size_t other = row - unknown, end = other + size; other < end; ++other) {
      if (other != row &&
          (A.rows[other + 1] - A.rows[other] > longest || hash_of_nodes(other, size) != reached))
        return false;
    }
    V sum{};
    V whole_sum{};
    real_t<V> moduli = 0;
    for (I k = A.rows[row]; k < A.rows[row + 1]; ++k) {
      whole_sum += A.values[k];
      if (own.global(A.columns[k]) % size == unknown) continue;
      sum += A.values[k];
      moduli += cusp::abs(A.values[k]);
    }
    return 2 * cusp::abs(sum) < moduli && cusp::abs(sum) < 4 * cusp::abs(whole_sum) + moduli / 100;
  }

  CUSP_HOST_DEVICE std::uint64_t hash_of_nodes(std::size_t row, unsigned size) const {
    std::uint64_t hash = 0;
    std::uint64_t end_of_node = 0;
    for (I k = A.rows[row]; k < A.rows[row + 1]; ++k) {
      const std::size_t column = own.global(A.columns[k]);
      if (column < end_of_node) continue;
      end_of_node = column - column % size + size;
      hash += mix_bits(end_of_node);
    }
    return hash;
  }
};

// A is square, with sorted rows and no duplicates. A null `B` is a constant vector.
template <class Context, class I, class V>
matrix_statistics sample_statistics(const Context& context, const raw_rows<I, V>& A, const V* B,
                                    const sampled_rows& own, std::size_t samples = 1024) {
  const auto found = make_scratch<matrix_statistics>(context, smaller(own.count, samples));
  for_each_warp(context, found.size(), sample_row<I, V>{A, B, own, found.size(), found.data()});
  std::vector<matrix_statistics> on_host(found.size());
  context.transfer(on_host.data(), found.data(), found.size() * sizeof(matrix_statistics));
  auto mean = std::accumulate(on_host.begin(), on_host.end(), matrix_statistics{});
  mean.scale(1 / larger(mean.rows, 1.0));
  return mean;
}

template <class Context, class I, class V>
matrix_statistics sample_statistics(const Context& context, const raw_rows<I, V>& A,
                                    const V* B = nullptr) {
  return sample_statistics(context, A, B, {0, static_cast<std::size_t>(A.num_rows), nullptr});
}

template <class Context, class I, class V>
matrix_statistics sample_statistics(const Context& context, const raw_rows<I, V>& A,
                                    std::size_t samples) {
  return sample_statistics<Context, I, V>(
      context, A, nullptr, {0, static_cast<std::size_t>(A.num_rows), nullptr}, samples);
}

CUSP_NAMESPACE_END
