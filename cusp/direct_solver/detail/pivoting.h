// Eliminates a front's candidates with threshold pivoting, a panel at a time. A candidate that
// finds no stable pivot is delayed: it goes to the parent with the update matrix.
//
// Within a panel, a column is brought up to date only when it is tried, so a failure undoes
// nothing. Pivots are sought in a *window* of columns, which is updated after each panel. The
// columns beyond it are updated once the window moves on, by all its pivots at once.
#pragma once

#include <cusp/direct_solver/detail/front.h>

#include <climits>

CUSP_NAMESPACE_BEGIN_IN(detail)

constexpr int widest_panel = 32;
constexpr double most_growth = 1000;  // Of the elements in a row of U, unless its pivot is large.

struct pivoting_state {
  int window_start = 0;  // The first pivot that the columns beyond the window lack.
  int window_end = 0;
  int next = 0;  // The candidate to try.
  bool is_done = false;
  bool is_singular = false;
  update_block updates[2];  // What must be done before the next panel.
};

template <class T, class Team>
class panel_factorization {
  using Real = real_t<T>;

 public:
  // `vectors` has room for two columns. Each member of the team has its own F and state.
  CUSP_HOST_DEVICE panel_factorization(const Team& team, front<T>& F, pivoting_state& state,
                                       T* vectors, Real threshold)
      : team_(team),
        F_(F),
        state_(state),
        w_(vectors),
        v_(vectors + F.order),
        threshold_(threshold),
        start_(F.eliminated) {}

  // The panel's first `taken` pivots are in place already.
  CUSP_CALLS_ANYTHING
  CUSP_HOST_DEVICE void run(int taken = 0) {
    const int& done = F_.eliminated;
    int& end = state_.window_end;
    if (end == 0) begin();
    F_.eliminated += taken;
    int failures = 0;
    while (done - start_ < Team::panel_width && failures < end - done && !state_.is_singular) {
      const int c = state_.next < end ? larger(state_.next, done) : done;
      state_.next = c + 1;
      failures = try_candidate(c) ? 0 : failures + 1;
    }
    state_.updates[0] = {start_, done, done, end};
    state_.updates[1] = {};
    if (failures < end - done && !state_.is_singular) return;
    state_.is_done = end == F_.candidates || state_.is_singular;
    if (state_.is_done) return finish();
    state_.updates[1] = {state_.window_start, done, end, F_.candidates};
    state_.window_start = done;
    end = smaller(end + Team::window_width, F_.candidates);
  }

 private:
  // An exchange among the candidates causes no fill, so a pivot below this looks for a better one.
  static constexpr Real comfortable = Real(0.125);

  CUSP_CALLS_ANYTHING
  CUSP_HOST_DEVICE void begin() {
    state_.window_end = smaller(int{Team::window_width}, F_.candidates);
    for (int side = 0; side < F_.sides(); ++side) {
      for (int i = team_.member; i < F_.candidates; i += team_.size) F_.slots(side)[i] = i;
    }
  }

  CUSP_CALLS_ANYTHING
  CUSP_HOST_DEVICE void finish() {
    team_.sync();
    for (int side = 0; side < F_.sides(); ++side) {
      for (int i = team_.member; i < F_.candidates; i += team_.size)
        F_.places(side)[F_.slots(side)[i]] = i;
    }
  }

  // Copies what is left of a side's column j, and brings it up to date.
  CUSP_CALLS_ANYTHING
  CUSP_HOST_DEVICE void load(int side, int j, T* to) const {
    const int done = F_.eliminated;
    const int order = F_.order;
    T* const multipliers = team_.multipliers();
    team_.sync();
    for (int t = start_ + team_.member; t < done; t += team_.size)
      multipliers[t - start_] = F_.multiplier(side, j, t);
    for (int i = done + team_.member; i <= j; i += team_.size) to[i] = F_.mirror(F_.at(side, i, j));
    const T* const own = F_.column(side, j);
    for (int i = j + 1 + team_.member; i < order; i += team_.size) to[i] = own[i];
    team_.sync();
    team_.subtract_product(to + done, F_.column(side, start_) + done, order, order - done,
                           done - start_, multipliers);
    team_.sync();
  }

  CUSP_HOST_DEVICE T diagonal_of(const T* column, int j) const {
    return F_.kind == symmetry::hermitian ? T(real_part(column[j])) : column[j];
  }

  CUSP_CALLS_ANYTHING
  CUSP_HOST_DEVICE Real largest_beside(const T* column, int j) const {
    return team_.largest(column, F_.eliminated, F_.order, j);
  }

  // The row in the window where a column is largest, apart from row j. It is j if all are zero.
  CUSP_CALLS_ANYTHING
  CUSP_HOST_DEVICE int best_partner(const T* column, int j) const {
    const Real most = team_.largest(column, F_.eliminated, state_.window_end, j);
    int found = INT_MAX;
    for (int i = F_.eliminated + team_.member; i < state_.window_end; i += team_.size) {
      if (i != j && magnitude(column[i]) == most) found = smaller(found, i);
    }
    found = team_.least(found);
    return most == 0 || found == INT_MAX ? j : found;
  }

  CUSP_HOST_DEVICE bool try_candidate(int c) {
    load(0, c, w_);
    const Real own = magnitude(diagonal_of(w_, c));
    const Real others = largest_beside(w_, c);
    state_.is_singular = own + others == 0 || !is_finite(own + others);
    if (state_.is_singular) return false;
    return F_.kind == symmetry::none ? try_row(c, own, others) : try_symmetric(c, own, others);
  }

