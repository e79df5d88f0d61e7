// The approximate minimum degree ordering of Amestoy, Davis and Duff, on a quotient graph. An
// eliminated vertex becomes an *element*, which stands for the clique of its neighbours.
#pragma once

#include <cusp/graph/detail/weighted_graph.h>

#include <climits>

CUSP_NAMESPACE_BEGIN_IN(detail)

class minimum_degree {
 public:
  std::vector<int> order;

  // Orders the first `count` vertices. The others are a halo, which only adds to the degrees.
  // Once every degree is over `hopeless`, the rest are left as they are.
  minimum_degree(const weighted_graph& G, int count, int hopeless = INT_MAX)
      : count_(count),
        weight_left_(G.total_weight()),
        lists_(G.neighbours),
        room_(2 * lists_.size() + 4 * G.weights.size()),
        nodes_(G.size()),
        marks_(G.size(), 1),
        buckets_(weight_left_ + std::size_t{1}, no_vertex),
        by_hash_(std::size_t{1} << bit_width(G.size()), no_vertex) {
    order.reserve(count);
    lists_.reserve(room_ + G.size());
    for (int v = 0; v < G.size(); ++v) {
      node& own = nodes_[v];
      own.first = G.offsets[v];
      own.length = G.degree(v);
      own.weight = G.weights[v];
      own.last_member = v;
      for (const int u : G.around(v)) own.degree += G.weights[u];
      if (v < count) enqueue(v);
    }
    while (static_cast<int>(order.size()) < count) {
      while (buckets_[least_degree_] == no_vertex) ++least_degree_;
      if (least_degree_ > hopeless) break;
      eliminate(buckets_[least_degree_]);
    }
    for (int v = 0; v < count; ++v) {
      if (nodes_[v].weight != 0) append_to_order(v);
    }
  }

 private:
  // A variable lists its elements and then its other neighbours. An element lists its variables.
  struct node {
    std::int64_t first = 0;
    int length = 0;
    int elements = 0;
    int weight = 0;  // It is 0 for an element or a merged variable, and negated in the new element.
    int degree = 0;  // For an element, the weight of its variables.
    int next = no_vertex;  // These two link a bucket. In the new element `previous` is a hash.
    int previous = no_vertex;
    int next_member = no_vertex;  // Of the variables that are merged.
    int last_member = no_vertex;
  };

  range<int*> list_of(int v) {
    return {lists_.data() + nodes_[v].first, static_cast<std::size_t>(nodes_[v].length)};
  }

  void enqueue(int v) {
    node& own = nodes_[v];
    own.previous = no_vertex;
    own.next = std::exchange(buckets_[own.degree], v);
    if (own.next != no_vertex) nodes_[own.next].previous = v;
    least_degree_ = smaller(least_degree_, own.degree);
  }

  void dequeue(int v) {
    const node& own = nodes_[v];
    if (own.next != no_vertex) nodes_[own.next].previous = own.previous;
    (own.previous == no_vertex ? buckets_[own.degree] : nodes_[own.previous].next) = own.next;
  }

  void append_to_order(int v) {
    weight_left_ -= std::abs(std::exchange(nodes_[v].weight, 0));
    for (; v != no_vertex; v = nodes_[v].next_member) order.push_back(v);
  }

  void eliminate(int pivot) {
    dequeue(pivot);
    append_to_order(pivot);
    if (lists_.size() > room_) compact();
    form_element(pivot);
    measure_other_elements(pivot);
    for (const int v : list_of(pivot)) update_variable(v, pivot);
    stamp_ += static_cast<std::int64_t>(buckets_.size());
    for (const int v : list_of(pivot)) merge_twins(v);
    finish_element(pivot);
  }

  void compact() {
    std::vector<int> kept;
    kept.reserve(lists_.capacity());
    for (int v = 0; v < static_cast<int>(nodes_.size()); ++v) {
      const auto list = list_of(v);
      nodes_[v].first = static_cast<std::int64_t>(kept.size());
      kept.insert(kept.end(), list.begin(), list.end());
    }
    lists_ = std::move(kept);
  }

  void absorb(int element) {
    nodes_[element].length = 0;
    marks_[element] = 0;
  }

