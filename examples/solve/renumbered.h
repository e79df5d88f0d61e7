// Moves rows between the ranks, where the file's order would give each rank a large border.
#pragma once

#include <cusp/graph/partition.h>

#include "facts.h"
#include "system.h"

template <class V>
class renumbered_system {
 public:
  loaded_system<V> system;

  // Nothing if the order will do.
  static std::optional<renumbered_system> of(const loaded_system<V>& given, const cluster& ranks) {
    const auto& rows = given.rows;
    const std::size_t entries = ranks.sum(rows.local.num_entries);
    if (ranks.size == 1 || entries > INT_MAX / 2) return {};
    const auto is_foreign = [&](int column) {
      return column - rows.first_row >= rows.local.num_rows;
    };
    const auto& columns = rows.local.column_indices;
    const std::size_t crossing =
        ranks.sum(std::count_if(columns.begin(), columns.end(), is_foreign));
    if (10 * crossing < entries) return {};
    const std::vector<int> owners = partitioned(rows, crossing, ranks);
    if (owners.empty()) return {};
    return renumbered_system(given, owners, ranks);
  }

  void return_solution(loaded_system<V>& given, const cluster& ranks) const {
    const auto ends =
        ranks.of_each_rank(static_cast<int>(given.rows.first_row + given.rows.local.num_rows));
    const auto arrived = send<V>(ranks, [&](auto post) {
      for (std::size_t i = 0; i < old_rows_.size(); ++i) {
        const auto owner = std::upper_bound(ends.begin(), ends.end(), old_rows_[i]) - ends.begin();
        post(owner, {old_rows_[i], 0, system.x.values[i]});
      }
    });
    for (const auto& entry : arrived)
      given.x.values[entry.row - given.rows.first_row] = entry.value;
  }

 private:
  // Calls list(post), which calls post(rank, entry) for all that this rank sends.
  template <class T, class List>
  static std::vector<placed_entry<T>> send(const cluster& ranks, List list) {
    std::vector<std::vector<placed_entry<T>>> lists(ranks.size);
    ranks.together([&] {
      list([&](std::size_t rank, const placed_entry<T>& entry) { lists[rank].push_back(entry); });
    });
    return ranks.exchange(lists);
  }

  template <class Share, class Visit>
  static void for_each_entry(const Share& rows, Visit visit) {
    const auto& A = rows.local;
    for (std::size_t i = 0; i < A.num_rows; ++i) {
      for (int k = A.row_offsets[i]; k < A.row_offsets[i + 1]; ++k)
        visit(static_cast<int>(rows.first_row + i), A.column_indices[k], A.values[k]);
    }
  }

  // Each row's rank, or nothing if that would not halve the entries that cross. Rank 0 finds it.
  template <class Share>
  static std::vector<int> partitioned(const Share& rows, std::size_t crossing,
                                      const cluster& ranks) {
    const auto pattern = send<char>(ranks, [&](auto post) {
      for_each_entry(rows, [&](int row, int column, const V&) { post(0, {row, column, 0}); });
    });
    std::vector<int> owners;
    ranks.together([&] {
      if (ranks.rank != 0) return;
      const auto block = static_cast<int>(rows.block_size);
      const std::size_t nodes = (rows.total_rows + block - 1) / block;
      cusp::coo_matrix<int, char, cusp::host_memory> G(nodes, nodes, pattern.size());
      for (std::size_t k = 0; k < pattern.size(); ++k) {
        G.row_indices[k] = pattern[k].row / block;
        G.column_indices[k] = pattern[k].column / block;
      }
      cusp::array1d<int, cusp::host_memory> parts(nodes);
      cusp::graph::partition(G, ranks.size, parts);
      for (std::size_t row = 0; row < rows.total_rows; ++row) owners.push_back(parts[row / block]);
      keep_twins_together(pattern, block, owners);
      const auto crosses = [&](const auto& entry) {
        return owners[entry.row] != owners[entry.column];
      };
      if (2 * static_cast<std::size_t>(std::count_if(pattern.begin(), pattern.end(), crosses)) >
          crossing)
        owners.clear();
    });
    ranks.broadcast(owners);
    return owners;
  }

  // Adjacent rows with the same columns are a node's unknowns, which multigrid finds by itself.
  static void keep_twins_together(const std::vector<placed_entry<char>>& pattern, int block,
                                  std::vector<int>& owners) {
    const auto has_same_column = [](const auto& a, const auto& b) { return a.column == b.column; };
    for (auto before = pattern.begin(), first = before; first != pattern.end() && block == 1;) {
      const int row = first->row;
      const auto last =
          std::find_if(first, pattern.end(), [&](const auto& entry) { return entry.row != row; });
      if (std::equal(before, first, first, last, has_same_column))
        owners[row] = owners[before->row];
      before = std::exchange(first, last);
    }
  }

  // A rank's rows keep their order.
  renumbered_system(const loaded_system<V>& given, const std::vector<int>& owners,
                    const cluster& ranks) {
    std::vector<int> numbers;
    auto& rows = system.rows;
    ranks.together([&] {
      std::vector<int> next(ranks.size + 1);
      for (const int owner : owners) ++next[owner + 1];
      std::partial_sum(next.begin(), next.end(), next.begin());
      rows.first_row = next[ranks.rank];
      for (const int owner : owners) {
        if (owner == ranks.rank) old_rows_.push_back(static_cast<int>(numbers.size()));
        numbers.push_back(next[owner]++);
      }
    });
    auto entries = send<V>(ranks, [&](auto post) {
      for_each_entry(given.rows, [&](int row, int column, const V& value) {
        post(owners[row], {numbers[row], numbers[column], value});
      });
    });
    ranks.together([&] {
      std::sort(entries.begin(), entries.end());
      auto& A = rows.local;
      A = {old_rows_.size(), owners.size(), entries.size()};
      for (std::size_t k = 0; k < entries.size(); ++k) {
        ++A.row_offsets[entries[k].row - rows.first_row + 1];
        A.column_indices[k] = entries[k].column;
        A.values[k] = entries[k].value;
      }
      std::partial_sum(A.row_offsets.begin(), A.row_offsets.end(), A.row_offsets.begin());
      system.b.resize(A.num_rows, 1);
      system.x.resize(A.num_rows, 1);
    });
    const auto move = [&](const auto& from, auto& to) {
      const auto arrived = send<V>(ranks, [&](auto post) {
        for (std::size_t i = 0; i < from.size(); ++i)
          post(owners[given.rows.first_row + i], {0, 0, from[i]});
      });
      for (std::size_t i = 0; i < arrived.size(); ++i) to[i] = arrived[i].value;
    };
    move(given.b.values, system.b.values);
    move(given.x.values, system.x.values);
  }

  std::vector<int> old_rows_;
};
