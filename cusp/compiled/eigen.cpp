// The C interface to eigenproblems.
#include <cusp/compiled/detail/calls.h>
#include <cusp/eigen/parse.h>

namespace cusp::compiled::detail {

std::unique_ptr<cusp_spectrum> find_spectrum(const char* function, cusp_eigenproblem problem,
                                             const eigen::options& options) {
  require_up_to(function, "kind", &problem.kind, CUSP_SINGULAR);
  const cusp_matrix* const K = problem.system.matrix;
  const unit_key key = check_system(function, problem.system,
                                    {&problem.system.preconditioner, &problem.mass_free,
                                     &problem.shifted_inverse, &problem.mass_inverse},
                                    K != nullptr ? K : problem.mass);
  if (problem.mass != nullptr && (!(problem.mass->key == key) ||
                                  (K == nullptr && problem.system.value_type != key.value_type)))
    fail(function, "K and M differ in their types or their device");
  if (problem.mass != nullptr && problem.mass_free.apply != nullptr)
    fail(function, "M is given both as a matrix and as an operator");
  if (problem.guess.rows < 0 || problem.guess.columns < 0)
    fail(function, "the guess is ", problem.guess.rows, " x ", problem.guess.columns);
  unit_key in_double = key;
  if (key.value_type == CUSP_FLOAT) in_double.value_type = CUSP_DOUBLE;
  const gpu::scope scope(key.device);
  auto found = unit_for(function, key)
                   .find_spectrum(problem, options, unit_for(function, in_double).eigen_engine);
  found->key = key;
  for (const std::complex<double>& value : found->result.values) {
    found->values.push_back(value.real());
    found->imaginary_parts.push_back(value.imag());
  }
  found->text = cusp::detail::message_of({found->result.report});
  found->json = found->result.report.json();
  return found;
}

}  // namespace cusp::compiled::detail

using namespace cusp::compiled::detail;

namespace {

cusp_error solve(const char* function, cusp_spectrum** spectrum, const cusp_eigenproblem* problem,
                 const char* text) {
  return create(function, spectrum, [&] {
    cusp::eigen::options options = cusp::eigen::parse_options(text == nullptr ? "" : text);
    options.solver.on_progress = show_progress;
    return find_spectrum(function, required(function, "the problem", problem), options);
  });
}

cusp_error solve_pencil(const char* function, cusp_spectrum** spectrum, cusp_spectrum_kind kind,
                        const cusp_matrix* K, const cusp_matrix* M, const char* options) {
  cusp_eigenproblem problem{};
  problem.kind = kind;
  problem.system.matrix = K;
  problem.mass = M;
  return solve(function, spectrum, &problem, options);
}

}  // namespace

cusp_error cusp_eigen_hermitian(cusp_spectrum** spectrum, const cusp_matrix* K,
                                const cusp_matrix* M, const char* options) {
  return solve_pencil(__func__, spectrum, CUSP_HERMITIAN, K, M, options);
}

cusp_error cusp_eigen_general(cusp_spectrum** spectrum, const cusp_matrix* K, const cusp_matrix* M,
                              const char* options) {
  return solve_pencil(__func__, spectrum, CUSP_GENERAL, K, M, options);
}

cusp_error cusp_eigen_solve(cusp_spectrum** spectrum, const cusp_eigenproblem* problem,
                            const char* options) {
  return solve(__func__, spectrum, problem, options);
}

cusp_error cusp_spectrum_describe(const cusp_spectrum* spectrum, cusp_eigen_report* report) {
  const char* const function = __func__;
  return guarded([&] {
    required(function, "report", report) = {};
    const cusp::eigen::report& outcome = required(function, "the spectrum", spectrum).result.report;
    *report = {outcome.converged(),
               static_cast<cusp_status>(outcome.status),
               outcome.is_count_proved,
               spectrum->key.device,
               static_cast<int64_t>(spectrum->values.size()),
               spectrum->values.data(),
               spectrum->imaginary_parts.data(),
               outcome.residuals.data(),
               spectrum->text.c_str(),
               spectrum->json.c_str()};
  });
}

cusp_error cusp_spectrum_copy_vectors(const cusp_spectrum* spectrum, void* vectors,
                                      void* left_vectors) {
  const char* const function = __func__;
  return guarded([&] {
    const gpu::scope scope(required(function, "the spectrum", spectrum).key.device);
    const cusp::detail::eigen_result& result = spectrum->result;
    if (left_vectors != nullptr && result.left_vectors.rows == 0 && !result.values.empty())
      fail(function, "only singular values have left vectors");
    if (vectors != nullptr) spectrum->copy_vectors(result.vectors, vectors);
    if (left_vectors != nullptr) spectrum->copy_vectors(result.left_vectors, left_vectors);
  });
}

void cusp_spectrum_destroy(cusp_spectrum* spectrum) {
  destroy(spectrum);
}
