// The sweeps of one visit to a level. Either kind has the iterate at `x` and a work vector at
// `spare`. smooth() may move both, and after the post-smoothing, finish() leaves x in the result.
#pragma once

#include <cusp/detail/amg/cycle_matrix.h>
#include <cusp/detail/backend/context_policy.h>
#include <cusp/multilevel/cycle_options.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// The type of `level::smoother` where the user has chosen none. The level's plan has its data.
struct built_in_smoother {};

// `Visit` gives the context, the level, its matrix and its SpMV; see level_visit in cycle.h.
//
// Jacobi or Chebyshev. Each sweep is one SpMV into the other of two vectors, and the first iterate
// is placed so that the last sweep writes the result.
template <class V, class Visit>
struct built_in_sweeps {
  const Visit& visit;
  scratch<V, decltype(Visit::context)> other{visit.context, visit.level().plan.reciprocals.size()};
  V* x = visit.is_zero ? other.data() : visit.result;
  V* spare = visit.is_zero ? visit.result : other.data();

  void smooth(bool is_zero) {
    const cycle_options& options = visit.options();
    const auto weights_of = [&, rho = visit.level().plan.spectral_radius](std::size_t k) {
      return options.smoother == smoother_kind::jacobi
                 ? chebyshev_weights{0, 4 / (3 * rho)}
                 : chebyshev_step_weights(rho / 10, 1.1 * rho, k);
    };
    chebyshev_iteration(visit.context, visit.level().plan.reciprocals, visit.b, x, spare, is_zero,
                        options.sweeps, weights_of, [&](const chebyshev_epilogue<V>& sweep) {
                          visit.multiply({cycle_job::smooth, sweep});
                        });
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
