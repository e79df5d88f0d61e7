// The eigenpairs of a Hermitian pencil that have passed the test of their true residual. Each later
// search stays orthogonal to them.
#pragma once

#include <cusp/eigen/detail/metric_basis.h>
#include <cusp/eigen/detail/small_hermitian.h>
#include <cusp/eigen/detail/wanted_values.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

struct eigen_tolerance {
  static constexpr double floors = 8;  // A residual of so many times its floor passes.
  double relative, absolute;
  double epsilon;  // Of the operators' products.

  // The verdict leaves room for the rounding errors of many restarts.
  double held() const { return larger(relative, larger(1e-12, 100 * epsilon)); }

  // A tolerance of 0 asks for all that rounding leaves, which may be less than is usual.
  bool settle_for_less() {
    if (relative != 0) return false;
    relative = 1e-9;
    return true;
  }

  bool passes(double modulus, const pair_accuracy& found) const {
    const double allowed = allowed_residual(modulus, held(), found.floor, epsilon);
    return found.residual <= absolute + larger(allowed, floors * found.floor);
  }
};

template <class V, class Context>
class found_pairs {
  using block = vector_block<V>;
  using Wide = promoted_t<V, double>;

 public:
  const pencil<V, Context>& problem;
  eigen_tolerance tolerance;
  const bool is_metric_K;  // As it must be if M is indefinite.

  // It holds the excluded vectors, then the pairs', and then a search's own.
  metric_basis<V, Context> basis;
  std::size_t excluded = 0;
  std::vector<double> values;
  std::vector<pair_accuracy> accuracy;
  block_storage<V, Context> unsettled;  // Orthonormal vectors for the next search to start from.

  found_pairs(const pencil<V, Context>& given, const eigen_tolerance& wanted, bool uses_K = false)
      : problem(given),
        tolerance(wanted),
        is_metric_K(uses_K),
        basis(given, uses_K ? given.K.apply : given.M.apply) {}

  // Where a search's vectors begin in the basis.
  std::size_t end() const { return excluded + values.size(); }

  // No pair is found yet.
  void exclude(const block& Y) {
    append(Y);
    excluded = basis.size();
  }

  void start_from(const block& guesses) {
    append(guesses);
    set_aside(end());
  }

  // Makes the basis's vectors from `first` on the unsettled ones, or adds them to those.
  void set_aside(std::size_t first, bool adds = false) {
    const block more = basis.vectors(first, basis.size() - first);
    const std::size_t kept = adds ? unsettled.count : 0;
    auto all = problem.make_block(kept + more.count);
    copy_block<Context, V>(problem.context, more, all);
    copy_block(problem.context, unsettled.part(0, kept), all.part(more.count, kept));
    unsettled = std::move(all);
    basis.keep_first(first);
  }

  // Takes the search's vectors as pairs, whatever their residuals. Returns whether all pass. Errors
  // in the earlier pairs can keep a new one from that, unless it `revises` those too.
  bool examine(bool revises = false) {
    basis.renew(end());
    const std::size_t first = revises ? 0 : values.size();
    const std::size_t count = basis.size() - excluded - first;
    const block X = basis.vectors(excluded + first, count);
    const block BX = basis.images(excluded + first, count);
    const auto AX = problem.make_block(count);
    (is_metric_K ? problem.M : problem.K).apply(X, AX);
    small_matrix<Wide> H = problem.products(X, AX);
    make_hermitian(H);
    std::vector<double> fresh(count, NAN);
    if (!std::isnan(largest_modulus(H))) {
      fresh = diagonalise_by_rotations(H);
      basis.rotate(excluded + first, H);
      combine<V>(problem.context, AX, H, AX);
    }
    for (double& value : fresh) value = is_metric_K ? 1 / value : value;
    const auto measured = problem.measure(
        X, is_metric_K ? BX : AX, is_metric_K ? block(AX) : BX, fresh, problem.make_block(count),
        [&](const block& R) { basis.remove_reactions(excluded, R); });
    forget_from(first);
    values.insert(values.end(), fresh.begin(), fresh.end());
    accuracy.insert(accuracy.end(), measured.begin(), measured.end());
    return first_failing() == values.size();
  }

  // The vectors stay in the basis, as a search's.
  void forget_from(std::size_t first) {
    values.resize(first);
    accuracy.resize(first);
  }

  // Adds the pairs that do not pass to the unsettled vectors.
  void set_failing_aside() {
    const std::size_t first = first_failing();
    if (first == values.size()) return;
    const std::size_t count = values.size() - first;
    const auto order = order_by(count, [&](std::size_t k) { return passes(first + k) ? 0 : 1; });
    basis.rotate(excluded + first, small_columns(small_identity<Wide>(count), order));
    std::size_t kept = first;
    for (std::size_t j = first; j < values.size(); ++j) {
      if (!passes(j)) continue;
      values[kept] = values[j];
      accuracy[kept++] = accuracy[j];
    }
    forget_from(kept);
    set_aside(end(), true);
  }

  // For a search that has failed, so that it returns the best that it has.
  void take_unsettled() {
    basis.keep_first(end());
    append(std::exchange(unsettled, {}));
    examine();
  }

  // Where M x is only rounding error, the value stands for an infinite one.
  bool passes(std::size_t j) const {
    const double size = std::abs(values[j]);
    if (size > 1e8 * problem.typical_value() && accuracy[j].floor > 1e-4 * size) return false;
    return tolerance.passes(size, accuracy[j]);
  }

  // Values that are closer than this cannot be told apart, even by inertia.
  double margin(std::size_t j) const { return 4 * accuracy[j].residual + 30 * accuracy[j].floor; }

  // The pairs that are wanted, the best first.
  std::vector<std::size_t> best(const wanted_values& wanted) const {
    auto order = order_by(values.size(), [&](std::size_t j) { return wanted.rank(values[j]); });
    while (!order.empty() && wanted.rank(values[order.back()]) == HUGE_VAL) order.pop_back();
    order.resize(smaller(order.size(), wanted.count));
    return order;
  }

  // The excluded vectors count as null vectors.
  std::ptrdiff_t count_between(double a, double b) const {
    const auto is_between = [&](double value) { return (a <= value) != (b <= value); };
    return std::count_if(values.begin(), values.end(), is_between) +
           static_cast<std::ptrdiff_t>(is_between(0) ? excluded : 0);
  }

 private:
  void append(const block& X) {
    copy_block(problem.context, X, basis.next(X.count));
    basis.append(X.count);
  }

  std::size_t first_failing() const {
    std::size_t j = 0;
    while (j < values.size() && passes(j)) ++j;
    return j;
  }
};

CUSP_NAMESPACE_END
