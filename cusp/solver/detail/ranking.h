// Which methods suit a system, in which order, and how long to bear with each. It counts work and
// never reads a clock, so a solve gives the same bits on every run.
#pragma once

#include <cusp/solver/detail/placement.h>

#include <algorithm>
#include <utility>

namespace cusp::detail {

class ranking {
  using method = method_kind;
  using with = preconditioner_kind;

 public:
  std::vector<candidate> candidates;

  ranking(const matrix_facts& A, const solver_options& options) : A_(A), options_(options) {
    const with given = A.has_user_preconditioner ? with::user : options.preconditioner;
    const bool has_method = options.method != method::automatic;
    const bool has_preconditioner = given != with::automatic;
    if (row_of(options.method).has(trait::is_exact)) {
      candidates.push_back({options.method, with::none, "as the options say"});
      candidates.back().is_sure = true;
      if (options.method == method::direct) add_methods_for_singular();
    } else if (has_method && has_preconditioner) {
      candidates.push_back({options.method, given, "as the options say"});
    } else if (!A.is_square() || options.method == method::lsqr) {
      add_least_squares(A.is_square() ? "as the options say" : "the matrix is not square",
                        !has_method && !has_preconditioner);
    } else if (has_preconditioner) {
      choose_methods(given);
    } else {
      A.has_entries ? choose_both() : choose_methods(with::none);
      has_method ? keep_to(options.method) : place_factors();
      // These have no factorisation to end with.
      if (!has_method && (A.is_distributed || (A.is_matrix_free && A.has_entries)))
        add({method::gmres, with::none, "no preconditioner suits"});
    }
  }

  // Whether the choice depends on the matrix's symmetry.
  static bool needs_symmetry(const solver_options& options) {
    return options.method == method::automatic || (options.preconditioner == with::automatic &&
                                                   !row_of(options.method).has(trait::is_exact));
  }

  // Small enough that no iteration is worth trying first.
  static bool is_qr_quick(const matrix_facts& A) {
    const double quick = std::clamp(600.0 * static_cast<double>(A.entries), 5e7, 2e9);
    return !A.is_matrix_free && dense_qr_operations(A.rows, A.columns) <= quick;
  }

 private:
  // Leaves out what the table refuses, unless the user has named it.
  void add(candidate c) {
    const bool is_named = c.preconditioner == options_.preconditioner;
    const bool is_refused = (c.has(trait::needs_entries) && !A_.has_entries) ||
                            (c.is_exact() && A_.is_matrix_free) ||
                            (c.has(trait::needs_adjoint) && !A_.has_adjoint) ||
                            (c.has(trait::needs_whole_matrix) && A_.is_distributed) ||
                            row_of(c.method).cost(A_).is_refused() ||
                            (!is_named && row_of(c.preconditioner).cost(A_).is_refused());
    const bool is_repeated =
        std::any_of(candidates.begin(), candidates.end(),
                    [&](const candidate& other) { return other.is_same_as(c); });
    if (is_refused || is_repeated) return;
    c.cost = cost_of(c, A_, options_);
    candidates.push_back(std::move(c));
  }

  // Then come all the others again, as they were, for the case that the factors fail.
  void place_factors() {
    if (!A_.structure.is_known || A_.is_matrix_free || A_.is_distributed) return;
    const std::vector<candidate> all = std::exchange(candidates, {});
    for (const candidate& c : up_to_factors(all, A_, options_, most_operations())) add(c);
    for (const candidate& c : all) add(c);
  }

  void add_methods_for_singular() {
    solver_options free = options_;
    free.method = method::automatic;
    free.preconditioner = with::automatic;
    for (candidate& c : ranking(A_, free).candidates) {
      if (!c.is_damped) c.reason = "the factorisation found the matrix singular";
      c.is_for_singular = true;
      if (c.method != method::direct) add(c);
    }
  }

  bool is_like_helmholtz() const { return A_.deficient > 0.75 * A_.coupled(); }
  bool may_be_definite() const {
    return A_.is_hermitian && A_.constraints() == 0 && !is_like_helmholtz();
  }

  std::string symmetry() const {
    if (!A_.has_entries)
      return A_.is_hermitian ? "the operator is symmetric" : "the operator is not symmetric";
    if (!A_.is_hermitian) return "the matrix is not symmetric";
    return std::string(A_.count(equation_kind::fixed) == 0 ? "" : "apart from boundary rows, ") +
           (may_be_definite() ? "the matrix is symmetric, and its diagonal has one sign"
                              : "the matrix is symmetric but indefinite");
  }

  bool keeps_symmetry(with given) const {
    if (given == with::user) return A_.is_user_preconditioner_hermitian;
    if (given == with::field_split)
      return options_.field_split.form == precond::split_form::diagonal;
    return row_of(given).has(trait::keeps_symmetry);
  }

