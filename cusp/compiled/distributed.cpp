// The C interface to solvers over MPI's ranks.
#include <cusp/compiled/detail/calls.h>

#ifdef CUSP_LIBRARY_HAS_MPI
#  include <cusp/distributed/layout.h>
#endif

using namespace cusp::compiled::detail;

#ifdef CUSP_LIBRARY_HAS_MPI

namespace {

// MPI forbids even the conversion before it has started.
cusp::detail::mpi_ranks ranks_of(int communicator) {
  const cusp::detail::mpi_ranks is_running(MPI_COMM_SELF);
  return cusp::detail::mpi_ranks(MPI_Comm_f2c(communicator));
}

}  // namespace

void cusp::compiled::detail::check_together(const std::optional<int>& communicator,
                                            const std::function<void()>& check) {
  communicator ? ranks_of(*communicator).together(check) : check();
}

cusp_error cusp_solver_create_distributed(cusp_solver** solver, int communicator,
                                          const cusp_arrays* rows, const char* options,
                                          const cusp_hints* hints) {
  const char* const function = __func__;
  return guarded([&] {
    if (solver != nullptr) *solver = nullptr;
    auto ranks = ranks_of(communicator);
    unit_key key{};
    cusp::solver_options wanted;
    cusp_hints given{};
    ranks.together([&] {
      required(function, "the place for the handle", solver);
      check_arrays(function, required(function, "rows", rows));
      key = {chosen_device(rows->values), rows->value_type, rows->index_type};
      unit_for(function, key);
      wanted = options_from(options);
      given = hints_from(function, hints);
    });
    ranks.require_same(function, "whether it works on a GPU", key.is_on_gpu() ? 1 : 0);
    ranks.require_same(function, "value_type", key.value_type);
    ranks.require_same(function, "index_type", key.index_type);
    const gpu::scope scope(key.device);
    *solver =
        unit_for(function, key).make_distributed(communicator, *rows, wanted, given).release();
    (*solver)->key = key;
  });
}

#else

void cusp::compiled::detail::check_together(const std::optional<int>&,
                                            const std::function<void()>& check) {
  check();
}

cusp_error cusp_solver_create_distributed(cusp_solver** solver, int, const cusp_arrays*,
                                          const char*, const cusp_hints*) {
  return create(__func__, solver, []() -> std::unique_ptr<cusp_solver> {
    throw cusp::not_implemented_exception("libcusp was built without MPI");
  });
}

#endif
