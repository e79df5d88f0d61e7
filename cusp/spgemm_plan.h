/// \file
/// Repeated products of two sparse matrices whose values change and whose patterns do not.
#pragma once

#include <cusp/multiply.h>
#include <cusp/multiply/detail/spgemm/repeated.h>

CUSP_NAMESPACE_BEGIN

/// The pattern of a product A B, kept so that each later product is a single pass over its terms.
/// The result is the same to the bit as that of cusp::multiply.
/// \snippet tour_of_data.cpp spgemm_plan
template <class IndexType, class MemorySpace>
class spgemm_plan {
 public:
  using memory_space = MemorySpace;  ///< Where the plan lives and works.

  /// The plan of two 0 x 0 matrices.
  spgemm_plan() = default;

  /// Finds the pattern of A B, for sparse matrices in any format.
  /// \throws invalid_input_exception if the shapes do not match, or IndexType is too narrow.
  template <class Policy, class Left, class Right>
  spgemm_plan(const any_policy<Policy>& exec, const Left& a, const Right& b) {
    using namespace detail;
    auto context = context_for<spgemm_plan, Left, Right>(name, exec);
    require_inner_dimension(name, a, b);
    const auto& A = as_csr(name, context, a);
    const auto& B = as_csr(name, context, b);
    left_ = pattern_of(name, context, A);
    right_ = pattern_of(name, context, B);
    is_sorted_ = has_sorted_rows(context, used_arrays(name, B));
    with_sorted_rows(name, context, B, is_sorted_, [&](auto right) {
      spgemm_.symbolic(name, context, used_arrays(name, A), right, B.num_cols, offsets_, columns_);
    });
    context.wait();
  }

  /// The constructor with no policy: it runs where the plan lives.
  template <class Left, class Right>
  spgemm_plan(const Left& A, const Right& B) : spgemm_plan(MemorySpace{}, A, B) {}

  /// The entries of the product.
  std::size_t num_entries() const { return columns_.size(); }

  /// C = A B. C has any format and the plan's index type, and is resized. It is fastest if all
  /// three are CSR and B's rows are sorted. It waits for the stream.
  /// \throws invalid_input_exception if A or B has other entries than it had, or another order of
  ///         them. A zero in DIA, ELL or HYB is no entry.
  template <class Policy, class Left, class Right, class Product>
  void multiply(const any_policy<Policy>& exec, const Left& a, const Right& b, Product&& C) const {
    using namespace detail;
    using V = value_t<Product>;
    static_assert(std::is_same_v<typename std::decay_t<Product>::index_type, IndexType>,
                  "the product must have the plan's index type");
    const auto context = context_for<spgemm_plan, Left, Right, Product>(name, exec);
    const auto& A = trusted_csr(name, context, a);
    const auto& B = trusted_csr(name, context, b);
    left_.require(name, "A", pattern_of(name, context, A));
    right_.require(name, "B", pattern_of(name, context, B));
    with_sorted_rows(name, context, B, is_sorted_, [&](auto right) {
      const auto sum_values =
          spgemm_.template numeric<IndexType, V,
                                   promoted_t<promoted_t<value_t<Left>, value_t<Right>>, V>>(
              name, context, used_arrays(name, A), right);
      const auto write = [&](IndexType* offsets, IndexType* columns, V* values) {
        if (offsets_.empty()) return fill_elements(context, range{offsets, 1}, 0);
        copy_elements(context, offsets_, range{offsets, offsets_.size()});
        sum_values(raw_cbegin(offsets_), raw_cbegin(columns_), {columns, values});
      };
      store_rows(context, {A.num_rows, B.num_cols, num_entries()}, C, spgemm_.may_allocate(), write,
                 A, B);
    });
  }

  /// `multiply` with no policy: it runs where the plan lives.
  template <class Left, class Right, class Product>
  void multiply(const Left& A, const Right& B, Product&& C) const {
    multiply(MemorySpace{}, A, B, C);
  }

 private:
  static constexpr const char* name = "cusp::spgemm_plan";

  detail::emptied_by_move<detail::known_pattern> left_, right_;
  bool is_sorted_ = true;
  detail::emptied_by_move<detail::repeated_spgemm> spgemm_;
  array1d<IndexType, MemorySpace> offsets_, columns_;
};

CUSP_NAMESPACE_END
