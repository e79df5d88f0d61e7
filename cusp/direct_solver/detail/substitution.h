// A front's steps in a solve. Each front has a vector of its own: on the way up it takes its
// children's remainders, and on the way down it hands them their known unknowns.
#pragma once

#include <cusp/direct_solver/detail/front.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class T>
struct front_substitution {
  forest<T> all;
  T* x;  // It holds the right-hand sides at first, `order` apart.
  std::size_t order;
  T* work;
  std::size_t work_size;  // For one right-hand side.
  int first_side;         // It is 1 for the transpose of an unsymmetric matrix.

  // w = D^-1 L^-1 b, for the right-hand sides from `first` to `last`.
  CUSP_CALLS_ANYTHING
  template <class Team>
  CUSP_HOST_DEVICE void forward(const Team& team, int f, int first, int last) const {
    const front<T> F = all.fronts[f];
    for (int c = first; c < last; ++c) gather(team, f, F, c);
    for (int t = 0; t < F.eliminated; t += Team::solve_width) {
      const int count = smaller(int{Team::solve_width}, F.eliminated - t);
      const T* const block = F.column(first_side, t) + t;
      for (int c = first; c < last; ++c) {
        T* const w = vector_of(F, c) + t;
        team.sync();
        team.solve_lower(w, block, F.order, count);
        team.sync();
        team.subtract_product(w + count, block + count, F.order, F.order - t - count, count, w);
      }
    }
    team.sync();
    for (int c = first; c < last; ++c) divide(team, F, vector_of(F, c));
  }

  // x = R^-T w. For a Hermitian matrix the vectors hold conjugates, so that R need not be formed.
  CUSP_CALLS_ANYTHING
  template <class Team>
  CUSP_HOST_DEVICE void backward(const Team& team, int f, int first, int last) const {
    const front<T> F = all.fronts[f];
    for (int end = F.eliminated; end > 0; end -= Team::solve_width) {
      const int count = smaller(int{Team::solve_width}, end);
      const int t = end - count;
      const T* const block = F.column(F.other(first_side), t) + t;
      for (int c = first; c < last; ++c) {
        T* const w = vector_of(F, c) + t;
        team.subtract_dots(w, block + count, F.order, F.order - end, count, w + count);
        team.sync();
        team.solve_upper(w, block, F.order, count);
        team.sync();
      }
    }
    for (int c = first; c < last; ++c) scatter(team, f, F, c);
  }

  CUSP_HOST_DEVICE T* vector_of(const front<T>& F, int c) const {
    return work + c * work_size + F.first_in_work;
  }

  CUSP_CALLS_ANYTHING
  template <class Team>
  CUSP_HOST_DEVICE void gather(const Team& team, int f, const front<T>& F, int c) const {
    T* const w = vector_of(F, c);
    const int first_own = all.first_own(f);
    const int first_turn = all.tree.shapes[f].first - first_own;
    for (int slot = team.member; slot < F.order; slot += team.size) {
      const bool is_own = slot >= first_own && slot < F.candidates;
      w[F.place_of(first_side, slot)] =
          is_own ? x[c * order + all.tree.unknown_at(first_side, first_turn + slot)] : T{};
    }
    all.for_each_child(f, [&](const front<T>& child, const slot_map& slot_of) {
      const T* const remainder = vector_of(child, c);
      team.sync();
      for (int i = child.eliminated + team.member; i < child.order; i += team.size)
        w[F.place_of(first_side, slot_of(i))] += remainder[i];
    });
  }

  template <class Team>
  CUSP_HOST_DEVICE static void divide(const Team& team, const front<T>& F, T* w) {
    for (int t = team.member; t < F.eliminated; t += team.size) {
      const pivot<T>& d = F.pivots()[t];
      if (d.partner == 0) w[t] = F.mirror(w[t] / d.value);
      if (d.partner != 1) continue;
      const pivot<T>& e = F.pivots()[t + 1];
      const T determinant = d.value * e.value - d.beside * e.beside;
      const T upper = (e.value * w[t] - d.beside * w[t + 1]) / determinant;
      w[t + 1] = F.mirror((d.value * w[t + 1] - e.beside * w[t]) / determinant);
      w[t] = F.mirror(upper);
    }
  }

  CUSP_CALLS_ANYTHING
  template <class Team>
  CUSP_HOST_DEVICE void scatter(const Team& team, int f, const front<T>& F, int c) const {
    const T* const w = vector_of(F, c);
    const int side = F.other(first_side);
    const int first_own = all.first_own(f);
    const int first_turn = all.tree.shapes[f].first - first_own;
    for (int slot = first_own + team.member; slot < F.candidates; slot += team.size) {
      x[c * order + all.tree.unknown_at(side, first_turn + slot)] =
          F.mirror(w[F.place_of(side, slot)]);
    }
    all.for_each_child(f, [&](const front<T>& child, const slot_map& slot_of) {
      T* const known = vector_of(child, c);
      for (int i = child.eliminated + team.member; i < child.order; i += team.size)
        known[i] = w[F.place_of(side, slot_of(i))];
    });
  }
};

CUSP_NAMESPACE_END
