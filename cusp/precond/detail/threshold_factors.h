// Saad's ILUT, a row at a time, on the host.
#pragma once

#include <cusp/graph/detail/matching.h>
#include <cusp/precond/ilut/options.h>

#include <queue>

CUSP_NAMESPACE_BEGIN_IN(detail)

// The matrix is scaled so that each row's largest entry is about 1.
template <class Csr>
class threshold_factorisation {
  using W = value_t<Csr>;

 public:
  threshold_factorisation(const char* function, const Csr& A, const precond::ilut_options& options)
      : tolerance_(options.drop_tolerance),
        row_(A.num_rows),
        last_seen_in_(A.num_rows, -1),
        sizes_(A.num_rows) {
    const double mean = static_cast<double>(A.num_entries) / static_cast<double>(A.num_rows);
    for (int i = 0; i < static_cast<int>(A.num_rows); ++i) {
      const double length = A.row_offsets[i + 1] - A.row_offsets[i];
      const double most = std::ceil(options.fill * larger(length, mean) / 2);
      eliminate(A, i);
      store(lower_, most);
      diagonals_.push_back(static_cast<int>(columns_.size()));
      columns_.push_back(i);
      values_.push_back(usable_pivot(row_[i]));
      store(upper_, most);
      require_index_range<int>(function, A.num_rows, A.num_rows, columns_.size());
      offsets_.push_back(static_cast<int>(columns_.size()));
      for (int k = diagonals_[i]; k < offsets_[i + 1]; ++k)
        sizes_[i] = larger(sizes_[i], cusp::abs(values_[k]));
      if (sizes_[i] > 1e20)
        fail(function, "the factors grow without bound; try more fill and a lower drop_tolerance");
    }
  }

  // L below the diagonal, and U on and above it.
  auto factors() const {
    return make_csr_matrix_view(row_.size(), row_.size(), columns_.size(),
                                make_array1d_view(offsets_), make_array1d_view(columns_),
                                make_array1d_view(values_));
  }

 private:
  struct entry {
    int column;
    double size;  // What dropping it would change in L U.
  };

  // Leaves row i in row_, and lists the entries that are worth keeping.
  void eliminate(const Csr& A, int i) {
    lower_.clear();
    upper_.clear();
    row_[i] = W{};
    last_seen_in_[i] = i;
    const auto add = [&](int column, const W& value) {
      if (std::exchange(last_seen_in_[column], i) != i) {
        row_[column] = W{};
        column < i ? waiting_.push(column) : upper_.push_back({column, 0});
      }
      row_[column] += value;
    };
    for (int k = A.row_offsets[i]; k < A.row_offsets[i + 1]; ++k)
      add(A.column_indices[k], A.values[k]);
    while (!waiting_.empty()) {
      const int pivot = waiting_.top();
      waiting_.pop();
      const W factor = row_[pivot] /= values_[diagonals_[pivot]];
      const double size = cusp::abs(factor) * sizes_[pivot];
      if (!(size > tolerance_)) continue;
      lower_.push_back({pivot, size});
      for (int k = diagonals_[pivot] + 1; k < offsets_[pivot + 1]; ++k)
        add(columns_[k], -factor * values_[k]);
    }
    for (entry& e : upper_) e.size = cusp::abs(row_[e.column]);
    const auto is_small = [&](const entry& e) { return !(e.size > tolerance_); };
    upper_.erase(std::remove_if(upper_.begin(), upper_.end(), is_small), upper_.end());
  }

  // Appends the largest entries, in the order of their columns.
  void store(std::vector<entry>& entries, double most) {
    if (static_cast<double>(entries.size()) > most) {
      const auto last = entries.begin() + static_cast<std::ptrdiff_t>(most);
      std::nth_element(entries.begin(), last, entries.end(), [](const entry& a, const entry& b) {
        return std::pair(a.size, a.column) > std::pair(b.size, b.column);
      });
      entries.erase(last, entries.end());
    }
    std::sort(entries.begin(), entries.end(),
              [](const entry& a, const entry& b) { return a.column < b.column; });
    for (const entry& e : entries) {
      columns_.push_back(e.column);
      values_.push_back(row_[e.column]);
    }
  }

  // Raising a tiny pivot changes L U by no more than dropping an entry does.
  W usable_pivot(const W& pivot) const {
    const double least = larger(tolerance_ / 10, 1e-10);
    if (!(cusp::abs(pivot) < least)) return pivot;
    return W(real_part(pivot) < 0 ? -least : least);
  }

  double tolerance_;
  std::vector<int> offsets_{0}, columns_, diagonals_;
  std::vector<W> values_, row_;
  std::vector<int> last_seen_in_;
  std::vector<double> sizes_;  // The largest modulus in each row of U.
  std::vector<entry> lower_, upper_;
  std::priority_queue<int, std::vector<int>, std::greater<>> waiting_;
};

CUSP_NAMESPACE_END
