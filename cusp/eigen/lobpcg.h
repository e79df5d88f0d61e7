/// \file
/// The outer eigenpairs of a Hermitian matrix, by Knyazev's LOBPCG.
#pragma once

#include <cusp/eigen/detail/accuracy.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// The search space holds the pairs' vectors X, the last changes P to them, and their preconditioned
// residuals W. It is kept orthonormal, as Hetmaniuk and Lehoucq propose, which keeps it stable.
template <class Policy, class Matrix>
class lobpcg_space {
  using space = subspace<Policy, Matrix>;
  using V = typename space::V;
  using Real = real_t<V>;

 public:
  // With both tolerances 0, every residual is pursued.
  lobpcg_space(const char* function, Policy& exec, const Matrix& A, std::size_t pairs, bool largest,
               Real relative_tolerance, Real absolute_tolerance)
      : exec_(exec),
        A_(A),
        pairs_(pairs),
        largest_(largest),
        relative_(relative_tolerance),
        absolute_(absolute_tolerance),
        floor_(function, exec, A),
        spaces_{{function, exec, A, 3 * (pairs + 1)},
                {function, exec, A, 3 * (pairs + 1)},
                {function, exec, A, 3 * (pairs + 1)}},
        w_(S_->make_vector()),
        other_(S_->make_vector()) {}

  std::vector<Real> values;
  auto vector(std::size_t j) const { return (*S_)[j]; }

  // A guess that adds no direction, such as zero, is replaced by a random one.
  template <class Guess>
  void add_guess(const Guess& guess) {
    S_->copy(guess, w_);
    if (extend()) {
      has_guess_ = true;
    } else {
      add_random(S_->size());
    }
  }

  // Replaces the space by the best X in it, and by P. Returns false if it met a NaN.
  bool choose_best() {
    constexpr std::size_t steps_between_renewals = 40;
    if (++steps_ % steps_between_renewals == 0) renew();
    const std::size_t n = S_->size();
    small_matrix<V> H(n, n);
    for (std::size_t j = 0; j < n; j += 2) {
      const std::size_t count = smaller(j + 2, n);
      const auto products = S_->products(count, (*AS_)[j].first, (*AS_)[count - 1].first);
      for (std::size_t c = j; c < count; ++c) {
        for (std::size_t i = 0; i <= c; ++i)
          H(c, i) = cusp::conj(H(i, c) = products[2 * i + c - j]);
      }
    }
    if (!std::all_of(H.values.begin(), H.values.end(), [](const V& h) { return is_finite(h); }))
      return false;
    const auto all = diagonalise(H);
    const std::size_t first = largest_ ? n - pairs_ : 0;
    values.assign(all.begin() + first, all.begin() + first + pairs_);
    std::vector<std::vector<V>> kept;
    kept.reserve(2 * pairs_);
    for (std::size_t j = 0; j < pairs_; ++j)
      kept.emplace_back(&H(0, first + j), &H(0, first + j) + n);
    for (std::size_t j = 0; j < pairs_; ++j) {
      auto change = kept[j];
      std::fill_n(change.begin(), pairs_, V{});
      if (orthonormalise(change, kept) > std::sqrt(std::numeric_limits<Real>::epsilon()))
        kept.push_back(change);
    }
    for (space** old : {&S_, &AS_}) {
      for (std::size_t j = 0; j < kept.size(); ++j) (*old)->combine(0, kept[j], (*spare_)[j].first);
      spare_->keep_first(kept.size());
      std::swap(*old, spare_);
    }
    return true;
  }

  // Takes the residuals' norms. Rounding builds up in A X unless it is computed `afresh`.
  void measure(bool afresh) {
    norms_.clear();
    allowed_.clear();
    floors_.clear();
    for (std::size_t j = 0; j < pairs_; ++j) {
      if (afresh) {
        S_->copy((*S_)[j], w_);
        cusp::multiply(exec_, A_, w_, other_);
        S_->copy(other_, (*AS_)[j]);
      }
      norms_.push_back(blas::nrm2(exec_, residual(j)));
      floors_.push_back(relative_ > 0 ? floor_((*S_)[j]) : 0);
      allowed_.push_back(absolute_ + allowed_residual(values[j], relative_, floors_[j]));
    }
  }

  // The largest residual, in units that make each pair's own allowance the sum of the tolerances.
  // For a relative tolerance alone that is ||A x - lambda x|| / |lambda|, above the floor.
  Real worst() const {
    const Real tolerance = relative_ + absolute_;
    Real most = 0;
    for (std::size_t j = 0; j < pairs_ && is_finite(most); ++j) {
      const Real own =
          tolerance == 0 || norms_[j] == 0 ? norms_[j] : norms_[j] / allowed_[j] * tolerance;
      if (!(own <= most)) most = own;
    }
    return most;
  }

