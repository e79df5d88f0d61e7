// A front: the dense matrix in which some unknowns are eliminated, as F = L D R^T.
//
// R is L for a symmetric matrix, its conjugate for a Hermitian one, and the transposed upper factor
// for any other. A front is stored as lower triangles: *side* 0 is that of F and becomes L, and for
// LU side 1 is that of F^T and becomes R. So one code serves all three, and transposed solves too.
//
// The columns that may be eliminated come first: those that the children have delayed, and then
// the front's own. They stay as the factor. The other columns are the update matrix.
//
// The functions on fronts take a *team*: one CPU thread, or a GPU warp or block. Their loops start
// at `team.member` and step by `team.size`, and all members make the same decisions.
#pragma once

#include <cusp/complex.h>
#include <cusp/direct_solver/detail/assembly_tree.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// A complex column is a real one of twice the length.
template <class T>
constexpr int parts_of = is_complex<T> ? 2 : 1;

enum class symmetry : std::uint8_t { none, symmetric, hermitian };

CUSP_HOST_DEVICE constexpr int sides_of(symmetry kind) {
  return kind == symmetry::none ? 2 : 1;
}

template <class T>
constexpr bool is_single = std::is_same_v<real_t<T>, float>;

template <class T>
using in_single = std::conditional_t<is_complex<T>, cusp::complex<float>, float>;

// A cheap stand-in for the modulus.
template <class T>
CUSP_HOST_DEVICE real_t<T> magnitude(const T& x) {
  if constexpr (is_complex<T>) {
    return larger(cusp::abs(x.real()), cusp::abs(x.imag()));
  } else {
    return cusp::abs(x);
  }
}

// A row of D.
template <class T>
struct pivot {
  T value;
  T beside;     // In the other column of a 2 x 2 pivot.
  int partner;  // That column, relative to this one: 1, -1, or 0 if there is none.
};

// The columns from `first` to `last` are to lose the terms of some pivots.
struct update_block {
  int first_pivot = 0, last_pivot = 0;
  int first = 0, last = 0;

  CUSP_HOST_DEVICE bool is_empty() const { return first_pivot == last_pivot || first == last; }
};

// An update matrix is stored in strips of 2^bits columns, each from its first diagonal element
// down. These are the elements before column j.
CUSP_HOST_DEVICE inline std::size_t elements_in_strips(int order, int bits, int j) {
  const std::size_t first = j >> bits << bits;
  return first * (2 * std::size_t{1} * order + (1 << bits) - first) / 2 +
         (j - first) * (order - first);
}

template <class T>
struct front {
  T* factor;
  T* update;
  std::int64_t first_in_work;  // Where a solve keeps this front's vector.
  int order;
  int candidates;
  int eliminated;
  symmetry kind;
  std::uint8_t strip_bits;
  bool is_odd;  // Whether its exchanges change the determinant's sign.

  CUSP_HOST_DEVICE int sides() const { return sides_of(kind); }
  CUSP_HOST_DEVICE int below() const { return order - candidates; }
  CUSP_HOST_DEVICE int delayed() const { return candidates - eliminated; }
  CUSP_HOST_DEVICE int other(int side) const { return sides() - 1 - side; }

  CUSP_HOST_DEVICE std::size_t factor_elements() const {
    return std::size_t{1} * sides() * order * candidates;
  }
  CUSP_HOST_DEVICE std::size_t elements_before(int j) const {
    return elements_in_strips(below(), strip_bits, j - candidates);
  }
  std::size_t update_elements() const { return sides() * elements_before(order); }

  // The factor is followed by its pivots and its permutations.
  std::size_t kept_bytes() const {
    const std::size_t each = sizeof(pivot<T>) + 2 * sides() * sizeof(int);
    return divide_up(factor_elements() * sizeof(T) + candidates * each, 16) * 16;
  }
  CUSP_HOST_DEVICE pivot<T>* pivots() const {
    return reinterpret_cast<pivot<T>*>(factor + factor_elements());
  }
  // For each row of a side, its place before any exchange, which is called its slot.
  CUSP_HOST_DEVICE int* slots(int side) const {
    return reinterpret_cast<int*>(pivots() + candidates) + side * candidates;
  }
  // The inverse of that.
  CUSP_HOST_DEVICE int* places(int side) const { return slots(sides() + side); }
  CUSP_HOST_DEVICE int place_of(int side, int slot) const {
    return slot < candidates ? places(side)[slot] : slot;
  }

