// cusp._core: the C interface for arrays that the package has already brought into shape.
#include <cusp/compiled.h>

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>

#include <chrono>
#include <thread>

namespace {

namespace nb = nanobind;
using input = nb::ndarray<nb::ro>;
using output = nb::ndarray<>;
using clock_type = std::chrono::steady_clock;

// While Python exits, it ends any daemon thread that asks for the GIL by unwinding its stack, which
// would abort the process at the first `noexcept`. So the thread sleeps until the process is gone.
void take_gil(PyThreadState* state) {
  struct sleeper {
    bool has_gil = false;
    ~sleeper() {
      while (!has_gil) std::this_thread::sleep_for(std::chrono::hours(1));
    }
  } unless_taken;
  PyEval_RestoreThread(state);
  unless_taken.has_gil = true;
}

struct released_gil {
  PyThreadState* state = PyEval_SaveThread();
  clock_type::time_point last_look = clock_type::now();
};

// The thread's innermost call of the library. A function of the user's may make another.
struct library_call : released_gil {
  static inline thread_local library_call* current = nullptr;
  library_call* outer = current;
  void* stream = nullptr;
};

// Python handles signals only while it holds the GIL, which may take milliseconds to get.
int has_signal(void* data, std::int64_t, double) {
  auto& released = *static_cast<released_gil*>(data);
  if (clock_type::now() - released.last_look < std::chrono::milliseconds(100)) return 0;
  take_gil(released.state);
  const int result = PyErr_CheckSignals();
  released = {};
  return result;
}

// Calls the library without the GIL, on the caller's stream.
template <class Call>
void run(std::uintptr_t stream, Call call) {
  const auto enter = [](library_call* now) {
    library_call::current = now;
    cusp_set_stream(now == nullptr ? nullptr : now->stream);
    cusp_set_progress(now == nullptr ? nullptr : has_signal, static_cast<released_gil*>(now));
  };
  library_call own;
  own.stream = reinterpret_cast<void*>(stream);  // NOLINT(performance-no-int-to-ptr)
  enter(&own);
  const cusp_error code = call();
  enter(own.outer);
  take_gil(own.state);
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  if (code == CUSP_OK) return;
  PyErr_SetString(code == CUSP_INVALID_INPUT   ? PyExc_ValueError
                  : code == CUSP_OUT_OF_MEMORY ? PyExc_MemoryError
                                               : PyExc_RuntimeError,
                  cusp_last_error());
  throw nb::python_error();
}

unsigned long long address_of(const void* pointer) {
  return reinterpret_cast<unsigned long long>(pointer);
}

// Calls a method of the package's. Returns 1 if its result is true or it raises, and
// then leaves the exception for run().
template <class... Arguments>
int call_method(void* object, const char* name, const char* format, Arguments... arguments) {
  library_call& now = *library_call::current;
  take_gil(now.state);
  PyObject* const result =
      PyErr_Occurred() != nullptr
          ? nullptr
          : PyObject_CallMethod(static_cast<PyObject*>(object), name, format, arguments...);
  const int stops = result == nullptr || result == Py_True ? 1 : 0;
  Py_XDECREF(result);
  now.state = PyEval_SaveThread();
  return stops;
}

// The package keeps the object alive, where the garbage collector sees it.
cusp_operator operator_from(nb::handle given) {
  if (given.is_none()) return {};
  const cusp_apply apply = [](void* data, const void* x, void* y) {
    return call_method(data, "apply_at", "KK", address_of(x), address_of(y));
  };
  const cusp_apply apply_adjoint = [](void* data, const void* x, void* y) {
    return call_method(data, "apply_adjoint_at", "KK", address_of(x), address_of(y));
  };
  return {apply, nb::cast<bool>(given.attr("has_adjoint")) ? apply_adjoint : nullptr, given.ptr(),
          nb::cast<bool>(given.attr("is_on_gpu")) ? 1 : 0};
}

int call_back(void* data, std::int64_t, double residual, const void* x) {
  return call_method(data, "call_at", "Kd", address_of(x), residual);
}

// A dense array comes as one row for each of its columns.
std::int64_t count_of(const input& columns) {
  return static_cast<std::int64_t>(columns.shape(0));
}

nb::tuple last_report(const cusp_report& report) {
  return nb::make_tuple(cusp_last_report_json(), cusp_last_report_text(), report.device);
}

// It keeps the arrays alive, since a matrix may refer to them.
struct arrays {
  input first, second, values;
  cusp_arrays described;

