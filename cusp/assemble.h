/// \file
/// Builds a matrix from unordered triplets with duplicates, as finite elements produce them.
#pragma once

#include <cusp/convert.h>
#include <cusp/detail/matrix/entry_groups.h>

CUSP_NAMESPACE_BEGIN

/// The sort of one set of (row, column) pairs, kept so that new values cost a single pass.
/// Duplicates add up in a fixed order, so results have the same bits on every run.
/// \snippet finite_elements.cpp plan
template <class IndexType, class MemorySpace>
class assembly_plan {
 public:
  using memory_space = MemorySpace;  ///< Where the plan lives and works.

  /// The plan of a 0 x 0 matrix.
  assembly_plan() = default;

  /// Sorts the pairs of a matrix of the given shape.
  /// \throws invalid_input_exception naming the first index that is out of range.
  template <class Policy, class Rows, class Columns>
  assembly_plan(const any_policy<Policy>& exec, std::size_t num_rows, std::size_t num_cols,
                const Rows& rows, const Columns& columns)
      : shape_(num_rows, num_cols) {
    using namespace detail;
    const auto context = context_for<assembly_plan, Rows, Columns>(name, exec);
    require_same_size(name, rows, columns);
    require_index_range<IndexType>(name, num_rows, num_cols, 0);
    require_indices_below(name, context, "rows", rows, num_rows);
    require_indices_below(name, context, "columns", columns, num_cols);
    const auto groups = group_entries(name, context, scratch_copy<IndexType>(context, rows),
                                      scratch_copy<IndexType>(context, columns));
    const auto keep = [&](const auto& from, auto& to) {
      allocate_unfilled(to, from.size());
      copy_elements(context, from, to);
    };
    keep(groups.rows, rows_);
    keep(groups.columns, columns_);
    keep(groups.starts, starts_);
    keep(groups.order, order_);
  }

  /// The constructor with no policy: it runs where the plan lives.
  template <class Rows, class Columns>
  assembly_plan(std::size_t num_rows, std::size_t num_cols, const Rows& rows,
                const Columns& columns)
      : assembly_plan(MemorySpace{}, num_rows, num_cols, rows, columns) {}

  /// The number of distinct pairs.
  std::size_t num_entries() const { return rows_.size(); }

  /// Gives A, in any format, the pattern and the summed values. `values` has one for each pair.
  template <class Policy, class Values, class Matrix>
  void assemble(const any_policy<Policy>& exec, const Values& values, Matrix&& A) const {
    const auto context = detail::context_for<assembly_plan, Values, Matrix>(name, exec);
    const auto sums = detail::make_scratch<detail::value_t<Matrix>>(context, num_entries());
    sum_into(context, values, sums);
    detail::store_result(
        context, detail::coo_over(shape_.num_rows, shape_.num_cols, rows_, columns_, sums), A);
  }

  /// Replaces the values of a matrix that assemble() made. For COO and CSR that is one pass, which
  /// does not wait for its stream; other formats are assembled again, without the sort.
  /// \throws invalid_input_exception if A's shape or count of entries is not the plan's.
  template <class Policy, class Values, class Matrix>
  void refill(const any_policy<Policy>& exec, const Values& values, Matrix&& A) const {
    if constexpr (detail::has_format<Matrix, coo_format> ||
                  detail::has_format<Matrix, csr_format>) {
      if (A.num_rows != shape_.num_rows || A.num_cols != shape_.num_cols ||
          A.num_entries != num_entries()) {
        detail::fail(name, "the plan makes a ", shape_.num_rows, " x ", shape_.num_cols,
                     " matrix with ", num_entries(), " entries, but this one is ", A.num_rows,
                     " x ", A.num_cols, " with ", A.num_entries, "; call assemble first");
      }
      detail::require_arrays(name, A);
      if (detail::overlap(values, A.values))
        detail::fail(name, "the values share memory with the matrix");
      sum_into(detail::context_for<assembly_plan, Values, Matrix>(name, exec), values, A.values);
    } else {
      assemble(exec, values, A);
    }
  }

  /// assemble(), where the plan lives.
  template <class Values, class Matrix>
  void assemble(const Values& values, Matrix&& A) const {
    assemble(MemorySpace{}, values, A);
  }

  /// refill(), where the plan lives.
  template <class Values, class Matrix>
  void refill(const Values& values, Matrix&& A) const {
    refill(MemorySpace{}, values, A);
  }

 private:
  static constexpr const char* name = "cusp::assemble";

  template <class Context, class Values, class Sums>
  void sum_into(const Context& context, const Values& values, Sums& sums) const {
    if (values.size() != order_.size())
      detail::fail(name, "there are ", order_.size(), " pairs but ", values.size(), " values");
    detail::require_values_fit<detail::value_t<Sums>>(name, context, values);
    if (!order_.empty())
      detail::sum_groups(context, starts_, order_, values,
                         detail::store_row{detail::raw_begin(sums)});
  }

  detail::emptied_by_move<detail::matrix_base<IndexType, int, MemorySpace, known_format>> shape_;
  array1d<IndexType, MemorySpace> rows_, columns_;
  array1d<detail::work_index_t<IndexType*>, MemorySpace> starts_, order_;
};

/// Makes A, in any format, from triplets in any order. Duplicates add up, rows come out sorted, and
/// zeros stay. The triplets are in A's memory space.
/// \throws invalid_input_exception if the arrays' sizes differ or an index is out of range.
template <class Policy, class Rows, class Columns, class Values, class Matrix>
void assemble(const any_policy<Policy>& exec, std::size_t num_rows, std::size_t num_cols,
              const Rows& rows, const Columns& columns, const Values& values, Matrix&& A) {
  using space = detail::space_under<Policy, Matrix>;
  assembly_plan<typename std::decay_t<Matrix>::index_type, space>(exec, num_rows, num_cols, rows,
                                                                  columns)
      .assemble(exec, values, A);
}

/// Makes A from triplets, where they are.
template <class Rows, class Columns, class Values, class Matrix>
void assemble(std::size_t num_rows, std::size_t num_cols, const Rows& rows, const Columns& columns,
              const Values& values, Matrix&& A) {
  cusp::assemble(detail::default_policy<Matrix>{}, num_rows, num_cols, rows, columns, values, A);
}

CUSP_NAMESPACE_END
