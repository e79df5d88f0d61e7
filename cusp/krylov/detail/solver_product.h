// A solver's matrix, with what the solver works out about it for one call.
#pragma once

#include <cusp/multiply.h>
#include <cusp/optimized/encoding.h>
#include <cusp/system/trace.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Encoding costs about 7 products and saves about a third of each.
constexpr std::size_t iterations_before_encoding = 10;
constexpr int fewest_entries_to_encode = 500'000;

// For a CSR matrix over plain arrays.
template <class Context, class Matrix, bool IsOptimized = has_format<Matrix, optimized_format>>
class solver_product {
  using encoded =
      encoded_rows<typename Matrix::index_type, value_t<Matrix>, Context, encoding_for::one_solve>;

 public:
  solver_product(const char* function, const Context& context, const Matrix& A)
      : context_(context), rows_(kernel_arrays(function, A)), encoded_(context, context, rows_) {}

  const auto& plain_rows() const { return rows_; }

  template <class V, class Step>
  void multiply(const V* x, Step step) const {
    encoded_.template multiply<V>(context_, rows_, x, step);
  }

  template <class V>
  void multiply(const dense_elements<const V*>& x, const dense_elements<V*>& y) const {
    encoded_.template multiply_block<V>(context_, rows_, x, y);
  }

  // The solve goes on as it is if the memory is not there.
  void encode() {
    if (std::exchange(has_tried_, true)) return;
    auto used = rows_;
    used.capacity =
        static_cast<decltype(used.capacity)>(fetch(context_, rows_.rows + rows_.num_rows));
    if (used.capacity < fewest_entries_to_encode || used.capacity > rows_.capacity ||
        fetch(context_, rows_.rows) != 0) {
      return;
    }
    try {
      const traced_range trace("cusp::optimize");
      encoded_ = encoded(context_, context_, used, used.num_rows);
      rows_ = used;
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch)
    }
  }

 private:
  Context context_;
  typename encoded::source rows_;
  encoded encoded_;
  bool has_tried_ = false;
};

template <class Context, class Matrix>
class solver_product<Context, Matrix, true> {
 public:
  solver_product(const char*, const Context& context, const Matrix& P) : context_(context), P_(P) {}

  auto plain_rows() const { return optimized_access::plain_rows(P_); }

  template <class V, class Step>
  void multiply(const V* x, Step step) const {
    optimized_access::multiply<V>(context_, P_, x, step);
  }

  template <class V>
  void multiply(const dense_elements<const V*>& x, const dense_elements<V*>& y) const {
    optimized_access::multiply_block<V>(context_, P_, x, y);
  }

  void encode() {}

 private:
  Context context_;
  const Matrix& P_;
};

CUSP_NAMESPACE_END