  arrays(std::int64_t rows, std::int64_t columns, int format, int block_size, input given_first,
         input given_second, input given_values)
      : first(std::move(given_first)),
        second(std::move(given_second)),
        values(std::move(given_values)),
        described{rows,
                  columns,
                  static_cast<std::int64_t>(second.size()),
                  first.data(),
                  second.data(),
                  values.data(),
                  static_cast<cusp_format>(format),
                  values.itemsize() == 16  ? CUSP_COMPLEX_DOUBLE
                  : values.itemsize() == 4 ? CUSP_FLOAT
                                           : CUSP_DOUBLE,
                  second.itemsize() == 4 ? CUSP_INT32 : CUSP_INT64,
                  0,
                  block_size} {}
};

using hint_arrays = std::tuple<std::optional<input>, std::optional<input>, std::optional<input>,
                               std::optional<arrays>>;

cusp_dense dense(const std::optional<input>& a) {
  return a ? cusp_dense{static_cast<std::int64_t>(a->shape(1)), count_of(*a), a->data()}
           : cusp_dense{};
}

cusp_hints hints_from(const hint_arrays& given) {
  const auto& [coordinates, near_null_space, null_space, gradient] = given;
  return {dense(coordinates), dense(near_null_space), dense(null_space),
          gradient ? gradient->described : cusp_arrays{}};
}

template <class Handle, void (*destroy)(Handle*)>
struct owner {
  Handle* handle = nullptr;

  owner() = default;
  owner(const owner&) = delete;
  ~owner() { destroy(handle); }
};

struct matrix : owner<cusp_matrix, cusp_matrix_destroy> {
  arrays source;

  matrix(arrays given, int device, std::uintptr_t stream) : source(std::move(given)) {
    run(stream, [&] {
      const cusp_error code = cusp_set_device(device);
      return code != CUSP_OK ? code : cusp_matrix_create(&handle, &source.described);
    });
  }

  nb::tuple solve(const std::string& options, const hint_arrays& given, const input& b,
                  const output& x, std::uintptr_t stream) const {
    const cusp_hints hints = hints_from(given);
    cusp_report report;
    run(stream, [&] {
      return cusp_solve(handle, options.c_str(), &hints, count_of(b), b.data(), x.data(), &report);
    });
    return last_report(report);
  }

  void solve_triangle(int part, const input& b, const output& x, std::uintptr_t stream) const {
    run(stream, [&] {
      return cusp_triangular_solve(handle, static_cast<cusp_triangle>(part), count_of(b), b.data(),
                                   x.data());
    });
  }
};

struct solver : owner<cusp_solver, cusp_solver_destroy> {
  solver(const matrix* A, nb::handle matrix_free, nb::handle M,
         const std::array<std::int64_t, 2>& shape, int value_type,
         const std::optional<input>& fields, const std::string& options, const hint_arrays& hints,
         int device, std::uintptr_t stream) {
    const cusp_system system{A == nullptr ? nullptr : A->handle,
                             operator_from(matrix_free),
                             shape[0],
                             shape[1],
                             static_cast<cusp_value_type>(value_type),
                             operator_from(M),
                             hints_from(hints),
                             fields ? static_cast<const std::int32_t*>(fields->data()) : nullptr};
    run(stream, [&] {
      const cusp_error code = cusp_set_device(device);
      return code != CUSP_OK ? code
                             : cusp_solver_create_for_system(&handle, &system, options.c_str());
    });
  }

  nb::tuple solve(const std::string& changes, nb::handle callback, const input& b, const output& x,
                  std::uintptr_t stream) {
    const cusp_callback function = callback.is_none() ? nullptr : call_back;
    cusp_report report;
    run(stream, [&] {
      return cusp_solver_solve_with(handle, changes.c_str(), function, callback.ptr(), count_of(b),
                                    b.data(), x.data(), &report);
    });
    return last_report(report);
  }

  void update_values(const arrays* A, std::uintptr_t stream) {
    run(stream,
        [&] { return cusp_solver_update_values(handle, A == nullptr ? nullptr : &A->described); });
  }
};

struct preconditioner : owner<cusp_preconditioner, cusp_preconditioner_destroy> {
  preconditioner(const matrix& A, const std::string& options, const hint_arrays& given,
                 std::uintptr_t stream) {
    const cusp_hints hints = hints_from(given);
    run(stream,
        [&] { return cusp_preconditioner_create(&handle, A.handle, options.c_str(), &hints); });
  }

  // The adjoint of M.
  preconditioner(const preconditioner& M, std::uintptr_t stream) {
    run(stream, [&] { return cusp_preconditioner_create_adjoint(&handle, M.handle); });
  }

  void apply(const input& x, const output& y, std::uintptr_t stream) const {
    run(stream, [&] { return cusp_preconditioner_apply(handle, count_of(x), x.data(), y.data()); });
  }

  void update_values(const arrays& A, std::uintptr_t stream) {
    run(stream, [&] { return cusp_preconditioner_update_values(handle, &A.described); });
  }
};

struct batch : owner<cusp_batch, cusp_batch_destroy> {
  batch(const arrays& pattern, int device, std::uintptr_t stream) {
    run(stream, [&] {
      const cusp_error code = cusp_set_device(device);
      return code != CUSP_OK ? code : cusp_batch_create(&handle, &pattern.described);
    });
  }

