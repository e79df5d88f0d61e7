// The symbolic factorisation: the fronts, and where each takes its entries from.
#pragma once

#include <cusp/direct_solver/detail/amalgamation.h>
#include <cusp/direct_solver/detail/ordering.h>
#include <cusp/direct_solver/detail/pattern.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// A front as it is if no pivot is delayed. Its own unknowns come first, and then those below.
struct front_shape {
  int first;  // The place of its first unknown in the order of elimination.
  int own, below;
  int parent;
  int first_child, children;  // In assembly_tree::children.
  std::int64_t first_below;   // In assembly_tree::places_in_parent.
};

// What the host needs of the tree, wherever the factorisation runs.
struct front_tree {
  std::vector<front_shape> fronts;  // Each comes after its children.
  std::vector<int> children;

  front_tree() = default;

  // Completes shapes that have `first`, `own` and `parent`, from the offsets of their rows below.
  front_tree(std::vector<front_shape> shapes, const std::vector<std::int64_t>& first_below)
      : fronts(std::move(shapes)) {
    std::vector<int> parents;
    parents.reserve(fronts.size());
    for (const front_shape& shape : fronts) parents.push_back(shape.parent);
    grouping by_parent(parents, static_cast<int>(fronts.size()));
    for (int f = 0; f < by_parent.size(); ++f) {
      fronts[f].below = static_cast<int>(first_below[f + 1] - first_below[f]);
      fronts[f].first_below = first_below[f];
      fronts[f].first_child = by_parent.offsets[f];
      fronts[f].children = static_cast<int>(by_parent[f].size());
    }
    children = std::move(by_parent.items);
  }

  // Front order[f] becomes front f.
  void renumber(const std::vector<int>& order) {
    const std::vector<int> numbers = inverse_order(order);
    const std::vector<front_shape> old = fronts;
    for (std::size_t f = 0; f < order.size(); ++f) {
      fronts[f] = old[order[f]];
      if (fronts[f].parent != no_vertex) fronts[f].parent = numbers[fronts[f].parent];
    }
    for (int& child : children) child = numbers[child];
  }
};

class assembly_tree : public front_tree {
 public:
  std::vector<int> places_in_parent;  // They rise within a front.
  std::vector<int> columns, rows;     // In the order of elimination.
  // An entry of A belongs to the front of its row or of its column, whichever comes first. This is
  // the place there of its column, or the complement of the place of its row.
  std::vector<int> entry_places;

  assembly_tree() = default;

  // Row row_of[j] goes with column j. A symmetric matrix is assembled from its rows alone.
  assembly_tree(const pattern_view& A, const std::vector<int>& row_of, bool is_symmetric,
                const quotient_graph& Q, const elimination_tree& tree) {
    const amalgamation merged(Q.graph, tree);
    const auto count = static_cast<int>(merged.parents.size());
    grouping below(merged.parents, count);
    const grouping members = number_unknowns(Q, tree, merged);
    rows.reserve(columns.size());
    for (const int column : columns) rows.push_back(row_of[column]);
    const std::vector<int> column_turns = inverse_order(columns);
    const std::vector<int> row_turns = inverse_order(rows);
    entry_places.assign(A.entries, -1);
    places_.resize(A.order);
    seen_from_.assign(A.order, no_vertex);
    fronts.reserve(count);
    for (int f = 0, first = 0; f < count; first += fronts[f++].own) {
      int own = 0;
      for (const int v : members[f]) own += Q.graph.weights[v];
      fronts.push_back({first, own, 0, merged.parents[f], below.offsets[f],
                        static_cast<int>(below[f].size()),
                        static_cast<std::int64_t>(places_in_parent.size())});
      find_rows_below(f, Q.graph, members[f], below[f]);
      place_children(f, below[f]);
      for (int turn = first; turn < first + own; ++turn) {
        place_entries(A.rows, rows[turn], column_turns, turn, 0);
        if (!is_symmetric) place_entries(A.columns, columns[turn], row_turns, turn + 1, ~0);
      }
    }
    children = std::move(below.items);
    for (auto* work : {&first_turns_, &weights_, &places_, &seen_from_}) *work = std::vector<int>();
  }

 private:
  // Returns each front's vertices.
  grouping number_unknowns(const quotient_graph& Q, const elimination_tree& tree,
                           const amalgamation& merged) {
    std::vector<int> labels = tree.postorder;
    for (int& label : labels) label = merged.front_of[label];
    grouping members(labels, static_cast<int>(merged.parents.size()));
    const grouping unknowns(Q.vertex_of, Q.graph.size());
    first_turns_.resize(Q.graph.size());
    weights_.resize(Q.vertex_of.size());
    columns.reserve(Q.vertex_of.size());
    for (int& v : members.items) {
      v = tree.postorder[v];
      first_turns_[v] = static_cast<int>(columns.size());
      weights_[columns.size()] = Q.graph.weights[v];
      for (const int unknown : unknowns[v]) columns.push_back(unknown);
    }
    return members;
  }

  // Until its parent is reached, a front's places_in_parent hold its unknowns' turns.
  range<int*> below_of(int f) {
    return {places_in_parent.data() + fronts[f].first_below,
            static_cast<std::size_t>(fronts[f].below)};
  }

  // They are the later neighbours of its vertices, and what its children pass on.
  void find_rows_below(int f, const weighted_graph& G, range<const int*> vertices,
                       range<const int*> its_children) {
    front_shape& front = fronts[f];
    found_.clear();
    const auto add = [&](int turn) {
      if (turn >= front.first + front.own && std::exchange(seen_from_[turn], f) != f)
        found_.push_back(turn);
    };
    for (const int child : its_children) {
      const auto turns = below_of(child);
      for (std::size_t k = 0; k < turns.size(); k += weights_[turns.first[k]]) add(turns.first[k]);
    }
    for (const int v : vertices) {
      for (const int u : G.around(v)) add(first_turns_[u]);
    }
    std::sort(found_.begin(), found_.end());
    for (const int turn : found_) {
      for (int k = 0; k < weights_[turn]; ++k) places_in_parent.push_back(turn + k);
      front.below += weights_[turn];
    }
  }

  void place_children(int f, range<const int*> its_children) {
    int place = 0;
    for (; place < fronts[f].own; ++place) places_[fronts[f].first + place] = place;
    for (const int turn : below_of(f)) places_[turn] = place++;
    for (const int child : its_children) {
      for (int& turn : below_of(child)) turn = places_[turn];
    }
  }

  void place_entries(const matrix_lines& lines, int line, const std::vector<int>& turns,
                     int earliest, int mask) {
    for (auto k = lines.offsets[line]; k < lines.offsets[line + 1]; ++k) {
      const int turn = turns[lines.indices[k]];
      if (turn >= earliest) entry_places[lines.source(k)] = places_[turn] ^ mask;
    }
  }

  std::vector<int> first_turns_;                   // For each vertex.
  std::vector<int> weights_, places_, seen_from_;  // For each turn.
  std::vector<int> found_;
};

CUSP_NAMESPACE_END
