// The C interface to solvers, preconditioners and the eigensolver.
#include <cusp/compiled/detail/calls.h>
#include <cusp/compiled/detail/reports.h>

using namespace cusp::compiled::detail;

namespace {

thread_local kept_report last_report;

// Keeps what solve() returns. A caller who overlooks an error must not find an older success.
template <class Handle, class Solve>
cusp_error reported(const char* function, Handle* handle, cusp_report* report, Solve solve) {
  return guarded([&] {
    last_report.keep({}, CUSP_CPU);
    if (report != nullptr) *report = last_report.whole();
    const gpu::scope scope(required(function, "the handle", handle).key.device);
    cusp::solver_report result = solve();
    if (!handle->key.is_on_gpu() && wanted_device == CUSP_AUTOMATIC) {
      const std::string cause = cusp_why_gpu_is_unused();
      if (!cause.empty()) result.reason += "; the GPU is not used: " + cause;
    }
    last_report.keep(std::move(result), handle->key.device);
    if (report != nullptr) *report = last_report.whole();
  });
}

cusp_error create_from_csr(const char* function, cusp_solver** solver, cusp_arrays arrays,
                           const char* options) {
  return create(function, solver, [&] {
    check_arrays(function, arrays);
    const auto* offsets = static_cast<const int32_t*>(arrays.row_indices);
    required(function, "row_offsets", offsets);
    const int device = chosen_device(arrays.values);
    const gpu::scope scope(device);
    const auto offset = [&](int64_t row) {
      if (device == CUSP_CPU) return offsets[row];
      int32_t value = 0;
      gpu::copy(&value, offsets + row, sizeof value);
      return value;
    };
    arrays.index_base = offset(0);
    if (arrays.index_base != 0 && arrays.index_base != 1)
      fail(function, "the first row offset must be 0 or 1, but is ", arrays.index_base);
    arrays.entries = int64_t{offset(arrays.rows)} - arrays.index_base;
    const cusp::solver_options wanted = options_from(options);
    return make_matrix(function, arrays)->make_solver(wanted, {}, false);
  });
}

cusp_arrays square_csr(int64_t n, const int32_t* row_offsets, const int32_t* columns,
                       const void* values, cusp_value_type type) {
  return {n, n, 0, row_offsets, columns, values, CUSP_CSR, type, CUSP_INT32, 0, 0};
}

cusp_error solve_as(const char* function, cusp_value_type type, cusp_solver* solver, const void* b,
                    void* x, cusp_report* report) {
  return reported(function, solver, report, [&] {
    check_together(solver->communicator, [&] {
      if (solver->key.value_type != type) fail(function, "the solver's values have another type");
    });
    return solver->solve(1, b, x, {});
  });
}

void check_update(const char* function, const unit_key& key, const cusp_arrays& arrays) {
  check_arrays(function, arrays);
  if (!(key == unit_key{key.device, arrays.value_type, arrays.index_type}))
    fail(function, "the arrays' types are not those of the first matrix");
}

std::unique_ptr<cusp_solver> make_solver(const char* function, cusp_system system,
                                         const cusp::solver_options& options) {
  const cusp_matrix* const A = system.matrix;
  const unit_key key = check_system(function, system, {&system.preconditioner}, A);
  const gpu::scope scope(key.device);
  return A != nullptr ? A->make_solver(options, system, false)
                      : unit_for(function, key).make_matrix_free(key, system, options);
}

cusp::solver_report as_solver_report(const cusp_spectrum& found, std::size_t count) {
  const cusp::eigen::report& given = found.result.report;
  cusp::solver_report report;
  report.status = given.converged() && found.values.size() < count ? cusp::solver_status::breakdown
                                                                   : given.status;
  report.preconditioner = given.preconditioner;
  report.reason = given.description() + ": " + given.reason;
  report.iterations = given.iterations;
  report.tolerance = given.tolerance;
  report.solve_seconds = given.seconds;
  for (std::size_t j = 0; j < found.values.size(); ++j)
    report.relative_residual =
        std::fmax(report.relative_residual, given.residuals[j] / std::abs(found.values[j]));
  return report;
}

}  // namespace

