// What the C functions share: errors as codes, checks of arguments, and the choice of a device.
#pragma once

#include <cusp/compiled/detail/gpu.h>
#include <cusp/compiled/detail/handles.h>
#include <cusp/detail/backend/cpu/float_environment.h>
#include <cusp/solver/parse.h>

namespace cusp::compiled::detail {

using cusp::detail::fail;

inline thread_local std::string last_error;
inline thread_local int wanted_device = CUSP_AUTOMATIC;
inline thread_local cusp_progress progress = nullptr;
inline thread_local void* progress_data = nullptr;

template <class Work>
cusp_error guarded(Work work) noexcept {
  const auto note = [](cusp_error code, const char* message) {
    try {
      last_error = message;
    } catch (const std::bad_alloc&) {
      last_error.clear();
    }
    return code;
  };
  const cusp::detail::float_environment_scope without_traps;
  try {
    work();
    return CUSP_OK;
  } catch (const invalid_input_exception& error) {
    return note(CUSP_INVALID_INPUT, error.what());
  } catch (const format_exception& error) {
    return note(CUSP_INVALID_INPUT, error.what());
  } catch (const io_exception& error) {
    return note(CUSP_INVALID_INPUT, error.what());
  } catch (const not_implemented_exception& error) {
    return note(CUSP_NOT_AVAILABLE, error.what());
  } catch (const std::bad_alloc& error) {
    return note(CUSP_OUT_OF_MEMORY, error.what());
  } catch (const interruption& stop) {
    return note(CUSP_INTERRUPTED, stop.by);
  } catch (const std::exception& error) {
    return note(CUSP_FAILED, error.what());
  } catch (...) {
    return note(CUSP_FAILED, "an unknown exception was thrown");
  }
}

template <class T>
T& required(const char* function, const char* name, T* pointer) {
  if (pointer == nullptr) fail(function, name, " is null");
  return *pointer;
}

inline std::size_t counted(const char* function, const char* name, std::int64_t count) {
  if (count < 0) fail(function, name, " cannot be negative, but is ", count);
  return static_cast<std::size_t>(count);
}

// Stores the handle that make() returns, or null if it fails.
template <class Handle, class Make>
cusp_error create(const char* function, Handle** place, Make make) noexcept {
  return guarded([&] {
    required(function, "the place for the handle", place) = nullptr;
    *place = make().release();
  });
}

template <class Handle>
void destroy(Handle* handle) noexcept {
  if (handle == nullptr) return;
  guarded([&] {
    const gpu::scope scope(handle->key.device);
    delete handle;
  });
}

// The thread's device, for a matrix that has these values.
int chosen_device(const void* values);

// Throws unless the enumeration holds a number from 0 to `last`, since C lets it hold any.
void require_up_to(const char* function, const char* name, const void* enumeration, int last);

void check_arrays(const char* function, const cusp_arrays& arrays);

// Runs a check of arguments. If there is a communicator, its failure is thrown on all ranks.
void check_together(const std::optional<int>& communicator, const std::function<void()>& check);

const unit& unit_for(const char* function, const unit_key& key);

std::unique_ptr<cusp_matrix> make_matrix(const char* function, const cusp_arrays& arrays);

std::unique_ptr<cusp_spectrum> find_spectrum(const char* function, cusp_eigenproblem problem,
                                             const eigen::options& options);

// Calls the thread's progress function, whichever it is when a solve runs.
inline void show_progress(std::size_t iterations, double residual) {
  if (progress != nullptr &&
      progress(progress_data, static_cast<std::int64_t>(iterations), residual) != 0)
    throw interruption{"the progress function stopped the solve"};
}

inline solver_options options_from(const char* text) {
  solver_options options = parse_solver_options(text == nullptr ? "" : text);
  options.on_progress = show_progress;
  return options;
}

inline cusp_hints hints_from(const char* function, const cusp_hints* given) {
  const cusp_hints hints = given == nullptr ? cusp_hints{} : *given;
  for (const cusp_dense& one : {hints.coordinates, hints.near_null_space, hints.null_space}) {
    if (one.rows < 0 || one.columns < 0) fail(function, "a hint is ", one.rows, " x ", one.columns);
  }
  if (hints.gradient.columns != 0) check_arrays(function, hints.gradient);
  return hints;
}

// A system that is its matrix alone, which the caller has.
inline cusp_system system_with(const char* function, const cusp_hints* hints) {
  cusp_system system{};
  system.hints = hints_from(function, hints);
  return system;
}

// Fills in its shape, and returns its device and types: those of `matrix` unless that is null.
inline unit_key check_system(const char* function, cusp_system& system,
                             std::initializer_list<const cusp_operator*> other_operators,
                             const cusp_matrix* matrix) {
  const cusp_matrix* const A = system.matrix;
  system.hints = hints_from(function, &system.hints);
  if (system.matrix_free.apply != nullptr) {
    if (A != nullptr) {
      system.rows = A->csr.rows;
      system.columns = A->csr.columns;
    }
    if (system.rows <= 0 || system.columns <= 0)
      fail(function, "the operator is ", system.rows, " x ", system.columns);
  } else if (A == nullptr) {
    fail(function, "the system has neither a matrix nor an operator");
  }
  bool needs_gpu = system.matrix_free.is_on_gpu != 0;
  for (const cusp_operator* other : other_operators) needs_gpu |= other->is_on_gpu != 0;
  unit_key key{};
  if (matrix != nullptr) {
    key = matrix->key;
  } else {
    require_up_to(function, "value_type", &system.value_type, CUSP_COMPLEX_DOUBLE);
    // Copying each vector to the host and back would cost more than the GPU saves.
    const bool stays_on_host = !needs_gpu && wanted_device == CUSP_AUTOMATIC;
    const bool is_narrow = std::max(system.rows, system.columns) < INT32_MAX &&
                           cusp_has_types(system.value_type, CUSP_INT32) != 0;
    key = {stays_on_host ? CUSP_CPU : chosen_device(nullptr), system.value_type,
           is_narrow ? CUSP_INT32 : CUSP_INT64};
  }
  if (needs_gpu && !key.is_on_gpu())
    fail(function, "an operator is on the GPU, but the work is on the CPU");
  return key;
}

}  // namespace cusp::compiled::detail
