// GMRES and flexible GMRES. The basis grows beside the vectors, and the host solves the small least
// squares problem. x changes only after a cycle, so steps queued past the last one do no harm.
#pragma once

#include <cusp/krylov/detail/arnoldi_basis.h>
#include <cusp/krylov/detail/solver_run.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Minimises ||norm e_1 - H y|| by Givens rotations, a column of H at a time.
template <class V>
class hessenberg_least_squares {
  using Real = real_t<V>;

 public:
  explicit hessenberg_least_squares(Real norm) : right_{V(norm)} {}

  std::size_t columns() const { return triangle_.size(); }
  Real residual_norm() const { return cusp::abs(right_.back()); }

  // Returns why the column could not be added, or solver_status::running.
  solver_status add(const V* column) {
    const std::size_t j = columns();
    std::vector<V> h(column, column + j + 2);
    Real size = 0;
    for (const V& element : h) size += cusp::abs(element);
    if (!is_finite(size)) return solver_status::not_finite;
    for (std::size_t i = 0; i < j; ++i) rotate(rotations_[i], h[i], h[i + 1]);
    const Real diagonal = std::hypot(cusp::abs(h[j]), cusp::abs(h[j + 1]));
    if (diagonal <= 4 * std::numeric_limits<Real>::epsilon() * size)
      return solver_status::breakdown;
    rotations_.push_back({h[j] / diagonal, h[j + 1] / diagonal});
    right_.emplace_back();
    rotate(rotations_[j], right_[j], right_[j + 1]);
    h[j] = diagonal;
    triangle_.push_back(std::move(h));
    return solver_status::running;
  }

  std::vector<V> solution() const {
    std::vector<V> y(right_.begin(), right_.end() - 1);
    for (std::size_t j = y.size(); j-- != 0;) {
      y[j] /= triangle_[j][j];
      for (std::size_t i = 0; i < j; ++i) y[i] -= triangle_[j][i] * y[j];
    }
    return y;
  }

 private:
  struct rotation {
    V c, s;
  };

  static void rotate(const rotation& by, V& upper, V& lower) {
    const V old = upper;
    upper = cusp::conj(by.c) * old + cusp::conj(by.s) * lower;
    lower = by.c * lower - by.s * old;
  }

  std::vector<std::vector<V>> triangle_;
  std::vector<rotation> rotations_;
  std::vector<V> right_;
};

// Half the steps that the last rate of convergence would need, or 1 if the host must see each.
template <class Run, class Monitor>
std::size_t steps_to_queue([[maybe_unused]] const Run& run,
                           [[maybe_unused]] const Monitor& monitor) {
  if constexpr (Run::is_trusted) {
    if (!run.queues_ahead()) return 1;
    const std::size_t count = monitor.residuals.size(), span = smaller<std::size_t>(count - 1, 4);
    const double rate =
        std::log(monitor.residuals[count - 1] / monitor.residuals[count - 1 - span]);
    const double needed =
        static_cast<double>(span) * std::log(monitor.tolerance() / monitor.residual_norm()) / rate;
    const double most = 2.0 * static_cast<double>(count);
    return static_cast<std::size_t>(needed > 0 ? std::clamp(needed / 2, 1.0, most) : most);
  } else {
    return 1;
  }
}

template <bool IsFlexible, class Policy, class Matrix, class X, class B, class Monitor,
          class Preconditioner>
