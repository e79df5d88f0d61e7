/// \file
/// Block preconditioners for systems of several fields, such as velocity and pressure.
#pragma once

#include <cusp/any_operator.h>
#include <cusp/elementwise.h>
#include <cusp/precond/detail/schur_inverse.h>
#include <cusp/precond/field_split/options.h>

CUSP_NAMESPACE_BEGIN_IN(precond)

/// Splits the unknowns into fields, and applies an approximate inverse to each field's block.
///
/// With only the matrix it suits a saddle point, such as that of Stokes or Darcy flow, under GMRES.
/// It finds the constraints from the diagonal, takes amg for the other block, and approximates the
/// Schur complement. All of it runs in its memory space. update_values makes each inverse anew.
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
  std::size_t num_fields() const { return parts_.size(); }
  /// The number of rows in a field.
  std::size_t field_size(std::size_t field) const { return order_.fields.at(field).size(); }

 private:
  friend typename field_split::stored_operator;
  using order_type = detail::field_order<MemorySpace>;
  using rows_type = detail::raw_rows<IndexType, V>;
  static constexpr const char* name = "cusp::precond::field_split";

  struct part {
    block_type before, after;  // Its rows in the columns of the earlier and the later fields.
    any_operator<V, MemorySpace> inverse;
    bool is_negated = false;
  };

  template <class Policy, class Matrix>
  void rebuild(const any_policy<Policy>& exec, const Matrix& given) {
    if (given.num_rows == 0) return;
    const auto context = detail::context_for<field_split>(name, exec);
    detail::with_canonical_view<IndexType, V, MemorySpace>(name, exec, given, [&](const auto& A) {
      order_type order(name, context, detail::rows_of(A), options_.fields);
      if (makers_.size() > order.fields.size())
        detail::fail(name, "there are ", order.fields.size(), " fields but ", makers_.size(),
                     " inverses");
      std::vector<part> parts(order.fields.size());
      for (std::size_t f = 0; f < parts.size(); ++f)
        parts[f] = make_part(context, detail::rows_of(A), order, f);
      order_ = std::move(order);
      parts_ = std::move(parts);
    });
  }

  part make_part(const context_type& context, const rows_type& A, const order_type& order,
                 std::size_t f) const {
    const auto policy = detail::policy_of(context);
    const detail::field_run own = order.fields[f];
    const detail::field_run earlier{0, own.first};
    const detail::field_run later{own.last, order.rows.size()};
    part made;
    made.before = order.block(context, A, own, earlier);
    made.after = order.block(context, A, own, later);
    block_type block = order.block(context, A, own, own);
    const bool is_schur = f != 0 && later.size() == 0 && takes_schur(context, A, order);
    if (is_schur) {
      if (const auto zero = find_zero_diagonal(context, A, order, earlier))
        detail::fail_zero_diagonal(name, detail::fetch_element(context, order.rows, zero.position));
      block_type product;
      cusp::multiply(policy, made.before, order.block(context, A, earlier, own, true), product);
      cusp::subtract(policy, product, block, block);
      made.is_negated = options_.form != split_form::diagonal;
    }
    if (f < makers_.size() && makers_[f]) {
      context.call_out([&] { made.inverse = makers_[f](block); });
    } else if (is_schur) {
      const detail::block_of_rows<IndexType, V> rest{A, detail::raw_cbegin(order.rows),
                                                     detail::raw_cbegin(order.places), earlier};
      made.inverse = detail::schur_inverse<IndexType, V, MemorySpace>(
          policy, block, detail::mass_share(context, rest));
    } else {
      amg<IndexType, V, MemorySpace> multigrid;
      multigrid.initialize(policy, block);
      made.inverse = std::move(multigrid);
    }
    return made;
  }

  bool takes_schur(const context_type& context, const rows_type& A, const order_type& order) const {
    if (options_.last != last_block::automatic) return options_.last == last_block::schur;
    return options_.fields.empty() || find_zero_diagonal(context, A, order, order.fields.back());
  }

  static detail::first_found find_zero_diagonal(const context_type& context, const rows_type& A,
                                                const order_type& order, detail::field_run run) {
    using namespace detail;
    const auto diagonal = tabulated(order.rows.size(), diagonal_at<IndexType, V>{A});
    auto ordered = scratch_copy<V>(
        context, gathered(diagonal, range{raw_cbegin(order.rows) + run.first, run.size()}));
    return sum_elements(context, check_diagonal_step{false}, reads(positions(run.size())),
                        updates(ordered));
  }

  void apply(const context_type& context, const V* b, V* x) const {
    using namespace detail;
    const auto policy = policy_of(context);
    const std::size_t size = this->num_rows;
    const auto right = scratch_copy<V>(context, gathered(range{b, size}, order_.rows));
    const auto solution = make_scratch<V>(context, size);
    // Takes the products with the fields on one side off the right-hand side, and solves.
    const auto solve_field = [&](std::size_t f, const block_type* side, std::size_t first_column) {
      const field_run run = order_.fields[f];
      const range<V*> own_b{right.data() + run.first, run.size()};
      const range<V*> own_x{solution.data() + run.first, run.size()};
      if (side != nullptr && side->num_entries != 0) {
        cusp::multiply(policy, *side, range{solution.data() + first_column, side->num_cols}, own_x);
        blas::axpy(policy, own_x, own_b, V(-1));
      }
      parts_[f].inverse(policy, own_b, own_x);
      if (parts_[f].is_negated) blas::scal(policy, own_x, V(-1));
    };
    const split_form form = options_.form;
    for (std::size_t f = 0; f < parts_.size() && form != split_form::upper; ++f)
      solve_field(f, form == split_form::diagonal ? nullptr : &parts_[f].before, 0);
    if (form == split_form::upper || form == split_form::full) {
      for (std::size_t f = parts_.size() - (form == split_form::full ? 1 : 0); f-- != 0;)
        solve_field(f, &parts_[f].after, order_.fields[f].last);
    }
    copy_elements(context, gathered(solution, order_.places), range{x, size});
  }

  field_split_options options_;
  std::vector<inverse_maker> makers_;
  order_type order_;
  std::vector<part> parts_;
};

CUSP_NAMESPACE_END