const char* cusp_last_report_text() {
  const char* text = "";
  guarded([&] { text = last_report.text(); });
  return text;
}

const char* cusp_last_report_json() {
  const char* text = "";
  guarded([&] { text = last_report.json(); });
  return text;
}

cusp_error cusp_last_attempt(int number, cusp_report* report) {
  const char* const function = __func__;
  return guarded([&] {
    const auto& attempts = last_report.get().attempts;
    if (counted(function, "number", number) >= attempts.size())
      fail(function, "there were ", attempts.size(), " attempts, so none has the number ", number);
    required(function, "report", report) = last_report.describe(attempts[number]);
  });
}

cusp_error cusp_solve(const cusp_matrix* A, const char* options, const cusp_hints* hints,
                      int64_t count, const void* b, void* x, cusp_report* report) {
  const char* const function = __func__;
  return reported(function, A, report, [&] {
    const std::size_t columns = counted(function, "count", count);
    return A->make_solver(options_from(options), system_with(function, hints), true)
        ->solve(columns, b, x, {});
  });
}

cusp_error cusp_solver_create(cusp_solver** solver, const cusp_matrix* A, const char* options,
                              const cusp_hints* hints) {
  const char* const function = __func__;
  return create(function, solver, [&] {
    const gpu::scope scope(required(function, "A", A).key.device);
    return A->make_solver(options_from(options), system_with(function, hints), false);
  });
}

cusp_error cusp_solver_create_for_system(cusp_solver** solver, const cusp_system* system,
                                         const char* options) {
  const char* const function = __func__;
  return create(function, solver, [&] {
    return make_solver(function, required(function, "system", system), options_from(options));
  });
}

cusp_error cusp_solver_solve(cusp_solver* solver, int64_t count, const void* b, void* x,
                             cusp_report* report) {
  return cusp_solver_solve_with(solver, nullptr, nullptr, nullptr, count, b, x, report);
}

cusp_error cusp_solver_solve_with(cusp_solver* solver, const char* changes, cusp_callback callback,
                                  void* data, int64_t count, const void* b, void* x,
                                  cusp_report* report) {
  const char* const function = "cusp_solver_solve";
  return reported(function, solver, report, [&] {
    cusp::solve_options wanted;
    check_together(solver->communicator, [&] {
      counted(function, "count", count);
      wanted = cusp::given_solve_options(changes == nullptr ? "" : changes);
    });
    if (callback != nullptr) {
      wanted.callback = [&](const cusp::solver_progress& now) {
        return callback(data, static_cast<int64_t>(now.iteration), now.relative_residual, now.x) !=
               0;
      };
    }
    return solver->solve(count, b, x, wanted);
  });
}

cusp_error cusp_solver_update_values(cusp_solver* solver, const cusp_arrays* arrays) {
  const char* const function = __func__;
  return guarded([&] {
    const gpu::scope scope(required(function, "the solver", solver).key.device);
    check_together(solver->communicator, [&] {
      if (arrays != nullptr) check_update(function, solver->key, *arrays);
    });
    solver->update_values(arrays);
  });
}

void cusp_solver_destroy(cusp_solver* solver) {
  destroy(solver);
}

cusp_error cusp_solver_create_csr_d(cusp_solver** solver, int64_t n, const int32_t* row_offsets,
                                    const int32_t* columns, const double* values,
                                    const char* options) {
  return create_from_csr(__func__, solver, square_csr(n, row_offsets, columns, values, CUSP_DOUBLE),
                         options);
}

cusp_error cusp_solver_create_csr_s(cusp_solver** solver, int64_t n, const int32_t* row_offsets,
                                    const int32_t* columns, const float* values,
                                    const char* options) {
  return create_from_csr(__func__, solver, square_csr(n, row_offsets, columns, values, CUSP_FLOAT),
                         options);
}

