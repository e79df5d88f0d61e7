// Finds the entries that share a row and a column. Assembly, expanded products, graphs and the
// blocks of BSR are built on this.
#pragma once

#include <cusp/array1d.h>
#include <cusp/detail/backend/select.h>
#include <cusp/detail/backend/spmv.h>
#include <cusp/sort/detail/entry_sort.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Group g is place (rows[g], columns[g]), and has entries order[starts[g]] to order[starts[g + 1] -
// 1].
template <class I, class Context>
struct entry_groups {
  using position = work_index_t<I*>;
  scratch<I, Context> rows, columns;
  scratch<position, Context> starts, order;
};

template <class I>
struct starts_group {
  const I *rows, *columns;
  CUSP_HOST_DEVICE bool operator()(std::size_t k) const {
    return k == 0 || rows[k] != rows[k - 1] || columns[k] != columns[k - 1];
  }
};

// The groups are sorted by row and column, and their entries keep their order. The given arrays are
// sorted on the way.
template <class I, class Context>
entry_groups<I, Context> group_entries(const char* function, const Context& context,
                                       const scratch<I, Context>& rows,
                                       const scratch<I, Context>& columns) {
  using position = typename entry_groups<I, Context>::position;
  if (!fits<position>(rows.size() + 1))
    fail(function, rows.size(), " terms need a 64-bit index type");
  auto order = scratch_copy<position>(context, positions(rows.size()));
  sort_entries(function, context, true, rows, columns, order);
  auto starts = select_positions<position>(context, rows.size(),
                                           starts_group<I>{rows.data(), columns.data()});
  const auto firsts = prefix(starts, starts.size() - 1);
  return {scratch_copy<I>(context, gathered(rows, firsts)),
          scratch_copy<I>(context, gathered(columns, firsts)), std::move(starts), std::move(order)};
}

template <class Sum>
struct second_operand {
  using sum_type = Sum;
  template <class A, class X>
  CUSP_HOST_DEVICE Sum operator()(const A&, const X& x) const {
    return static_cast<Sum>(x);
  }
};

// Calls epilogue(g, sum of the group's terms). It is an SpMV with the 0-1 matrix of the groups, so
// it is balanced and gives the same bits on every run.
template <class Context, class Starts, class Order, class Terms, class Epilogue>
void sum_groups(const Context& context, const Starts& starts, const Order& order,
                const Terms& terms, Epilogue epilogue) {
  using position = value_t<Starts>;
  const sparse_arrays<const position*, const position*, repeating_iterator<int>> groups{
      raw_cbegin(starts), raw_cbegin(order), repeating_iterator<int>(1),
      static_cast<position>(starts.size() - 1), static_cast<position>(order.size())};
  csr_spmv(context, groups, raw_cbegin(terms), second_operand<value_t<Terms>>{}, epilogue);
}

// Two arrays end to end.
template <class T, class Context, class A, class B>
auto concatenated(const Context& context, const A& a, const B& b) {
  auto both = make_scratch<T>(context, a.size() + b.size());
  copy_elements(context, a, range{both.data(), a.size()});
  copy_elements(context, b, range{both.data() + a.size(), b.size()});
  return both;
}

CUSP_NAMESPACE_END
