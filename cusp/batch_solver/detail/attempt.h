// One method's try at one small system, which ends with the solver's verdict.
//
// A method has a `name`, says whether it `iterates`, and asks for work_elements(). After
// prepare(A, work), solve(A, work, x, share) replaces a scaled right-hand side x by its solution,
// to a residual of that share. It returns its iterations, or -1 if it gives up.
#pragma once

#include <cusp/batch_solver/detail/pattern.h>
#include <cusp/batch_solver/report.h>
#include <cusp/solver/detail/verdict.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// A row of each array belongs to one system.
template <class V>
struct batch_arrays {
  std::size_t count;
  const V *values, *b;
  V* x;
  std::size_t values_pitch, b_pitch, x_pitch;
};

// It is never below the modulus, and quicker.
template <class T>
CUSP_HOST_DEVICE double modulus_bound(const T& x) {
  if constexpr (is_complex<T>) {
    return cusp::abs(x.real()) + cusp::abs(x.imag());
  } else {
    return cusp::abs(x);
  }
}

struct batch_goal {
  verdict wanted;
  double absolute_tolerance;
};

template <class V, class Method>
class small_attempt {
  using T = promoted_t<V, double>;
  static constexpr double epsilon = std::numeric_limits<real_t<V>>::epsilon();
  static constexpr int most_corrections = 8;

 public:
  // Four vectors, of which one holds the scales, keep the method's part aligned for pairs.
  static std::size_t work_elements(const Method& method) {
    return 2 * divide_up(std::size_t{4} * method.order + method.work_elements(), 2);
  }

  CUSP_HOST_DEVICE small_attempt(const Method& method, const small_system<V>& A, const V* b,
                                 T* work)
      : method_(method),
        A_(A),
        b_(b),
        x_(work + A.order),
        r_(x_ + A.order),
        e_(r_ + A.order),
        work_(e_ + A.order) {
    A_.scales = reinterpret_cast<double*>(work);
  }

  // The status stays `running`, and x as it was, unless no other method could do better.
  CUSP_HOST_DEVICE batch_outcome run(const batch_goal& goal, V* x) {
    batch_outcome outcome{0, solver_status::not_finite, Method::name, 0, NAN, NAN};
    if (!survey()) return outcome;
    if (plain_unit_ == 0) {
      system_team::for_each(A_.order, [&](int i) { x[i] = V{}; });
      return {0, solver_status::converged, Method::name};
    }
    start(x);
    method_.prepare(A_, work_);
    const verdict wanted = goal.wanted.loosened_by(goal.absolute_tolerance / plain_unit_ / b_norm_);
    outcome.status = correct_and_judge(wanted, outcome.iterations);
    if (outcome.status == solver_status::running) return {};
    system_team::for_each(A_.order, [&](int i) { x[i] = V(x_[i]); });
    outcome.relative_residual = static_cast<float>(now_.residual);
    outcome.error_estimate = static_cast<float>(now_.error);
    return outcome;
  }

 private:
  // Scales the rows, and returns whether the system is finite. The units keep squares in range.
  CUSP_HOST_DEVICE bool survey() {
    const auto found = system_team::sum(A_.order, [&](int row) {
      T diagonal{};
      double others = 0;
      for (int k = A_.offsets[row]; k < A_.offsets[row + 1]; ++k) {
        const T value = A_.value(k);
        diagonal += A_.columns[k] == row ? value : T{};
        others += A_.columns[k] == row ? 0 : modulus_bound(value);
      }
      const double own = cusp::abs(diagonal);
      const double right = modulus_bound(T(b_[row]));
      const double scale = A_.scales[row] = own + others == 0 ? 1 : 1 / (own + others);
      const double is_bad = is_finite(own + others + right) ? 0 : 1;
      return two_sums<two_maxima, two_maxima>{{right, right * scale},
                                              {1 - (own - others) * scale, is_bad}};
    });
    plain_unit_ = found.first.first;
    scaled_unit_ = found.first.second;
    dominance_ = 1 - found.second.first;
    return found.second.second == 0;
  }

