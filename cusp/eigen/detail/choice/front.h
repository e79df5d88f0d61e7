// Hands a user's eigenproblem to an engine, which is libcusp's if the program links that, and takes
// its results back. A problem in single precision passes through copies in double.
#pragma once

#include <cusp/eigen/detail/choice/interface.h>
#include <cusp/eigen/hints.h>
#include <cusp/solver.h>

#ifndef CUSP_LIBRARY_UNITS
#  include <cusp/eigen/engine.h>
#endif

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class I, class V, class Space>
struct eigen_engine;

// Replaces arrays and callables of V by those of its type in double precision.
template <class V, class Space>
class widening {
  using Wide = promoted_t<V, double>;

 public:
  explicit widening(const context_in<Space>& context) : context_(context) {}

  void operator()(engine_matrix& A) {
    if (A.has_entries) A.values = copy_of<V>(A.values, A.entries);
    (*this)(A.apply, A.rows, A.columns);
    (*this)(A.apply_adjoint, A.columns, A.rows);
  }

  void operator()(eigen_engine_hints& hints, std::size_t order) {
    engine_dense& points = hints.coordinates;
    points.values = copy_of<real_t<V>>(points.values, points.rows * points.pitch);
    for (engine_dense* A : {&hints.near_null_space, &hints.null_space, &hints.guess})
      A->values = copy_of<V>(A->values, A->rows * A->pitch);
    for (engine_callable* A : {&hints.preconditioner, &hints.shifted_inverse, &hints.mass_inverse})
      (*this)(*A, order, order);
    (*this)(hints.gradient);
  }

 private:
  void operator()(engine_callable& A, std::size_t rows, std::size_t columns) const {
    if (!A) return;
    A = [narrow = A, rows, columns](const engine_context& given, const void* x, void* y) {
      const auto context = typed<Space>(given);
      const auto from = scratch_copy<V>(context, range{static_cast<const Wide*>(x), columns});
      const auto to = filled(context, rows, V{});
      narrow(given, from.data(), to.data());
      copy_elements(context, to, range{static_cast<Wide*>(y), rows});
    };
  }

  template <class T>
  const void* copy_of(const void* first, std::size_t count) {
    auto copy =
        scratch_copy<promoted_t<T, double>>(context_, range{static_cast<const T*>(first), count});
    const void* const values = copy.data();
    copies_.push_back(std::move(copy));
    return values;
  }

  context_in<Space> context_;
  std::vector<scratch_memory<context_in<Space>>> copies_;
};

// Calls engine(request). The matrices and the hints are of V.
template <class V, class Space, class Engine>
eigen_result run_in_double(const context_in<Space>& context, spectrum_kind kind, engine_matrix K,
                           std::optional<engine_matrix> M, const eigen::options& options,
                           eigen_engine_hints hints, Engine engine) {
  constexpr bool is_single = sizeof(real_t<V>) == sizeof(float);
  [[maybe_unused]] widening<V, Space> widen(context);
  if constexpr (is_single) {
    widen(K);
    if (M) widen(*M);
    widen(hints, K.rows);
  }
  return engine(
      eigen_request{untyped(context), kind, K, M ? &*M : nullptr, options, hints, is_single});
}

template <class V, class Space>
eigen_engine_hints untyped(const eigen::hints<V, Space>& hints, std::size_t order) {
  return {untyped(static_cast<const solver_hints<V, Space>&>(hints), order), untyped(hints.guess),
          callable_from("the shifted inverse", hints.shifted_inverse, order, order),
          callable_from("the mass matrix's inverse", hints.mass_inverse, order, order)};
}

template <class I, class V, class Space>
eigen_result run_eigen_engine(const eigen_request& request) {
  if constexpr (linked_unit<I, V, Space>() >= 0) {
    return solve_linked_eigenproblem(eigen_interface_size, linked_unit<I, V, Space>(), request);
  } else {
    static_assert(
        is_complete<eigen_engine<I, V, Space>>,
        "libcusp was built without these types in double precision, or this back end. Add "
        "them to its option library_types, or include <cusp/eigen/engine.h>.");
    return eigen_engine<I, V, Space>::run(request);
  }
}

