// Which methods to try on a matrix.
#pragma once

#include "facts.h"
#include "problem.h"

inline bool needs_hermitian(const std::string& solver) {
  return solver == "cg" || solver == "cr" || solver == "minres";
}

struct choice {
  std::vector<method> methods;  // To be tried in turn.
  std::string reason;           // Empty if nothing was left to choose.
};

inline choice methods_for(const matrix_facts& facts) {
  if (!facts.is_square) return {{{"lsqr", "none"}}, "the matrix is not square"};
  choice c{{}, "the matrix is not symmetric"};
  const auto add = [&](std::initializer_list<method> more) {
    c.methods.insert(c.methods.end(), more);
  };
  if (facts.not_hermitian.empty() && facts.not_positive.empty()) {
    c.reason = "the matrix is symmetric with a positive diagonal";
    if (facts.is_large && facts.is_diffusion) {
      add({{"cg", "amg"}});
      c.reason += ", and is large with rows that sum to about zero";
    }
    add({{"cg", "jacobi"}, {"minres", "jacobi"}, {"cg", "none"}});
  } else if (facts.not_hermitian.empty()) {
    c.reason = "the matrix is symmetric but not positive definite";
  }
  if (facts.not_hermitian.empty()) add({{"minres", "none"}});
  if (facts.has_full_diagonal)
    add({{"bicgstab", "ilu0"}, {"gmres", "ilu0"}, {"bicgstab", "jacobi"}, {"gmres", "jacobi"}});
  add({{"bicgstab", "none"}, {"gmres", "none"}});
  if (!facts.is_distributed) add({{"lsqr", "none"}});
  return c;
}

// An empty name in `given` is left to choose.
inline choice choose(const matrix_facts& facts, const method& given) {
  if (!given.solver.empty() && !given.precond.empty()) return {{given}, ""};
  choice c = methods_for(facts);
  if (!given.solver.empty()) {
    const bool takes_jacobi =
        facts.is_square && given.solver != "lsqr" &&
        (needs_hermitian(given.solver) ? facts.not_positive.empty() : facts.has_full_diagonal);
    const auto usual = std::find_if(c.methods.begin(), c.methods.end(),
                                    [&](const method& m) { return m.solver == given.solver; });
    c.methods = {usual != c.methods.end() ? *usual
                                          : method{given.solver, takes_jacobi ? "jacobi" : "none"}};
  } else if (!given.precond.empty()) {
    std::vector<method> distinct;
    for (const method& m : c.methods) {
      const auto is_same = [&](const method& other) { return other.solver == m.solver; };
      const bool suits = m.solver != "lsqr" || given.precond == "none" || !facts.is_square;
      if (suits && std::none_of(distinct.begin(), distinct.end(), is_same))
        distinct.push_back({m.solver, given.precond});
    }
    c.methods = distinct;
  }
  return c;
}
