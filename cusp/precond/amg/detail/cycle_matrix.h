// A level's matrix, prolongator or restriction as the cycle multiplies by it: encoded, and in
// single precision where that is safe.
#pragma once

#include <cusp/optimize.h>
#include <cusp/precond/amg/detail/operands.h>
#include <cusp/precond/detail/chebyshev_steps.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

enum class cycle_job : std::uint8_t { restrict_and_start, add, residual, scale, smooth };

// One epilogue serves every SpMV of the cycle, so that each kernel is compiled once.
template <class V>
struct cycle_epilogue {
  cycle_job job;
  chebyshev_epilogue<V> own;  // Every job reads own.x and writes own.next.
  V* start =
      nullptr;  // Where a restriction puts the next level's first sweep from zero, if anywhere.
  real_t<V> scale = 1;
  const V* corrections = nullptr;

  CUSP_HOST_DEVICE void operator()(std::size_t row, V product) const { (*this)(row, row, product); }

  // See chebyshev_epilogue.
  template <class Element>
  CUSP_HOST_DEVICE void operator()(std::size_t row, std::size_t place, Element product) const {
    const auto of = [place](const V* array) {
      return reinterpret_cast<const Element*>(array)[place];
    };
    product = scale * product;
    if (corrections != nullptr) product = product + corrections[row] * of(own.x);
    if (job == cycle_job::smooth) return own(row, place, product);
    Element& next = reinterpret_cast<Element*>(own.next)[place];
    if (job == cycle_job::restrict_and_start) {
      next = product;
      if (start != nullptr)
        reinterpret_cast<Element*>(start)[place] = own.weight * (own.reciprocals[row] * product);
      return;
    }
    next = job == cycle_job::add     ? next + product
           : job == cycle_job::scale ? own.reciprocals[row] * product
                                     : of(own.b) - product;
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

// It keeps no CSR matrix: each call is given the same one again.
template <class I, class V, class Context>
class cycle_matrix {
  using Real = real_t<V>;
  using Narrow = std::conditional_t<is_complex<V>, complex<float>, float>;
  static constexpr bool can_round = !std::is_same_v<V, Narrow>;

 public:
  // On the GPU such a product takes as long as its launch, so fewer bytes would gain nothing.
  static bool is_tiny(const raw_rows<I, V>& A) {
    return !std::is_same_v<Context, cpu_context> && A.nnz < 300'000;
  }

  // `B` is the near-nullspace vector of a level's matrix, and null for P and R, which are not worth
  // encoding.
  template <class Csr>
  void prepare(const Context& context, const Csr& matrix, bool rounds, const V* B,
               bool is_transfer) {
    const raw_rows<I, V> A = rows_of(matrix);
    const Context memory = persistent(context);
    const auto encode = [&](auto& encoded, const auto& rows, bool is_update) {
      if (is_update) return encoded.update_values(context, memory, rows);
      if (is_tiny(A) || (is_transfer && is_small(A))) {
        encoded = encoded.in_one_launch(context, memory, rows);
      } else if (is_transfer) {
        encoded = {context, memory, rows};
      } else {
        encoded = {context, memory, rows, matrix.num_cols};
      }
    };
    rounds = rounds && can_round && A.nnz != 0 && !is_tiny(A);
    const bool is_update = std::exchange(is_prepared_, true) && rounds == (rounded_.size() != 0);
    if (!rounds) {
      rounded_ = {};
      return encode(wide_, A, is_update);
    }
    if constexpr (can_round) {
      const range values{A.values, static_cast<std::size_t>(A.nnz)};
      if (!is_update) {
        rounded_ = {memory, values.size()};
        corrections_ = {memory, B == nullptr ? 0 : static_cast<std::size_t>(A.num_rows)};
      }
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

  bool is_prepared_ = false;
  Real scale_ = 1;
  plan_array<Narrow, Context> rounded_;
  plan_array<V, Context> corrections_;
  encoded_rows<I, Narrow, Context, encoding_for::many_calls> narrow_;
  encoded_rows<I, V, Context, encoding_for::many_calls> wide_;
};

// With a smoother or a format of the user's, the cycle reads the levels' matrices as they are.
template <class V>
struct plain_cycle_matrix {
  template <class... Arguments>
  void prepare(const Arguments&...) {}

  template <class Context, class Matrix>
  void multiply(const Context& context, const Matrix& A, const cycle_epilogue<V>& epilogue) const {
    auto product = make_scratch<V>(context, A.num_rows);
    multiply_vector(context, A, range{epilogue.own.x, A.num_cols}, product);
    for_each_element(context, epilogue, reads(positions(A.num_rows)), reads(product));
  }
};

CUSP_NAMESPACE_END
