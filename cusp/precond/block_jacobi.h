/// \file
/// The block Jacobi preconditioner.
#pragma once

#include <cusp/detail/operator/stored_operator.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Element (i, j) of the block that holds row i is at inverse[j * rows + i], so that neighbouring
// threads read neighbouring elements.
template <class V>
struct diagonal_blocks {
  V* elements;
  std::size_t rows, size;

  CUSP_HOST_DEVICE V& operator()(std::size_t i, std::size_t j) const {
    return elements[j * rows + i];
  }
  CUSP_HOST_DEVICE std::size_t size_at(std::size_t first) const {
    return smaller(size, rows - first);
  }
};

// Gauss-Jordan elimination in place, with row exchanges. Finds the first singular block.
template <class Matrix, class V>
struct invert_block_step {
  Matrix A;
  diagonal_blocks<V> blocks;
  std::size_t* exchanged;

  CUSP_HOST_DEVICE first_found operator()(std::size_t block) const {
    const std::size_t first = block * blocks.size, n = blocks.size_at(first);
    const auto at = [&](std::size_t i, std::size_t j) -> V& { return blocks(first + i, j); };
    for (std::size_t i = 0; i < n; ++i) {
      for (std::size_t j = 0; j < n; ++j) at(i, j) = V{};
      const auto last = A.rows[first + i + 1];
      auto k = bisect(A.rows[first + i], last,
                      [&](auto m) { return static_cast<std::size_t>(A.columns[m]) < first; });
      for (; k < last && A.columns[k] - first < n; ++k) at(i, A.columns[k] - first) = A.values[k];
    }
    for (std::size_t c = 0; c < n; ++c) {
      std::size_t best = c;
      for (std::size_t i = c + 1; i < n; ++i)
        best = cusp::abs(at(i, c)) > cusp::abs(at(best, c)) ? i : best;
      exchanged[first + c] = best;
      for (std::size_t j = 0; j < n; ++j) ::cuda::std::swap(at(c, j), at(best, j));
      const V reciprocal = V(1) / at(c, c);
      if (!is_finite(reciprocal) || !is_finite(at(c, c))) return {first + c};
      at(c, c) = 1;
      for (std::size_t j = 0; j < n; ++j) at(c, j) *= reciprocal;
      for (std::size_t i = 0; i < n; ++i) {
        if (i == c) continue;
        const V factor = ::cuda::std::exchange(at(i, c), V{});
        for (std::size_t j = 0; j < n; ++j) at(i, j) -= factor * at(c, j);
      }
    }
    for (std::size_t c = n; c-- != 0;) {
      for (std::size_t i = 0; i < n; ++i) ::cuda::std::swap(at(i, c), at(i, exchanged[first + c]));
    }
    return {};
  }
};

// The elements of diagonal_blocks. A has sorted rows and no duplicates.
template <class V, class Space, class Matrix>
array1d<V, Space> inverted_blocks(const char* function, const context_in<Space>& context,
                                  const Matrix& A, std::size_t size) {
  array1d<V, Space> inverses;
  allocate_unfilled(inverses, A.num_rows * size);
  fill_elements(context, inverses, {});
  const auto exchanged = make_scratch<std::size_t>(context, A.num_rows);
  const invert_block_step<decltype(used_arrays(function, A)), V> step{
      used_arrays(function, A), {raw_begin(inverses), A.num_rows, size}, exchanged.data()};
  if (const auto bad = sum_elements(context, step, reads(positions(divide_up(A.num_rows, size)))))
    fail(function, "the block of row ", bad.position,
         " (counting from 0) is singular or not finite");
  return inverses;
}

template <class V>
struct multiply_block_row {
  diagonal_blocks<const V> blocks;
  const V* x;
  V* y;

  CUSP_HOST_DEVICE void operator()(std::size_t i) const {
    const std::size_t first = i / blocks.size * blocks.size;
    V sum{};
    for (std::size_t j = 0; j < blocks.size_at(first); ++j) sum += blocks(i, j) * x[first + j];
    y[i] = sum;
  }
};

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(precond)

/// The inverse of A's diagonal blocks. It suits several unknowns to a node, numbered together.
/// \snippet tour_of_solvers.cpp block_jacobi
template <class ValueType, class MemorySpace>
class block_jacobi
    : public detail::stored_operator<block_jacobi<ValueType, MemorySpace>, ValueType, MemorySpace> {
 public:
  /// An operator of order 0, to be assigned to.
  block_jacobi() = default;

  /// Inverts blocks of `block_size` rows, from 1 to 128; the last may be smaller.
  /// \throws invalid_input_exception naming a row of the first singular block.
  template <class Policy, class Matrix, detail::if_matrix<Matrix> = 0>
  block_jacobi(const any_policy<Policy>& exec, const Matrix& A, std::size_t block_size)
      : size_(block_size) {
    if (block_size < 1 || block_size > 128)
      detail::fail(name, "the block size must be from 1 to 128, but is ", block_size);
    this->build(exec, A);
  }

  /// The constructor with no policy: it runs where the operator is.
  template <class Matrix, detail::if_matrix<Matrix> = 0>
  block_jacobi(const Matrix& A, std::size_t block_size)
      : block_jacobi(MemorySpace{}, A, block_size) {}

 private:
  friend typename block_jacobi::stored_operator;
  static constexpr const char* name = "cusp::precond::block_jacobi";

  template <class Policy, class Matrix>
  void rebuild(const any_policy<Policy>& exec, const Matrix& given) {
    detail::with_canonical_view<detail::work_index_t<typename Matrix::index_type*>, ValueType,
                                MemorySpace>(name, exec, given, [&](const auto& A) {
      inverses_ = detail::inverted_blocks<ValueType, MemorySpace>(
          name, detail::context_for<block_jacobi>(name, exec), A, size_);
    });
  }

  void apply(const detail::context_in<MemorySpace>& context, const ValueType* x,
             ValueType* y) const {
    detail::for_each_index(context, this->num_rows,
                           detail::multiply_block_row<ValueType>{
                               {detail::raw_cbegin(inverses_), this->num_rows, size_}, x, y});
  }

  std::size_t size_ = 1;
  array1d<ValueType, MemorySpace> inverses_;
};

CUSP_NAMESPACE_END
