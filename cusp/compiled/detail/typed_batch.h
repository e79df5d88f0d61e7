// The batch solver of the C interface, for one pair of types.
#pragma once

#include <cusp/batch_solver.h>
#include <cusp/compiled/detail/user_arrays.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class I, class V>
class typed_batch final : public cusp_batch {
 public:
  explicit typed_batch(const cusp_arrays& A)
      : engine_(thread_context(), A.rows, A.columns,
                on_host("row_indices", A.row_indices, A.format == CUSP_CSR ? A.rows + 1 : A.entries,
                        A.index_base),
                on_host("column_indices", A.column_indices, A.entries, A.index_base),
                A.format == CUSP_CSR) {}

  void solve(std::size_t count, const void* values, const void* b, void* x,
             const batch_options& options, const solver_options& general,
             batch_outcome* outcomes) override {
    const std::size_t order = engine_.order();
    const user_array<const V> all_values("values", values, engine_.entries(), count);
    const user_array<const V> right("b", b, order, count);
    const user_array<V> left("x", x, order, count);
    left.require_apart_from(right);
    left.require_apart_from(all_values);
    engine_.solve(
        thread_context(),
        {count, all_values.data(), right.data(), left.data(), engine_.entries(), order, order},
        options, outcomes, general);
    left.write_back();
  }

 private:
  static std::vector<I> on_host(const char* name, const void* given, std::size_t count, int base) {
    if (given == nullptr && count != 0) fail(library_name, name, " is null");
    std::vector<I> indices = fetch_all(thread_context(), static_cast<const I*>(given), count);
    for (I& index : indices) index = index < base ? -1 : index - base;
    return indices;
  }

  batch_engine<I, V, unit_space> engine_;
};

CUSP_NAMESPACE_END
