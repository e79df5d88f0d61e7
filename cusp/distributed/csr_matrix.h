/// \file
/// A sparse matrix whose rows are distributed over MPI's ranks.
#pragma once

#include <cusp/distributed/array1d.h>
#include <cusp/distributed/detail/matrix_parts.h>

CUSP_NAMESPACE_BEGIN_IN(distributed)

/// A square matrix of which each rank holds consecutive rows, for multiply and the Krylov solvers.
/// Its vectors are shared as its rows are. `num_rows`, `num_cols` and `num_entries` are global.
///
/// A rank's diagonal block is optimized, and is multiplied while the elements that its other
/// entries need travel from their ranks. The matrix cannot be changed, and its copies share its
/// data. It takes part in one product at a time.
/// \tparam IndexType It needs to hold only one rank's counts of rows and entries.
/// \snippet distributed_poisson.cpp matrix
template <class IndexType, class ValueType, class MemorySpace>
class csr_matrix : public detail::emptied_by_move<
                       detail::matrix_base<IndexType, ValueType, MemorySpace, distributed_format>> {
  using parts_type = detail::matrix_parts<IndexType, ValueType, MemorySpace>;

 public:
  /// No rows and no communicator, to be assigned to.
  csr_matrix() = default;

  /// Builds the matrix, and waits for the stream.
  /// \param exec Where to run.
  /// \param communicator The ranks, whose rows follow each other in their order.
  /// \param rows This rank's rows, if any, with global column numbers: a sparse matrix in any
  /// format
  ///             and space, whose index type may be wider than IndexType. It is copied.
  /// \throws invalid_input_exception unless each rank has as many columns as all have rows.
  /// \throws format_exception if a rank's arrays do not describe a matrix.
  template <class Policy, class Rows>
  csr_matrix(const any_policy<Policy>& exec, MPI_Comm communicator, const Rows& rows)
      : layout_(communicator, rows.num_rows) {
    using namespace detail;
    const char* const function = parts_type::name;
    const traced_range trace(function);
    mpi_ranks ranks(*this);
    const auto context = context_for<csr_matrix>(function, exec);
    const auto parts = std::make_shared<parts_type>(ranks);
    split_rows<IndexType, ValueType, default_policy<Rows>> split;
    const std::size_t entries = ranks.together([&] {
      if (rows.num_cols != layout_.size() && (rows.num_rows != 0 || rows.num_cols != 0)) {
        fail(function, "the ranks have ", layout_.size(), " rows in all, but this one has ",
             rows.num_cols, " columns; the matrix must be square");
      }
      if (rows.num_rows == 0) return std::size_t{0};
      const auto beside = context_beside<Rows>(exec);
      const auto& csr = as_csr(function, beside, rows);
      split = {function, beside, csr, layout_.first()};
      parts->take(exec, split);
      return csr.num_entries;
    });
    parts->neighbours.plan(context, ranks, layout_, split.ghosts);
    set_shape(*this, layout_.size(), layout_.size(), entries);
    parts_ = parts;
  }

  /// The constructor with no policy: it runs on the default stream.
  template <class Rows>
  csr_matrix(MPI_Comm communicator, const Rows& rows)
      : csr_matrix(MemorySpace{}, communicator, rows) {}

  /// The ranks' shares of the rows, from which vectors can be made.
  const distributed::layout& layout() const { return layout_; }

  /// This rank's diagonal block, with local numbers.
  const optimized_matrix<IndexType, ValueType, MemorySpace>& local() const { return parts_->block; }

  /// The elements that this rank receives in each product.
  std::size_t num_ghosts() const { return parts_->neighbours.ghost_count(); }

  /// The ranks that they come from, with one message each.
  std::size_t num_neighbours() const { return parts_->neighbours.neighbour_count(); }

 private:
  friend struct detail::distributed_access;

  void apply(const detail::context_in<MemorySpace>& context, detail::mpi_ranks& ranks,
             const ValueType* x, ValueType* y) const {
    parts_->multiply(context, ranks, x, y, detail::store_row{y});
  }

  detail::emptied_by_move<distributed::layout> layout_;
  std::shared_ptr<const parts_type> parts_;
};

CUSP_NAMESPACE_END