  // Row 0 of a candidate's column.
  CUSP_HOST_DEVICE T* column(int side, int j) const {
    return factor + (std::size_t{1} * side * candidates + j) * order;
  }
  // Any column, from its diagonal element down.
  CUSP_HOST_DEVICE T* diagonal(int side, int j) const {
    if (j < candidates) return column(side, j) + j;
    const std::size_t before = elements_before(j) + (side == 0 ? 0 : elements_before(order));
    return update + before + (j - candidates) % (1 << strip_bits);
  }
  CUSP_HOST_DEVICE int pitch_at(int j) const {
    return j < candidates ? order : below() - ((j - candidates) >> strip_bits << strip_bits);
  }

  // Where element (i, j) of a side is, for i or j a candidate. The diagonal is on side 0.
  CUSP_HOST_DEVICE T& at(int side, int i, int j) const {
    return i > j ? column(side, j)[i] : column(i == j ? 0 : other(side), i)[j];
  }

  // The element across the diagonal from x.
  CUSP_HOST_DEVICE T mirror(const T& x) const {
    return kind == symmetry::hermitian ? cusp::conj(x) : x;
  }

  // Column j of a side loses the product of pivot t's column with this.
  CUSP_HOST_DEVICE T multiplier(int side, int j, int t) const {
    const pivot<T>& d = pivots()[t];
    const T first = d.value * mirror(column(other(side), t)[j]);
    return d.partner == 0 ? first : first + d.beside * mirror(column(0, t + d.partner)[j]);
  }

  CUSP_HOST_DEVICE update_block schur_complement() const {
    return {0, eliminated, candidates, order};
  }
};

// The arrays of an assembly_tree, in a context's memory.
struct tree_view {
  const front_shape* shapes;
  const int *children, *places_in_parent, *columns, *rows, *entry_places;

  // Side 0 has the matrix's rows, and side 1 its columns.
  CUSP_HOST_DEVICE int unknown_at(int side, int turn) const {
    return (side ? columns : rows)[turn];
  }
};

// Takes the rows that a child has not eliminated to their slots in its parent. They rise.
struct slot_map {
  int eliminated, candidates;  // The child's.
  int first_delayed;           // The slot of the first that it has delayed.
  int first_own;               // That of the parent's first unknown.
  const int* places;

  CUSP_HOST_DEVICE int operator()(int i) const {
    return i < candidates ? first_delayed + i - eliminated : first_own + places[i - candidates];
  }
};

template <class T>
struct forest {
  tree_view tree;
  front<T>* fronts;

  CUSP_HOST_DEVICE int first_own(int f) const { return fronts[f].candidates - tree.shapes[f].own; }

  // Calls visit(child, its slot_map) in a fixed order.
  CUSP_CALLS_ANYTHING
  template <class Visit>
  CUSP_HOST_DEVICE void for_each_child(int f, Visit visit) const {
    const front_shape& shape = tree.shapes[f];
    for (int k = 0, delayed = 0; k < shape.children; ++k) {
      const int c = tree.children[shape.first_child + k];
      const front<T> child = fronts[c];
      visit(child, slot_map{child.eliminated, child.candidates, delayed, first_own(f),
                            tree.places_in_parent + tree.shapes[c].first_below});
      delayed += child.delayed();
    }
  }
};

// A front with no memory yet.
template <class T>
front<T> sized_front(const front_shape& shape, int delayed, symmetry kind, int strip_bits = 0) {
  front<T> F{};
  F.candidates = delayed + shape.own;
  F.order = F.candidates + shape.below;
  F.kind = kind;
  F.strip_bits = static_cast<std::uint8_t>(strip_bits);
  return F;
}

CUSP_NAMESPACE_END
