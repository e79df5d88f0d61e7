/// \file
/// Multicolour Gauss-Seidel relaxation.
#pragma once

#include <cusp/convert/detail/sorted_rows.h>
#include <cusp/csr_matrix.h>
#include <cusp/graph/vertex_coloring.h>
#include <cusp/relaxation/sweep.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Matrix, class V, class B, class X>
struct relax_row {
  Matrix A;
  const int* rows;
  const V* diagonal;
  V omega;
  B b;
  X x;

  CUSP_CALLS_ANYTHING
  CUSP_HOST_DEVICE void operator()(std::size_t i) const {
    const int row = rows[i];
    auto rest = static_cast<V>(element(b, row));
    for (auto k = A.row_at(row), last = A.row_at(row + 1); k < last; ++k) {
      rest -= times<V>{}(element(A.values, k), element(x, element(A.columns, k)));
    }
    store_row<X>{x}(row, static_cast<V>(element(x, row)) + omega * rest / diagonal[row]);
  }
};

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(relaxation)

/// Solves each row in turn for its own unknown. The rows go by the colours of
/// graph::vertex_coloring, in every memory space, and those of one colour at once. It is fastest
/// for a CSR matrix.
template <class ValueType, class MemorySpace>
class gauss_seidel
    : public detail::relaxation_base<gauss_seidel<ValueType, MemorySpace>, ValueType, MemorySpace> {
 public:
  using gauss_seidel::relaxation_base::update_values;
  using gauss_seidel::relaxation_base::operator();

  array1d<int, MemorySpace> ordering;        ///< The rows, by colour.
  array1d<int, host_memory> color_offsets;   ///< Where each colour begins in `ordering`.
  array1d<ValueType, MemorySpace> diagonal;  ///< The matrix's diagonal.
  sweep default_direction = SYMMETRIC;       ///< The direction of a sweep that is given none.

  /// A method for no matrix, to be assigned to.
  gauss_seidel() = default;

  /// Colours a square sparse matrix, and takes its diagonal.
  /// \throws invalid_input_exception naming the first row whose diagonal is zero or missing.
  template <class Policy, class Matrix, detail::if_matrix<Matrix> = 0>
  gauss_seidel(const any_policy<Policy>& exec, const Matrix& A, sweep direction = SYMMETRIC)
      : default_direction(direction) {
    update_values(exec, A);
  }

  /// The constructor with no policy: it runs where the method is.
  template <class Matrix, detail::if_matrix<Matrix> = 0>
  gauss_seidel(const Matrix& A, sweep direction = SYMMETRIC)
      : gauss_seidel(MemorySpace{}, A, direction) {}

  /// A copy from another memory space.
  template <class OtherSpace>
  gauss_seidel(const gauss_seidel<ValueType, OtherSpace>& other)
      : gauss_seidel::relaxation_base(other.num_rows, other.num_cols, other.num_entries),
        ordering(other.ordering),
        color_offsets(other.color_offsets),
        diagonal(other.diagonal),
        default_direction(other.default_direction) {}

  /// Takes the diagonal of another matrix, and colours it only if its pattern is new.
  template <class Policy, class Matrix>
  void update_values(const any_policy<Policy>& exec, const Matrix& A) {
    detail::require_square(name, A);
    csr_matrix<typename Matrix::index_type, ValueType, MemorySpace> own;
    cusp::convert(exec, A, own);
    auto fresh = detail::nonzero_diagonal<ValueType, MemorySpace>(name, exec, own);
    const auto context = detail::context_for<gauss_seidel>(name, exec);
    const std::uint64_t pattern = detail::pattern_of(name, context, own).hash;
    if (color_offsets.empty() || pattern != pattern_) {
      const auto colours = detail::make_scratch<unsigned>(context, A.num_rows);
      const std::size_t count = graph::vertex_coloring(exec, own, colours);
      const auto rows = detail::scratch_copy<unsigned>(context, detail::positions(A.num_rows));
      const auto offsets = detail::make_scratch<int>(context, count + 1);
      detail::resize_unfilled(ordering, A.num_rows);
      detail::radix_sort(context, colours.data(), rows.data(), rows.size(),
                         {0, detail::bit_width(count)},
                         [&](const auto& sorted_colours, const auto& sorted_rows) {
                           detail::copy_elements(context, sorted_rows, ordering);
                           detail::compress_indices(context, sorted_colours, offsets);
                         });
      color_offsets.resize(count + 1);
      context.transfer(color_offsets.data(), offsets.data(), offsets.size() * sizeof(int));
    }
    pattern_ = pattern;
    diagonal.swap(fresh);
    detail::set_shape(*this, A.num_rows, A.num_cols, A.num_entries);
  }

  /// One sweep in the given direction, with each change multiplied by `omega`.
  template <class Policy, class Matrix, class B, class X>
  void operator()(const any_policy<Policy>& exec, const Matrix& A, const B& b, X&& x,
                  sweep direction, ValueType omega = 1) {
    detail::require_sweep_shape(name, *this, A, b, x);
    using namespace detail;
    const auto context = context_for<gauss_seidel, Matrix, B, X>(name, exec);
    const auto& csr = trusted_csr(name, context, A);
    const auto relax = [&](std::size_t colour) {
      for_each_index(context, color_offsets[colour + 1] - color_offsets[colour],
                     relax_row<decltype(kernel_arrays(name, csr)), ValueType,
                               decltype(raw_cbegin(b)), decltype(raw_begin(x))>{
                         kernel_arrays(name, csr), raw_cbegin(ordering) + color_offsets[colour],
                         raw_cbegin(diagonal), omega, raw_cbegin(b), raw_begin(x)});
    };
    const std::size_t colours = larger<std::size_t>(color_offsets.size(), 1) - 1;
    for (std::size_t c = 0; c < colours && direction != BACKWARD; ++c) relax(c);
    for (std::size_t c = colours; c != 0 && direction != FORWARD; --c) relax(c - 1);
  }

  /// The call with the defaults.
  template <class Policy, class Matrix, class B, class X>
  void operator()(const any_policy<Policy>& exec, const Matrix& A, const B& b, X&& x) {
    (*this)(exec, A, b, x, default_direction);
  }

 private:
  static constexpr const char* name = "cusp::relaxation::gauss_seidel";
  std::uint64_t pattern_ = 0;
};

CUSP_NAMESPACE_END
