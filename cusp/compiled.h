/// \file
/// C++ over libcusp, the compiled library. It includes no Thrust, so any C++17 compiler builds a
/// GPU solve in a moment.
#pragma once

#include <cusp/c_api.h>
#include <cusp/exception.h>

#include <complex>
#include <cstdint>
#include <memory>
#include <ostream>
#include <string>
#include <type_traits>
#include <vector>

namespace cusp::compiled {

/// Throws what a code of the C interface stands for.
/// \throws invalid_input_exception, std::bad_alloc, not_implemented_exception or runtime_exception.
inline void check(cusp_error code) {
  if (code == CUSP_INVALID_INPUT) throw invalid_input_exception(cusp_last_error());
  struct out_of_memory : std::bad_alloc {
    std::string message = cusp_last_error();
    const char* what() const noexcept override { return message.c_str(); }
  };
  if (code == CUSP_OUT_OF_MEMORY) throw out_of_memory();
  if (code == CUSP_NOT_AVAILABLE) throw not_implemented_exception(cusp_last_error());
  if (code != CUSP_OK) throw runtime_exception(cusp_last_error());
}

/// Refers to elements that lie side by side, in host or GPU memory.
template <class T>
struct span {
  T* data;           ///< The first element.
  std::size_t size;  ///< Their number.

  /// `count` elements from `first`.
  span(T* first, std::size_t count) : data(first), size(count) {}
  /// The elements of a `std::vector` or the like.
  template <class Vector, class = std::enable_if_t<
                              std::is_convertible_v<decltype(std::declval<Vector&>().data()), T*>>>
  span(Vector& vector) : span(vector.data(), vector.size()) {}
};

/// What a solve did; see cusp::solver_report. Unlike a cusp_report, it owns its texts.
struct report {
  bool converged;            ///< Whether the true residual and the error meet their tolerances.
  cusp_status status;        ///< How it ended.
  int iterations;            ///< The iterations.
  double relative_residual;  ///< The norm of b - A x, computed afresh, over that of b.
  double error_estimate;  ///< The norm of the error in x over that of x, or NaN if it is unknown.
  double setup_seconds;   ///< The time of the set-ups since the last report.
  double solve_seconds;   ///< The rest of the time.
  int device;             ///< CUSP_CPU, or the number of the GPU.
  std::string method;     ///< The method, as the options spell it.
  std::string preconditioner;  ///< The preconditioner, likewise.
  std::string text;            ///< Everything, for people.
  std::string json;            ///< Everything, as one JSON object.

  /// The thread's last report, which is `last`.
  explicit report(const cusp_report& last)
      : converged(last.converged != 0),
        status(last.status),
        iterations(last.iterations),
        relative_residual(last.relative_residual),
        error_estimate(last.error_estimate),
        setup_seconds(last.setup_seconds),
        solve_seconds(last.solve_seconds),
        device(last.device),
        method(last.method),
        preconditioner(last.preconditioner),
        text(cusp_last_report_text()),
        json(cusp_last_report_json()) {}
};

/// Writes the report's text.
inline std::ostream& operator<<(std::ostream& out, const report& result) {
  return out << result.text;
}

/// \cond
namespace detail {

template <class V>
constexpr cusp_value_type value_type_of() {
  static_assert(std::is_same_v<V, double> || std::is_same_v<V, float> ||
                    std::is_same_v<V, std::complex<double>>,
                "libcusp has float, double and std::complex<double>");
  return std::is_same_v<V, double>  ? CUSP_DOUBLE
         : std::is_same_v<V, float> ? CUSP_FLOAT
                                    : CUSP_COMPLEX_DOUBLE;
}

inline void require_length(const char* name, std::size_t length, std::size_t wanted) {
  if (length == wanted) return;
  throw invalid_input_exception(std::string("cusp::compiled: ") + name + " has " +
                                std::to_string(length) + " elements, but needs " +
                                std::to_string(wanted));
}

// The number of columns that two arrays hold.
inline std::int64_t common_columns(std::size_t input, std::size_t input_rows, std::size_t output,
                                   std::size_t output_rows) {
  const std::size_t count = input_rows == 0 || input < input_rows ? 1 : input / input_rows;
  require_length("the input", input, count * input_rows);
  require_length("the output", output, count * output_rows);
  return static_cast<std::int64_t>(count);
}

}  // namespace detail
/// \endcond

/// A cusp_matrix that frees itself. Copies share it. The arrays that it is made from must outlive
/// it.
template <class Value>
class matrix {
 public:
  /// From arrays in any format.
  explicit matrix(const cusp_arrays& arrays) {
    if (arrays.value_type != detail::value_type_of<Value>())
      throw invalid_input_exception("cusp::compiled: the arrays' values have another type");
    cusp_matrix* made = nullptr;
    check(cusp_matrix_create(&made, &arrays));
    handle_.reset(made, cusp_matrix_destroy);
  }

