// Which methods to try on a matrix, in which order, and how long to bear with each. The rules count
// work and never read a clock, so a solve gives the same bits on every run.
#pragma once

#include <cusp/solver/detail/facts.h>
#include <cusp/solver/report.h>

#include <algorithm>
#include <cmath>
#include <string>

CUSP_NAMESPACE_BEGIN_IN(detail)

#ifdef CUSP_HAS_SUPERLU
constexpr bool has_direct_solver = true;
#else
constexpr bool has_direct_solver = false;
#endif

struct candidate {
  method_kind method;
  preconditioner_kind preconditioner;
  std::string reason;
  // After `patience` iterations it is given up, if it seems to need over `budget` more.
  double patience = HUGE_VAL;
  double budget = HUGE_VAL;
  // The most operations of a direct solver, or the factor by which ILUT drops less.
  double effort = 1;
  bool is_gamble = false;       // It comes first only because it needs no set-up.
  bool scales_columns = false;  // For LSQR, if they are uneven.

  solver_attempt begin_attempt() const {
    solver_attempt attempt;
    attempt.method = method;
    attempt.preconditioner = preconditioner;
    attempt.reason = reason;
    return attempt;
  }

  bool is_exact() const { return method == method_kind::direct || method == method_kind::qr; }

  // Whether it minimises the plain residual, even if b is outside the range.
  bool minimises() const {
    return method == method_kind::lsqr ||
           (method == method_kind::minres && preconditioner == preconditioner_kind::none);
  }

  bool factors() const {
    return method == method_kind::direct || preconditioner == preconditioner_kind::ilut;
  }

  bool is_same_as(const candidate& other) const {
    return method == other.method && budget == other.budget && shares_set_up_with(other);
  }

  bool shares_set_up_with(const candidate& other) const {
    const auto takes_its_own = [](method_kind m) {
      return m == method_kind::minres || m == method_kind::bicg || m == method_kind::lsqr ||
             m == method_kind::direct || m == method_kind::qr;
    };
    return preconditioner == other.preconditioner && effort == other.effort &&
           scales_columns == other.scales_columns &&
           (method == other.method || !(takes_its_own(method) || takes_its_own(other.method)));
  }
};

// The cost of multigrid's set-up and solve, in iterations of CG with Jacobi. Beside the part that
// grows with the matrix, it has the GPU's launches or the CPU's dense inverse.
inline double cost_of_multigrid(const matrix_facts& A) {
  const auto work = static_cast<double>(A.entries + 6 * A.rows);
  const double iteration_seconds = A.is_on_gpu ? 6e-6 + 1.8e-12 * work : 1e-9 * work;
  const double fixed_seconds = A.is_on_gpu ? 6e-3 : 1e-9 * std::pow(smaller(A.coupled(), 300.0), 3);
  return 130 + fixed_seconds / iteration_seconds;
}

inline double dense_qr_operations(std::size_t rows, std::size_t columns) {
  return 6.0 * rows * columns * smaller(rows, columns);
}

class solver_rules {
  using method = method_kind;
  using with = preconditioner_kind;

 public:
  std::vector<candidate> candidates;

  solver_rules(const matrix_facts& A, const solver_options& options) : A_(A), options_(options) {
    const bool has_method = options.method != method::automatic;
    const bool has_preconditioner = options.preconditioner != with::automatic;
    if (options.method == method::direct) {
      add_direct("as the options say", HUGE_VAL);
    } else if (options.method == method::qr) {
      add({method::qr, with::none, "as the options say"});
    } else if (has_method && has_preconditioner) {
      add({options.method, options.preconditioner, "as the options say"});
    } else if (!A.is_square() || options.method == method::lsqr) {
      add_least_squares(A.is_square() ? "as the options say" : "the matrix is not square",
                        !has_method && !has_preconditioner);
    } else if (has_preconditioner) {
      choose_methods(options.preconditioner);
    } else {
      choose_both();
      if (has_method) keep_to(options.method);
    }
    if (A.is_distributed) keep_distributed();
  }

  // Whether the choice depends on the matrix's symmetry.
  static bool needs_symmetry(const solver_options& options) {
    return options.method == method::automatic ||
           (options.preconditioner == with::automatic && options.method != method::direct &&
            options.method != method::qr);
  }

 private:
  void add(candidate c) { candidates.push_back(std::move(c)); }

  bool has_full_diagonal() const { return A_.count(equation_kind::zero) == 0; }
  bool is_like_helmholtz() const { return A_.deficient > 0.75 * A_.coupled(); }
  bool may_be_definite() const {
    return A_.is_hermitian && A_.constraints() == 0 && !is_like_helmholtz();
  }

  std::string symmetry() const {
    if (!A_.is_hermitian) return "the matrix is not symmetric";
    return std::string(A_.count(equation_kind::fixed) == 0 ? "" : "apart from boundary rows, ") +
           (may_be_definite() ? "the matrix is symmetric, and its diagonal has one sign"
                              : "the matrix is symmetric but indefinite");
  }

