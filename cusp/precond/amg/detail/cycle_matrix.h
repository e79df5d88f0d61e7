// A level's matrix, prolongator or restriction as the cycle multiplies by it: encoded, and in
// single precision where that is safe.
#pragma once

#include <cusp/optimize.h>
#include <cusp/precond/amg/detail/grouped_cycle_matrix.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// The GPU's form. It keeps no CSR matrix: each call is given the same one again.
template <class I, class V, class Context>
class encoded_cycle_matrix {
  using Real = real_t<V>;
  using Narrow = narrow_t<V>;
  static constexpr bool can_round = !std::is_same_v<V, Narrow>;

 public:
  // Such a product takes as long as its launch, so fewer bytes would gain nothing.
  static bool is_tiny(const raw_rows<I, V>& A) { return A.nnz < 300'000; }

  // `B` is the near-nullspace vector of a level's matrix, and null for P and R, which are not worth
  // encoding.
  template <class Csr>
  void prepare(const Context& context, const Csr& matrix, bool rounds, const V* B,
               bool is_transfer) {
    const raw_rows<I, V> A = rows_of(matrix);
    const Context memory = persistent(context);
    const auto encode = [&](auto& encoded, const auto& rows, bool is_update) {
      if (is_update) return encoded.update_values(context, memory, rows);
      if (is_tiny(A) || is_transfer) {
        encoded = encoded.without_copy(context, memory, rows);
      } else {
        encoded = {context, memory, rows, matrix.num_cols};
      }
    };
    rounds = rounds && can_round && A.nnz != 0 && !is_tiny(A);
    const bool is_update = std::exchange(is_prepared_, false) && rounds == is_rounded_;
    is_rounded_ = rounds;
    if (!rounds) {
      rounded_ = {};
      encode(wide_, A, is_update);
    } else if constexpr (can_round) {
      const range values{A.values, static_cast<std::size_t>(A.nnz)};
      if (rounded_.size() != values.size()) rounded_ = {memory, values.size()};
      scale_ = rounding_scale(context, values);
      for_each_element(context, round_step<V, Narrow>{1 / scale_}, reads(values), writes(rounded_));
      corrections_ = rounding_corrections(context, A, scale_, B);
      encode(narrow_, narrowed(A), is_update);
      if (narrow_.is_jagged()) rounded_ = {};
    }
    is_prepared_ = true;
  }

  bool is_rounded() const { return is_rounded_; }
  static bool is_grouped() { return false; }

  template <class Csr>
  void multiply(const Context& context, const Csr& A, cycle_epilogue<V> epilogue) const {
    if constexpr (can_round) {
      if (is_rounded()) {
        epilogue.scale = scale_;
        epilogue.corrections = corrections_.data();
        return narrow_.template multiply<V>(context, narrowed(rows_of(A)), epilogue.own.x,
                                            epilogue);
      }
    }
    wide_.template multiply<V>(context, rows_of(A), epilogue.own.x, epilogue);
  }

 private:
  raw_rows<I, Narrow> narrowed(const raw_rows<I, V>& A) const {
    return {A.rows, A.columns, rounded_.data(), A.num_rows, A.nnz};
  }

  bool is_prepared_ = false, is_rounded_ = false;
  Real scale_ = 1;
  plan_array<Narrow, Context> rounded_;
  plan_array<V, Context> corrections_;
  encoded_rows<I, Narrow, Context, encoding_for::many_calls> narrow_;
  encoded_rows<I, V, Context, encoding_for::many_calls> wide_;
};

template <class I, class V, class Context>
using cycle_matrix =
    std::conditional_t<std::is_same_v<Context, cpu_context>, grouped_cycle_matrix<I, V>,
                       encoded_cycle_matrix<I, V, Context>>;

// With a smoother or a format of the user's, the cycle reads the levels' matrices as they are.
template <class V>
struct plain_cycle_matrix {
  template <class... Arguments>
  void prepare(const Arguments&...) {}
  static bool is_grouped() { return false; }

  template <class Context, class Matrix>
  void multiply(const Context& context, const Matrix& A, const cycle_epilogue<V>& epilogue) const {
    auto product = make_scratch<V>(context, A.num_rows);
    multiply_vector(context, A, range{epilogue.own.x, A.num_cols}, product);
    for_each_element(context, epilogue, reads(positions(A.num_rows)), reads(product));
  }
};

CUSP_NAMESPACE_END