  // The union of the pivot's neighbours and of its elements, which it absorbs.
  void form_element(int pivot) {
    node& element = nodes_[pivot];
    const auto first = static_cast<std::int64_t>(lists_.size());
    element.degree = 0;
    const auto take = [&](std::int64_t from, std::int64_t to) {
      for (; from < to; ++from) {
        const int v = lists_[from];
        if (nodes_[v].weight <= 0) continue;
        element.degree += nodes_[v].weight;
        nodes_[v].weight = -nodes_[v].weight;
        if (v < count_) dequeue(v);
        lists_.push_back(v);
      }
    };
    for (int k = 0; k < element.elements; ++k) {
      const int old = lists_[element.first + k];
      take(nodes_[old].first, nodes_[old].first + nodes_[old].length);
      absorb(old);
    }
    take(element.first + element.elements, element.first + element.length);
    element.first = first;
    element.length = static_cast<int>(static_cast<std::int64_t>(lists_.size()) - first);
  }

  // An element's mark, less the stamp, becomes the weight that it has outside the new element.
  void measure_other_elements(int pivot) {
    for (const int v : list_of(pivot)) {
      const node& own = nodes_[v];
      for (int k = 0; k < own.elements; ++k) {
        const int element = lists_[own.first + k];
        std::int64_t& mark = marks_[element];
        if (mark == 0) continue;
        mark = (mark >= stamp_ ? mark : stamp_ + nodes_[element].degree) + own.weight;
      }
    }
  }

  // Prunes v's list, and bounds its degree outside the new element.
  void update_variable(int v, int pivot) {
    node& own = nodes_[v];
    int* const list = list_of(v).first;
    std::int64_t outside = 0;
    unsigned hash = 0;
    int kept = 0;
    for (int k = 0; k < own.elements; ++k) {
      const int element = list[k];
      if (marks_[element] <= stamp_) {
        absorb(element);
        continue;
      }
      outside += marks_[element] - stamp_;
      hash += static_cast<unsigned>(list[kept++] = element);
    }
    const int elements = kept;
    for (int k = own.elements; k < own.length; ++k) {
      if (nodes_[list[k]].weight <= 0) continue;
      outside += nodes_[list[k]].weight;
      hash += static_cast<unsigned>(list[kept++] = list[k]);
    }
    if (kept == 0 && v < count_) {
      nodes_[pivot].degree += own.weight;
      own.length = 0;
      return append_to_order(v);
    }
    // The list has lost the pivot or one of its elements, so there is room.
    list[kept] = list[elements];
    list[elements] = list[0];
    list[0] = pivot;
    own.elements = elements + 1;
    own.length = kept + 1;
    own.degree = static_cast<int>(smaller<std::int64_t>(own.degree, outside));
    own.previous = static_cast<int>(hash & (by_hash_.size() - 1));
    if (v < count_) own.next = std::exchange(by_hash_[own.previous], v);
  }

  // Merges the variables with v's hash whose lists are the same.
  void merge_twins(int v) {
    if (nodes_[v].weight == 0 || v >= count_) return;
    v = std::exchange(by_hash_[nodes_[v].previous], no_vertex);
    for (; v != no_vertex && nodes_[v].next != no_vertex; v = nodes_[v].next, ++stamp_) {
      node& own = nodes_[v];
      for (const int u : list_of(v)) marks_[u] = stamp_;
      const auto is_marked = [&](int u) { return marks_[u] == stamp_; };
      for (int* link = &own.next; *link != no_vertex;) {
        node& other = nodes_[*link];
        const auto list = list_of(*link);
        if (other.length != own.length || !std::all_of(list.begin(), list.end(), is_marked)) {
          link = &other.next;
          continue;
        }
        own.weight += std::exchange(other.weight, 0);
        other.length = 0;
        nodes_[std::exchange(own.last_member, other.last_member)].next_member = *link;
        *link = other.next;
      }
    }
  }

  void finish_element(int pivot) {
    node& element = nodes_[pivot];
    const auto list = list_of(pivot);
    element.length = 0;
    for (const int v : list) {
      node& own = nodes_[v];
      if (own.weight == 0) continue;
      own.weight = -own.weight;
      own.degree = smaller(own.degree, weight_left_ - element.degree) + element.degree - own.weight;
      if (v < count_) enqueue(v);
      list.first[element.length++] = v;
    }
  }

  int count_;
  int weight_left_;
  std::vector<int> lists_;
  std::size_t room_;
  std::vector<node> nodes_;
  std::vector<std::int64_t> marks_;  // An element that has been absorbed has 0.
  std::vector<int> buckets_, by_hash_;
  std::int64_t stamp_ = 2;
  int least_degree_ = 0;
};

CUSP_NAMESPACE_END
