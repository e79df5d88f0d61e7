// Several right-hand sides. A group of them makes its method's first run together, and each is then
// judged alone, and corrected or retried if it must be.
#pragma once

#include <cusp/krylov/detail/lockstep.h>
#include <cusp/solver/detail/engine.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class V>
struct system_vectors {
  engine_vectors given;
  std::size_t rows, columns;  // Of the matrix.

  std::size_t count() const { return given.count; }
  range<const V*> b(std::size_t j) const {
    return {static_cast<const V*>(given.b) + j * given.b_pitch, rows};
  }
  range<V*> x(std::size_t j) const {
    return {static_cast<V*>(given.x) + j * given.x_pitch, columns};
  }
};

template <class V>
struct add_column_step {
  dense_elements<const V*> column;
  double factor;

  CUSP_HOST_DEVICE void operator()(std::size_t row, V& x) const {
    x += V(factor * promoted_t<V, double>(column(row, 0)));
  }
};

// The method for several columns at once, or `automatic` if they are quicker in turn.
inline method_kind method_together(const matrix_facts& A, const candidate& choice,
                                   const solver_options& options) {
  if (choice.method == method_kind::direct) return choice.method;
  const bool has_long_rows = gains_from_interleaving(A.rows, A.entries, A.is_on_gpu);
  if (choice.preconditioner != preconditioner_kind::amg && !has_long_rows)
    return method_kind::automatic;
  if (choice.method == method_kind::cg || choice.method == method_kind::bicgstab)
    return choice.method;
  // GMRES would read each column's own basis, which nothing shares.
  const bool may_stand_in = choice.method == method_kind::gmres && options.method != choice.method;
  return may_stand_in ? method_kind::bicgstab : method_kind::automatic;
}

template <class I, class V, class Space>
class column_group {
  using Context = context_in<Space>;
  using Examined = examined_matrix<I, V, Space>;

 public:
  std::vector<head_start<V>> starts;  // It is empty if the next column is to be solved alone.

  // Takes some of the columns from `first` on.
  column_group(const Context& context, solver_engine<Examined>& engine,
               const solver_options& options, const system_vectors<V>& vectors, std::size_t first)
      : context_(context),
        engine_(engine),
        options_(engine.filled_in(options)),
        rows_(vectors.rows) {
    const std::size_t left = vectors.count() - first;
    const std::size_t count = interleaving<V, Context>::group_size(rows_, left);
    const matrix_facts& facts = engine.examined().facts;
    if (left < fewest_interleaved || options.callback || options_.max_iterations == 0U ||
        !facts.is_square() || facts.is_matrix_free || facts.not_finite || facts.norms == 0)
      return;
    const auto* const set_up = engine.prepare_for(context, options, left);
    if (set_up == nullptr || (count < fewest_interleaved && !set_up->choice.is_exact())) return;
    const method_kind method = method_together(facts, set_up->choice, options);
    if (method == method_kind::automatic) return;
    const stopwatch clock;
    try {
      const auto M = set_up->M->interleaved(context, engine.examined().own_rows());
      if (!M) return;
      starts.assign(count, {set_up->choice, method});
      run(M, options, vectors, first);
    } catch (const std::bad_alloc&) {
      starts.clear();  // One column needs far less memory.
      x_ = {};
      return;
    }
    for (head_start<V>& one : starts) one.seconds = clock.seconds() / static_cast<double>(count);
    starts.back().is_last = true;
  }

 private:
  struct column_goal {
    double b_norm, target;
    progress_watch watch;
  };

  void run(const interleaved_map<V>& M, const solver_options& options,
           const system_vectors<V>& vectors, std::size_t first) {
    x_ = make_scratch<V>(context_, rows_ * starts.size());
    const auto residuals = make_scratch<V>(context_, x_.size());
    std::vector<double> norms(starts.size());
    for (std::size_t k = 0; k < starts.size(); ++k) {
      starts[k].x = {x_.data() + k * rows_, rows_};
      norms[k] = begin(starts[k], options, vectors.b(first + k), vectors.x(first + k),
                       {residuals.data() + k * rows_, rows_});
    }
    const dense_elements<const V*> r{residuals.data(), rows_, starts.size(), 1, rows_};
    const auto take = [&](std::size_t k, const dense_elements<const V*>& change, double factor) {
      for_each_element(context_, add_column_step<V>{change, factor}, reads(positions(rows_)),
                       updates(starts[k].x));
    };
    const auto goes_on = [&](std::size_t k, std::size_t iteration, double norm) {
      return note(starts[k], goals_[k], iteration, norm);
    };
    const auto A = interleaved_product(context_, rows_of(engine_.examined().own_rows()));
    lockstep<V, Context> columns(context_, A, M, r, norms, {goes_on, take});
    const method_kind method = starts[0].method;
    method == method_kind::direct ? columns.apply_once()
    : method == method_kind::cg   ? columns.cg()
                                  : columns.bicgstab();
  }

