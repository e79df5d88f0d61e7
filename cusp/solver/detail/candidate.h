// A method with its preconditioner, and how long to bear with it.
#pragma once

#include <cusp/solver/report.h>

namespace cusp::detail {

struct candidate {
  method_kind method;
  preconditioner_kind preconditioner;
  std::string reason;
  // After `patience` iterations it is given up, if it seems to need over `budget` more.
  double patience = HUGE_VAL;
  double budget = HUGE_VAL;
  double allowance = HUGE_VAL;  // After so many iterations in all, it begins no other correction.
  double ilut_tightening = 1;   // The factor by which ILUT's drop tolerance is lowered.
  double operation_limit = HUGE_VAL;  // Of a direct solver.
  double memory_share = 1;            // Of a direct solver's default limit.
  bool is_gamble = false;             // It comes first only because it needs no set-up.
  bool is_for_singular = false;       // It is tried only once a factorisation has found that.
  bool scales_columns = false;        // For LSQR, if they are uneven.
  bool is_sure = false;               // No structure that may be found would change it.
  bool is_by_cost = false;            // A direct solver, which stands where its estimate puts it.
  bool has_old_factors = false;       // Its preconditioner is the factors of earlier values.
  bool is_damped = false;             // Its factors are those of damped least squares.
  price cost = {};                    // Of the method and the preconditioner together.

  solver_attempt begin_attempt() const {
    solver_attempt attempt;
    attempt.method = method;
    attempt.preconditioner = preconditioner;
    attempt.reason = reason;
    return attempt;
  }

  // Whether the method or the preconditioner has that trait.
  bool has(unsigned trait) const {
    return row_of(method).has(trait) || row_of(preconditioner).has(trait);
  }
  bool is_exact() const { return has(trait::is_exact); }
  bool factors() const { return has(trait::factors); }

  // Whether it minimises the plain residual, even if b is outside the range.
  bool minimises() const {
    return method == method_kind::lsqr ||
           (method == method_kind::minres && preconditioner == preconditioner_kind::none);
  }

  bool is_same_as(const candidate& other) const {
    return method == other.method &&
           (is_gamble ? other.is_gamble : budget == other.budget && allowance == other.allowance) &&
           shares_set_up_with(other);
  }

  bool shares_set_up_with(const candidate& other) const {
    return preconditioner == other.preconditioner && ilut_tightening == other.ilut_tightening &&
           operation_limit == other.operation_limit && scales_columns == other.scales_columns &&
           is_damped == other.is_damped &&
           (method == other.method || !(has_own_set_up() || other.has_own_set_up()));
  }

 private:
  // MINRES takes the moduli of Jacobi's diagonal.
  bool has_own_set_up() const {
    return method == method_kind::minres || has(trait::needs_adjoint | trait::is_exact);
  }
};

}  // namespace cusp::detail