  // From zero, or for an iteration from the guess if that is better.
  CUSP_HOST_DEVICE void start(const V* guess) {
    const auto from_zero = [&](int i) {
      x_[i] = T{};
      r_[i] = A_.scales[i] * T(b_[i]) / scaled_unit_;
      return two_sums<double, double>{squared_modulus(T(b_[i]) / plain_unit_),
                                      squared_modulus(r_[i])};
    };
    const auto squares = system_team::sum(A_.order, from_zero);
    b_norm_ = ::sqrt(squares.first);
    scaled_b_norm_ = ::sqrt(squares.second);
    if constexpr (Method::iterates) {
      if (system_team::sum(A_.order, [&](int i) { return modulus_bound(x_[i] = T(guess[i])); }) !=
          0) {
        measure();
        if (now_.scaled <= 1) return;
        system_team::sum(A_.order, from_zero);
      }
    }
    now_ = {1, 1, 0, 1};
    seen_gain_ = 0;
  }

  // r is the scaled residual, in its unit.
  CUSP_HOST_DEVICE void measure() {
    using squares = two_sums<double, double>;
    const double to_plain = 1 / plain_unit_;
    const double to_scaled = 1 / scaled_unit_;
    const auto sums = system_team::sum(A_.order, [&](int row) {
      const two_sums<T, double> product = A_.product(row, x_);
      const T right = b_[row];
      const T residual = right - product.first;
      const double rounding = epsilon * (product.second + magnitude(right));
      const auto in_units = [&](double factor) {
        return squares{squared_modulus(factor * residual),
                       (factor * rounding) * (factor * rounding)};
      };
      const double scale = A_.scales[row] * to_scaled;
      r_[row] = scale * residual;
      return two_sums<two_sums<squares, squares>, double>{{in_units(to_plain), in_units(scale)},
                                                          squared_modulus(to_scaled * x_[row])};
    });
    now_.residual = now_.reachable = ::sqrt(sums.first.first.first) / b_norm_;
    now_.plain_rounding = ::sqrt(sums.first.first.second) / b_norm_;
    now_.scaled = ::sqrt(sums.first.second.first) / scaled_b_norm_;
    now_.scaled_rounding = ::sqrt(sums.first.second.second) / scaled_b_norm_;
    seen_gain_ = ::sqrt(sums.second) / scaled_b_norm_;
  }

  CUSP_HOST_DEVICE solver_status correct_and_judge(const verdict& wanted,
                                                   std::int32_t& iterations) {
    double before = HUGE_VAL;
    for (int round = 0; is_finite(now_.scaled); ++round) {
      double excess = wanted.residual_excess(now_);
      const bool has_stalled = !(now_.scaled < before / 2) || round == most_corrections;
      if (seen_gain_ != 0 && (excess <= 1 || has_stalled)) {
        const bool is_rounding = now_.scaled <= roundings_in_a_residual * now_.scaled_rounding;
        if ((excess > 1 && !is_rounding) || !estimate_error(wanted)) break;
        if (wanted.status(now_, solver_status::running) == solver_status::converged)
          return solver_status::converged;
        // This estimate is cautious, so where it alone objects, the general solver has a say.
        if (has_stalled && excess > 1 && now_.error < 0.1) return solver_status::precision_limit;
        excess = larger(excess, now_.error / wanted.error_tolerance());
      }
      if (has_stalled) break;
      before = now_.scaled;
      const int taken = correct(larger(smaller(0.3 / excess, 0.1), 1e-13));
      if (taken < 0) break;
      iterations += taken;
    }
    return solver_status::running;
  }

  CUSP_HOST_DEVICE int correct(double share) {
    const double norm = now_.scaled * scaled_b_norm_;
    system_team::for_each(A_.order, [&](int i) { e_[i] = norm == 0 ? T{} : r_[i] / norm; });
    const int taken = method_.solve(A_, work_, e_, share);
    // The verdict is of the x that the caller gets.
    system_team::for_each(A_.order,
                          [&](int i) { x_[i] = T(V(x_[i] + norm * scaled_unit_ * e_[i])); });
    measure();
    return taken;
  }

