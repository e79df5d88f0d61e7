// LU with partial pivoting for one small system, in a band. It serves those that the shared pivots
// do not suit.
#pragma once

#include <cusp/batch_solver/detail/pattern.h>
#include <cusp/batch_solver/options.h>
#include <cusp/graph/symmetric_rcm.h>
#include <cusp/permutation_matrix.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// A total that keeps the first of the largest.
struct largest_at {
  double size = -1;
  int place = 0;

  CUSP_HOST_DEVICE largest_at operator+(const largest_at& other) const {
    return other.size > size || (other.size == size && other.place < place) ? other : *this;
  }
};

// See attempt.h for what a method has. Exchanges of rows widen U to twice the `reach`.
struct small_band_lu {
  static constexpr batch_method name = batch_method::band_lu;
  static constexpr bool iterates = false;

  int order, reach;
  const int* places;

  std::size_t work_elements() const { return (std::size_t{3} * reach + 3) * order; }

  template <class T>
  CUSP_HOST_DEVICE T& at(T* work, int i, int j) const {
    return work[2 * order + 3 * reach * j + 2 * reach + i];
  }

  template <class System, class T>
  CUSP_HOST_DEVICE void prepare(const System& A, T* work) const {
    int* const pivots = reinterpret_cast<int*>(work + order);
    system_team::for_each((3 * reach + 1) * order, [&](int k) { work[2 * order + k] = T{}; });
    system_team::for_each(order, [&](int row) {
      A.for_each_in(row, [&](int column, int, const T& value) {
        at(work, places[row], places[column]) += value;
      });
    });
    int last_column = 0;
    for (int j = 0; j < order; ++j) {
      const int below = smaller(reach, order - 1 - j);
      const int pivot = j + system_team::sum(below + 1, [&](int i) {
                              return largest_at{magnitude(at(work, j + i, j)), i};
                            }).place;
      last_column = smaller(order - 1, larger(last_column, pivot + reach));
      system_team::for_each(last_column - j + 1, [&](int k) {
        if (k == 0) pivots[j] = pivot;
        const T moved = at(work, pivot, j + k);
        at(work, pivot, j + k) = at(work, j, j + k);
        at(work, j, j + k) = k == 0 ? T(1) / moved : moved;
      });
      system_team::for_each(below, [&](int i) { at(work, j + 1 + i, j) *= at(work, j, j); });
      system_team::for_each(below, last_column - j, [&](int i, int k) {
        at(work, j + 1 + i, j + 1 + k) -= at(work, j + 1 + i, j) * at(work, j, j + 1 + k);
      });
    }
  }

  template <class System, class T>
  CUSP_HOST_DEVICE int solve(const System&, T* work, T* x, double) const {
    T* const y = work;
    const int* const pivots = reinterpret_cast<const int*>(work + order);
    system_team::for_each(order, [&](int i) { y[places[i]] = x[i]; });
    for (int j = 0; j < order; ++j) {
      system_team::for_each(1, [&](int) {
        const T moved = y[pivots[j]];
        y[pivots[j]] = y[j];
        y[j] = moved;
      });
      system_team::for_each(smaller(reach, order - 1 - j),
                            [&](int i) { y[j + 1 + i] -= at(work, j + 1 + i, j) * y[j]; });
    }
    for (int j = order; j-- != 0;) {
      system_team::for_each(smaller(2 * reach, j), [&](int i) {
        y[j - 1 - i] -= at(work, j - 1 - i, j) * (y[j] * at(work, j, j));
      });
    }
    system_team::for_each(order,
                          [&](int i) { x[i] = y[places[i]] * at(work, places[i], places[i]); });
    return 1;
  }
};

template <class Context>
class band_analysis {
 public:
  small_band_lu method{};

  band_analysis(const Context& context, const batch_pattern& A) {
    csr_matrix<int, float, host_memory> G(A.order(), A.order(), A.entries());
    std::copy(A.offsets.begin(), A.offsets.end(), G.row_offsets.begin());
    std::copy(A.columns.begin(), A.columns.end(), G.column_indices.begin());
    permutation_matrix<int, host_memory> P;
    graph::symmetric_rcm(G, P);
    const std::vector<int> places(P.permutation.begin(), P.permutation.end());
    method.order = A.order();
    A.for_each_entry([&](int row, int column, int) {
      method.reach = larger(method.reach, std::abs(places[row] - places[column]));
    });
    arrays_ = {context, {{&method.places, &places}}};
  }

  // A wider band takes longer than the general solver does.
  bool is_narrow() const { return 1.0 * method.order * method.reach * method.reach < 3e7; }

 private:
  plan_arrays<Context> arrays_;
};

CUSP_NAMESPACE_END
