// Why a solve failed, and what to try.
#pragma once

#include <cusp/solver/report.h>

#include "facts.h"

inline bool needs_hermitian(cusp::method_kind solver) {
  using by = cusp::method_kind;
  return solver == by::cg || solver == by::cr || solver == by::minres;
}

inline std::string advice_for(const cusp::solver_report& result, const matrix_facts& facts) {
  using status = cusp::solver_status;
  std::ostringstream text;
  text.precision(1);
  if (!facts.not_finite.empty()) {
    text << facts.not_finite << ". Check the file";
  } else if (result.status == status::precision_limit &&
             result.relative_residual <= result.tolerance &&
             !std::islessequal(result.error_estimate, result.error_tolerance)) {
    text
        << "the matrix is so close to singular that rounding errors spoil x, although the residual "
        << "is small. Check the boundary conditions, or use a smaller penalty";
  } else if (result.status == status::precision_limit) {
    text << "rounding errors keep the true residual above the tolerance. Try --tolerance "
         << std::scientific << 2 * std::fmax(result.relative_residual, result.scaled_residual / 10)
         << ", or scale the matrix's rows and columns alike";
  } else if (needs_hermitian(result.method) && !facts.not_hermitian.empty()) {
    text << facts.not_hermitian << ". Check the file, or try --solver gmres";
  } else if (result.method == cusp::method_kind::cg && !facts.not_positive.empty() &&
             result.status != status::least_squares) {
    text << facts.not_positive << ". Check the file, or try --solver minres";
  } else if (result.status == status::least_squares) {
    text << "the matrix is singular to this tolerance, and b is outside its range. Check the "
         << "boundary conditions, or accept the best fit with --least-squares";
  } else if (result.status == status::iteration_limit) {
    text << "the iterations ran out. Try a larger --max-iterations or --tolerance, or another "
         << "--precond; if the residual does not fall, the matrix may be nearly singular";
  } else if (result.status == status::stagnation) {
    text << "the residual or the error stopped falling. Try a larger --restart, or another "
            "--precond";
  } else if (result.status == status::breakdown) {
    text << "the method met a zero divisor, so the matrix is singular or does not suit it. Check "
         << "its boundary conditions, or try another --solver";
  } else {
    text << "a NaN or an infinity appeared. Check the right-hand side and the guess, and the scale "
         << "of the matrix";
  }
  return text.str();
}