  CUSP_HOST_DEVICE bool try_row(int c, Real own, Real others) {
    int row = own >= larger(Real{comfortable}, threshold_) * others ? c : best_partner(w_, c);
    if (magnitude(w_[row]) <= own) row = c;
    if (!(magnitude(w_[row]) >= threshold_ * others)) return false;
    load(1, row, v_);
    // Partial pivoting alone lets the elements of some matrices double at each step.
    const Real in_row = largest_beside(v_, c);
    if (in_row > most_growth && magnitude(w_[row]) < threshold_ * in_row) return false;
    const int j = F_.eliminated;
    exchange(0, j, row, w_, nullptr);
    exchange(1, j, c, v_, nullptr);
    const T d = w_[j];
    store_column(0, w_, d);
    store_column(1, v_, d);
    store_pivot({d, T{}, 0});
    return true;
  }

  // The matrix is scaled, so an update of at most 4 is stable however small its pivot. That holds
  // throughout a definite matrix, which therefore needs no exchange: this is Cholesky's method.
  CUSP_HOST_DEVICE bool try_symmetric(int c, Real own, Real others) {
    const bool is_bounded = own != 0 && others * others <= 4 * own;
    if (is_bounded || own >= larger(Real{comfortable}, threshold_) * others) return take_one(c, w_);
    const int p = best_partner(w_, c);
    if (p != c) {
      load(0, p, v_);
      const Real partners = magnitude(diagonal_of(v_, p));
      const Real beside_partner = largest_beside(v_, p);
      if (partners != 0 && partners >= larger(Real{comfortable}, threshold_) * beside_partner)
        return take_one(p, v_);
      // Duff and Reid's test bounds the multipliers as the threshold does for one pivot.
      const Real b = magnitude(w_[p]);
      const Real determinant =
          magnitude(diagonal_of(w_, c) * diagonal_of(v_, p) - w_[p] * F_.mirror(w_[p]));
      const Real growth = larger(partners * others + b * beside_partner,  //
                                 b * others + own * beside_partner);
      if (determinant != 0 && determinant >= threshold_ * growth) return take_two(c, p);
    }
    return own >= threshold_ * others && take_one(c, w_);
  }

  CUSP_HOST_DEVICE bool take_one(int c, T* column) {
    const int j = F_.eliminated;
    exchange(0, j, c, column, nullptr);
    const T d = diagonal_of(column, j);
    store_column(0, column, d);
    store_pivot({d, T{}, 0});
    return true;
  }

  // [L_j L_j+1] = [w v] D^-1
  CUSP_HOST_DEVICE bool take_two(int c, int p) {
    const int j = F_.eliminated;
    exchange(0, j, c, w_, v_);
    exchange(0, j + 1, p == j ? c : p, w_, v_);
    const T first = diagonal_of(w_, j);
    const T second = diagonal_of(v_, j + 1);
    const T lower = w_[j + 1];
    const T upper = F_.mirror(lower);
    const T reciprocal = T(1) / (first * second - lower * upper);
    T* const left = F_.column(0, j);
    T* const right = F_.column(0, j + 1);
    for (int i = j + 2 + team_.member; i < F_.order; i += team_.size) {
      left[i] = flushed((w_[i] * second - v_[i] * lower) * reciprocal);
      right[i] = flushed((v_[i] * first - w_[i] * upper) * reciprocal);
    }
    if (team_.member == 0) left[j + 1] = T{};
    store_pivot({first, upper, 1});
    store_pivot({second, lower, -1});
    return true;
  }

  // Fill that decays would otherwise reach the subnormal numbers, which are slow on many CPUs.
  CUSP_HOST_DEVICE static T flushed(const T& x) {
    return magnitude(x) < Real(is_single<T> ? 1e-17 : 1e-140) ? T{} : x;
  }

  CUSP_HOST_DEVICE void store_column(int side, const T* from, const T& d) const {
    T* const to = F_.column(side, F_.eliminated);
    const T reciprocal = T(1) / d;
    const int order = F_.order;
    for (int i = F_.eliminated + 1 + team_.member; i < order; i += team_.size)
      to[i] = flushed(from[i] * reciprocal);
  }

  CUSP_HOST_DEVICE void store_pivot(const pivot<T>& d) {
    if (team_.member == 0) F_.pivots()[F_.eliminated] = d;
    ++F_.eliminated;
  }

  // Exchanges rows a <= b of a side and of up to two loaded columns. In a symmetric front that
  // exchanges the columns too.
  CUSP_CALLS_ANYTHING
  CUSP_HOST_DEVICE void exchange(int side, int a, int b, T* loaded, T* more) {
    if (a == b) return;
    const auto swap = [](auto& x, auto& y) {
      const auto held = x;
      x = y;
      y = held;
    };
    const bool is_symmetric = F_.sides() == 1;
    team_.sync();
    for (int j = team_.member; j < F_.order; j += team_.size) {
      if (is_symmetric && j == b) continue;
      const bool is_diagonal = is_symmetric && j == a;
      T& upper = F_.at(side, a, j);
      T& lower = F_.at(side, b, is_diagonal ? b : j);
      swap(upper, lower);
      if (j <= a || j >= b) continue;
      upper = F_.mirror(upper);
      lower = F_.mirror(lower);
    }
    if (team_.member == 0) {
      if (is_symmetric) F_.at(0, b, a) = F_.mirror(F_.at(0, b, a));
      swap(F_.slots(side)[a], F_.slots(side)[b]);
      swap(loaded[a], loaded[b]);
      if (more != nullptr) swap(more[a], more[b]);
    }
    F_.is_odd ^= !is_symmetric;
    team_.sync();
  }

  const Team& team_;
  front<T>& F_;
  pivoting_state& state_;
  T *w_, *v_;
  Real threshold_;
  int start_;  // The panel's first pivot.
};

CUSP_NAMESPACE_END