// The matrix of a matrix_free_operator gives it its types.
template <class Matrix>
struct eigen_types {
  using value_type = promoted_t<value_t<Matrix>, float>;
};
template <class I, class V, class Space>
struct eigen_types<matrix_free_operator<I, V, Space>> {
  using value_type = V;
};

template <class Matrix>
using eigen_value_t = typename eigen_types<Matrix>::value_type;

// Stands for the identity as a mass matrix.
struct no_mass {};

template <class Space, class Policy, class Matrix, class Mass>
eigen_result solve_eigenproblem(const any_policy<Policy>& exec, spectrum_kind kind, const Matrix& K,
                                const Mass& M, const eigen::options& options,
                                const eigen::hints<eigen_value_t<Matrix>, Space>& hints) {
  using V = eigen_value_t<Matrix>;
  using I = typename solver_index<Matrix>::type;
  const traced_range trace(eigen_name);
  const float_environment_scope without_traps;
  const auto context = context_for<array1d<V, Space>>(eigen_name, exec);
  const auto describe = [&](const auto& A) {
    return engine_maker<I, V, Space, std::decay_t<decltype(A)>>::describe(context, A,
                                                                          matrix_use::borrowed);
  };
  eigen_result result;
  with_own_errors([&] {
    const engine_matrix stiffness = describe(K);
    std::optional<engine_matrix> mass;
    if constexpr (!std::is_same_v<Mass, no_mass>) mass = describe(M);
    result = run_in_double<V, Space>(context, kind, stiffness, mass, options,
                                     untyped(hints, stiffness.columns),
                                     run_eigen_engine<I, promoted_t<V, double>, Space>);
  });
  return result;
}

// Calls use(the columns as an array2d_view).
template <class Space, class Target, class Use>
void with_columns(const engine_columns& given, std::size_t count, Use use) {
  const auto as = [&](auto element) {
    const range values{static_cast<const decltype(element)*>(given.values.get()),
                       given.rows * count};
    use(make_array2d_view(given.rows, count, given.rows, view_in<Space>(values), column_major()));
  };
  if constexpr (is_complex<Target>) {
    if (given.is_complex) return as(complex<double>{});
  }
  as(0.0);
}

template <class Space, class Policy, class Vectors>
void store_columns(const any_policy<Policy>& exec, const engine_columns& given, std::size_t count,
                   Vectors& vectors) {
  with_columns<Space, value_t<Vectors>>(
      given, count, [&](const auto& view) { cusp::convert(exec, view, vectors); });
  context_for<array1d<double, Space>>(eigen_name, exec).wait();
}

template <class Policy, class Values>
void store_values(const any_policy<Policy>& exec, const eigen_result& result, Values& values) {
  using T = value_t<Values>;
  array1d<T, host_memory> found(result.values.size());
  for (std::size_t j = 0; j < found.size(); ++j) {
    found[j] = static_cast<real_t<T>>(result.values[j].real());
    if constexpr (is_complex<T>) found[j].imag(static_cast<real_t<T>>(result.values[j].imag()));
  }
  cusp::copy(exec, found, values);
}

template <class Values>
constexpr spectrum_kind kind_for =
    is_complex<value_t<Values>> ? spectrum_kind::general : spectrum_kind::hermitian;

// Finds the pairs of one type of matrix. distributed/eigen.h has the other case.
template <class Matrix>
struct eigen_route {
  static_assert(!is_distributed<Matrix>, "a distributed matrix needs <cusp/distributed/eigen.h>");

  template <class Space, class... Arguments>
  static eigen_result solve(const Arguments&... arguments) {
    return solve_eigenproblem<Space>(arguments...);
  }
};

CUSP_NAMESPACE_END
