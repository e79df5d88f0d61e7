// The operations on rank_rows that need other ranks' rows. Only those rows pass through the host.
#pragma once

#include <cusp/distributed/detail/split_rows.h>
#include <cusp/precond/amg/detail/galerkin.h>
#include <cusp/transpose.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class I>
struct length_of_listed_row {
  const I* offsets;
  const std::size_t* listed;
  CUSP_HOST_DEVICE I operator()(std::size_t r) const {
    return offsets[listed[r] + 1] - offsets[listed[r]];
  }
};

template <class I, class V>
struct list_entries_of_row {
  raw_rows<I, V> A;
  const std::size_t* listed;
  const std::int64_t* places;
  global_entry<V>* entries;

  CUSP_HOST_DEVICE void operator()(std::size_t r) const {
    global_entry<V>* entry = entries + places[r];
    for (I k = A.rows[listed[r]]; k < A.rows[listed[r] + 1]; ++k)
      *entry++ = {listed[r], static_cast<std::size_t>(A.columns[k]), A.values[k]};
  }
};

// The rows with these global numbers, which rise.
template <class Context, class I, class V, class Space>
global_entries<V> fetch_rows(const Context& context, mpi_ranks& ranks,
                             const rank_rows<I, V, Space>& A, const global_numbers& wanted) {
  const item_requests<Context> requests(context, ranks, A.rows, wanted);
  const std::size_t* const listed = requests.asked.data();
  const auto places =
      offsets_from_counts(context, requests.asked.size(),
                          length_of_listed_row<I>{raw_cbegin(A.local.row_offsets), listed});
  const auto picked = make_scratch<global_entry<V>>(context, places.total);
  for_each_index(
      context, requests.asked.size(),
      list_entries_of_row<I, V>{rows_of(A.local), listed, places.offsets.data(), picked.data()});
  global_entries<V> sent(picked.size());
  context.transfer(sent.data(), picked.data(), sent.size() * sizeof(sent[0]));
  for (global_entry<V>& entry : sent) {
    entry.row += A.rows.first();
    entry.column = A.columns.global(entry.column);
  }
  const auto starts = fetch_all<std::int64_t>(context, places.offsets);
  std::vector<std::size_t> counts;
  auto start = starts.begin();
  for (const std::size_t rows : requests.asked_counts) {
    counts.push_back(static_cast<std::size_t>(start[rows] - *start));
    start += rows;
  }
  ranks.agree();
  return ranks.trade(sent, counts);
}

// The other ranks' entries in this rank's columns: all, or else the first of each row.
template <class Context, class I, class V, class Space>
global_entries<V> entries_in_own_columns(const Context& context, mpi_ranks& ranks,
                                         const rank_rows<I, V, Space>& A, bool takes_all = true) {
  const border_rows<I, V, Space> border(context, A);
  const auto rows = fetch_all<I>(context, border.rows);
  const auto offsets = fetch_all<I>(context, border.entries.row_offsets);
  const auto ghosts = fetch_all<I>(context, border.entries.column_indices);
  const auto values = fetch_all<V>(context, border.entries.values);
  std::vector<std::size_t> owners;
  for (const std::size_t ghost : A.columns.ghosts)
    owners.push_back(A.columns.shares.owner_of(ghost));
  global_entries<V> entries;
  for (std::size_t r = 0; r < rows.size(); ++r) {
    for (I k = offsets[r]; k < offsets[r + 1]; ++k) {
      if (takes_all || k == offsets[r] || owners[ghosts[k]] != owners[ghosts[k - 1]])
        entries.push_back({A.rows.first() + rows[r], A.columns.ghosts[ghosts[k]], values[k]});
    }
  }
  return send_to_owners(ranks, entries, [&](const global_entry<V>& entry) {
    return A.columns.shares.owner_of(entry.column);
  });
}

// A matrix that has a row for each number of a local_numbering.
template <class I, class V, class Space>
struct extended_rows {
  csr_matrix<I, V, Space> all;
  local_numbering columns;
};

template <class Context, class I, class V, class Space>
extended_rows<I, V, Space> with_ghost_rows(const Context& context, mpi_ranks& ranks,
                                           const rank_rows<I, V, Space>& A,
                                           const local_numbering& rows) {
  const global_entries<V> entries = fetch_rows(context, ranks, A, rows.ghosts);
  local_numbering columns(A.columns.shares, columns_among(entries, A.columns.ghosts));
  return {between_ghosts(context, A, entries, rows, columns), std::move(columns)};
}