  // Adds the preconditioned residuals that can and must still fall. Returns whether any was new.
  template <class Preconditioner>
  bool add_residuals(const Preconditioner& M) {
    bool has_grown = false;
    for (std::size_t j = 0; j < pairs_; ++j) {
      if (norms_[j] <= larger(allowed_[j], floors_[j] / 4)) continue;
      cusp::multiply(exec_, M, residual(j), w_);
      has_grown |= extend();
    }
    return has_grown;
  }

  // Guesses may lie in an invariant subspace, and then converge to pairs that are not the outer
  // ones. So one more vector starts at random, and takes the place of any pair that it beats.
  // Returns false if it has not settled in `most_steps`.
  template <class Preconditioner>
  bool find_missed_pairs(const Preconditioner& M, std::size_t most_steps) {
    if (!std::exchange(has_guess_, false) || pairs_ == A_.num_rows) return true;
    for (std::size_t round = 0, rounds = pairs_; round < rounds; ++round) {
      const std::vector<Real> before = values, margins = allowed_;
      keep_first(pairs_++);
      add_random(0x6775617264 + round);
      const bool has_settled = settle_with_spare(M, most_steps);
      keep_first(pairs_--);
      choose_best();
      measure(true);
      if (!has_settled) return false;
      bool has_changed = false;
      for (std::size_t j = 0; j < pairs_; ++j)
        has_changed |= std::abs(values[j] - before[j]) > 2 * margins[j];
      if (!has_changed) break;
    }
    return true;
  }

 private:
  void keep_first(std::size_t count) {
    S_->keep_first(count);
    AS_->keep_first(count);
  }

  // Rounding wears away the vectors' orthonormality, and their agreement with their products.
  void renew() {
    const std::size_t count = S_->size();
    keep_first(0);
    for (std::size_t j = 0; j < count; ++j) {
      S_->copy((*S_)[j], w_);
      extend();
    }
  }

  void add_random(std::size_t seed) {
    do {
      S_->randomise(w_, seed);
      seed += pairs_;
    } while (!extend());
  }

  // The spare pair needs only to show that it has less of any better one than a random vector has.
  template <class Preconditioner>
  bool settle_with_spare(const Preconditioner& M, std::size_t most_steps) {
    const std::size_t spare = largest_ ? 0 : pairs_ - 1;
    const Real share = 1 / (100 * std::sqrt(static_cast<Real>(A_.num_rows)));
    for (std::size_t step = 0; step < most_steps && choose_best(); ++step) {
      measure(false);
      const Real gap = std::abs(values[spare] - values[largest_ ? 1 : spare - 1]);
      allowed_[spare] = std::max({allowed_[spare], floors_[spare], share * gap});
      if (!add_residuals(M)) return true;
    }
    return false;
  }

  const typename space::array& residual(std::size_t j) {
    AS_->combine(j, {V(1), V(-values[j])}, raw_begin(other_), (*S_)[j].first);
    return other_;
  }

  bool extend() {
    if (S_->orthonormalise(w_).back() == V{}) return false;
    cusp::multiply(exec_, A_, w_, other_);
    S_->push_back(w_);
    AS_->push_back(other_);
    return true;
  }

  Policy& exec_;
  const Matrix& A_;
  std::size_t pairs_;
  bool largest_;
  bool has_guess_ = false;
  std::size_t steps_ = 0;
  Real relative_, absolute_;
  rounding_floor<Policy, Matrix> floor_;
  space spaces_[3], *S_ = spaces_, *AS_ = spaces_ + 1, *spare_ = spaces_ + 2;
  typename space::array w_, other_;
  std::vector<Real> norms_, allowed_, floors_;
};

template <class Vectors>
auto column_of(Vectors& X, [[maybe_unused]] std::size_t j) {
  if constexpr (has_format<Vectors, array2d_format>) {
    return X.column(j);
  } else {
    return make_array1d_view(X);
  }
}

template <class T>
using unless_flag = std::enable_if_t<!std::is_arithmetic_v<std::decay_t<T>>, int>;

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(eigen)

/// Finds the largest or smallest eigenpairs of a Hermitian matrix or operator.
///
/// \param exec Where to run.
/// \param A The matrix.
/// \param values Gets the eigenvalues, rising, in its first elements. It grows if it has too few.
/// \param X One vector, or an array2d with a column for each pair. It holds guesses, which may be
///          zero, and then orthonormal eigenvectors.
/// \param monitor It sees the largest norm of A x - lambda x, as a host array of one element. The
///          library's monitors see it over |lambda|, so their relative tolerance does not depend on
///          the scale of A. An eigenvalue that is zero to within rounding needs a residual as
///          small.
/// \param M For the smallest pairs, an approximate inverse of A.
/// \param largest Which end of the spectrum.
/// \returns The monitor's status, or `running` where a monitor of your own ended the iterations.
/// \throws invalid_input_exception if A is not Hermitian.
///
/// A guess might converge to an inner pair. So unless all are zero, a further search from a random
/// vector confirms the result before it counts as `converged`. The monitor does not count its
/// steps.
/// \snippet vibration_modes.cpp lobpcg
template <class Policy, class Matrix, class Values, class Vectors, class Monitor,
          class Preconditioner, detail::unless_flag<Preconditioner> = 0>