  // The error is the scaled residual times a gain, as in solver/detail/error_estimate.h. That comes
  // from Varah's bound or from probes. Returns false if the method cannot solve for a probe.
  CUSP_HOST_DEVICE bool estimate_error(const verdict& wanted) {
    // The residual may lie along the worst mode, of which a probe has only a share.
    const double safety = larger(10.0, 3 * ::sqrt(1.0 * A_.order));
    const double share = (now_.scaled + 0.3 * now_.scaled_rounding) / seen_gain_;
    now_.error = dominance_ > 1e-12 ? 10 * share / dominance_ : HUGE_VAL;
    if (now_.error <= wanted.error_tolerance() && dominance_ > 1e-12) return true;
    // A probe may have little of the worst mode by chance, so a narrow pass takes more.
    const auto by_probes = [&] { return safety * larger(probed_gain_, seen_gain_) * share; };
    while (probes_ < 3 &&
           (probes_ == 0 || (probes_ == 1 ? 300 : 10) * by_probes() > wanted.error_tolerance())) {
      if (!probe()) return false;
    }
    now_.error = smaller(now_.error, by_probes());
    return true;
  }

  // Solves for random numbers with a mean, which lies along most modes that are smooth. Unstable
  // factors and a singular matrix both leave a residual.
  CUSP_HOST_DEVICE bool probe() {
    constexpr double depth = 1e-4;
    const std::uint64_t first = mix_bits(++probes_);
    const auto random = [&](int i) {
      const auto bits = static_cast<int>(mix_bits(first + i) >> 48);
      return (bits % 4 == 0 ? -1 : 1) *
             (1 + bits / 65536.0);  // None is small, for a mode in one row.
    };
    system_team::for_each(A_.order, [&](int i) { e_[i] = random(i); });
    if (method_.solve(A_, work_, e_, depth / 2) < 0) return false;
    const auto sums = system_team::sum(A_.order, [&](int row) {
      const double given = random(row);
      const T left = given - A_.scales[row] * A_.product(row, e_).first;
      return two_sums<two_sums<double, double>, double>{
          {squared_modulus(left), squared_modulus(e_[row])}, given * given};
    });
    probed_gain_ = larger(probed_gain_, ::sqrt(sums.first.second / sums.second));
    return sums.first.first <= depth * depth * sums.second;
  }

  const Method& method_;
  small_system<V> A_;
  const V* b_;
  T *x_, *r_, *e_, *work_;
  double plain_unit_ = 0, scaled_unit_ = 0, b_norm_ = 0, scaled_b_norm_ = 0;
  double dominance_ = 0;  // The least by which a scaled row's diagonal exceeds the rest.
  double seen_gain_ = 0;  // The norm of x over that of the scaled b.
  double probed_gain_ = 0;
  int probes_ = 0;
  solution_measures now_;
};

// What for_each_system calls.
template <class V, class Method>
struct attempt_each {
  Method method;
  pattern_arrays pattern;
  batch_arrays<V> arrays;
  bool is_conjugated;
  batch_goal goal;
  const int* systems;  // If it is null, it takes every system that `stride` divides.
  std::size_t stride;
  batch_outcome* outcomes;

  CUSP_HOST_DEVICE void operator()(std::size_t k, promoted_t<V, double>* work) const {
    const std::size_t s = systems == nullptr ? k * stride : systems[k];
    const small_system<V> A{pattern, arrays.values + s * arrays.values_pitch, is_conjugated,
                            nullptr};
    batch_outcome outcome = small_attempt<V, Method>(method, A, arrays.b + s * arrays.b_pitch, work)
                                .run(goal, arrays.x + s * arrays.x_pitch);
    if (system_team::member() != 0) return;
    outcome.attempts = outcomes[s].attempts + 1;
    outcomes[s] = outcome;
  }
};

CUSP_NAMESPACE_END