  void choose_methods(with given) {
    const bool keeps_symmetry =
        given != with::ilut &&
        (given != with::field_split || options_.field_split.form == precond::split_form::diagonal);
    if (keeps_symmetry && may_be_definite()) add({method::cg, given, symmetry()});
    if (keeps_symmetry && A_.is_hermitian) add({method::minres, given, symmetry()});
    if (keeps_symmetry) add({method::bicgstab, given, symmetry()});
    add({method::gmres, given, keeps_symmetry ? symmetry() : "it suits the preconditioner"});
    if (given == with::none) add({method::lsqr, given, "the matrix may be singular"});
  }

  void choose_both() {
    // Whoever limits the iterations expects some.
    if (has_direct_solver && A_.rows <= 3000 && !options_.max_iterations)
      add_direct("the system is small", 3e8);
    if (A_.is_like_saddle_point()) {
      add({method::gmres, with::field_split,
           "the diagonal shows a block of constraints, as in a saddle point", 100, 500});
    } else if (has_full_diagonal()) {
      gamble_on_jacobi();
      add_multigrid();
    }
    add_general_methods();
  }

  // A factorisation on the host costs as much as very many iterations, above all on the GPU, and in
  // three dimensions as much as all that MINRES may need.
  void add_general_methods() {
    const with cheap = has_full_diagonal() ? with::jacobi : with::none;
    const double budget = A_.is_on_gpu ? 20000 : 2000;
    const std::string simple = symmetry() + ", and does not suit multigrid";
    const std::string hard = "the matrix suits no cheaper method";
    if (A_.is_hermitian) {
      add({method::minres, cheap, simple, budget / 10, budget});
      if (has_direct_solver) add_direct(hard, 2e4 * static_cast<double>(A_.entries));
      add({method::minres, cheap, simple, 3 * budget, 30 * budget});
    } else if (has_full_diagonal()) {
      add({method::bicgstab, with::jacobi, simple, budget / 20, budget / 2});
    }
    add({method::gmres, with::ilut, hard, 50, 300});
    if (has_direct_solver) {
      add_direct(hard, most_operations());
    } else {
      add({method::gmres, with::ilut, hard, 50, 500, 1e3});
      add({method::gmres, with::ilut, hard, 50, 500, 1e9});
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
    if (may_factor) {
      const double dense = dense_qr_operations(A_.rows, A_.columns);
      const candidate qr{method::qr, with::none, reason};
      const bool is_quick = dense <= std::clamp(600.0 * A_.entries, 5e7, 2e9);
      if (is_quick && !options_.max_iterations) return add(qr);
      add_lsqr(A_.is_on_gpu ? 20000 : 2000);
      if (dense <= 1e10) return add(qr);
      if (has_direct_solver && !A_.is_square()) add_direct(reason, most_operations());
      if (dense <= 3e11) add(qr);
    }
    add_lsqr(HUGE_VAL);
  }

  double most_operations() const {
    return options_.direct.operation_limit == HUGE_VAL ? 2e12 : HUGE_VAL;
  }

  void add_direct(const std::string& reason, double most_operations) {
    add({method::direct, with::none, reason, HUGE_VAL, HUGE_VAL, most_operations});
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
    consider(10 / std::exp2(A_.log_slack / rows / 2), "its diagonal dominates");
    if (A_.scattered > 0.3 * rows && !is_like_helmholtz())
      consider(40, "its entries are scattered, as in a graph whose paths are short");
    // On a mesh, the share of the rows that touch a wall tells how far the others are from one.
    if (may_be_definite() && A_.count(equation_kind::positive) == rows && A_.anchored != 0)
      consider(15 * rows / A_.anchored, "its boundary is near, so multigrid would not pay");
    const double budget = cost_of_multigrid(A_) / (may_be_definite() ? 1 : 2);
    if (1.3 * expected > budget) return;
    add({may_be_definite() ? method::cg : method::bicgstab, with::jacobi, reason, expected, budget,
         1, true});
  }

  // The residual of a hard definite problem may rise for long before it falls.
  void add_multigrid() {
    const std::string reason = symmetry() + "; multigrid suits most such matrices";
    const double patience = A_.rows < 50000 ? 100 : 400;
    if (may_be_definite()) {
      add({method::cg, with::amg, reason, patience, 5 * patience});
    } else if (!is_like_helmholtz()) {
      add({method::bicgstab, with::amg, reason, patience / 4, patience});
    }
    add({method::gmres, with::amg, symmetry() + "; multigrid may suit it", 30, 200});
  }

  // These need the whole matrix or its adjoint, and a field split is no use on one rank's block.
  void keep_distributed() {
    const auto needs_whole = [&](const candidate& c) {
      return c.is_exact() || c.method == method::lsqr ||
             (c.preconditioner == with::field_split && options_.preconditioner == with::automatic);
    };
    candidates.erase(std::remove_if(candidates.begin(), candidates.end(), needs_whole),
                     candidates.end());
    if (options_.method == method::automatic && options_.preconditioner == with::automatic)
      add({method::gmres, with::none, "no preconditioner suits"});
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
      const bool suits =
          c.preconditioner == with::amg
              ? takes_multigrid
              : c.preconditioner == with::jacobi || (is_general && c.preconditioner != with::none);
      c.method = given;
      if (suits && (candidates.empty() || !candidates.back().shares_set_up_with(c))) add(c);
    }
    if (is_general || candidates.empty()) add({given, with::none, "no preconditioner suits"});
    candidates.back().patience = HUGE_VAL;
  }

  const matrix_facts& A_;
  const solver_options& options_;
};

CUSP_NAMESPACE_END