  /// From CSR arrays that count from 0, with 32-bit indices.
  matrix(std::size_t rows, std::size_t columns, span<const std::int32_t> row_offsets,
         span<const std::int32_t> column_indices, span<const Value> values)
      : matrix(csr(rows, columns, row_offsets, column_indices, values)) {}

  /// The same with 64-bit indices.
  matrix(std::size_t rows, std::size_t columns, span<const std::int64_t> row_offsets,
         span<const std::int64_t> column_indices, span<const Value> values)
      : matrix(csr(rows, columns, row_offsets, column_indices, values)) {}

  /// Reads a real Matrix Market file.
  static matrix read(const std::string& path) {
    static_assert(std::is_same_v<Value, double>, "libcusp reads a file as doubles");
    cusp_matrix* made = nullptr;
    check(cusp_matrix_read(&made, path.c_str()));
    return matrix(made);
  }

  /// The handle, for the C interface.
  const cusp_matrix* get() const { return handle_.get(); }

  /// The matrix as sorted CSR in its device's memory.
  cusp_arrays arrays() const {
    cusp_arrays described{};
    check(cusp_matrix_describe(get(), &described, nullptr));
    return described;
  }

  /// Computes y = A x, for as many columns as x holds.
  void multiply(span<const Value> x, span<Value> y) const {
    const cusp_arrays A = arrays();
    check(cusp_multiply(get(), detail::common_columns(x.size, A.columns, y.size, A.rows), x.data,
                        y.data));
  }

 private:
  explicit matrix(cusp_matrix* made) : handle_(made, cusp_matrix_destroy) {}

  template <class Index>
  static cusp_arrays csr(std::size_t rows, std::size_t columns, span<const Index> row_offsets,
                         span<const Index> column_indices, span<const Value> values) {
    detail::require_length("row_offsets", row_offsets.size, rows + 1);
    detail::require_length("values", values.size, column_indices.size);
    return {static_cast<std::int64_t>(rows),
            static_cast<std::int64_t>(columns),
            static_cast<std::int64_t>(values.size),
            row_offsets.data,
            column_indices.data,
            values.data,
            CUSP_CSR,
            detail::value_type_of<Value>(),
            sizeof(Index) == 4 ? CUSP_INT32 : CUSP_INT64,
            0,
            0};
  }

  std::shared_ptr<cusp_matrix> handle_;
};

/// A cusp_solver that frees itself; see cusp::solver. It can be moved but not copied.
/// \snippet solve_without_nvcc.cpp solve
template <class Value>
class solver {
 public:
  /// Chooses a method and sets it up. The options are a text such as `"tolerance=1e-10"`.
  explicit solver(const matrix<Value>& A, const std::string& options = "",
                  const cusp_hints& hints = {})
      : rows_(A.arrays().rows), columns_(A.arrays().columns) {
    cusp_solver* made = nullptr;
    check(cusp_solver_create(&made, A.get(), options.c_str(), &hints));
    handle_.reset(made);
  }

  /// The handle, for what only the C interface offers, such as cusp_solver_solve_with.
  cusp_solver* get() const { return handle_.get(); }

  /// Solves A x = b, for as many columns as b holds. x holds the guess.
  report solve(span<const Value> b, span<Value> x) {
    cusp_report result;
    check(cusp_solver_solve(handle_.get(), detail::common_columns(b.size, rows_, x.size, columns_),
                            b.data, x.data, &result));
    return report(result);
  }

  /// Takes a matrix with new values.
  void update_values(const matrix<Value>& A) {
    const cusp_arrays arrays = A.arrays();
    check(cusp_solver_update_values(handle_.get(), &arrays));
  }

 private:
  std::size_t rows_, columns_;
  std::unique_ptr<cusp_solver, void (*)(cusp_solver*)> handle_{nullptr, cusp_solver_destroy};
};

}  // namespace cusp::compiled
