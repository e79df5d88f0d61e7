// The C interface to solvers and preconditioners over MPI's ranks.
#include <cusp/compiled/detail/calls.h>

#ifdef CUSP_LIBRARY_HAS_MPI
#  include <cusp/distributed/layout.h>
#endif

using namespace cusp::compiled::detail;

namespace {

#ifdef CUSP_LIBRARY_HAS_MPI
// MPI forbids even the conversion before it has started.
cusp::detail::mpi_ranks ranks_of(int communicator) {
  const cusp::detail::mpi_ranks is_running(MPI_COMM_SELF);
  return cusp::detail::mpi_ranks(MPI_Comm_f2c(communicator));
}
#else
struct absent_ranks {
  template <class Work>
  void together(Work) {}
  void require_same(const char*, const char*, int) {}
};

absent_ranks ranks_of(int) {
  throw cusp::not_implemented_exception("libcusp was built without MPI");
}
#endif

template <class Handle>
cusp_error create_together(const char* function, distributed_factory<Handle> unit::* factory,
                           Handle** place, int communicator, const cusp_arrays* rows,
                           const char* options, const cusp_hints* hints) {
  return guarded([&] {
    if (place != nullptr) *place = nullptr;
    auto ranks = ranks_of(communicator);
    unit_key key{};
    cusp::solver_options wanted;
    cusp_hints given{};
    ranks.together([&] {
      required(function, "the place for the handle", place);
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
    *place = (unit_for(function, key).*factory)(communicator, *rows, wanted, given).release();
    (*place)->key = key;
  });
}

}  // namespace

void cusp::compiled::detail::check_together(const std::optional<int>& communicator,
                                            const std::function<void()>& check) {
  communicator ? ranks_of(*communicator).together(check) : check();
}

cusp_error cusp_solver_create_distributed(cusp_solver** solver, int communicator,
                                          const cusp_arrays* rows, const char* options,
                                          const cusp_hints* hints) {
  return create_together(__func__, &unit::make_distributed_solver, solver, communicator, rows,
                         options, hints);
}

cusp_error cusp_preconditioner_create_distributed(cusp_preconditioner** M, int communicator,
                                                  const cusp_arrays* rows, const char* options,
                                                  const cusp_hints* hints) {
  return create_together(__func__, &unit::make_distributed_preconditioner, M, communicator, rows,
                         options, hints);
}