  // Nothing shows whether an operator is definite, so there a method that stalls is given up.
  void choose_methods(with given) {
    const double patience = A_.has_entries ? HUGE_VAL : 1000;
    const double budget = 100 * patience;
    if (keeps_symmetry(given)) {
      if (may_be_definite()) add({method::cg, given, symmetry(), patience, budget});
      if (A_.is_hermitian) add({method::minres, given, symmetry()});
      add({method::bicgstab, given, symmetry(), patience / 5, budget / 5});
    }
    add({method::gmres, given, keeps_symmetry(given) ? symmetry() : "it suits the preconditioner"});
    if (given == with::none) add({method::lsqr, given, "the matrix may be singular"});
  }

  void choose_both() {
    if (A_.rows <= 3000 && !options_.iterate_first && !A_.is_distributed) {
      add_direct("the system is small", 3e8);
      if (!candidates.empty()) candidates.back().is_sure = true;
    }
    if (!A_.is_like_saddle_point()) gamble_on_jacobi();
    add({method::gmres, with::cpr, "the rows form cells, each with one pressure", 50, 300});
    if (A_.is_like_saddle_point()) {
      // On a singular matrix, a field split would fill x with null vectors.
      add_damped_factors(8 * moderate_operations());
      add({method::gmres, with::field_split,
           "the diagonal shows a block of constraints, as in a saddle point", 100, 500});
    } else {
      add({may_be_definite() ? method::cg : method::gmres, with::auxiliary_space,
           symmetry() + "; the hints give its edges", 100, 500});
      if (A_.structure.components == 1)
        add({method::gmres, with::field_split, "the hint names several fields", 100, 500});
      add_multigrid();
    }
    add_general_methods();
  }

  // A factorisation that costs about as much as the next method's iterations comes before those.
  void add_general_methods() {
    const with cheap = A_.has_full_diagonal() ? with::jacobi : with::none;
    const double budget = simple_iterations();
    const std::string simple = symmetry() + ", and does not suit multigrid";
    const std::string hard = "the matrix suits no cheaper method";
    add_damped_factors(8 * moderate_operations());
    if (A_.is_hermitian) {
      add({method::minres, cheap, simple, budget / 10, budget});
    } else {
      add({method::bicgstab, with::jacobi, simple, budget / 20, budget / 2});
    }
    // For a mesh, place_factors knows better.
    if (!A_.is_distributed && (A_.is_matrix_free || !A_.structure.fill.is_mesh))
      add_direct(hard, moderate_operations());
    add_damped_factors(most_operations());
    if (A_.is_hermitian) add({method::minres, cheap, simple, 3 * budget, 30 * budget});
    add({method::gmres, with::ilut, hard, 50, 300});
    add_direct(hard, most_operations());
    for (const double tightening : {1e3, 1e9}) {
      candidate tighter{method::gmres, with::ilut, hard, 50, 500};
      tighter.ilut_tightening = tightening;
      add(tighter);
    }
    const std::string last = "the matrix is singular, or too hard to factor";
    if (A_.is_hermitian) add({method::minres, cheap, last});
    add_least_squares(last, options_.method == method::automatic);
  }

  // Scaled columns change which solution is the shortest, so they suit a matrix with few null
  // vectors, and no wide one.
  void add_least_squares(const std::string& reason, bool may_factor) {
    const auto add_lsqr = [&](double budget) {
      const candidate plain{method::lsqr, with::none, reason, budget, budget};
      if (A_.rows >= A_.columns && A_.may_have_uneven_columns) {
        add(plain);
        candidates.back().scales_columns = true;
      }
      add(plain);
    };
    if (may_factor && !A_.is_matrix_free) {
      const candidate qr{method::qr, with::none, reason};
      if (is_qr_quick(A_) && !options_.iterate_first) return add(qr);
      add_lsqr(simple_iterations());
      if (dense_qr_operations(A_.rows, A_.columns) <= 1e10) return add(qr);
      if (!A_.is_square()) add_direct(reason, most_operations());
      add(qr);
    }
    add_lsqr(HUGE_VAL);
  }

  // The budget of a method with no set-up, and a factorisation that takes about as long.
  double simple_iterations() const { return A_.is_on_gpu ? 20000 : 2000; }
  double moderate_operations() const {
    return 100 * simple_iterations() * static_cast<double>(A_.entries);
  }

  double most_operations() const {
    return options_.direct.operation_limit != HUGE_VAL ? HUGE_VAL : most_chosen_operations(A_);
  }

