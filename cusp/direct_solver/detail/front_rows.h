// The symbolic factorisation from a tree of fronts, where the matrix is. An unknown is a row of
// each front on the paths that lead from its neighbours' fronts up to its own.
#pragma once

#include <cusp/direct_solver/detail/dissected_fronts.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

struct symbolic_view {
  matrix_lines rows;
  const front_shape* shapes;
  const int *row_turns, *column_turns;
  const int* fronts;  // For each turn.
  int front_bits;
  const std::int64_t* first_below = nullptr;
  const int* turns_below = nullptr;

  CUSP_HOST_DEVICE int place_in(int f, int turn) const {
    const int own = turn - shapes[f].first;
    if (own < shapes[f].own) return own;
    const int* const turns = turns_below + first_below[f];
    const auto count = static_cast<int>(first_below[f + 1] - first_below[f]);
    return shapes[f].own + bisect(0, count, [&](int k) { return turns[k] < turn; });
  }
};

// An entry's later turn, and then the front of its earlier one.
struct store_path_start : symbolic_view {
  std::uint64_t* keys;

  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t i, Lanes lanes) const {
    for (auto k = rows.offsets[i] + lanes.member; k < rows.offsets[i + 1]; k += lanes.size) {
      const int turns[] = {row_turns[i], column_turns[rows.indices[k]]};
      keys[k] = std::uint64_t{1} * larger(turns[0], turns[1]) << front_bits |
                fronts[smaller(turns[0], turns[1])];
    }
  }
};

// The keys are sorted, and the fronts are in postorder, so a path ends where it meets the next.
struct walk_path : symbolic_view {
  range<const std::uint64_t*> keys;
  const std::int64_t* offsets = nullptr;  // Without them it only counts.
  std::uint64_t* visited = nullptr;
  int* turns = nullptr;

  CUSP_HOST_DEVICE int operator()(std::size_t k) const {
    const auto turn_of = [&](std::size_t m) {
      return static_cast<int>(keys.first[m] >> front_bits);
    };
    const auto front_of = [&](std::size_t m) {
      return static_cast<int>(keys.first[m] & bits_below(front_bits));
    };
    const int turn = turn_of(k);
    const int end = k + 1 < keys.size() && turn_of(k + 1) == turn ? front_of(k + 1) : fronts[turn];
    int count = 0;
    for (int f = front_of(k); f < end; f = shapes[f].parent, ++count) {
      if (offsets == nullptr) continue;
      visited[offsets[k] + count] = f;
      turns[offsets[k] + count] = turn;
    }
    return count;
  }
};

struct store_place_in_parent : symbolic_view {
  const std::uint64_t* owners;
  int* places;

  CUSP_HOST_DEVICE void operator()(std::size_t k) const {
    places[k] = place_in(shapes[owners[k]].parent, turns_below[k]);
  }
};

struct store_entry_places : symbolic_view {
  int* places;

  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t i, Lanes lanes) const {
    for (auto k = rows.offsets[i] + lanes.member; k < rows.offsets[i + 1]; k += lanes.size) {
      const int row = row_turns[i];
      const int column = column_turns[rows.indices[k]];
      const int place = place_in(fronts[smaller(row, column)], larger(row, column));
      places[k] = column >= row ? place : ~place;
    }
  }
};

struct number_unknown {
  const int *order, *row_of, *front_of;
  int *columns, *rows, *column_turns, *row_turns, *fronts;

  CUSP_HOST_DEVICE void operator()(std::size_t turn) const {
    const int column = columns[turn] = order[turn];
    const int row = rows[turn] = row_of[column];
    column_turns[column] = row_turns[row] = static_cast<int>(turn);
    fronts[turn] = front_of[column];
  }
};

// Fills in `tree` and the arrays that it leaves to the context, which are `kept`.
template <class Context>
tree_view find_front_rows(const Context& context, const permuted_pattern& B,
                          const dissected_fronts<Context>& given, front_tree& tree,
                          kept_arrays<Context>& kept) {
  const pattern_view& A = B.A;
  const std::size_t order = A.order;
  const std::size_t count = given.shapes.size();
  const auto shapes = send_all(context, given.shapes);
  const auto numbers = make_scratch<int>(context, 3 * order);
  const number_unknown numbering{given.columns.data(),
                                 B.row_of,
                                 given.front_of.data(),
                                 kept.template make<int>(context, order),
                                 kept.template make<int>(context, order),
                                 numbers.data(),
                                 numbers.data() + order,
                                 numbers.data() + 2 * order};
  for_each_index(context, order, numbering);
  symbolic_view view{A.rows,           shapes.data(),   numbering.row_turns, numbering.column_turns,
                     numbering.fronts, bit_width(count)};

  auto keys = make_scratch<std::uint64_t>(context, A.entries);
  for_each_line(context, A, A.rows, store_path_start{view, keys.data()});
  keys = sorted_keys(context, std::move(keys), view.front_bits + bit_width(order)).keys;
  const range<const std::uint64_t*> starts{keys.data(), keys.size()};
  const auto paths = offsets_from_counts(context, A.entries, walk_path{view, starts});
  auto visited = make_scratch<std::uint64_t>(context, paths.total);
  const auto turns = make_scratch<int>(context, paths.total);
  for_each_index(context, A.entries,
                 walk_path{view, starts, paths.offsets.data(), visited.data(), turns.data()});

  const sorted_keys by_front(context, std::move(visited), view.front_bits);
  const auto first_below = make_scratch<std::int64_t>(context, count + 1);
  compress_indices(context, by_front.keys, first_below);
  const auto turns_below = scratch_copy<int>(context, gathered(turns, by_front.sources));
  view.first_below = first_below.data();
  view.turns_below = turns_below.data();
  int* const places = kept.template make<int>(context, paths.total);
  int* const entry_places = kept.template make<int>(context, A.entries);
  for_each_index(context, paths.total, store_place_in_parent{view, by_front.keys.data(), places});
  for_each_line(context, A, A.rows, store_entry_places{view, entry_places});
  tree = front_tree(given.shapes, fetch_all(context, first_below.data(), count + 1));
  return {nullptr, nullptr, places, numbering.columns, numbering.rows, entry_places};
}

CUSP_NAMESPACE_END