void solve_in_cycles(const char* function, Policy& exec, const Matrix& A, X& x, const B& b,
                     std::size_t restart, Monitor& monitor, const Preconditioner& M) {
  using Run = solver_run<no_scalars, Policy, Matrix, X, Monitor, Preconditioner>;
  using V = typename Run::value_type;
  using Real = real_t<V>;
  Run run(function, exec, A, x, b, monitor, M);
  auto& ranks = run.ranks;
  ranks.require_same(function, "restart", restart);
  if (restart == 0) fail(function, "restart must be at least 1");
  const auto is_finished = [&](Real norm) {
    return run.decide([&] { return is_finished_at<V>(monitor, norm); });
  };
  auto u = run.make_vector(), w = run.make_vector();
  typename Run::preconditioned_vector z(run, u);
  if (!run.start(b, w, u, is_finished)) return run.conclude(b, w, u);

  restart = smaller(restart, x.size());
  if constexpr (Run::fuses_monitor)
    restart = smaller(restart, monitor.iteration_limit() - monitor.iteration_count());
  std::optional<arnoldi_basis<V, typename Run::context_type, ranks_t<X>>> made;
  scratch<V, typename Run::context_type> kept_z;
  auto& own_u = local_part(u);
  ranks.together([&] {
    made.emplace(function, run.context, ranks, own_u.size(), restart);
    kept_z = {run.context, IsFlexible ? restart * made->stride() : 0};
  });
  const auto& basis = *made;
  const auto keep = [&](const auto& from, V* to) {
    ranks.attempt([&] { copy_elements(run.context, local_part(from), range{to, own_u.size()}); });
  };

  // Where the rows' scale is at fault, their weights become a preconditioner in front of M.
  std::optional<row_weights<Run>> rows;
  std::optional<typename Run::vector> weighted;
  const auto precondition_u = [&]() -> const typename Run::vector& {
    if (weighted) blas::xmy(exec, rows->weights, u, *weighted);
    const auto& given = weighted ? *weighted : u;
    run.precondition(given, *z);
    return Run::skips_preconditioner ? given : *z;
  };
  Real norm = run.last_state().first_norm;
  std::size_t products = 0;
  // A cycle: Arnoldi builds Q and H with A M Q_k = Q_(k+1) H from q_1 = r / ||r||. Then y minimises
  // || ||r|| e_1 - H y ||, and x += M Q_k y.
  for (;;) {
    blas::axpby(exec, w, w, u, V(1 / norm), V{});
    keep(u, basis.vector(0));
    hessenberg_least_squares<V> problem(norm);
    solver_status failure = solver_status::running;
    bool estimate_is_final = false, is_exhausted = false;
    std::size_t steps = restart;
    if constexpr (Run::fuses_monitor)
      steps = smaller(steps, monitor.iteration_limit() - monitor.iteration_count());

    for (std::size_t begun = 0; problem.columns() < steps && !estimate_is_final && !is_exhausted;) {
      for (const std::size_t last = smaller(steps, begun + steps_to_queue(run, monitor));
           begun < last; ++begun) {
        run.consider_encoding(products++);
        const auto& direction = precondition_u();
        if (IsFlexible) keep(direction, kept_z.data() + begun * basis.stride());
        run.multiply(direction, w);
        basis.extend(begun, raw_begin(own_u), raw_cbegin(local_part(w)));
      }
      const bool completes = !run.queues_ahead() || begun == steps;
      if (completes) basis.complete(begun);
      const auto columns = basis.fetch_columns(problem.columns(), completes ? begun : begun - 1);
      for (std::size_t at = 0; at < columns.size() && !estimate_is_final && !is_exhausted;
           at += basis.pitch()) {
        failure = problem.add(&columns[at]);
        is_exhausted = failure != solver_status::running || columns[at + problem.columns()] == V{};
        if (failure != solver_status::running) break;
        ++monitor;
        estimate_is_final = is_finished(problem.residual_norm());
      }
    }

    if (problem.columns() != 0) {
      ranks.attempt([&] {
        basis.combine(IsFlexible ? kept_z.data() : basis.vector(0), problem.solution(),
                      raw_begin(own_u));
      });
      blas::axpy(exec, IsFlexible ? u : precondition_u(), x, V(1));
    }
    const Real before = std::exchange(norm, run.residual(b, w, u));
    if (is_finished(norm) || norm == 0) return run.conclude(norm, solver_status::running);
    if (!rows && is_finite(norm) && (estimate_is_final || is_exhausted || norm > before)) {
      rows.emplace(run);
      if (rows->are_in_range() && (rows->are_uneven() || is_extreme(rows->largest_norm))) {
        // Among even rows, the estimates' scatter would only slow the solve.
        if (!rows->are_uneven()) blas::fill(exec, rows->weights, V(1 / rows->largest_norm));
        weighted = run.make_vector();
        continue;
      }
    }
    if (failure == solver_status::not_finite || !is_finite(norm))
      return run.conclude(norm, solver_status::not_finite);
    if ((estimate_is_final || is_exhausted) && norm > Real(0.99) * before) {
      return run.conclude(
          norm, failure == solver_status::running ? solver_status::precision_limit : failure);
    }
  }
}

CUSP_NAMESPACE_END