  // The factors of a matrix that only approximates the operator are a preconditioner, as are those
  // of each rank's diagonal block.
  void add_direct(const std::string& reason, double operation_limit) {
    candidate direct{method::direct, with::none, reason};
    if (A_.is_matrix_free || A_.is_distributed)
      direct = {method::gmres, with::direct, reason, 100, 1000};
    direct.operation_limit = operation_limit;
    add(direct);
  }

  // They take any null space, and give the shortest solution. Their matrix has twice the rows, so
  // they cost up to 8 times as much as the factors that have failed.
  void add_damped_factors(double operation_limit) {
    if (A_.is_matrix_free || A_.is_distributed) return;
    // GMRES takes rows of any scale, and LSQR a b that is outside the range.
    for (const method outer : {method::gmres, method::lsqr}) {
      candidate damped{outer, with::direct, "the matrix is singular, so its factors are damped", 10,
                       50};
      damped.operation_limit = smaller(operation_limit, most_operations());
      damped.is_damped = true;
      damped.is_for_singular = true;
      add(damped);
    }
  }

  // Jacobi comes first where its iterations may cost less than multigrid's set-up.
  void gamble_on_jacobi() {
    const auto rows = static_cast<double>(A_.rows);
    double expected = HUGE_VAL;
    std::string reason;
    const auto consider = [&](double iterations, const char* why) {
      if (iterations >= expected) return;
      expected = iterations;
      reason = symmetry() + "; " + why;
    };
    const matrix_structure& seen = A_.structure;
    const double by_slack = 10 / std::exp2(A_.log_slack / rows / 2);
    if (by_slack <= 30 || seen.is_like_m_matrix) consider(by_slack, "its diagonal dominates");
    if (A_.scattered > 0.3 * rows && !is_like_helmholtz() && !seen.fill.is_mesh)
      consider(40, "its entries are scattered, as in a graph whose paths are short");
    // On a mesh, the share of the rows that touch a wall tells how far the others are from one.
    if (may_be_definite() && A_.count(equation_kind::positive) == rows && A_.anchored != 0 &&
        seen.node_size == 1 && !A_.has_gradient) {
      const double by_walls = 15 * rows / A_.anchored;
      consider(seen.is_like_m_matrix ? by_walls : larger(by_walls, 13 * seen.fill.radius),
               "its boundary is near, so multigrid would not pay");
    }
    if (expected == HUGE_VAL) return;
    candidate jacobi{may_be_definite() ? method::cg : method::bicgstab, with::jacobi, reason,
                     expected};
    jacobi.is_gamble = true;
    const double instead = cost_of({jacobi.method, with::amg, ""}, A_, options_).expected_seconds();
    jacobi.budget = expected * instead / cost_of(jacobi, A_, options_).expected_seconds();
    const auto limit = static_cast<double>(options_.max_iterations.value_or(SIZE_MAX));
    if (1.3 * expected > smaller(jacobi.budget, limit)) return;
    jacobi.is_sure = by_slack <= (A_.is_on_gpu || rows > 20000 ? 30 : 12);
    add(jacobi);
  }

  // The residual of a hard definite problem may rise for long before it falls.
  void add_multigrid() {
    const std::string reason = symmetry() + "; multigrid suits most such matrices";
    const double patience = A_.rows < 50000 ? 100 : 400;
    if (may_be_definite()) {
      add({method::cg, with::amg, reason, patience, 5 * patience});
    } else if (is_like_helmholtz()) {
      add({method::gmres, with::shifted_multigrid, symmetry() + "; its row sums show waves", 100,
           2000});
    } else {
      add({method::bicgstab, with::amg, reason, patience / 4, patience});
    }
    add({method::gmres, with::amg, symmetry() + "; multigrid may suit it", 30, 200});
  }

  // Keeps the preconditioners that suit the given method, of which the last gets all its
  // iterations.
  void keep_to(method given) {
    const bool is_general = given == method::bicgstab || given == method::gmres;
    const bool takes_multigrid =
        given != method::bicg &&
        (given != method::minres ||
         (may_be_definite() && A_.usual_sign() == equation_kind::positive));
    std::vector<candidate> all = std::exchange(candidates, {});
    for (candidate& c : all) {
      if (c.is_damped) continue;
      const bool suits =
          c.preconditioner == with::amg || c.preconditioner == with::auxiliary_space
              ? takes_multigrid
              : c.preconditioner == with::jacobi || (is_general && c.preconditioner != with::none);
      c.method = given;
      c.is_sure &= c.is_gamble;
      if (suits && (candidates.empty() || !candidates.back().shares_set_up_with(c))) add(c);
    }
    if (is_general || candidates.empty()) add({given, with::none, "no preconditioner suits"});
    candidates.back().patience = HUGE_VAL;
  }

  const matrix_facts& A_;
  const solver_options& options_;
};

}  // namespace cusp::detail