// A square matrix with `layers` of its ghosts' rows, up to two. The rows beyond have only a
// diagonal block of the identity, and the second layer has no entries that lead further.
template <class Context, class I, class V, class Space>
extended_rows<I, V, Space> with_ghost_layers(const Context& context, mpi_ranks& ranks,
                                             const rank_rows<I, V, Space>& A, int layers,
                                             std::size_t block_size) {
  // A row that reads this rank's is a neighbour too, even if the pattern is not symmetric.
  global_entries<V> entries;
  if (layers != 0) entries = entries_in_own_columns(context, ranks, A, false);
  const local_numbering near(A.rows, rows_among(entries, A.columns.ghosts), block_size);
  if (layers != 0) entries = fetch_rows(context, ranks, A, near.ghosts);
  local_numbering known(A.rows, columns_among(entries, near.ghosts), block_size);
  global_numbers far;
  std::set_difference(known.ghosts.begin(), known.ghosts.end(), near.ghosts.begin(),
                      layers == 0 ? near.ghosts.begin() : near.ghosts.end(),
                      std::back_inserter(far));
  global_entries<V> more;
  if (layers == 2) more = fetch_rows(context, ranks, A, far);
  for (std::size_t k = 0; layers != 2 && k < far.size() * block_size; ++k) {
    const std::size_t row = far[k / block_size];
    const std::size_t column = row - row % block_size + k % block_size;
    more.push_back({row, column, V(row == column ? 1 : 0)});
  }
  const auto middle = entries.insert(entries.end(), more.begin(), more.end());
  std::inplace_merge(entries.begin(), middle, entries.end(),
                     [](const auto& a, const auto& b) { return a.row < b.row; });
  return {between_ghosts(context, A, entries, known, known), std::move(known)};
}

// X Y, or nothing if that has over `most_terms` terms on all ranks together.
template <class Context, class I, class V, class Space>
std::optional<rank_rows<I, V, Space>> product_of_rows(const Context& context, mpi_ranks& ranks,
                                                      const rank_rows<I, V, Space>& X,
                                                      const rank_rows<I, V, Space>& Y,
                                                      block_shapes shapes = {},
                                                      double most_terms = HUGE_VAL) {
  auto right = with_ghost_rows(context, ranks, Y, X.columns);
  if (most_terms != HUGE_VAL &&
      ranks.sum(count_terms(context, rows_of(X.local), rows_of(right.all))) > most_terms)
    return std::nullopt;
  rank_rows<I, V, Space> product{{}, X.rows, std::move(right.columns)};
  repeated_block_product().multiply(context, shapes, rows_of(X.local), rows_of(right.all),
                                    product.columns.size(), product.local);
  return product;
}

// R A P, or nothing if that has too many terms on all ranks together.
template <class Context, class I, class V, class Space>
std::optional<rank_rows<I, V, Space>> galerkin_of_rows(const Context& context, mpi_ranks& ranks,
                                                       const rank_rows<I, V, Space>& R,
                                                       const rank_rows<I, V, Space>& A,
                                                       const rank_rows<I, V, Space>& P,
                                                       transfer_facts facts,
                                                       galerkin_limits most_terms) {
  const int fine = facts.fine_block;
  const int coarse = facts.coarse_block;
  if constexpr (std::is_same_v<Context, cpu_context>) {
    if (fine == 1 && coarse == 1) {
      const auto middle = with_ghost_rows(context, ranks, A, R.columns);
      auto right = with_ghost_rows(context, ranks, P, middle.columns);
      if (most_terms.a_times_p != HUGE_VAL &&
          ranks.sum(count_terms(context, rows_of(R.local), rows_of(middle.all))) >
              most_terms.a_times_p)
        return std::nullopt;
      triple_product own(context, rows_of(R.local), rows_of(middle.all), rows_of(right.all),
                         right.columns.size(), most_terms.r_times_ap);
      if (ranks.sum(own.terms()) > most_terms.r_times_ap) return std::nullopt;
      rank_rows<I, V, Space> product{{}, R.rows, std::move(right.columns)};
      own.store(context, product.local);
      return product;
    }
  }
  const auto AP = product_of_rows(context, ranks, A, P, {fine, fine, coarse}, most_terms.a_times_p);
  if (!AP) return std::nullopt;
  return product_of_rows(context, ranks, R, *AP, {coarse, fine, coarse}, most_terms.r_times_ap);
}

// Each rank transposes its rows together with the others' entries in its columns.
template <class Context, class I, class V, class Space>
rank_rows<I, V, Space> transpose_of_rows(const Context& context, mpi_ranks& ranks,
                                         const rank_rows<I, V, Space>& A, bool conjugates) {
  const global_entries<V> entries = entries_in_own_columns(context, ranks, A);
  const local_numbering known(A.rows, rows_among(entries));
  csr_matrix<I, V, Space> turned;
  cusp::transpose(policy_of(context), between_ghosts(context, A, entries, known, A.columns),
                  turned);
  if (conjugates && is_complex<V>) conjugate(context, turned);
  return own_rows_of(context, turned, A.columns, known);
}

// A square matrix in other shares. It is small, so all of it passes through the host.
template <class Context, class I, class V, class Space>
rank_rows<I, V, Space> moved_rows(const Context& context, mpi_ranks& ranks,
                                  const rank_rows<I, V, Space>& A, const rank_shares& shares) {
  const global_entries<V> entries = fetch_rows(context, ranks, A, shares.own_numbers());
  rank_rows<I, V, Space> moved{{}, shares, {shares, columns_among(entries)}};
  cusp::copy(policy_of(context), in_local_numbers<I>(entries, {shares, {}}, moved.columns),
             moved.local);
  return moved;
}

CUSP_NAMESPACE_END
