// What passes between cusp::solver and its engine. No type here depends on the back end, whose
// namespace holds nvcc's list of architectures, so the engine may be the one in libcusp.
#pragma once

#include <cusp/solver/report.h>

#include <memory>

namespace cusp::detail {

// A cpu_context or a cuda_context.
struct engine_context {
  void* stream = nullptr;
  bool threaded = true;
  user_allocator allocator = {};
};

// Sets y = A x, for arrays of the solver's type in its memory space.
using engine_callable = std::function<void(const engine_context&, const void* x, void* y)>;

// CSR arrays in the solver's types and memory space, an operator, or both.
struct engine_matrix {
  std::size_t rows = 0, columns = 0, entries = 0;
  bool has_entries = false;
  const void* row_offsets = nullptr;
  const void* column_indices = nullptr;
  const void* values = nullptr;
  std::shared_ptr<const void> owner = {};  // Of the arrays. Without one they are copied,
  bool may_borrow = false;                 // unless they outlive the engine.
  bool is_canonical = false;               // It is known to have sorted rows and no duplicates.
  bool is_distributed = false;             // `owner` is then a distributed::csr_matrix.
  engine_callable apply = {}, apply_adjoint = {};
};

// An array that is stored by rows.
struct engine_dense {
  std::size_t rows = 0, columns = 0, pitch = 0;
  const void* values = nullptr;
};

// The right-hand sides and the solutions of one call. The pitches count elements.
struct engine_vectors {
  std::size_t count;
  const void* b;
  std::size_t b_pitch;
  void* x;
  std::size_t x_pitch;
};

// See solver_hints. The arrays last only for the call that takes them.
struct engine_hints {
  engine_dense coordinates, near_null_space, null_space;
  std::vector<int> fields;
  engine_callable preconditioner, preconditioner_adjoint;
  engine_matrix gradient;  // Its indices are `int`. It is absent if it has no columns.
};

class any_engine {
 public:
  virtual ~any_engine() = default;
  // This process's rows and columns.
  virtual std::pair<std::size_t, std::size_t> own_shape() const = 0;
  // With the tolerances and the iteration limit filled in.
  virtual solver_options options(const solve_options& changes) const = 0;
  // Does work that every rank does, for `count` right-hand sides. A failure is thrown on all.
  virtual void together(std::size_t count, const solve_options& changes,
                        const std::function<void()>& work) const = 0;
  // Returns a report for each right-hand side, up to the first that a callback stops.
  virtual std::vector<solver_report> solve(const engine_context& context,
                                           const engine_vectors& vectors,
                                           const solve_options& changes) = 0;
  virtual void update_values(const engine_context& context, const engine_matrix& A) = 0;
  // The time of the set-ups that solve() has made since the last call.
  virtual double take_setup_seconds() = 0;
  // Frees its memory in the stream's order, with no wait for the whole GPU. No call may follow.
  virtual void retire(const engine_context& context) = 0;
};

struct engine_request {
  const engine_context& context;
  const engine_matrix& A;
  const solver_options& options;
  const engine_hints& hints;
};

// A number for each back end and pair of types that libcusp may hold. The bits of
// CUSP_LIBRARY_UNITS say which it does.
constexpr int library_unit(bool is_on_gpu, int value_type, bool has_wide_indices) {
  return (is_on_gpu ? 6 : 0) + (has_wide_indices ? 3 : 0) + value_type;
}

// It differs between most releases whose types differ, which then refuse each other.
constexpr std::size_t interface_size = sizeof(solver_options) + sizeof(solve_options) +
                                       sizeof(solver_report) + sizeof(engine_matrix) +
                                       sizeof(engine_hints) + sizeof(engine_vectors);

// libcusp defines it.
[[gnu::visibility("default")]] std::unique_ptr<any_engine> make_linked_engine(
    std::size_t size_of_interface, int unit, const engine_request& request);

}  // namespace cusp::detail
