// Estimates the error of an x whose residual is small, and lowers it as far as the tolerance needs.
//
// The error is about the scaled residual times a *gain*, which is the norm of the scaled matrix's
// inverse along the modes that the method leaves. The cheapest evidence that suffices gives the
// gain: b's own solve, the matrix's entries, a shallow probe, or a deep one.
#pragma once

#include <cusp/solver/detail/coupling.h>
#include <cusp/solver/detail/probe.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// What holds for every right-hand side of one matrix and one method. Each is found when needed.
struct known_condition {
  std::optional<coupling_facts> coupling;
  std::optional<probe_result> shallow, deep;
};

template <class Examined, class V = typename Examined::value_type,
          class Space = typename Examined::memory_space>
class error_estimator {
  using system_type = true_residual<Examined>;
  using status = solver_status;
  static constexpr double epsilon = std::numeric_limits<real_t<V>>::epsilon();
  static constexpr bool is_float = epsilon > 1e-10;
  static constexpr double safety = 10;  // For a gain that comes from one sample.

 public:
  double error = HUGE_VAL;  // Relative to x.
  bool is_least = false;    // See solution_measures.
  bool is_singular = false;

  // `method` works on x, and copies of `aside` on the solves that serve only the estimate.
  error_estimator(system_type& system, const verdict& wanted, known_condition& known,
                  corrector<Examined>& method, corrector<Examined> aside)
      : system_(system),
        facts_(system.matrix.facts),
        wanted_(wanted),
        known_(known),
        method_(method),
        aside_(std::move(aside)) {}

  // The next three return the status that x has if it is no answer. That is `precision_limit` only
  // if no method could do better.
  status of_solution() {
    if (const auto gain = cheap_gain()) {
      error = *gain * residual_and_rounding() / x_norm();
      return status::converged;
    }
    const probe_result& probed = probe(known_.deep, deep_probe);
    is_singular = probed.is_singular;
    // `float` cannot tell a singular matrix from many a regular one.
    if (is_singular && is_float) return status::precision_limit;
    if (probed.ending != status::converged)
      return probed.ending == status::precision_limit ? probed.ending : status::stagnation;
    return refine(probed.gains);
  }

  status of_factored_least_squares() {
    system_.measure();
    for (double before = HUGE_VAL; method_.moved < before / 2 && !is_settled();) {
      before = method_.iterations == 0 ? HUGE_VAL : method_.moved;
      if (const status ending = method_.correct(system_, 0); !has_met(ending)) return ending;
    }
    is_least = true;
    error = larger(method_.moved, *sample_rounding(0)) / x_norm();
    // The sparse factors need full rank.
    return method_.set_up.choice.method == method_kind::qr ? status::precision_limit
                                                           : status::stagnation;
  }

  // `must_be_regular` is for a method that would not give the shortest of many solutions.
  status of_iterated_least_squares(bool must_be_regular) {
    const probe_result& probed = probe(known_.deep, deep_probe);
    is_singular = probed.is_singular;
    if (probed.ending != status::converged) return status::stagnation;
    if (is_singular && must_be_regular) return status::stagnation;
    system_.require_measured();
    for (double before = HUGE_VAL;;) {
      const double excess = least_squares_excess(probed.gains);
      if (excess <= 1) return confirm_least_squares();
      if (!(excess < before / 2)) return status::stagnation;
      before = excess;
      method_.normal_tolerance = smaller(method_.normal_tolerance, 1.0) * 0.1 / excess;
      const double share = wanted_.tolerance() * system_.units.plain / system_.norms.plain;
      const status ending = method_.correct(system_, 0.1 * smaller(share, 1 / excess));
      error = HUGE_VAL;
      if (!has_met(ending) && ending != status::least_squares) return ending;
    }
  }

 private:
  static status unless_met(status ending) {
    return has_met(ending) || ending == status::least_squares ? status::stagnation : ending;
  }

  // Where b is orthogonal to the range of A, x is 0 and has no relative error.
  double x_norm() const {
    const double least = std::sqrt(epsilon) * system_.units.plain / facts_.largest_norm;
    return larger(system_.x_norm, least);
  }

  double allowed() const { return wanted_.error_tolerance() * x_norm(); }
  bool is_settled() const { return method_.iterations != 0 && method_.moved <= epsilon * x_norm(); }

  // Rounding errors are far below their bound, since their signs vary.
  double typical_rounding() const { return 0.3 * system_.norms.scaled_rounding; }
  double residual_and_rounding() const { return system_.norms.scaled + typical_rounding(); }

  double seen_gain() const {
    return larger(system_.x_norm / system_.units.scaled, method_.largest_gain);
  }

