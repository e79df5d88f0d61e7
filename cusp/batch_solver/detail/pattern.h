// The pattern that a batch's systems share, and one system as a team sees it.
#pragma once

#include <cusp/batch_solver/detail/team.h>
#include <cusp/detail/backend/plan_array.h>
#include <cusp/direct_solver/detail/front.h>
#include <cusp/graph/detail/weighted_graph.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

constexpr const char* batch_name = "cusp::batch_solver";

// The entries by rows, on the host. A row may be unsorted, and have duplicates.
struct batch_pattern {
  std::vector<int> offsets, columns;
  std::vector<int> sources;  // Where each entry is among a system's values.

  batch_pattern(int order, const std::vector<int>& entry_rows,
                const std::vector<int>& entry_columns) {
    grouping by_row(entry_rows, order);
    offsets = std::move(by_row.offsets);
    sources = std::move(by_row.items);
    columns.reserve(sources.size());
    for (const int k : sources) columns.push_back(entry_columns[k]);
  }

  int order() const { return static_cast<int>(offsets.size()) - 1; }
  int entries() const { return offsets.back(); }

  // Calls visit(row, column, k) for each entry.
  template <class Visit>
  void for_each_entry(Visit visit) const {
    for (int row = 0; row < order(); ++row) {
      for (int k = offsets[row]; k < offsets[row + 1]; ++k) visit(row, columns[k], k);
    }
  }

  batch_pattern transposed() const {
    std::vector<int> entry_rows(sources.size());
    std::vector<int> entry_columns(sources.size());
    for_each_entry([&](int row, int column, int k) {
      entry_rows[sources[k]] = column;
      entry_columns[sources[k]] = row;
    });
    return {order(), entry_rows, entry_columns};
  }

  // Of the pattern plus its transpose, once row i has moved to row_places[i].
  weighted_graph graph(const std::vector<int>& row_places) const {
    std::vector<int> starts;
    std::vector<int> ends;
    for_each_entry([&](int row, int column, int) {
      starts.insert(starts.end(), {row_places[row], column});
      ends.insert(ends.end(), {column, row_places[row]});
    });
    const batch_pattern both(order(), starts, ends);
    const weighted_graph with_repeats{
        {both.offsets.begin(), both.offsets.end()}, both.columns, std::vector<int>(order(), 1)};
    const std::vector<int> same = identity_order(order());
    return contracted(with_repeats, same, grouping(same, order()));
  }
};

// Arrays of a plan, which one transfer brings to the context's memory.
template <class Context>
class plan_arrays {
 public:
  plan_arrays() = default;

  // Sets each pointer to the copy of its array, which is aligned for pairs.
  plan_arrays(const Context& context,
              std::initializer_list<std::pair<const int**, const std::vector<int>*>> arrays) {
    std::vector<int> all;
    std::vector<std::size_t> starts;
    for (const auto& [pointer, array] : arrays) {
      starts.push_back(all.size());
      all.insert(all.end(), array->begin(), array->end());
      all.resize(2 * divide_up(all.size(), 2));
    }
    memory_ = {persistent(context), all.size()};
    context.transfer(memory_.data(), all.data(), all.size() * sizeof(int));
    auto start = starts.begin();
    for (const auto& [pointer, array] : arrays) *pointer = memory_.data() + *start++;
  }

 private:
  scratch<int, Context> memory_;
};

struct pattern_arrays {
  int order;
  const int *offsets, *columns, *sources;
};

// The methods work in double precision, on the rows divided by the sums of their moduli.
template <class V>
struct small_system : pattern_arrays {
  using T = promoted_t<V, double>;

  const V* values;
  bool is_conjugated;
  double* scales;

  CUSP_HOST_DEVICE T value(int k) const {
    const T given = values[sources[k]];
    return is_conjugated ? cusp::conj(given) : given;
  }

  // Calls visit(column, k, scaled value) for each entry of a row.
  template <class Visit>
  CUSP_HOST_DEVICE void for_each_in(int row, Visit visit) const {
    const double scale = scales[row];
    const int last = offsets[row + 1];
    for (int k = offsets[row]; k < last; ++k) visit(columns[k], k, scale * value(k));
  }

  // The row's product with x, not scaled, and the sum of its terms' moduli.
  CUSP_HOST_DEVICE two_sums<T, double> product(int row, const T* x) const {
    two_sums<T, double> sums;
    const int last = offsets[row + 1];
    for (int k = offsets[row]; k < last; ++k) {
      const T term = value(k) * x[columns[k]];
      sums = sums + two_sums<T, double>{term, magnitude(term)};
    }
    return sums;
  }
};

CUSP_NAMESPACE_END
