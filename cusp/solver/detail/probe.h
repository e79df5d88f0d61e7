// Measures how much error a residual can hide, by a solve whose error is known: A z = 0 from a
// random z. No estimate from b's own solve can do that, since a b that was made by A, as under a
// penalty, holds almost nothing of the modes that A nearly takes to zero.
#pragma once

#include <cusp/solver/detail/corrector.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// The share of z that may be left. A shallow probe takes a few iterations, and sees any sizeable
// subspace that the method is slow to resolve. A deep one sees a single vector too.
constexpr double shallow_probe = 0.03;
constexpr double deep_probe = 1e-5;

// Each is the largest ratio that was seen. They leave out the null space of a singular matrix.
struct error_gains {
  double of_scaled = 0;    // The error over the scaled residual.
  double of_gradient = 0;  // The error over the residual of the normal equations.
  double of_noise = 0;     // The same as the first for a random residual, such as rounding leaves.
  double of_range = 0;     // The plain residual over that of the normal equations.
};

struct probe_result {
  solver_status ending = solver_status::converged;  // Anything else makes the gains too small.
  bool is_singular = false;  // To working precision. z is then a null vector.
  double share_left = 1;     // Of the norm of z.
  error_gains gains;
  double gain_between_rounds = 0;  // As gains.of_scaled, with no allowance for a peak within one.
};

struct start_probe_step {
  std::uint64_t first;
  double mean, amplitude;

  template <class V>
  CUSP_HOST_DEVICE void operator()(std::size_t i, V& z) const {
    using Real = real_t<V>;
    z = Real(amplitude) * (from_random_bits<V>(mix_bits(first + i)) + V(Real(mean - 0.5)));
  }
};

// Random numbers of up to half the sizes, times the factor.
struct noise_step {
  std::uint64_t first;
  double factor;

  template <class V>
  CUSP_HOST_DEVICE void operator()(std::size_t row, double size, V& noise) const {
    noise = V(factor * size * (from_random_bits<double>(mix_bits(first + row)) - 0.5));
  }
};

// A solve for noise must lower it this far, so that the modes with the largest gain show.
constexpr double noise_reduction = 0.03;

struct clear_if_empty_step {
  template <class V>
  CUSP_HOST_DEVICE void operator()(double column_norm, V& z) const {
    if (column_norm == 0) z = V{};
  }
};

struct energy_step {
  template <class V>
  CUSP_HOST_DEVICE two_sums<double, double> operator()(const V& z, const V& r,
                                                       double rounding) const {
    return {real_part(times<promoted_t<V, double>>{}(cusp::conj(z), r)), cusp::abs(z) * rounding};
  }
};

// The norm of the normal equations' residual, (A M)^H r.
template <class Examined>
double gradient_norm(const true_residual<Examined>& system,
                     const typename Examined::set_up_type& set_up) {
  using V = typename Examined::value_type;
  const auto& context = system.context;
  const auto gradient = make_scratch<V>(context, system.x.size());
  if constexpr (Examined::is_whole) {
    if (set_up.choice.method == method_kind::lsqr) {
      (*set_up.A_adjoint)(policy_of(context), system.r, gradient);
      (*set_up.M_adjoint)(policy_of(context), gradient, gradient);
      return system.norm_of(gradient);
    }
  }
  // The method is MINRES, so A is Hermitian.
  system.matrix.multiply(context, {system.r.data(), system.r.size()},
                         {gradient.data(), gradient.size()});
  return system.norm_of(gradient);
}

template <class Examined, class V = typename Examined::value_type,
          class Space = typename Examined::memory_space>
class error_probe {
  static constexpr double epsilon = std::numeric_limits<real_t<V>>::epsilon();

 public:
  error_probe(const context_in<Space>& context, const Examined& matrix, corrector<Examined> method)
      : method_(std::move(method)),
        b_(filled(context, matrix.own_rows().num_rows, V{})),
        z_(context, matrix.own_columns()),
        amplitude_(1 / std::sqrt(std::sqrt(matrix.facts.least_norm)) /
                   std::sqrt(std::sqrt(matrix.facts.largest_norm))),
        system_(context, matrix, {b_.data(), b_.size()}, {z_.data(), z_.size()},
                {amplitude_ * matrix.facts.largest_norm, amplitude_}) {}

  range<V*> z() const { return system_.x; }

  // z has a mean, which lies along most modes that are smooth, unless `is_centred`. If it
  // `polishes`, a null vector is taken to full precision.
  void start(std::uint64_t seed, bool is_centred, bool polishes = false) {
    const auto& context = system_.context;
    const std::uint64_t first = mix_bits(seed + 0x70726f6265) + system_.matrix.first_row();
    for_each_element(context, start_probe_step{first, is_centred ? 0 : 0.5, amplitude_},
                     reads(positions(z_.size())), writes(z_));
    if constexpr (Examined::is_whole) {
      const auto& column_norms = method_.set_up.column_norms;
      if (!column_norms.empty())
        for_each_element(context, clear_if_empty_step{}, reads(column_norms), updates(z_));
    }
    system_.solve_fixed_rows();
    system_.measure();
    first_norm_ = system_.x_norm;
    polishes_ = polishes;
    note_gains();
  }