solver_status lobpcg(const any_policy<Policy>& exec, const Matrix& A, Values&& values, Vectors&& X,
                     Monitor& monitor, Preconditioner&& M, bool largest = true) {
  using namespace detail;
  using V = typename subspace<Policy, Matrix>::V;
  const char* const function = "cusp::eigen::lobpcg";
  const auto shape = elements_of(function, X);
  if (shape.rows != A.num_rows || shape.columns > A.num_rows) {
    fail(function, "the matrix has order ", A.num_rows, " but X is ", shape.rows, " x ",
         shape.columns);
  }
  if (values.size() < shape.columns) values.resize(shape.columns);
  constexpr bool reports = is_derived_monitor<Monitor>;
  require_hermitian(function, derived(exec), A);
  real_t<V> relative = 0;
  real_t<V> absolute = 0;
  std::size_t most_steps = 0;
  if constexpr (reports) {
    auto& own = *as_monitor(&monitor);
    own.use_unit_norm();
    relative = own.relative_tolerance();
    absolute = own.absolute_tolerance();
    most_steps = 10 * std::clamp<std::size_t>(own.iteration_limit(), 100, 1000000);
  }
  lobpcg_space<Policy, Matrix> space(function, derived(exec), A, shape.columns, largest, relative,
                                     absolute);
  for (std::size_t j = 0; j < shape.columns; ++j) space.add_guess(column_of(X, j));
  const auto passes = [&] { return space.worst() <= relative + absolute; };
  solver_status status = solver_status::not_finite;
  for (; space.choose_best(); ++monitor) {
    space.measure(false);
    if (passes()) space.measure(true);
    if (reports && passes() && !space.find_missed_pairs(M, most_steps)) {
      status = solver_status::iteration_limit;
      break;
    }
    const bool is_finished = is_finished_at<V>(monitor, space.worst());
    if (!is_finished && space.add_residuals(M)) continue;
    status = is_finished ? solver_status::running : solver_status::precision_limit;
    break;
  }
  array1d<real_t<V>, host_memory> found(space.values);
  if (status == solver_status::not_finite)
    found.assign(shape.columns, std::numeric_limits<real_t<V>>::quiet_NaN());
  cusp::copy(exec, found, make_array1d_view(values.begin(), values.begin() + shape.columns));
  for (std::size_t j = 0; j < shape.columns && status != solver_status::not_finite; ++j) {
    copy_elements(context_for<Matrix, Vectors>(function, exec), space.vector(j), column_of(X, j));
  }
  if constexpr (reports) {
    if (status != solver_status::not_finite) space.measure(true);
    as_monitor(&monitor)->conclude(status == solver_status::not_finite ? found[0] : space.worst(),
                                   status);
    status = as_monitor(&monitor)->status();
  }
  return status;
}

/// `lobpcg` with no policy: it runs where A is.
template <class Matrix, class Values, class Vectors, class Monitor, class Preconditioner,
          detail::unless_flag<Preconditioner> = 0,
          std::enable_if_t<!detail::is_policy<Matrix>, int> = 0>
solver_status lobpcg(const Matrix& A, Values&& values, Vectors&& X, Monitor& monitor,
                     Preconditioner&& M, bool largest = true) {
  return eigen::lobpcg(detail::default_policy<Matrix>{}, A, values, X, monitor, M, largest);
}

/// `lobpcg` with no preconditioner.
template <class Matrix, class Values, class Vectors, class Monitor,
          detail::unless_flag<Monitor> = 0>
solver_status lobpcg(const Matrix& A, Values&& values, Vectors&& X, Monitor& monitor,
                     bool largest = true) {
  return eigen::lobpcg(A, values, X, monitor,
                       identity_operator<detail::value_t<Matrix>, any_memory>(), largest);
}

/// `lobpcg` to a relative residual of 1e-5 in at most 500 iterations.
template <class Matrix, class Values, class Vectors>
solver_status lobpcg(const Matrix& A, Values&& values, Vectors&& X, bool largest = true) {
  cusp::monitor<detail::value_t<Vectors>> monitor(array1d<detail::value_t<Vectors>, host_memory>{});
  return eigen::lobpcg(A, values, X, monitor, largest);
}

CUSP_NAMESPACE_END