cusp_error cusp_solver_create_csr_z(cusp_solver** solver, int64_t n, const int32_t* row_offsets,
                                    const int32_t* columns, const void* values,
                                    const char* options) {
  return create_from_csr(__func__, solver,
                         square_csr(n, row_offsets, columns, values, CUSP_COMPLEX_DOUBLE), options);
}

cusp_error cusp_solver_solve_d(cusp_solver* solver, const double* b, double* x,
                               cusp_report* report) {
  return solve_as(__func__, CUSP_DOUBLE, solver, b, x, report);
}

cusp_error cusp_solver_solve_s(cusp_solver* solver, const float* b, float* x, cusp_report* report) {
  return solve_as(__func__, CUSP_FLOAT, solver, b, x, report);
}

cusp_error cusp_solver_solve_z(cusp_solver* solver, const void* b, void* x, cusp_report* report) {
  return solve_as(__func__, CUSP_COMPLEX_DOUBLE, solver, b, x, report);
}

cusp_error cusp_preconditioner_create(cusp_preconditioner** M, const cusp_matrix* A,
                                      const char* options, const cusp_hints* hints) {
  const char* const function = __func__;
  return create(function, M, [&] {
    const gpu::scope scope(required(function, "A", A).key.device);
    return A->make_preconditioner(options_from(options), hints_from(function, hints));
  });
}

cusp_error cusp_preconditioner_apply(const cusp_preconditioner* M, int64_t count, const void* x,
                                     void* y) {
  const char* const function = __func__;
  return guarded([&] {
    const gpu::scope scope(required(function, "M", M).key.device);
    check_together(M->communicator, [&] { counted(function, "count", count); });
    M->apply(count, x, y);
  });
}

cusp_error cusp_preconditioner_create_adjoint(cusp_preconditioner** adjoint,
                                              const cusp_preconditioner* M) {
  const char* const function = __func__;
  return create(function, adjoint, [&] {
    const gpu::scope scope(required(function, "M", M).key.device);
    return M->adjoint();
  });
}

cusp_error cusp_preconditioner_update_values(cusp_preconditioner* M, const cusp_arrays* arrays) {
  const char* const function = __func__;
  return guarded([&] {
    const gpu::scope scope(required(function, "M", M).key.device);
    check_together(M->communicator,
                   [&] { check_update(function, M->key, required(function, "arrays", arrays)); });
    M->update_values(*arrays);
  });
}

const char* cusp_preconditioner_text(const cusp_preconditioner* M) {
  static thread_local std::string text;
  text.clear();
  guarded([&] {
    std::ostringstream out;
    required("cusp_preconditioner_text", "M", M).print(out);
    text = out.str();
  });
  return text.c_str();
}

void cusp_preconditioner_destroy(cusp_preconditioner* M) {
  destroy(M);
}

cusp_error cusp_eigenpairs(const cusp_matrix* K, const cusp_matrix* M, int64_t count, int largest,
                           const char* options, const cusp_hints* hints, double* values,
                           void* vectors, cusp_report* report) {
  const char* const function = __func__;
  return reported(function, K, report, [&] {
    if (count < 1 || count > K->csr.rows)
      fail(function, "a matrix of order ", K->csr.rows, " cannot give ", count, " pairs");
    required(function, "values", values);
    cusp_eigenproblem problem{
        CUSP_HERMITIAN, system_with(function, hints), M, {}, {}, {}, {K->csr.rows, count, vectors}};
    problem.system.matrix = K;
    cusp::eigen::options wanted;
    wanted.count = count;
    wanted.which = largest != 0 ? cusp::eigen::part::largest : cusp::eigen::part::smallest;
    wanted.solver = options_from(options);
    wanted.tolerance = wanted.solver.tolerance;
    wanted.absolute_tolerance = std::exchange(wanted.solver.absolute_tolerance, 0);
    wanted.max_iterations = std::exchange(wanted.solver.max_iterations, {});
    const auto found = find_spectrum(function, problem, wanted);
    found->copy_vectors(found->result.vectors, vectors);
    std::fill(std::copy(found->values.begin(), found->values.end(), values), values + count, NAN);
    return as_solver_report(*found, count);
  });
}
