// Puts large entries on the diagonal: the matching of rows with columns whose product of moduli is
// greatest, by Duff and Koster's shortest augmenting paths. Its dual variables give scales under
// which the matched entries are about 1, and no entry is much more. It runs on the host.
#pragma once

#include <cusp/detail/operator/stored_operator.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Factors are computed in double precision, whatever they are stored in.
template <class V>
using factor_matrix = csr_matrix<int, promoted_t<V, double>, host_memory>;

// A square matrix from any space, with sorted rows, no duplicates and finite values.
template <class V, class Policy, class Matrix>
factor_matrix<V> copy_to_factor(const char* function, const any_policy<Policy>& exec,
                                const Matrix& A) {
  factor_matrix<V> staged;
  cusp::convert(exec, A, staged);
  auto copy = canonical_copy<promoted_t<V, double>, host_memory>(function, host_memory{}, staged);
  for (std::size_t row = 0; row < copy.num_rows; ++row) {
    for (int k = copy.row_offsets[row]; k < copy.row_offsets[row + 1]; ++k) {
      if (!is_finite(copy.values[k]))
        fail(function, "row ", row, " (counting from 0) holds ", copy.values[k]);
    }
  }
  return copy;
}

// Entry (i, j), times row_scales[i] and column_scales[j], moves to (rows[i], columns[j]).
struct scaled_ordering {
  std::vector<int> rows, columns;
  std::vector<double> row_scales, column_scales;

  // Moves row and column p on to places[p], which keeps the diagonal.
  template <class Places>
  void then(const Places& places) {
    for (int& row : rows) row = places[row];
    for (int& column : columns) column = places[column];
  }

  // The result's rows are not sorted, and hold no zeros.
  template <class Csr>
  Csr applied_to(const Csr& A) const {
    std::vector<int> sources(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) sources[rows[i]] = static_cast<int>(i);
    Csr B(A.num_rows, A.num_cols, A.num_entries);
    int count = 0;
    for (const int i : sources) {
      for (int k = A.row_offsets[i]; k < A.row_offsets[i + 1]; ++k) {
        if (A.values[k] == value_t<Csr>{}) continue;
        const int j = A.column_indices[k];
        B.column_indices[count] = columns[j];
        B.values[count++] = A.values[k] * row_scales[i] * column_scales[j];
      }
      B.row_offsets[rows[i] + 1] = count;
    }
    B.resize(A.num_rows, A.num_cols, count);
    return B;
  }
};

// An assignment problem in which an entry costs -log2 of its modulus.
template <class Offset>
class diagonal_matching {
 public:
  template <class Csr>
  diagonal_matching(const char* function, const Csr& A)
      : diagonal_matching(function, static_cast<int>(A.num_rows), A.row_offsets.data(),
                          A.column_indices.data(), A.values.data(), false) {}

  // A rough one knows each modulus only within a factor of 2. The ties shorten its searches.
  template <class V>
  diagonal_matching(const char* function, int order, const Offset* offsets, const int* columns,
                    const V* values, bool is_rough)
      : offsets_(offsets),
        columns_(columns),
        order_(order),
        costs_(offsets[order]),
        row_duals_(order_, HUGE_VAL),
        column_duals_(order_, HUGE_VAL),
        distances_(order_, HUGE_VAL),
        column_of_(order_, none),
        row_of_(order_, none),
        reached_from_(order_) {
    for (std::size_t k = 0; k < costs_.size(); ++k) {
      const double modulus = cusp::abs(values[k]);
      costs_[k] = is_rough && modulus != 0 ? -exponent_of(modulus) : -std::log2(modulus);
    }
    choose_first_duals();
    match_greedily();
    for (int row = 0; row < order_; ++row) {
      if (column_of_[row] == none && !augment(row)) {
        fail<singular_matrix>(
            function, "the matrix is singular: no order of the columns fills its diagonal, which ",
            "shows at row ", row, " (counting from 0)");
      }
    }
  }

