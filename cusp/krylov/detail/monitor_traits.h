// What a solver may assume about its monitor.
#pragma once

#include <cusp/monitor.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Only exact types count, because a subclass may override anything.
template <class Monitor, class Real>
constexpr bool is_library_monitor = false;
template <template <class> class Monitor, class V>
inline constexpr bool is_library_monitor<Monitor<V>, real_t<V>> =
    is_one_of<Monitor<V>, monitor<V>, default_monitor<V>, verbose_monitor<V>,
              convergence_monitor<V>>;

template <class V>
monitor<V>* as_monitor(monitor<V>* derived_monitor) {
  return derived_monitor;
}
inline std::nullptr_t as_monitor(...) {
  return nullptr;
}

template <class Monitor>
constexpr bool is_derived_monitor =
    !std::is_null_pointer_v<decltype(as_monitor(std::declval<Monitor*>()))>;

// What the solvers tell a monitor of ours, or of a class that derives from it; see its private
// part.
struct monitor_access {
  template <class V, class Policy, class Vector>
  static void begin(monitor<V>& own, Policy& exec, const Vector& b,
                    typename monitor<V>::Wide b_norm,
                    typename monitor<V>::Wide first_residual_norm) {
    own.see_right_side(exec, b);
    own.begin(b_norm, first_residual_norm);
  }

  template <class V, class Policy, class Vector>
  static void see_residual(monitor<V>& own, Policy& exec, const Vector& r,
                           typename monitor<V>::Wide unit = 1) {
    own.see_residual(exec, r, unit);
  }

  template <class V>
  static bool record(monitor<V>& own, typename monitor<V>::Wide norm) {
    return own.record(norm);
  }

  template <class V>
  static void conclude(monitor<V>& own, typename monitor<V>::Wide true_residual_norm,
                       solver_status failure = solver_status::running) {
    own.conclude(true_residual_norm, failure);
  }

  template <class V>
  static void use_unit_norm(monitor<V>& own) {
    own.use_unit_norm();
  }

  template <class V>
  static void show_progress(const monitor<V>& own, typename monitor<V>::Real norm) {
    own.show_progress(norm);
  }

  // Has each check come right after its iteration, with x as it then is.
  template <class V>
  static void let_read_x(monitor<V>& own) {
    own.reads_x_ = true;
  }

  template <class V>
  static bool reads_x(const monitor<V>& own) {
    return own.reads_x_;
  }
};

// Whether a monitor's own finished() takes a policy.
template <class Monitor, class Policy, class Vector, class = void>
constexpr bool takes_policy = false;
template <class Monitor, class Policy, class Vector>
inline constexpr bool takes_policy<Monitor, Policy, Vector,
                                   std::void_t<decltype(std::declval<Monitor&>().finished(
                                       std::declval<Policy&>(), std::declval<Vector&>()))>> = true;

// Shows a monitor the residual, on the policy's stream if it can follow that.
template <class Monitor, class Policy, class Context, class Vector>
bool is_finished_with(Monitor& monitor, [[maybe_unused]] Policy& exec,
                      [[maybe_unused]] const Context& context, const Vector& r) {
  if constexpr (takes_policy<Monitor, Policy, const Vector>) {
    return monitor.finished(exec, r);
  } else {
    bool finished = false;
    context.call_out([&] { finished = monitor.finished(r); });
    return finished;
  }
}

// A monitor of the user's gets the norm as a host array.
template <class V, class Monitor, class Real>
bool is_finished_at(Monitor& monitor, Real norm) {
  using array = array1d<V, host_memory>;
  if constexpr (is_library_monitor<Monitor, Real>) {
    return monitor_access::record(monitor, norm);
  } else if constexpr (takes_policy<Monitor, host_memory, const array>) {
    host_memory exec;
    return monitor.finished(exec, array(1, norm));
  } else {
    return monitor.finished(array(1, norm));
  }
}

CUSP_NAMESPACE_END
