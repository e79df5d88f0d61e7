// The sweeps of one visit to a level. Either kind has the iterate at `x` and a work vector at
// `spare`. smooth() may move both, and after the post-smoothing, finish() leaves x in the result.
#pragma once

#include <cusp/detail/backend/context_policy.h>
#include <cusp/precond/amg/detail/columns.h>
#include <cusp/precond/amg/detail/smoother_weights.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// The type of `level::smoother` where the user has chosen none. The level's plan has its data.
struct built_in_smoother {};

// `Visit` gives the context, the level, its matrix and its SpMV; see level_visit in cycle.h.
//
// Each sweep, or half of one, is one SpMV into the other of two vectors, and the first iterate
// is placed so that the last sweep writes the result.
template <class V, class Visit>
struct built_in_sweeps {
  const Visit& visit;
  V* x = visit.is_zero ? visit.work : visit.result;
  V* spare = visit.is_zero ? visit.result : visit.work;
  bool is_after = false;

  // The weights of the first sweep from zero. The level above applies them as it restricts.
  static chebyshev_epilogue<V> first_sweep(const Visit& visit) {
    const auto& plan = visit.level().plan;
    chebyshev_epilogue<V> sweep{};
    sweep.reciprocals = raw_cbegin(plan.weights) + (plan.weights.size() - visit.rows());
    sweep.weight = static_cast<real_t<V>>(
        sweep_scalars(visit.options().smoother, plan.spectral_radius, 0).weight);
    return sweep;
  }

  void start() { visit.columns.start(visit.context, visit.rows(), first_sweep(visit), visit.b, x); }

  // Fine-coarse relaxation has the F-points next to the correction, so that the cycle is symmetric.
  void smooth(bool is_zero) {
    if (is_zero && !visit.has_first_sweep()) start();
    const std::size_t done = is_zero ? 1 : 0;
    const std::size_t sweeps = visit.options().sweeps;
    if (visit.level().plan.weights.size() == visit.rows()) return sweep(0, done, sweeps);
    const std::size_t first_set = std::exchange(is_after, true) ? 0 : 1;
    for (std::size_t half = done; half < 2 * sweeps; ++half) sweep((first_set + half) % 2, 0, 1);
  }

  void sweep(std::size_t set, std::size_t first, std::size_t last) {
    const auto& plan = visit.level().plan;
    chebyshev_products(
        raw_cbegin(plan.weights) + set * visit.rows(), visit.b, x, spare, first, last,
        [&](std::size_t k) {
          return sweep_scalars(visit.options().smoother, plan.spectral_radius, k);
        },
        [&](const chebyshev_epilogue<V>& step) { visit.multiply({cycle_job::smooth, step}); });
  }

  static void finish() {}
};

// A smoother object, which works on the level's own arrays. It follows the stream if its calls take
// a policy first, and otherwise they run on the default stream between two waits.
template <class V, class Visit>
struct user_sweeps {
  const Visit& visit;
  V* x = nullptr;
  V* spare = raw_begin(visit.level().residual);

  void smooth(bool is_zero) {
    const auto& level = visit.level();
    if (x == nullptr) {
      require_product_shape("cusp::multilevel", visit.matrix(), level.x, level.b);
      require_same_size("cusp::multilevel", level.x, level.residual);
      copy_elements(visit.context, range{visit.b, level.b.size()}, level.b);
      is_zero ? fill_elements(visit.context, level.x, V{})
              : copy_elements(visit.context, range{visit.result, level.x.size()}, level.x);
    }
    if (is_zero) {
      call([](auto& smoother, auto&... a) -> decltype(void(smoother.presmooth(a...))) {
        smoother.presmooth(a...);
      });
    } else {
      call([](auto& smoother, auto&... a) -> decltype(void(smoother.postsmooth(a...))) {
        smoother.postsmooth(a...);
      });
    }
    x = raw_begin(level.x);
  }

  void finish() const {
    copy_elements(visit.context, visit.level().x, range{visit.result, visit.level().x.size()});
  }

  template <class Sweep>
  void call(Sweep sweep) const {
    const auto& level = visit.level();
    [[maybe_unused]] auto exec = policy_of(visit.context);
    if constexpr (std::is_invocable_v<Sweep, decltype((level.smoother)), decltype((exec)),
                                      decltype(visit.matrix()), decltype((level.b)),
                                      decltype((level.x))>) {
      sweep(level.smoother, exec, visit.matrix(), level.b, level.x);
    } else {
      visit.context.call_out([&] { sweep(level.smoother, visit.matrix(), level.b, level.x); });
    }
  }
};

CUSP_NAMESPACE_END
