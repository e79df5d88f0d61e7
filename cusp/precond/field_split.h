/// \file
/// Block preconditioners for systems of several fields, such as velocity and pressure.
#pragma once

#include <cusp/any_operator.h>
#include <cusp/precond/detail/field_solver.h>

CUSP_NAMESPACE_BEGIN_IN(precond)

/// Splits the unknowns into fields, and applies an approximate inverse to each field's block.
///
/// With only the matrix it suits a saddle point, such as that of Navier-Stokes or Darcy flow, of
/// Biot's model or of Lagrange multipliers, under GMRES. It finds the constraints from the
/// diagonal, takes amg for the other block, and approximates the Schur complement. All of it runs
/// in its memory space. update_values makes each inverse anew.
/// \snippet recipes.cpp field_split
template <class ValueType, class MemorySpace, class IndexType = int>
class field_split : public detail::stored_operator<field_split<ValueType, MemorySpace, IndexType>,
                                                   ValueType, MemorySpace> {
  using V = ValueType;
  using context_type = detail::context_in<MemorySpace>;

 public:
  /// A field's block, with its rows in the order that the field gives them.
  using block_type = csr_matrix<IndexType, V, MemorySpace>;
  /// Returns any operator that approximates the inverse of a block. The block does not outlive the
  /// call. A Schur complement comes negated, as last_block::schur says, so the inverse of a
  /// pressure mass matrix may stand for it.
  using inverse_maker = std::function<any_operator<V, MemorySpace>(const block_type&)>;

  /// An operator of order 0, to be assigned to.
  field_split() = default;

  /// Splits a square matrix in any format and space, with fewer than 2^31 rows.
  /// \param exec Where to run. The call waits for its stream.
  /// \param A The matrix.
  /// \param options The fields, and the form of the preconditioner.
  /// \param inverses What makes each field's inverse. A missing or empty one leaves the default.
  /// \throws invalid_input_exception if the fields do not hold every row once, or cannot be found.
  template <class Policy, class Matrix, detail::if_matrix<Matrix> = 0>
  field_split(const any_policy<Policy>& exec, const Matrix& A, field_split_options options = {},
              std::vector<inverse_maker> inverses = {})
      : options_(std::move(options)), makers_(std::move(inverses)) {
    this->build(exec, A);
  }

  /// The constructor with no policy: it runs where the operator is.
  template <class Matrix, detail::if_matrix<Matrix> = 0>
  field_split(const Matrix& A, field_split_options options = {},
              std::vector<inverse_maker> inverses = {})
      : field_split(MemorySpace{}, A, std::move(options), std::move(inverses)) {}

  /// The number of fields.
  std::size_t num_fields() const { return solver_.order.fields.size(); }
  /// The number of rows in a field.
  std::size_t field_size(std::size_t field) const { return solver_.order.fields.at(field).size(); }

 private:
  friend typename field_split::stored_operator;
  using algebra = detail::local_algebra<IndexType, V, MemorySpace>;
  using solver_type = detail::field_solver<algebra>;
  static constexpr const char* name = "cusp::precond::field_split";

  template <class Policy, class Matrix>
  void rebuild(const any_policy<Policy>& exec, const Matrix& given) {
    if (given.num_rows == 0) return;
    const auto context = detail::context_for<field_split>(name, exec);
    std::vector<typename solver_type::inverse_maker> makers(makers_.size());
    for (std::size_t f = 0; f < makers.size(); ++f) {
      if (makers_[f])
        makers[f] = [&, f](const block_type& block) { return users_inverse(context, f, block); };
    }
    detail::with_canonical_view<IndexType, V, MemorySpace>(name, exec, given, [&](const auto& A) {
      solver_ = {name, algebra{context}, A, options_, std::move(makers)};
    });
  }

  typename solver_type::inverse_type users_inverse(const context_type& context, std::size_t field,
                                                   const block_type& block) const {
    any_operator<V, MemorySpace> inverse;
    context.call_out([&] { inverse = makers_[field](block); });
    return [inverse, size = block.num_rows](const algebra& on, const V* b, V* x) {
      inverse(detail::policy_of(on.context), detail::range{b, size}, detail::range{x, size});
    };
  }

  void apply(const context_type& context, const V* b, V* x) const {
    solver_.apply({context}, b, x);
  }

  field_split_options options_;
  std::vector<inverse_maker> makers_;
  solver_type solver_;
};

CUSP_NAMESPACE_END
