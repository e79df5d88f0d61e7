// A matrix of a hierarchy as the cycle reads it: encoded, and in single precision where that is
// safe.
#pragma once

#include <cusp/optimize.h>
#include <cusp/precond/detail/chebyshev_steps.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

enum class cycle_job : std::uint8_t { assign, add, residual, scale, smooth };

// Every use of a product in the cycle is one row step, so that each kernel is compiled once.
template <class V>
struct cycle_step {
  cycle_job job;
  chebyshev_step<V> own;  // Every job writes to own.next.
  real_t<V> scale = 1;
  const V* corrections = nullptr;

  CUSP_HOST_DEVICE void operator()(std::size_t row, V product) const {
    product *= scale;
    if (corrections != nullptr) product += corrections[row] * own.x[row];
    if (job == cycle_job::smooth) return own(row, product);
    own.next[row] = job == cycle_job::assign  ? product
                    : job == cycle_job::add   ? own.next[row] + product
                    : job == cycle_job::scale ? own.reciprocals[row] * product
                                              : own.b[row] - product;
  }
};

template <class V, class Narrow>
struct round_step {
  real_t<V> factor;
  CUSP_HOST_DEVICE void operator()(const V& value, Narrow& rounded) const {
    rounded = static_cast<Narrow>(factor * value);
  }
};

// What rounding took from a row's product with the near-nullspace vector goes back on its diagonal.
// Without that, the error would swamp the smallest eigenvalues of an ill-conditioned matrix.
template <class I, class V, class Narrow>
struct correction_of_row {
  raw_rows<I, V> A;
  const Narrow* rounded;
  real_t<V> scale;
  const V* B;

  CUSP_HOST_DEVICE V operator()(std::ptrdiff_t row) const {
    V lost{};
    for (auto k = A.rows[row]; k < A.rows[row + 1]; ++k)
      lost += (A.values[k] - scale * static_cast<V>(rounded[k])) * B[A.columns[k]];
    return B[row] == V{} ? V{} : lost / B[row];
  }
};

// The CSR matrix itself is not kept: each call is given it again.
template <class I, class V, class Context>
class cycle_matrix {
  using Real = real_t<V>;
  using Narrow = std::conditional_t<is_complex<V>, complex<float>, float>;
  static constexpr bool can_round = !std::is_same_v<V, Narrow>;

 public:
  // `B` is the near-nullspace vector of a square matrix, and else null. A transfer is not worth
  // encoding unless it is small, which finds it the kernel with the fewest launches.
  void prepare(const Context& context, const raw_rows<I, V>& A, std::size_t num_cols, bool rounds,
               const V* B, bool is_transfer) {
    const Context memory = lasting(context);
    const auto encode = [&](auto& encoded, const auto& rows, bool is_update) {
      if (is_update) return encoded.update_values(context, memory, rows);
      if (is_transfer &&
          static_cast<std::size_t>(A.num_rows) + A.capacity > most_work_of_small_matrix) {
        encoded = {context, memory, rows};
      } else {
        encoded = {context, memory, rows, num_cols};
      }
    };
    rounds = rounds && can_round && A.capacity != 0;
    const bool is_update = std::exchange(is_prepared_, true) && rounds == (rounded_.size() != 0);
    if (!rounds) return rounded_ = {}, encode(wide_, A, is_update);
    if constexpr (can_round) {
      const range values{A.values, static_cast<std::size_t>(A.capacity)};
      if (!is_update)
        rounded_ = {memory, values.size()},
        corrections_ = {memory, B == nullptr ? 0 : static_cast<std::size_t>(A.num_rows)};
      const Real largest = sum_elements(context, modulus_range{}, reads(values)).most;
      scale_ = largest > 0 && is_finite(largest)
                   ? std::ldexp(Real(1), std::clamp(std::ilogb(largest), -900, 900) - 100)
                   : 1;
      for_each_element(context, round_step<V, Narrow>{1 / scale_}, reads(values), writes(rounded_));
      copy_elements(context,
                    tabulated(corrections_.size(),
                              correction_of_row<I, V, Narrow>{A, rounded_.data(), scale_, B}),
                    corrections_);
      encode(narrow_, narrowed(A), is_update);
    }
  }

  bool is_rounded() const { return rounded_.size() != 0; }

  void multiply(const Context& context, const raw_rows<I, V>& A, cycle_step<V> step) const {
    if constexpr (can_round) {
      if (is_rounded()) {
        step.scale = scale_, step.corrections = corrections_.data();
        return narrow_.template multiply<V>(context, narrowed(A), step.own.x, step);
      }
    }
    wide_.template multiply<V>(context, A, step.own.x, step);
  }

 private:
  raw_rows<I, Narrow> narrowed(const raw_rows<I, V>& A) const {
    return {A.rows, A.columns, rounded_.data(), A.num_rows, A.capacity};
  }

  bool is_prepared_ = false;
  Real scale_ = 1;
  kept<Narrow, Context> rounded_;
  kept<V, Context> corrections_;
  encoded_rows<I, Narrow, Context, encoding_for::keeps> narrow_;
  encoded_rows<I, V, Context, encoding_for::keeps> wide_;
};

CUSP_NAMESPACE_END