  void solve(const std::string& options, const input& values, const input& b, const output& x,
             const output& outcomes, std::uintptr_t stream) {
    run(stream, [&] {
      return cusp_batch_solve(handle, options.c_str(), count_of(b), values.data(), b.data(),
                              x.data(), static_cast<cusp_batch_outcome*>(outcomes.data()));
    });
  }
};

struct spectrum : owner<cusp_spectrum, cusp_spectrum_destroy> {
  // The operators are K, M, the preconditioner, the shifted inverse and M's inverse.
  spectrum(int kind, const matrix* K, const matrix* M, const nb::list& operators,
           const std::array<std::int64_t, 2>& shape, int value_type, const std::string& options,
           const hint_arrays& hints, const std::optional<input>& guess, int device,
           std::uintptr_t stream) {
    const cusp_eigenproblem problem{
        static_cast<cusp_spectrum_kind>(kind),
        {K == nullptr ? nullptr : K->handle, operator_from(operators[0]), shape[0], shape[1],
         static_cast<cusp_value_type>(value_type), operator_from(operators[2]), hints_from(hints),
         nullptr},
        M == nullptr ? nullptr : M->handle,
        operator_from(operators[1]),
        operator_from(operators[3]),
        operator_from(operators[4]),
        dense(guess)};
    run(stream, [&] {
      const cusp_error code = cusp_set_device(device);
      return code != CUSP_OK ? code : cusp_eigen_solve(&handle, &problem, options.c_str());
    });
  }

  nb::tuple describe() const {
    cusp_eigen_report report;
    cusp::compiled::check(cusp_spectrum_describe(handle, &report));
    nb::list values;
    for (std::int64_t j = 0; j < report.count; ++j)
      values.append(nb::make_tuple(report.values[j], report.imaginary_parts[j]));
    return nb::make_tuple(nb::make_tuple(report.json, report.text, report.device), values);
  }

  void copy_vectors(const output& vectors, bool are_left, std::uintptr_t stream) const {
    run(stream, [&] {
      return are_left ? cusp_spectrum_copy_vectors(handle, nullptr, vectors.data())
                      : cusp_spectrum_copy_vectors(handle, vectors.data(), nullptr);
    });
  }
};

}  // namespace

void add_gpu_memory(nb::module_& module);

NB_MODULE(_core, module) {
  using std::uintptr_t;
  nb::set_leak_warnings(false);  // A daemon thread may still hold objects at exit.
  module.def("why_gpu_is_unused", cusp_why_gpu_is_unused);
  module.def("version", cusp_version);
  module.def("has_types", [](int value_type, int index_type) {
    return cusp_has_types(static_cast<cusp_value_type>(value_type),
                          static_cast<cusp_index_type>(index_type)) != 0;
  });
  module.def("gpu_name", [](int number) {
    const char* name = nullptr;
    run(0, [&] { return cusp_gpu_name(number, &name); });
    return name;
  });
  nb::class_<arrays>(module, "Arrays")
      .def(nb::init<std::int64_t, std::int64_t, int, int, input, input, input>());
  nb::class_<matrix>(module, "Matrix")
      .def(nb::init<arrays, int, uintptr_t>())
      .def("device",
           [](const matrix& A) {
             cusp_arrays unused;
             int device = CUSP_CPU;
             cusp::compiled::check(cusp_matrix_describe(A.handle, &unused, &device));
             return device;
           })
      .def("solve", &matrix::solve)
      .def("solve_triangle", &matrix::solve_triangle);
  const auto any = nb::arg();
  const auto or_none = nb::arg().none();
  nb::class_<solver>(module, "Solver")
      .def(nb::init<const matrix*, nb::handle, nb::handle, const std::array<std::int64_t, 2>&, int,
                    const std::optional<input>&, const std::string&, const hint_arrays&, int,
                    uintptr_t>(),
           or_none, or_none, or_none, any, any, or_none, any, any, any, any)
      .def("solve", &solver::solve, any, or_none, any, any, any)
      .def("update_values", &solver::update_values, or_none, any);
  nb::class_<batch>(module, "Batch")
      .def(nb::init<const arrays&, int, uintptr_t>())
      .def("solve", &batch::solve);
  add_gpu_memory(module);
  nb::class_<spectrum>(module, "Spectrum")
      .def(nb::init<int, const matrix*, const matrix*, const nb::list&,
                    const std::array<std::int64_t, 2>&, int, const std::string&, const hint_arrays&,
                    const std::optional<input>&, int, uintptr_t>(),
           any, or_none, or_none, any, any, any, any, any, or_none, any, any)
      .def("describe", &spectrum::describe)
      .def("copy_vectors", &spectrum::copy_vectors);
  nb::class_<preconditioner>(module, "Preconditioner")
      .def(nb::init<const matrix&, const std::string&, const hint_arrays&, uintptr_t>())
      .def(nb::init<const preconditioner&, uintptr_t>())
      .def("apply", &preconditioner::apply)
      .def("update_values", &preconditioner::update_values)
      .def("text", [](const preconditioner& M) { return cusp_preconditioner_text(M.handle); });
}
