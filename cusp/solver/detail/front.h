// Hands a user's matrix and hints to an engine, which is libcusp's if the program links that.
#pragma once

#include <cusp/detail/backend/pooled_arrays.h>
#include <cusp/solver/detail/bridge.h>
#include <cusp/solver/hints.h>
#include <cusp/solver/matrix_free.h>

#ifndef CUSP_LIBRARY_UNITS
#  include <cusp/solver/engine.h>
#endif

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class I, class V, class Space>
class local_engine;

// Whether a solver may refer to its matrix, where that spares a copy.
enum class matrix_use : std::uint8_t { copied, borrowed };

template <class T>
constexpr bool is_matrix_free_operator = false;
template <class I, class V, class Space>
inline constexpr bool is_matrix_free_operator<matrix_free_operator<I, V, Space>> = true;

template <class V, class Space>
engine_callable callable_from(const char* name, const any_operator<V, Space>& A, std::size_t rows,
                              std::size_t columns) {
  if (A.empty()) return {};
  if ((A.num_rows != 0 || A.num_cols != 0) && (A.num_rows != rows || A.num_cols != columns))
    fail(solver_name, name, " is ", A.num_rows, " x ", A.num_cols, " but must be ", rows, " x ",
         columns);
  return [=](const engine_context& context, const void* x, void* y) {
    A(policy_of(typed<Space>(context)), range{static_cast<const V*>(x), columns},
      range{static_cast<V*>(y), rows});
  };
}

// `unknowns` are this process's.
template <class V, class Space>
engine_hints untyped(const solver_hints<V, Space>& hints, std::size_t unknowns) {
  return {untyped(hints.coordinates),
          untyped(hints.near_null_space),
          untyped(hints.null_space),
          {raw_cbegin(hints.fields), raw_cbegin(hints.fields) + hints.fields.size()},
          callable_from("the preconditioner", hints.preconditioner, unknowns, unknowns),
          callable_from("its adjoint", hints.preconditioner_adjoint, unknowns, unknowns),
          hints.gradient.num_cols == 0 ? engine_matrix{} : untyped(view_of(hints.gradient))};
}

// The library's unit for these types, or -1 if it has none.
template <class I, class V, class Space>
constexpr int linked_unit() {
#ifdef CUSP_LIBRARY_UNITS
  constexpr int value_type = std::is_same_v<V, double>            ? 0
                             : std::is_same_v<V, float>           ? 1
                             : std::is_same_v<V, complex<double>> ? 2
                                                                  : -1;
  if (value_type < 0 || !std::is_signed_v<I> || sizeof(I) < 4) return -1;
  const int unit = library_unit(is_on_gpu<in_space<Space>>, value_type, sizeof(I) == 8);
  return (CUSP_LIBRARY_UNITS >> unit & 1) != 0 ? unit : -1;
#else
  return -1;
#endif
}

template <class T, class = void>
constexpr bool is_complete = false;
template <class T>
inline constexpr bool is_complete<T, std::void_t<decltype(sizeof(T))>> = true;

template <class I, class V, class Space>
std::unique_ptr<any_engine> make_engine(const engine_request& request) {
  if constexpr (linked_unit<I, V, Space>() >= 0) {
    return make_linked_engine(interface_size, linked_unit<I, V, Space>(), request);
  } else {
    static_assert(is_complete<local_engine<I, V, Space>>,
                  "libcusp was built without these types or this back end. Add them to its option "
                  "library_types, or include <cusp/solver/engine.h> to compile them here.");
    return std::make_unique<local_engine<I, V, Space>>(request);
  }
}

// Describes one type of matrix to its engine. distributed/solver.h has the other case.
template <class I, class V, class Space, class Matrix>
struct engine_maker {
  static_assert(!is_distributed<Matrix>, "a distributed matrix needs <cusp/distributed/solver.h>");

  static engine_matrix describe(const context_in<Space>& context, const Matrix& A, matrix_use use) {
    if constexpr (std::is_same_v<Matrix, engine_matrix>) {
      return A;
    } else if constexpr (has_csr_view<I, V, Space, Matrix>()) {
      engine_matrix described = untyped(view_of(A));
      described.may_borrow = use == matrix_use::borrowed;
      return described;
    } else if constexpr (is_convertible_matrix<Matrix>) {
      [[maybe_unused]] const auto pooled = pool_arrays(context);
      const auto copy = std::make_shared<csr_matrix<I, V, Space>>();
      cusp::convert(policy_of(context), A, *copy);
      engine_matrix described = untyped(view_of(*copy));
      described.owner = copy;
      return described;
    } else if constexpr (is_matrix_free_operator<Matrix>) {
      return describe_with_parts(context, A, use);
    } else {
      static_assert(has_shape<Matrix>, "an operator needs a shape; any_operator gives it one");
      using held = any_operator<V, Space>;
      // Only a solver that outlives the call needs a copy, which not every operator allows.
      if constexpr (std::is_copy_constructible_v<Matrix>) {
        if (use == matrix_use::copied) return with_operator({}, held(A), {});
      }
      if (use == matrix_use::copied)
        fail(solver_name, "the operator cannot be copied; pass any_operator(std::cref(A))");
      return with_operator({}, held(std::cref(A)), {});
    }
  }

  static std::unique_ptr<any_engine> make(const context_in<Space>& context, const engine_matrix& A,
                                          const solver_options& options,
                                          const solver_hints<V, Space>& hints) {
    return make_engine<I, V, Space>({untyped(context), A, options, untyped(hints, A.columns)});
  }

 private:
  static engine_matrix describe_with_parts(const context_in<Space>& context, const Matrix& A,
                                           matrix_use use) {
    const auto& entries = A.approximation;
    if (entries.num_rows == 0) return with_operator({}, A.apply, A.adjoint);
    if (entries.num_rows != A.apply.num_rows || entries.num_cols != A.apply.num_cols) {
      fail(solver_name, "the operator is ", A.apply.num_rows, " x ", A.apply.num_cols,
           " but its approximation is ", entries.num_rows, " x ", entries.num_cols);
    }
    using of_entries = engine_maker<I, V, Space, decltype(A.approximation)>;
    return with_operator(of_entries::describe(context, entries, use), A.apply, A.adjoint);
  }

  static engine_matrix with_operator(engine_matrix described, const any_operator<V, Space>& A,
                                     const any_operator<V, Space>& adjoint) {
    if (A.empty() || (A.num_rows == 0 && A.num_cols == 0))
      fail(solver_name, "the operator is empty or has no shape");
    described.rows = A.num_rows;
    described.columns = A.num_cols;
    described.apply = callable_from("the operator", A, A.num_rows, A.num_cols);
    described.apply_adjoint = callable_from("its adjoint", adjoint, A.num_cols, A.num_rows);
    return described;
  }
};

// libcusp's Thrust may have another namespace, so its CUDA errors become this program's here.
template <class Work>
void with_own_errors(Work work) {
#if CUSP_HAS_KERNELS && defined(CUSP_LIBRARY_UNITS)
  try {
    work();
  } catch (const thrust::system_error&) {
    throw;
  } catch (const cuda_failure& failure) {
    fail_in_cuda(static_cast<cudaError_t>(failure.status), failure.action);
  }
#else
  work();
#endif
}

CUSP_NAMESPACE_END
