// What a matrix is like, for the advice after a failure.
#pragma once

#include <cusp/complex.h>

#include <algorithm>
#include <sstream>

#include "cluster.h"

// Each text names the first such entry, counting from 1 as the file does; it is empty if none is
// seen.
struct matrix_facts {
  std::string not_finite, not_hermitian, not_positive;
};

template <class V>
struct placed_entry {
  int row, column;
  V value;
  bool operator<(const placed_entry& other) const {
    return std::pair(row, column) < std::pair(other.row, other.column);
  }
};

// The entries that other ranks have in this rank's columns, sorted.
template <class Share, class V = typename Share::value_type>
std::vector<placed_entry<V>> entries_of_others(const Share& rows, const cluster& ranks) {
  if (ranks.size == 1) return {};
  const auto& A = rows.local;
  const auto ends = ranks.of_each_rank(static_cast<int>(rows.first_row + A.num_rows));
  std::vector<std::vector<placed_entry<V>>> lists(ranks.size);
  ranks.together([&] {
    for (std::size_t i = 0; i < A.num_rows; ++i) {
      for (int k = A.row_offsets[i]; k < A.row_offsets[i + 1]; ++k) {
        const int column = A.column_indices[k];
        if (column - rows.first_row < A.num_rows) continue;
        const auto owner = std::upper_bound(ends.begin(), ends.end(), column) - ends.begin();
        lists[owner].push_back({static_cast<int>(rows.first_row + i), column, A.values[k]});
      }
    }
  });
  return ranks.exchange(lists);
}

// `rows` is a row_share of sorted CSR. A matrix that is distributed over several ranks is square.
template <class Share>
matrix_facts examine(const Share& rows, const cluster& ranks) {
  using V = typename Share::value_type;
  const auto& A = rows.local;
  const auto first_row = static_cast<int>(rows.first_row),
             end_row = first_row + static_cast<int>(A.num_rows);
  const auto others = entries_of_others(rows, ranks);
  const auto entry = [&](int row, int column) {
    if (row < first_row || row >= end_row) {
      const auto found =
          std::equal_range(others.begin(), others.end(), placed_entry<V>{row, column, {}});
      return found.first == found.second ? V{} : found.first->value;
    }
    const auto first = A.column_indices.begin(), last = first + A.row_offsets[row - first_row + 1];
    const auto found = std::lower_bound(first + A.row_offsets[row - first_row], last, column);
    return found != last && *found == column ? A.values[found - first] : V{};
  };
  const auto note = [](std::string& text, const auto&... parts) {
    if (!text.empty()) return;
    std::ostringstream out;
    out.precision(9);
    (out << ... << parts);
    text = out.str();
  };
  matrix_facts facts;
  const bool is_square = rows.total_rows == A.num_cols;
  for (int row = first_row; row < end_row; ++row) {
    const V diagonal = entry(row, row);
    if (cusp::complex<double>(diagonal).real() <= 0)
      note(facts.not_positive, "the matrix is not positive definite: diagonal entry ", row + 1,
           " is ", diagonal);
    for (int k = A.row_offsets[row - first_row]; k < A.row_offsets[row - first_row + 1]; ++k) {
      const int column = A.column_indices[k];
      const V value = A.values[k], mirror = is_square ? entry(column, row) : value;
      if (!std::isfinite(cusp::abs(value)))
        note(facts.not_finite, "entry (", row + 1, ",", column + 1, ") is ", value);
      if (cusp::abs(value - cusp::conj(mirror)) >
          1e-7 * std::max(cusp::abs(value), cusp::abs(diagonal))) {
        note(facts.not_hermitian, "the matrix is not ",
             std::is_same_v<V, double> ? "symmetric" : "Hermitian", ": entry (", row + 1, ",",
             column + 1, ") is ", value, " but (", column + 1, ",", row + 1, ") is ", mirror);
      }
    }
  }
  for (std::string* text : {&facts.not_finite, &facts.not_hermitian, &facts.not_positive})
    *text = ranks.first_text(*text);
  return facts;
}