  // The scales are powers of two, so they are exact.
  scaled_ordering ordering() const {
    scaled_ordering result{std::vector<int>(order_), row_of_, row_duals_, column_duals_};
    std::iota(result.rows.begin(), result.rows.end(), 0);
    for (auto* scales : {&result.row_scales, &result.column_scales}) {
      for (double& scale : *scales) scale = power_of_two(static_cast<int>(std::round(scale)));
    }
    return result;
  }

 private:
  static constexpr int none = -1;

  // It is infinite for a stored zero.
  double reduced_cost(int row, Offset k) const {
    if (costs_[k] == HUGE_VAL) return HUGE_VAL;
    return larger(0.0, costs_[k] - row_duals_[row] - column_duals_[columns_[k]]);
  }

  // Each row and each column gets an entry whose reduced cost is zero.
  void choose_first_duals() {
    for (int row = 0; row < order_; ++row) {
      for (auto k = offsets_[row]; k < offsets_[row + 1]; ++k)
        row_duals_[row] = smaller(row_duals_[row], costs_[k]);
      for (auto k = offsets_[row]; k < offsets_[row + 1]; ++k) {
        double& dual = column_duals_[columns_[k]];
        if (costs_[k] != HUGE_VAL) dual = smaller(dual, costs_[k] - row_duals_[row]);
      }
    }
  }

  // The diagonal comes first, so that a tie moves nothing.
  void match_greedily() {
    for (const bool takes_any : {false, true}) {
      for (int row = 0; row < order_; ++row) {
        for (auto k = offsets_[row]; k < offsets_[row + 1] && column_of_[row] == none; ++k) {
          const int column = columns_[k];
          if ((!takes_any && column != row) || row_of_[column] != none || reduced_cost(row, k) != 0)
            continue;
          column_of_[row] = column;
          row_of_[column] = row;
        }
      }
    }
  }

  // Dijkstra's search for the nearest free column. Returns false if there is none.
  bool augment(int first_row) {
    // Ties go to the column that was reached first, so a plateau is searched by breadth.
    queue_.clear();
    reached_.clear();
    int end = none;
    double length = HUGE_VAL;
    const auto leave = [&](int row, double distance) {
      for (auto k = offsets_[row]; k < offsets_[row + 1]; ++k) {
        const int column = columns_[k];
        const double further = distance + reduced_cost(row, k);
        if (further >= smaller(length, distances_[column])) continue;
        distances_[column] = further;
        reached_from_[column] = row;
        if (row_of_[column] == none) {
          end = column;
          length = further;
        } else {
          queue_.emplace_back(further, reached_.size());
          std::push_heap(queue_.begin(), queue_.end(), std::greater<>());
        }
        reached_.push_back(column);
      }
    };
    leave(first_row, 0);
    while (!queue_.empty() && queue_.front().first < length) {
      const auto [distance, turn] = queue_.front();
      std::pop_heap(queue_.begin(), queue_.end(), std::greater<>());
      queue_.pop_back();
      if (distance == distances_[reached_[turn]]) leave(row_of_[reached_[turn]], distance);
    }
    if (end == none) return false;

    row_duals_[first_row] += length;
    for (const int column : reached_) {
      const double gain = length - std::exchange(distances_[column], HUGE_VAL);
      if (gain <= 0) continue;
      column_duals_[column] -= gain;
      row_duals_[row_of_[column]] += gain;
    }
    for (int column = end; column != none;) {
      const int row = row_of_[column] = reached_from_[column];
      std::swap(column, column_of_[row]);
    }
    return true;
  }

  const Offset* offsets_;
  const int* columns_;
  int order_;
  std::vector<double> costs_, row_duals_, column_duals_, distances_;
  std::vector<int> column_of_, row_of_, reached_from_;
  std::vector<std::pair<double, std::size_t>> queue_;
  std::vector<int> reached_;
};
template <class Csr>
diagonal_matching(const char*, const Csr&) -> diagonal_matching<int>;

CUSP_NAMESPACE_END
