// Checks the operands of levels 2 and 3, and states each call in column-major terms. Vectors are
// matrices of one column, so the two levels share their code.
#pragma once

#include <cusp/blas/detail/vendors.h>

/// The value of CUSP_HOST_BLAS_SYSTEM that sends gemm on the CPU to CBLAS.
#define CUSP_HOST_BLAS_CBLAS 1

CUSP_NAMESPACE_BEGIN_IN(detail)

// Holds the output of one BLAS call, and stages its inputs.
template <class Policy, class Output, class... Inputs>
class dense_call {
  using T = value_t<Output>;
  using Context = decltype(context_for<Output, Inputs...>("", std::declval<Policy&>()));
  using Operand = dense_operand<T, Context>;

 public:
  dense_call(const char* function, const any_policy<Policy>& exec, Output& output, const Inputs&...)
      : function_(function),
        context_(context_for<Output, Inputs...>(function, exec)),
        library_(context_, derived(exec)),
        output_(output),
        C_(function, context_, output) {}

  // C = alpha A B + beta C. With `outer`, B is a vector taken as a row.
  template <class Left, class Right>
  void general(const Left& left, const Right& right, const T& alpha, const T& beta,
               bool outer = false) {
    const Operand a = input(left), b = input(right);
    blas_matrix<T> A = a, B = b, C = C_;
    if (outer) B = B.transposed();
    require(A.rows == C.rows && A.columns == B.rows && B.columns == C.columns, A, B);
    if (C.is_flipped) {
      C = C.transposed();
      A = std::exchange(B, A.transposed()).transposed();
    }
    run([&] {
      if (has_format<Output, array1d_format> &&
          A.columns != 0) {  // With no columns, gemv would skip beta.
        library_.gemv(transposed_if{A.is_flipped}, A.stored_rows(), A.stored_columns(), alpha,
                      A.data, A.leading, B.data, 1, beta, C.data, 1);
      } else {
        library_.gemm(transposed_if{A.is_flipped}, transposed_if{B.is_flipped}, C.rows, C.columns,
                      A.columns, alpha, A.data, A.leading, B.data, B.leading, beta, C.data,
                      C.leading);
      }
    });
  }

  template <class Left, class Right>
  void symmetric(const Left& left, const Right& right, const T& alpha, const T& beta) {
    const Operand A = input(left), B = input(right, C_.is_flipped);
    require(A.rows == A.columns && A.rows == B.rows && B.rows == C_.rows && B.columns == C_.columns,
            A, B);
    run([&] {
      library_.symm(on_right_if{C_.is_flipped}, lower_if{A.is_flipped}, C_.stored_rows(),
                    C_.stored_columns(), alpha, A.data, A.leading, B.data, B.leading, beta, C_.data,
                    C_.leading);
    });
  }

  template <class Factor>
  void rank_k(const Factor& factor, const T& alpha, const T& beta) {
    const Operand A = input(factor);
    require(C_.rows == A.rows && C_.columns == A.rows, A, A.transposed());
    run([&] {
      library_.syrk(lower_if{C_.is_flipped}, transposed_if{A.is_flipped}, A.rows, A.columns, alpha,
                    A.data, A.leading, beta, C_.data, C_.leading);
    });
  }

  template <class Left, class Right>
  void rank_2k(const Left& left, const Right& right, const T& alpha, const T& beta) {
    const Operand A = input(left), B = input(right, A.is_flipped);
    require(C_.rows == A.rows && C_.columns == A.rows && B.rows == A.rows && B.columns == A.columns,
            A, B);
    run([&] {
      library_.syr2k(lower_if{C_.is_flipped}, transposed_if{A.is_flipped}, A.rows, A.columns, alpha,
                     A.data, A.leading, B.data, B.leading, beta, C_.data, C_.leading);
    });
  }

  template <bool Solves, class Triangle>
  void triangular(const Triangle& triangle, const T& alpha) {
    const Operand A = input(triangle);
    require(A.rows == A.columns && A.rows == C_.rows, A, C_);
    const auto call = [&](const auto&... arguments) {
      if constexpr (Solves) {
        library_.trsm(arguments...);
      } else {
        library_.trmm(arguments...);
      }
    };
    run([&] {
      call(on_right_if{C_.is_flipped}, lower_if{A.is_flipped},
           transposed_if{A.is_flipped != C_.is_flipped}, general_diagonal{}, C_.stored_rows(),
           C_.stored_columns(), alpha, A.data, A.leading, C_.data, C_.leading);
    });
  }

 private:
  template <class Matrix>
  Operand input(const Matrix& A, bool flipped = is_stored_by_rows<Matrix>()) const {
    return {function_, context_, A, flipped, overlap(storage_of(A), storage_of(output_))};
  }

  void require(bool fit, const blas_matrix<T>& A, const blas_matrix<T>& B) const {
    if (fit) return;
    fail(function_, "operands of ", A.rows, " x ", A.columns, " and ", B.rows, " x ", B.columns,
         " do not fit a result of ", C_.rows, " x ", C_.columns);
  }

  template <class Call>
  void run(Call call) {
    if (C_.rows == 0 || C_.columns == 0) return;
    call();
    C_.write_back(function_, context_, output_);
  }

  const char* function_;
  Context context_;
  blas_library<Context, T> library_;
  Output& output_;
  Operand C_;
};

template <class Product, class Old, class T>
struct scaled_sum {
  Product product;
  Old old;
  T alpha, beta;

  CUSP_HOST_DEVICE T operator()(std::size_t i, std::size_t j) const {
    return beta == T{} ? alpha * product(i, j) : alpha * product(i, j) + beta * old(i, j);
  }
};

// gemm with no library.
template <class Context, class Left, class Right, class Output, class T>
void plain_gemm(const char* function, const Context& context, const Left& A, const Right& B,
                Output& C, const T& alpha, const T& beta) {
  if (A.num_cols != B.num_rows || C.num_rows != A.num_rows || C.num_cols != B.num_cols) {
    fail(function, "operands of ", A.num_rows, " x ", A.num_cols, " and ", B.num_rows, " x ",
         B.num_cols, " do not fit a result of ", C.num_rows, " x ", C.num_cols);
  }
  const auto left = elements_of(function, A);
  const auto right = elements_of(function, B);
  const auto old = elements_of(function, C);
  using product = row_times_column<T, decltype(left), decltype(right)>;
  assign_dense(context, C, C.num_rows, C.num_cols,
               scaled_sum<product, decltype(old), T>{{left, right}, old, alpha, beta},
               overlap(A.values, C.values) || overlap(B.values, C.values));
}

#if defined(CUSP_HOST_BLAS_SYSTEM) && CUSP_HOST_BLAS_SYSTEM == CUSP_HOST_BLAS_CBLAS
constexpr bool host_gemm_uses_cblas = true;
#else
constexpr bool host_gemm_uses_cblas = false;
#endif

CUSP_NAMESPACE_END