  const probe_result& probe(std::optional<probe_result>& kept, double depth) {
    if (kept) return *kept;
    // The mean would take Jacobi long to lower, so its shallow probe has none.
    const bool is_centred = depth == shallow_probe &&
                            method_.set_up.choice.preconditioner <= preconditioner_kind::jacobi;
    if (!probe_) probe_.emplace(system_.context, system_.matrix, aside_).start(0, is_centred);
    probe_result result = probe_->run(depth);
    // Noise is outside the range of a matrix that is singular or tall.
    const bool takes_noise = facts_.is_square() && !result.is_singular &&
                             (!facts_.has_null_space || system_.matrix.outside_range);
    if (depth == deep_probe && result.ending == status::converged && takes_noise &&
        !method_.is_exact())
      result.gains.of_noise =
          probe_->gain_of_noise(larger<std::size_t>(5, method_.iterations / 10));
    if (is_centred || depth == deep_probe || result.ending != status::converged) probe_.reset();
    return kept.emplace(result);
  }

  // A gain that shows x to be right with no deep probe, if there is one.
  std::optional<double> cheap_gain() {
    if (method_.is_exact()) return {};
    const auto suffices = [&](double gain) { return gain * residual_and_rounding() <= allowed(); };
    const bool is_large = facts_.rows > 20000;
    // A b with that gain is a probe itself, and leaves so small a residual that only a condition
    // number of over 1e10 could hide an error in it.
    if (is_large && seen_gain() >= 1e5 && suffices(larger(1e10, safety * seen_gain())))
      return safety * seen_gain();

    if (facts_.is_matrix_free) return {};
    if (!known_.coupling) known_.coupling = examine_coupling(system_.context, system_.matrix);
    const coupling_facts& entries = *known_.coupling;
    if (const double gain = gain_by_dominance(entries); suffices(gain)) return gain;
    const bool is_laplacian = facts_.deficient == 0 && entries.contrary_share <= 0.25;
    if (is_laplacian && !is_float) {
      if (const double gain = gain_of_laplacian(entries, is_large); suffices(gain)) return gain;
    }

    const bool may_hide_one_vector = entries.largest_norm > 1e4 * entries.least_norm ||
                                     (is_laplacian && entries.weakest_link < 1e-7) ||
                                     (!facts_.has_null_space && facts_.sums < 1e-6 * facts_.norms);
    if (!is_large || may_hide_one_vector) return {};
    const probe_result& probed = probe(known_.shallow, shallow_probe);
    // It has not reached the smoothest modes, whose gain is larger.
    const double gain = larger(safety * seen_gain(), 300 * probed.gain_between_rounds);
    if (probed.ending != status::converged || probed.is_singular || !suffices(gain)) return {};
    return gain;
  }

  // Varah's bound, with the rows as they are or scaled.
  double gain_by_dominance(const coupling_facts& entries) const {
    if (!(entries.least_scaled_dominance > 10 * rounding_imbalance<V>)) return 1e100;
    const residual_norms& norms = system_.norms;
    const double plain = (norms.plain + norms.plain_rounding) / entries.least_dominance;
    return safety * smaller(plain / residual_and_rounding(), 1 / entries.least_scaled_dominance);
  }

  // With no weak links, a Laplacian's condition number is the square of its distance to a boundary.
  // Multigrid lowers the error in the energy norm, which costs only the root of that, and it copes
  // with weaker links. CG's iterations tell of a part that is further from the boundary.
  double gain_of_laplacian(const coupling_facts& entries, bool is_large) const {
    const auto rows = static_cast<double>(facts_.rows);
    const double distance = smaller(rows, 4 * rows / larger(facts_.anchored, 1.0));
    const bool is_multigrid = method_.set_up.choice.preconditioner == preconditioner_kind::amg;
    // Symmetry is not tested where the options name the method.
    const bool is_hermitian =
        facts_.is_hermitian || method_.set_up.choice.method == method_kind::cg;
    const bool is_even = is_hermitian && entries.weakest_link >= 1e-3 &&
                         entries.largest_norm <= 10 * entries.least_norm;
    const bool suits_multigrid = is_multigrid && is_large && entries.weakest_link >= 1e-7;
    if (!is_even && !suits_multigrid) return 1e100;
    const auto iterations = static_cast<double>(method_.iterations);
    const double by_size =
        is_multigrid && iterations != 0 ? distance * std::sqrt(seen_gain()) : distance * distance;
    return std::max({by_size, safety * seen_gain(), iterations * iterations / 10});
  }