  // Goes on until `depth` of z is left.
  probe_result run(double depth) {
    if (first_norm_ == 0) return {};
    probe_result result;
    result.ending = method_.lower(system_, [&] {
      result.share_left = system_.x_norm / first_norm_;
      if (rounds_noted_ != rounds_) note_gains();
      if (result.share_left <= depth) return 1.0;
      // An exact solve goes on, since it has more digits than a `float` residual.
      result.is_singular =
          !method_.is_exact() && (system_.is_rounding(1) || (!polishes_ && has_no_energy()));
      return result.is_singular ? 1 : next_reduction(depth / result.share_left);
    });
    result.gains = from_moves_;
    if (!result.is_singular) {
      result.gains.of_scaled = larger(from_moves_.of_scaled, from_z_.of_scaled);
      result.gains.of_gradient = larger(from_moves_.of_gradient, from_z_.of_gradient);
    }
    result.gain_between_rounds = from_z_.of_scaled;
    return result;
  }

  // A good preconditioner lowers even the modes that A nearly takes to zero, so z need not show
  // their gain. Rounding errors have it all the same, and a few iterations show it. It spoils z.
  double gain_of_noise(std::size_t iterations) {
    method_.limit_to(iterations);
    const auto& context = system_.context;
    const std::uint64_t first = mix_bits(0x6761696e) + system_.matrix.first_row();
    for_each_element(context, noise_step{first, amplitude_}, reads(positions(b_.size())),
                     reads(system_.matrix.rows.norms), writes(b_));
    fill_elements(context, z_, V{});
    system_.measure();
    const double size = system_.norms.scaled;
    system_.solve_fixed_rows();
    system_.measure();
    method_.lower(system_, [&] {
      const double scaled = system_.norms.scaled;
      return scaled <= noise_reduction * size ? 1 : 0.5 * noise_reduction * size / scaled;
    });
    return size == 0 || !is_finite(system_.x_norm) ? 0 : system_.x_norm / size;
  }

 private:
  // The error in z^H A z is of second order, so it shows a null vector of a Hermitian matrix long
  // before the residual reaches its rounding errors, where CG may diverge.
  bool has_no_energy() const {
    if (!system_.matrix.facts.is_hermitian || !system_.is_rounding(std::pow(epsilon, -0.4)))
      return false;
    const auto sums = system_.matrix.sum(sum_elements(system_.context, energy_step{}, reads(z_),
                                                      reads(system_.r), reads(system_.rounding)));
    return std::abs(sums.first) <= sums.second / 2;
  }

  // The gains are seen only between rounds, so those are short. None goes below the rounding
  // errors, which a singular matrix cannot lower.
  double next_reduction(double still_needed) {
    const bool is_long = rounds_++ == 0 && !method_.set_up.choice.minimises() && epsilon < 1e-10;
    const double wanted = std::clamp(0.3 * still_needed, is_long ? 1e-4 : 1e-3, 0.1);
    const residual_norms& now = system_.norms;
    const double floor = now.scaled == 0 ? 1 : 0.5 * now.scaled_rounding / now.scaled;
    return reduction_ = smaller(larger(wanted, floor), 0.4);
  }

  // z moved while the residual was somewhere between its last two values. After the first round,
  // which mostly removes rough modes, that is taken to be halfway.
  void note_gains() {
    const double scaled = system_.norms.scaled;
    const double gradient =
        method_.set_up.choice.minimises() ? gradient_norm(system_, method_.set_up) : 0;
    const auto raise = [](double& gain, double error, double residual) {
      if (residual != 0) gain = larger(gain, error / residual);
    };
    raise(from_z_.of_scaled, system_.x_norm, scaled);
    raise(from_z_.of_gradient, system_.x_norm, gradient);
    raise(from_moves_.of_range, system_.norms.plain, gradient);
    if (rounds_ != 0) {
      const double fall = rounds_ == 1 ? 1 : reduction_;
      raise(from_moves_.of_scaled, method_.moved, last_scaled_ * std::sqrt(fall));
      raise(from_moves_.of_gradient, method_.moved, last_gradient_ * fall);
    }
    rounds_noted_ = rounds_;
    last_scaled_ = scaled;
    last_gradient_ = gradient;
  }

  corrector<Examined> method_;
  scratch<V, context_in<Space>> b_, z_;
  double amplitude_;  // It keeps both z and A z within the range of `float`.
  true_residual<Examined> system_;
  error_gains from_moves_, from_z_;
  bool polishes_ = false;
  int rounds_ = 0, rounds_noted_ = 0;
  double first_norm_ = 0;
  double reduction_ = 1, last_scaled_ = 0, last_gradient_ = 0;
};

enum class null_search : std::uint8_t { has_added, is_in_vain, needs_better_method };

// Adds the matrix's null vectors to its null space, unless there are too many.
template <class Context, class Examined>
null_search add_null_vectors(const Context& context, Examined& matrix,
                             const corrector<Examined>& method) {
  constexpr std::size_t most = 16;
  const auto known = matrix.null_space;
  null_search outcome = null_search::is_in_vain;
  for (std::size_t found = 0; found <= most; ++found) {
    error_probe<Examined> probe(context, matrix, method);
    probe.start(found, false, true);
    const probe_result result = probe.run(deep_probe);
    if (result.ending != solver_status::converged) {
      outcome = null_search::needs_better_method;
      break;
    }
    if (!result.is_singular) return found == 0 ? outcome : null_search::has_added;
    // The first vector has taken z's mean, so what is left tells the dimension, roughly.
    const double dimension = result.share_left * result.share_left * matrix.facts.columns;
    if (found != 0 && dimension > 50 * most) break;
    matrix.null_space.add(context, probe.z());
  }
  matrix.null_space = known;
  return outcome;
}

CUSP_NAMESPACE_END
