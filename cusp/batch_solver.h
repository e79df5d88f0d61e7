/// \file
/// Many small systems that share a pattern, solved at once.
#pragma once

#include <cusp/batch_solver/detail/engine.h>

CUSP_NAMESPACE_BEGIN

/// Solves systems of 10 to a few thousand rows that share a pattern, and differ in their values and
/// right-hand sides. A GPU's thread block or a CPU's thread takes each.
///
/// It chooses between BiCGStab and a sparse LU, and retries the systems that fail by the later
/// methods of batch_method. Each system gets the verdict of cusp::solver, and a singular one spoils
/// no other. The first solve analyses the pattern, with some of its values, for all later ones.
///
/// It can be moved but not copied, and serves one thread at a time. Every call waits for its
/// stream.
/// \snippet recipes.cpp batch
template <class IndexType, class ValueType, class MemorySpace>
class batch_solver {
  using V = ValueType;
  using I = std::conditional_t<(sizeof(IndexType) > sizeof(int)), std::int64_t, int>;
  using engine_type = detail::batch_engine<I, V, MemorySpace>;

 public:
  /// A solver with no pattern, to be assigned to.
  batch_solver() = default;

  /// Takes the pattern of a square CSR or COO matrix in any space, and ignores its values. The
  /// entries may be in any order, and duplicates are summed.
  /// \throws invalid_input_exception if it is not square.
  /// \throws format_exception for an index that is out of range.
  template <class Policy, class Matrix>
  batch_solver(const any_policy<Policy>& exec, const Matrix& pattern) {
    using namespace detail;
    constexpr bool is_csr = has_format<Matrix, csr_format>;
    static_assert(is_csr || has_format<Matrix, coo_format>,
                  "the pattern must be CSR or COO, whose entries have an order");
    const auto on_host = [&](const auto& indices, std::size_t count) {
      array1d<I, host_memory> copy;
      cusp::copy(exec, indices, copy);
      if (copy.size() < count)
        fail<format_exception>(batch_name, "an array has ", copy.size(), " indices, but needs ",
                               count);
      return std::vector<I>(copy.begin(), copy.begin() + count);
    };
    std::vector<I> rows{0};
    if constexpr (!is_csr) {
      rows = on_host(pattern.row_indices, pattern.num_entries);
    } else if (pattern.num_rows != 0) {
      rows = on_host(pattern.row_offsets, pattern.num_rows + 1);
    }
    engine_ = std::make_unique<engine_type>(
        context_for<in_space<MemorySpace>>(batch_name, exec), pattern.num_rows, pattern.num_cols,
        rows, on_host(pattern.column_indices, pattern.num_entries), is_csr);
  }

  /// The constructor with no policy.
  template <class Matrix, std::enable_if_t<detail::has_shape<Matrix>, int> = 0>
  explicit batch_solver(const Matrix& pattern)
      : batch_solver(detail::default_policy<detail::in_space<MemorySpace>>{}, pattern) {}

  /// Solves every system. One that fails throws nothing; its outcome says how it ended.
  /// \param exec Where to run.
  /// \param values An array2d with a row for each system, in the order of the pattern's entries.
  /// \param b One with a row for each right-hand side.
  /// \param x One with a row for each guess, which then gets the solutions.
  /// \param options A batch_options, or a text such as `"tolerance=1e-10"`.
  /// \throws invalid_input_exception if the shapes do not match, or x shares memory with an input.
  template <class Policy, class Values, class B, class X>
  batch_report solve(const any_policy<Policy>& exec, const Values& values, const B& b, X&& x,
                     const given_batch_options& options = {}) {
    using namespace detail;
    static_assert(has_format<Values, array2d_format> && has_format<B, array2d_format> &&
                      has_format<X, array2d_format>,
                  "values, b and x must be array2d, with a row for each system");
    static_assert(std::is_same_v<value_t<Values>, V> && std::is_same_v<value_t<B>, V> &&
                      std::is_same_v<value_t<X>, V>,
                  "values, b and x must have the solver's type");
    if (!engine_) fail(batch_name, "it has no pattern");
    const traced_range trace(batch_name);
    const float_environment_scope without_traps;
    const auto context = context_for<in_space<MemorySpace>, Values, B, X>(batch_name, exec);
    const std::size_t count = values.num_rows;
    const auto require_shape = [&](const char* name, const auto& array, std::size_t length) {
      if (array.num_rows != count || array.num_cols != length) {
        fail(batch_name, name, " must be ", count, " x ", length,
             ", with a row for each system, but is ", array.num_rows, " x ", array.num_cols);
      }
    };
    require_shape("values", values, engine_->entries());
    require_shape("b", b, engine_->order());
    require_shape("x", x, engine_->order());
    if (overlap(x.values, b.values) || overlap(x.values, values.values))
      fail(batch_name, "x shares memory with an input");

    scratch<V, context_in<MemorySpace>> copies[3];
    const auto all_values = by_rows<const V>(context, elements_of(batch_name, values), copies[0]);
    const auto right = by_rows<const V>(context, elements_of(batch_name, b), copies[1]);
    const auto left = by_rows<V>(context, writable_elements(batch_name, x), copies[2]);
    batch_report report{std::vector<batch_outcome>(count)};
    engine_->solve(context,
                   {count, all_values.first, right.first, left.first, all_values.row_stride,
                    right.row_stride, left.row_stride},
                   options, report.systems.data());
    if (copies[2].size() != 0) set_elements(context, writable_elements(batch_name, x), left);
    context.wait();
    return report;
  }

  /// `solve` with no policy: it runs where the solver is.
  template <class Values, class B, class X, std::enable_if_t<!detail::is_policy<Values>, int> = 0>
  batch_report solve(const Values& values, const B& b, X&& x,
                     const given_batch_options& options = {}) {
    return solve(MemorySpace{}, values, b, x, options);
  }

 private:
  // The array as it is if each of its rows is contiguous, and otherwise a copy.
  template <class Element, class Context, class Dense>
  static detail::dense_elements<Element*> by_rows(const Context& context, const Dense& given,
                                                  detail::scratch<V, Context>& copy) {
    if constexpr (std::is_same_v<decltype(given.first), Element*>) {
      if (given.column_stride == 1) return given;
    }
    copy = {context, given.rows * given.columns};
    set_elements(context,
                 detail::lay_out<row_major>(copy.data(), given.rows, given.columns, given.columns),
                 given);
    return {copy.data(), given.rows, given.columns, given.columns, 1};
  }

  std::unique_ptr<engine_type> engine_;
};

CUSP_NAMESPACE_END