  // The error has a part from the residual, which corrections lower, and one from rounding.
  status refine(const error_gains& probed) {
    const auto gain = [&] {
      return std::max({safety * probed.of_scaled, probed.of_noise, seen_gain()});
    };
    double from_residual = gain() * system_.norms.scaled;
    status ending = status::converged;
    for (double before = HUGE_VAL; from_residual > allowed() / 2 && from_residual < before / 2;) {
      before = from_residual;
      system_.require_measured();
      const auto change = filled(system_.context, system_.x.size(), V{});
      system_type inner = system_for(system_.r, change);
      // The rounding errors in r are outside the range of a singular matrix.
      const double floor = is_singular ? system_.norms.scaled_rounding : 0;
      ending = solve(method_, inner, [&] { return larger(allowed() / (4 * gain()), floor); });
      if (!has_met(ending)) return unless_met(ending);
      blas::axpy(policy_of(system_.context), change, system_.x, V(1));
      system_.measure();
      from_residual = gain() * inner.norms.scaled;
      if (ending == status::precision_limit) from_residual = smaller(from_residual, inner.x_norm);
    }
    std::optional<double> from_rounding =
        larger(gain(), safety * probed.of_noise) * typical_rounding();
    if (*from_rounding > allowed() / 4 && !is_singular) from_rounding = sample_rounding(gain());
    if (!from_rounding) return status::stagnation;
    error = (from_residual + *from_rounding) / x_norm();
    return status::precision_limit;
  }

  // The bound has all rounding errors along the worst mode, so this solves for random ones instead.
  // They are magnified, to stay clear of underflow.
  std::optional<double> sample_rounding(double gain) {
    system_.require_measured();
    const auto& context = system_.context;
    const auto noise = make_scratch<V>(context, system_.b.size());
    const double factor = 1 / std::sqrt(epsilon);
    double largest = 0;
    for (int sample = 0; sample < 2 && largest <= 100 * allowed(); ++sample) {
      const std::uint64_t first = mix_bits(sample + 0x6e6f697365) + system_.matrix.first_row();
      for_each_element(context, noise_step{first, factor}, reads(positions(noise.size())),
                       reads(system_.rounding), writes(noise));
      const auto response = filled(context, system_.x.size(), V{});
      system_type inner = system_for(noise, response);
      corrector<Examined> method = aside_;
      const double most = noise_reduction * inner.norms.scaled;
      const auto target = [&] {
        return smaller(most, larger(inner.x_norm, factor * allowed() / 10) / (3 * gain));
      };
      if (gain == 0) {
        method.correct(inner, 0);
      } else if (!has_met(solve(method, inner, target))) {
        return {};
      }
      largest = larger(largest, 2 * inner.x_norm / factor);
    }
    return largest;
  }

  template <class Vector>
  system_type system_for(const Vector& b, const Vector& x) const {
    system_type inner(system_.context, system_.matrix, {b.data(), b.size()}, {x.data(), x.size()},
                      system_.units);
    if (!method_.is_exact()) inner.solve_fixed_rows();
    inner.measure();
    return inner;
  }

  // Lowers the scaled residual to target(), or ends with `precision_limit` at its rounding errors.
  template <class Target>
  static status solve(corrector<Examined>& method, system_type& inner, Target target) {
    const status ending = method.lower(inner, [&] {
      if (inner.norms.scaled <= target() || inner.is_rounding(1)) return 1.0;
      return larger(0.3 * target() / inner.norms.scaled, 100 * epsilon);
    });
    const bool is_short = ending == status::converged && inner.norms.scaled > target();
    return is_short ? status::precision_limit : ending;
  }

  // Heavy rows dominate the normal equations, so those may hide an error from the estimate too.
  status confirm_least_squares() {
    if (facts_.largest_norm <= 1000 * facts_.least_norm) return status::stagnation;
    const double estimated = std::exchange(error, HUGE_VAL);
    method_.normal_tolerance = 0;
    for (double before = HUGE_VAL;; before = method_.moved) {
      const status ending = method_.correct(system_, 0);
      if (!has_met(ending) && ending != status::least_squares) return ending;
      error = larger(estimated, method_.moved / x_norm());
      if (error <= wanted_.error_tolerance() || !(method_.moved < before / 2))
        return status::stagnation;
    }
  }

  // Sets `error` and `is_least`, and returns the factor by which the worse of them misses.
  double least_squares_excess(const error_gains& gains) {
    const residual_norms& norms = system_.norms;
    const double gradient = gradient_norm(system_, method_.set_up);
    const double from_residual =
        smaller(gains.of_scaled * norms.scaled, gains.of_gradient * gradient);
    error =
        (safety * from_residual + larger(gains.of_scaled, gains.of_noise) * typical_rounding()) /
        x_norm();
    // A part in the range of the root of the tolerance adds only the tolerance to the residual.
    const double tolerance = larger(wanted_.tolerance(), epsilon);
    const double in_range = smaller(norms.plain, safety * gains.of_range * gradient);
    const double range_excess =
        in_range / larger(tolerance * system_.units.plain, std::sqrt(tolerance) * norms.plain);
    is_least = range_excess <= 1;
    return larger(range_excess, error / wanted_.error_tolerance());
  }

  system_type& system_;
  const matrix_facts& facts_;
  const verdict& wanted_;
  known_condition& known_;
  corrector<Examined>& method_;
  const corrector<Examined> aside_;
  std::optional<error_probe<Examined>> probe_;  // A shallow one, which a deep one continues.
};

CUSP_NAMESPACE_END
