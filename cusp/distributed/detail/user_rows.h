// Takes the rows that a program gives, with global column numbers, and gives them back.
#pragma once

#include <cusp/distributed/detail/rank_rows.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Columns>
struct is_ghost_column {
  Columns columns;
  std::size_t first, own;

  CUSP_HOST_DEVICE bool operator()(std::size_t k) const {
    return static_cast<std::size_t>(element(columns, k)) - first >= own;
  }
};

// A local_numbering in a context's memory.
struct numbering_arrays {
  const std::size_t* ghosts;
  std::size_t ghost_count, below, first, own;
};

struct make_local_step : numbering_arrays {
  template <class Wide, class I>
  CUSP_HOST_DEVICE void operator()(Wide column, I& result) const {
    const auto global = static_cast<std::size_t>(column);
    if (global - first < own) {
      result = static_cast<I>(below + global - first);
      return;
    }
    const std::size_t ghost =
        bisect(std::size_t{0}, ghost_count, [&](std::size_t g) { return ghosts[g] < global; });
    result = static_cast<I>(ghost < below ? ghost : ghost + own);
  }
};

struct make_global_step : numbering_arrays {
  template <class I, class Wide>
  CUSP_HOST_DEVICE void operator()(I column, Wide& result) const {
    const auto local = static_cast<std::size_t>(column);
    result = static_cast<Wide>(local < below         ? ghosts[local]
                               : local - below < own ? first + local - below
                                                     : ghosts[local - own]);
  }
};

template <class Step, class Context, class From, class To>
void convert_columns(const Context& context, const local_numbering& numbering, const From& from,
                     To& to) {
  const auto ghosts = send_all(context, numbering.ghosts);
  for_each_element(context,
                   Step{{ghosts.data(), ghosts.size(), numbering.below, numbering.shares.first(),
                         numbering.own()}},
                   reads(from), writes(to));
}

// `given` is a sparse matrix in any format and space.
template <class I, class V, class Space, class Policy, class Rows>
rank_rows<I, V, Space> rows_from_user(const char* function, const any_policy<Policy>& exec,
                                      const Rows& given, const rank_shares& rows,
                                      const rank_shares& columns) {
  const auto context = context_for<csr_matrix<I, V, Space>>(function, exec);
  rank_rows<I, V, Space> A{{}, rows, {columns, {}}};
  if (given.num_rows == 0) {
    resize_unfilled(A.local, 0, columns.own(), 0);
    fill_elements(context, A.local.row_offsets, 0);
    return A;
  }
  const auto beside = context_beside<Rows>(exec);
  const auto& csr = as_csr(function, beside, given);
  const auto wide = prefix(csr.column_indices, csr.num_entries);
  const auto found = select_positions(
      beside, wide.size(),
      is_ghost_column<decltype(wide.first)>{wide.first, columns.first(), columns.own()});
  A.columns = {columns,
               fetch_all<std::size_t>(beside, gathered(wide, prefix(found, found.size() - 1)))};
  require_index_range<I>(function, csr.num_rows, A.columns.size(), csr.num_entries);

  csr_matrix<I, V, default_policy<Rows>> local;
  resize_unfilled(local, csr.num_rows, A.columns.size(), csr.num_entries);
  copy_elements(beside, offsets_of(csr), local.row_offsets);
  convert_columns<make_local_step>(beside, A.columns, wide, local.column_indices);
  copy_elements(beside, prefix(csr.values, csr.num_entries), local.values);
  if constexpr (std::is_same_v<default_policy<Rows>, Space>) {
    A.local = std::move(local);
  } else {
    cusp::copy(exec, local, A.local);
  }
  if (!has_sorted_rows(context, rows_of(A.local), duplicates::refused))
    A.local = sorted_copy<V, Space, I>(function, policy_of(context), A.local);
  return A;
}

template <class Wide, class Context, class I, class V, class Space>
csr_matrix<Wide, V, Space> rows_for_user(const Context& context, const rank_rows<I, V, Space>& A) {
  csr_matrix<Wide, V, Space> result;
  resize_unfilled(result, A.rows.own(), A.columns.shares.total(), A.local.num_entries);
  copy_elements(context, A.local.row_offsets, result.row_offsets);
  convert_columns<make_global_step>(context, A.columns, A.local.column_indices,
                                    result.column_indices);
  copy_elements(context, A.local.values, result.values);
  context.wait();
  return result;
}

CUSP_NAMESPACE_END
