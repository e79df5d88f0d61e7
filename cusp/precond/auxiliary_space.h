/// \file
/// The auxiliary-space preconditioner of Hiptmair and Xu, for Maxwell's equations.
#pragma once

#include <cusp/precond/detail/nodal_space.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class I, class V>
struct is_no_edge {
  raw_rows<I, V> G;

  CUSP_HOST_DEVICE bool operator()(std::size_t row) const {
    const I first = G.rows[row];
    const I length = G.rows[row + 1] - first;
    if (length != 2) return length > 2 || (length == 1 && !is_finite(G.values[first]));
    const real_t<V> size = cusp::abs(G.values[first]);
    return !(cusp::abs(G.values[first] + G.values[first + 1]) <= real_t<V>(1e-4) * size);
  }
};

struct is_not_finite_value {
  template <class T>
  CUSP_HOST_DEVICE bool operator()(const T& value) const {
    return !is_finite(value);
  }
};

// G has sorted rows and no duplicates.
template <class Context, class I, class V, class Space>
void check_edges(const char* function, const Context& context, std::size_t edges,
                 const csr_matrix<I, V, Space>& G, const array2d<real_t<V>, Space>& coordinates) {
  if (G.num_rows != edges)
    fail(function, "there are ", edges, " unknowns, but the gradient has ", G.num_rows, " rows");
  if (coordinates.num_rows != G.num_cols || coordinates.num_cols < 2 || coordinates.num_cols > 3) {
    fail(function, "the gradient has ", G.num_cols, " columns, but the coordinates are ",
         coordinates.num_rows, " x ", coordinates.num_cols,
         "; they need a row for each vertex, and 2 or 3 columns");
  }
  if (edges == 0) return;
  if (const first_found row = find_first(context, is_no_edge<I, V>{rows_of(G)}, positions(edges))) {
    fail(function, "row ", row.position,
         " (counting from 0) of the gradient is no edge, which has ",
         "opposite entries at its two vertices");
  }
  if (const first_found at = find_first(context, is_not_finite_value{}, coordinates.values)) {
    fail(function, "the coordinates of vertex ", at.position / coordinates.pitch,
         " (counting from 0) are not finite");
  }
}

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(precond)

/// A preconditioner for curl curl E + sigma E on edge elements of the lowest order, in the plane or
/// in space. The conductivity sigma may jump, be complex, or vanish where b allows it.
///
/// Between two smoothings on the edges, it corrects by multigrid among the gradients, the nodal
/// vector fields, and the gradients again. It is Hermitian if the matrix is, so it serves CG. All
/// of it runs in its memory space. update_values keeps the mesh, and makes the rest anew.
/// \snippet recipes.cpp maxwell
template <class ValueType, class MemorySpace, class IndexType = int>
class auxiliary_space
    : public detail::stored_operator<auxiliary_space<ValueType, MemorySpace, IndexType>, ValueType,
                                     MemorySpace> {
  using V = ValueType;
  using context_type = detail::context_in<MemorySpace>;

 public:
  /// An operator of order 0, to be assigned to.
  auxiliary_space() = default;

  /// Sets up, and waits for the stream. The matrices may be in any format and space.
  /// \param exec Where to run.
  /// \param A The matrix, with a row for each edge.
  /// \param gradient The edges by the vertices, with -1 where an edge starts and 1 where it ends.
  ///        It should have the vertices on the boundary too.
  /// \param coordinates An array2d with a row for each vertex.
  /// \throws invalid_input_exception if the shapes do not match, a row of the gradient is no edge,
  ///         or the diagonal has a zero.
  template <class Policy, class Matrix, class Gradient, class Coordinates>
  auxiliary_space(const any_policy<Policy>& exec, const Matrix& A, const Gradient& gradient,
                  const Coordinates& coordinates)
      : G_(detail::sorted_copy<V, MemorySpace, IndexType>(name, exec, gradient)) {
    cusp::convert(exec, coordinates, coordinates_);
    detail::check_edges(name, detail::context_for<auxiliary_space>(name, exec), A.num_rows, G_,
                        coordinates_);
    this->build(exec, A);
  }

  /// The constructor with no policy: it runs where the operator is.
  template <class Matrix, class Gradient, class Coordinates>
  auxiliary_space(const Matrix& A, const Gradient& gradient, const Coordinates& coordinates)
      : auxiliary_space(MemorySpace{}, A, gradient, coordinates) {}

 private:
  friend typename auxiliary_space::stored_operator;
  static constexpr const char* name = "cusp::precond::auxiliary_space";
  static constexpr std::size_t sweeps = 2;

  struct set_up {
    optimized_matrix<IndexType, V, MemorySpace> A;
    array1d<V, MemorySpace> reciprocals;
    double radius = 0;  // Of D^-1 A.
    detail::nodal_space<IndexType, V, MemorySpace> gradients, fields;

    void multiply(const context_type& context, const detail::cycle_epilogue<V>& epilogue) const {
      detail::optimized_access::multiply<V>(context, A, epilogue.own.x, epilogue);
    }
  };

  template <class Policy, class Matrix>
  void rebuild(const any_policy<Policy>& exec, const Matrix& given) {
    using namespace detail;
    if (given.num_rows == 0) return;
    const auto context = context_for<auxiliary_space>(name, exec);
    [[maybe_unused]] const auto pooled = pool_arrays(context);
    with_canonical_view<IndexType, V, MemorySpace>(name, exec, given, [&](const auto& A) {
      set_up made;
      const auto reciprocals = inverted_diagonal(name, context, rows_of(A));
      allocate_unfilled(made.reciprocals, A.num_rows);
      copy_elements(context, reciprocals, made.reciprocals);
      optimized_access::encode_checked(context, A, made.A);
      made.radius = estimate_jacobi_radius(
          context, reciprocals, [&](const auto& epilogue) { made.multiply(context, epilogue); });
      made.gradients = {{context}, A, G_, {}};
      made.fields = {{context}, A, G_, coordinates_};
      made_ = std::move(made);
    });
  }

  void apply(const context_type& context, const V* b, V* result) const {
    using namespace detail;
    const auto work = make_scratch<V>(context, this->num_rows);
    // The sweeps change the two vectors an odd number of times.
    V* x = work.data();
    V* spare = result;
    const V* const reciprocals = raw_cbegin(made_.reciprocals);
    const auto weights = [&](std::size_t k) {
      return chebyshev_step_weights(made_.radius / 5, 1.1 * made_.radius, k);
    };
    const auto smooth = [&](std::size_t first) {
      chebyshev_products(reciprocals, b, x, spare, first, sweeps, weights, [&](const auto& step) {
        made_.multiply(context, {cycle_job::smooth, step});
      });
    };
    start_chebyshev(context, work.size(), reciprocals, weights(0).weight, b, x);
    smooth(1);
    for (const auto* space : {&made_.gradients, &made_.fields, &made_.gradients}) {
      made_.multiply(context, {cycle_job::residual, {x, spare, b}});
      space->correct({context}, spare, x);
    }
    smooth(0);
  }

  csr_matrix<IndexType, V, MemorySpace> G_;
  array2d<detail::real_t<V>, MemorySpace> coordinates_;
  set_up made_;
};

CUSP_NAMESPACE_END
