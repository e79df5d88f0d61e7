// What stands behind the C interface's handles. Each pair of types and each back end has a
// translation unit that implements these.
#pragma once

#include <cusp/batch_solver/report.h>
#include <cusp/c_api.h>
#include <cusp/eigen/detail/choice/interface.h>

#include <memory>

namespace cusp::compiled::detail {

// The device and the types of a handle.
struct unit_key {
  int device;
  cusp_value_type value_type;
  cusp_index_type index_type;

  bool is_on_gpu() const { return device >= 0; }
  bool operator==(const unit_key& other) const {
    return device == other.device && value_type == other.value_type &&
           index_type == other.index_type;
  }
};

using eigen_engine_function = cusp::detail::eigen_result (*)(const cusp::detail::eigen_request&);

// It is no cusp::exception, which a solver might take for the failure of one method.
struct interruption {
  const char* by;
};

// The calling thread's stream.
inline thread_local void* stream = nullptr;

}  // namespace cusp::compiled::detail

struct cusp_solver {
  cusp::compiled::detail::unit_key key{};
  std::optional<int> communicator;  // Fortran's handle of it, if the matrix is distributed.

  virtual ~cusp_solver() = default;
  virtual cusp::solver_report solve(std::size_t count, const void* b, void* x,
                                    const cusp::solve_options& changes) = 0;
  virtual void update_values(const cusp_arrays* arrays) = 0;
};

struct cusp_preconditioner {
  cusp::compiled::detail::unit_key key{};
  std::optional<int> communicator;  // As a solver's.

  virtual ~cusp_preconditioner() = default;
  virtual void apply(std::size_t count, const void* x, void* y) const = 0;
  virtual std::unique_ptr<cusp_preconditioner> adjoint() const = 0;
  virtual void update_values(const cusp_arrays& arrays) = 0;
  virtual void print(std::ostream& out) const = 0;
};

struct cusp_batch {
  cusp::compiled::detail::unit_key key{};

  virtual ~cusp_batch() = default;
  virtual void solve(std::size_t count, const void* values, const void* b, void* x,
                     const cusp::batch_options& options, const cusp::solver_options& general,
                     cusp::batch_outcome* outcomes) = 0;
};

struct cusp_spectrum {
  cusp::compiled::detail::unit_key key{};
  cusp::detail::eigen_result result;
  std::vector<double> values, imaginary_parts;
  std::string text, json;

  virtual ~cusp_spectrum() = default;
  virtual void copy_vectors(const cusp::detail::engine_columns& from, void* to) const = 0;
};

struct cusp_matrix {
  cusp::compiled::detail::unit_key key{};
  cusp_arrays csr{};             // Sorted, and in the device's memory.
  std::shared_ptr<void> source;  // What it refers to, unless that is the caller's.

  virtual ~cusp_matrix() = default;
  virtual void copy_out(void* row_offsets, void* column_indices, void* values) const = 0;
  virtual void multiply(std::size_t count, const void* x, void* y) const = 0;
  virtual void solve_triangle(cusp_triangle part, std::size_t count, const void* b,
                              void* x) const = 0;
  virtual std::unique_ptr<cusp_matrix> times(const cusp_matrix& right) const = 0;
  // A solver that `may_borrow` must not outlive the caller's arrays.
  virtual std::unique_ptr<cusp_solver> make_solver(const cusp::solver_options& options,
                                                   const cusp_system& system,
                                                   bool may_borrow) const = 0;
  virtual std::unique_ptr<cusp_preconditioner> make_preconditioner(
      const cusp::solver_options& options, const cusp_hints& hints) const = 0;
};

namespace cusp::compiled::detail {

template <class Handle>
using distributed_factory = std::unique_ptr<Handle> (*)(int communicator, const cusp_arrays& rows,
                                                        const solver_options& options,
                                                        const cusp_hints& hints);

// What a translation unit offers.
struct unit {
  bool is_on_gpu;
  cusp_value_type value_type;
  cusp_index_type index_type;
  std::unique_ptr<cusp_matrix> (*make_matrix)(const unit_key& key, const cusp_arrays& arrays);
  std::unique_ptr<cusp_solver> (*make_matrix_free)(const unit_key& key, const cusp_system& system,
                                                   const solver_options& options);
  std::unique_ptr<cusp_batch> (*make_batch)(const unit_key& key, const cusp_arrays& pattern);
  // They are null in a library without MPI.
  distributed_factory<cusp_solver> make_distributed_solver;
  distributed_factory<cusp_preconditioner> make_distributed_preconditioner;
  // The engine is that of the unit in double precision.
  std::unique_ptr<cusp_spectrum> (*find_spectrum)(const cusp_eigenproblem& problem,
                                                  const eigen::options& options,
                                                  eigen_engine_function engine);
  // These serve C++ programs that link the library. A unit of floats has no eigen_engine.
  eigen_engine_function eigen_engine;
  std::unique_ptr<cusp::detail::any_engine> (*make_engine)(const cusp::detail::engine_request&);
  std::size_t (*pool_size)(bool trims_first);
};

// Each unit adds itself when the library is loaded.
inline std::vector<unit>& units() {
  static std::vector<unit> all;
  return all;
}

}  // namespace cusp::compiled::detail
