/// \file
/// A sparse matrix whose rows are distributed over MPI's ranks.
#pragma once

#include <cusp/distributed/array1d.h>
#include <cusp/distributed/detail/matrix_parts.h>
#include <cusp/distributed/detail/row_algebra.h>
#include <cusp/distributed/detail/user_rows.h>

CUSP_NAMESPACE_BEGIN_IN(distributed)

/// A matrix of which each rank holds consecutive rows, for multiply, transpose, adjoint and the
/// solvers. In y = A x, y is shared as the rows are, and x as the columns are. `num_rows`,
/// `num_cols` and `num_entries` are global.
///
/// A rank's diagonal block is optimized, and is multiplied while the elements that its other
/// entries need travel from their ranks. Beside that it keeps its rows as CSR. Copies share the
/// data, and take part in one product at a time.
/// \tparam IndexType It needs to hold only one rank's counts of rows and entries.
/// \snippet distributed_poisson.cpp matrix
template <class IndexType, class ValueType, class MemorySpace>
class csr_matrix : public detail::emptied_by_move<
                       detail::matrix_base<IndexType, ValueType, MemorySpace, distributed_format>> {
  using parts_type = detail::matrix_parts<IndexType, ValueType, MemorySpace>;

 public:
  /// No rows and no communicator, to be assigned to.
  csr_matrix() = default;

  /// Builds a square matrix, and waits for the stream.
  /// \param exec Where to run.
  /// \param communicator The ranks, whose rows follow each other in their order.
  /// \param rows This rank's rows, if any, with global column numbers: a sparse matrix in any
  ///        format and space, whose index type may be wider than IndexType. It is copied.
  /// \throws invalid_input_exception unless each rank has as many columns as all have rows.
  /// \throws format_exception if a rank's arrays do not describe a matrix.
  template <class Policy, class Rows>
  csr_matrix(const any_policy<Policy>& exec, MPI_Comm communicator, const Rows& rows)
      : layout_(communicator, rows.num_rows), columns_(layout_) {
    build(exec, rows, "; the matrix must be square, or be given a layout for its columns");
  }

  /// Builds a matrix of any shape, whose columns are shared as `columns` says.
  /// \snippet distributed_elements.cpp rectangular
  template <class Policy, class Rows>
  csr_matrix(const any_policy<Policy>& exec, MPI_Comm communicator, const Rows& rows,
             const distributed::layout& columns)
      : layout_(communicator, rows.num_rows), columns_(columns) {
    build(exec, rows, "");
  }

  /// The constructor of a square matrix with no policy: it runs on the default stream.
  template <class Rows>
  csr_matrix(MPI_Comm communicator, const Rows& rows)
      : csr_matrix(MemorySpace{}, communicator, rows) {}

  /// The constructor of any matrix with no policy.
  template <class Rows>
  csr_matrix(MPI_Comm communicator, const Rows& rows, const distributed::layout& columns)
      : csr_matrix(MemorySpace{}, communicator, rows, columns) {}

  /// Takes this rank's rows with new values in the same pattern, and keeps the plan of the
  /// messages. Copies of the matrix, and what was made from it, keep the old values.
  /// \throws invalid_input_exception if a rank's pattern differs. The matrix is then as it was.
  template <class Policy, class Rows>
  void update_values(const any_policy<Policy>& exec, const Rows& rows) {
    using namespace detail;
    const char* const function = "cusp::distributed::csr_matrix::update_values";
    const auto context = context_for<csr_matrix>(function, exec);
    mpi_ranks ranks(*this);
    std::shared_ptr<const parts_type> fresh;
    ranks.together([&] {
      const auto& before = parts_->rows;
      if (rows.num_rows != before.rows.own())
        fail(function, "this rank had ", before.rows.own(), " rows, but now has ", rows.num_rows);
      require_columns(function, rows, "");
      auto after = rows_from_user<IndexType, ValueType, MemorySpace>(
          function, exec, rows, before.rows, before.columns.shares);
      pattern_of(function, context, before)
          .require(function, "this rank's part", pattern_of(function, context, after));
      fresh =
          std::make_shared<const parts_type>(context, ranks, std::move(after), parts_->neighbours);
    });
    parts_ = fresh;
  }

  /// `update_values` with no policy: it runs on the default stream.
  template <class Rows>
  void update_values(const Rows& rows) {
    update_values(MemorySpace{}, rows);
  }

  /// The ranks' shares of the rows, from which vectors can be made.
  const distributed::layout& layout() const { return layout_; }

  /// The ranks' shares of the columns.
  const distributed::layout& column_layout() const { return columns_; }

  /// A copy of this rank's rows, sorted and with global column numbers. It is not collective.
  template <class Index = std::int64_t>
  cusp::csr_matrix<Index, ValueType, MemorySpace> own_rows() const {
    return detail::rows_for_user<Index>(detail::context_in<MemorySpace>{}, parts_->rows);
  }

  /// This rank's diagonal block, with local numbers.
  const optimized_matrix<IndexType, ValueType, MemorySpace>& local() const { return parts_->block; }

  /// The elements that this rank receives in each product.
  std::size_t num_ghosts() const { return parts_->neighbours->ghost_count(); }

  /// The ranks that they come from, with one message each.
  std::size_t num_neighbours() const { return parts_->neighbours->neighbour_count(); }

 private:
  friend struct detail::distributed_access;

  using context_type = detail::context_in<MemorySpace>;
  using rows_type = detail::rank_rows<IndexType, ValueType, MemorySpace>;

  template <class Rows>
  void require_columns(const char* function, const Rows& rows, const char* advice) const {
    if (rows.num_cols == columns_.size() || (rows.num_rows == 0 && rows.num_cols == 0)) return;
    detail::fail(function, "the ranks share ", columns_.size(),
                 " columns in all, but this one has ", rows.num_cols, " columns", advice);
  }

  template <class Policy, class Rows>
  void build(const any_policy<Policy>& exec, const Rows& rows, const char* advice) {
    using namespace detail;
    const char* const function = parts_type::name;
    const traced_range trace(function);
    take(context_for<csr_matrix>(function, exec), [&](mpi_ranks& ranks) {
      ranks.require_own_layout(function, columns_);
      require_columns(function, rows, advice);
      const rank_shares row_shares(ranks, layout_.local_size());
      const rank_shares column_shares(ranks, columns_.local_size());
      return rows_from_user<IndexType, ValueType, MemorySpace>(function, exec, rows, row_shares,
                                                               column_shares);
    });
    this->num_entries = mpi_ranks(*this).sum(rows.num_entries);  // Duplicates count, as in `rows`.
  }

  // The layouts are there, and make_rows(ranks) gives this rank's rows.
  template <class MakeRows>
  void take(const context_type& context, MakeRows make_rows) {
    detail::mpi_ranks ranks(*this);
    const std::size_t entries = ranks.together([&] {
      parts_ = std::make_shared<const parts_type>(context, ranks, make_rows(ranks));
      return parts_->rows.local.num_entries;
    });
    detail::set_shape(*this, layout_.size(), columns_.size(), entries);
  }

  static csr_matrix from_rows(const context_type& context, detail::mpi_ranks& ranks,
                              rows_type rows) {
    csr_matrix result;
    ranks.agree();
    result.layout_ = distributed::layout(ranks.communicator(), rows.rows.own());
    result.columns_ = distributed::layout(ranks.communicator(), rows.columns.own());
    result.take(context, [&](detail::mpi_ranks&) { return std::move(rows); });
    return result;
  }

  csr_matrix transposed(const context_type& context, bool conjugates) const {
    csr_matrix result;
    result.layout_ = columns_;
    result.columns_ = layout_;
    result.take(context, [&](detail::mpi_ranks& ranks) {
      return detail::transpose_of_rows(context, ranks, parts_->rows, conjugates);
    });
    return result;
  }

  csr_matrix times(const context_type& context, const csr_matrix& B) const {
    using namespace detail;
    csr_matrix result;
    result.layout_ = layout_;
    result.columns_ = B.columns_;
    result.take(context, [&](mpi_ranks& ranks) {
      ranks.require_own(multiply_name, B);
      require_inner_dimension(multiply_name, *this, B);
      if (columns_.local_size() != B.layout_.local_size()) {
        fail(multiply_name, "this rank has ", columns_.local_size(), " columns of A but ",
             B.layout_.local_size(), " rows of B");
      }
      rows_type product = *product_of_rows(context, ranks, parts_->rows, B.parts_->rows);
      drop_unused_ghosts(context, product);
      return product;
    });
    return result;
  }

  void apply(const detail::context_in<MemorySpace>& context, detail::mpi_ranks& ranks,
             const ValueType* x, ValueType* y) const {
    parts_->multiply(context, ranks, x, y, detail::store_row{y});
  }

  detail::emptied_by_move<distributed::layout> layout_, columns_;
  std::shared_ptr<const parts_type> parts_;
};

CUSP_NAMESPACE_END