  // Sets the start's x and its residual r, and returns the norm of that. It is 0 for a column that
  // is left to its own solve, since it is solved already, or its input is not finite.
  double begin(head_start<V>& start, const solver_options& options, range<const V*> b,
               range<V*> guess, range<V*> r) {
    const Examined& matrix = engine_.examined();
    const double b_norm = matrix.norm(context_, b);
    const double guess_norm = matrix.norm(context_, {guess.first, rows_});
    const verdict wanted = engine_.verdict_for(options, b_norm);
    const bool is_usable = std::isnormal(b_norm) && is_finite(guess_norm);
    double target = wanted.tolerance() * b_norm;
    double norm = is_usable ? b_norm : 0;
    copy_elements(context_, guess, start.x);
    if (!is_usable || (guess_norm == 0 && !matrix.facts.has_null_space &&
                       matrix.facts.count(equation_kind::fixed) == 0)) {
      copy_elements(context_, b, r);
    } else {
      using system_type = true_residual<Examined>;
      system_type system(context_, matrix, b, start.x,
                         system_type::units_of(context_, matrix, b, b_norm));
      if (guess_norm != 0) system.drop_bad_guess();
      system.solve_fixed_rows();
      system.measure();
      norm = system.norms.plain;
      // Under a penalty the plain residual is small already, and the scaled one sets the target.
      const double share = wanted.tolerance() * system.units.scaled / system.norms.scaled;
      if (norm <= target && options.scale_rows && room_for_scaled_rows * share < 1) {
        system.drop_rounding();
        norm = system.norm_of(system.r);
        target = share * norm;
      }
      copy_elements(context_, system.r, r);
    }
    goals_.push_back(
        {b_norm, target, {start.choice, options.restart, target, *options_.max_iterations}});
    if (!std::isnormal(norm) || norm <= target) return 0;
    start.history.emplace_back(0, norm / b_norm);
    return goals_.back().watch.is_hopeless(0, norm) ? 0 : norm;
  }

  // Returns whether the column goes on. One that is given up keeps the status `running`.
  bool note(head_start<V>& start, column_goal& goal, std::size_t iteration, double norm) const {
    start.iterations = iteration;
    if (start.choice.is_exact()) {
      start.history.clear();
    } else {
      start.history.emplace_back(iteration, norm / goal.b_norm);
      if (options_.on_progress) options_.on_progress(iteration, norm / goal.b_norm);
    }
    if (!is_finite(norm)) return false;
    if (norm <= goal.target) {
      start.ending = solver_status::converged;
    } else if (iteration >= *options_.max_iterations) {
      start.ending = solver_status::iteration_limit;
    }
    return start.ending == solver_status::running && !goal.watch.is_hopeless(iteration, norm);
  }

  Context context_;
  const solver_engine<Examined>& engine_;
  solver_options options_;
  std::size_t rows_;
  scratch<V, Context> x_;
  std::vector<column_goal> goals_;
};

// Returns a report for each column, up to the first that a callback stops.
template <class Examined, class I, class V, class Space>
std::vector<solver_report> solve_columns(const context_in<Space>& context,
                                         solver_engine<Examined, I, V, Space>& engine,
                                         const solver_options& options,
                                         const system_vectors<V>& vectors) {
  std::vector<solver_report> reports;
  reports.reserve(vectors.count());
  const auto solve_next = [&](const head_start<V>* start) {
    const std::size_t j = reports.size();
    reports.push_back(engine.solve(context, options, vectors.b(j), vectors.x(j), start));
  };
  while (reports.size() < vectors.count() &&
         (reports.empty() || reports.back().status != solver_status::stopped)) {
    if constexpr (Examined::is_whole) {
      const column_group<I, V, Space> group(context, engine, options, vectors, reports.size());
      for (const head_start<V>& start : group.starts)
        solve_next(start.ending == solver_status::running ? nullptr : &start);
      if (!group.starts.empty()) continue;
    }
    solve_next(nullptr);
  }
  return reports;
}

CUSP_NAMESPACE_END
