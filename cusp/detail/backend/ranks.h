// What lets one piece of code serve a single process and the ranks of an MPI program. Only
// distributed/ completes the types that are declared here, so nothing else needs MPI.
#pragma once

#include <cusp/detail/backend/step.h>
#include <cusp/format.h>

CUSP_NAMESPACE_BEGIN_IN(distributed)

template <class ValueType, class MemorySpace>
class array1d;

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(detail)

class mpi_ranks;

template <class Local>
class distributed_array;

template <class... Operands>  // NOLINTNEXTLINE(misc-redundant-expression): types may repeat.
constexpr bool is_distributed = (has_format<Operands, distributed_format> || ...);

// Other distributed operators are square, and share their columns as they do their rows.
template <class T, class = void>
constexpr bool is_distributed_matrix = false;
template <class T>
inline constexpr bool is_distributed_matrix<T, std::void_t<decltype(&T::column_layout)>> =
    is_distributed<T>;

// Stands in for mpi_ranks without MPI. That class describes the calls.
struct one_process {
  template <class... Operands>
  explicit one_process(const Operands&...) {}

  template <class Work>
  static void attempt(Work work) {
    work();
  }

  template <class Work>
  static auto together(Work work) {
    return work();
  }

  template <class Context, class V>
  static void sum_each(const Context&, V*, std::size_t) {}

  template <class T>
  static void require_same(const char*, const char*, T) {}
};

template <class... Operands>
using ranks_t = std::conditional_t<is_distributed<Operands...>, mpi_ranks, one_process>;

// This rank's elements of an array, or its diagonal block of a matrix.
template <class Operand>
auto& local_part(Operand& operand) {
  if constexpr (has_format<Operand, distributed_array_format>) {
    return operand.local;
  } else if constexpr (is_distributed<Operand>) {
    return operand.local();
  } else {
    return operand;
  }
}

template <access Access, class Array>
auto local_operand(operand<Access, Array> whole) {
  auto& part = local_part(whole.array);
  return operand<Access, std::remove_reference_t<decltype(part)>>{part};
}

// How algorithms reach into a distributed operator. x and y are this rank's parts, and distinct.
struct distributed_access {
  template <class Operator, class Context, class Ranks, class V>
  static void apply(const Operator& A, const Context& context, Ranks& ranks, const V* x, V* y) {
    static_assert(std::is_same_v<V, value_t<Operator>>,
                  "a distributed operator and its vectors must have one value type");
    A.apply(context, ranks, x, y);
  }

  // An SpMV whose epilogue, `step`, stores each row's sum in y. Returns the epilogue's total over
  // all ranks.
  template <class Matrix, class Context, class Ranks, class V, class Step>
  static auto multiply(const Matrix& A, const Context& context, Ranks& ranks, const V* x, V* y,
                       const Step& step) {
    return A.parts_->multiply(context, ranks, x, y, step);
  }

  template <class Context, class Matrix>
  static Matrix transposed(const Context& context, const Matrix& A, bool conjugates) {
    return A.transposed(context, conjugates);
  }

  template <class Context, class Matrix>
  static Matrix product(const Context& context, const Matrix& A, const Matrix& B) {
    return A.times(context, B);
  }

  template <class Matrix, class Context, class Ranks, class Rows>
  static Matrix from_rows(const Context& context, Ranks& ranks, Rows rows) {
    return Matrix::from_rows(context, ranks, std::move(rows));
  }

  template <class Matrix>
  static const auto& parts(const Matrix& A) {
    return A.parts_;
  }
};

CUSP_NAMESPACE_END
