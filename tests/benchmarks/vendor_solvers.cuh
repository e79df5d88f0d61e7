// The textbook solvers on cuSPARSE and cuBLAS. Each starts from x = 0, allocates nothing while it
// is timed, and reads its residual's norm at every step.
#pragma once

// cuSPARSE's incomplete factorisations are deprecated, and still the ones to compare with.
#define DISABLE_CUSPARSE_DEPRECATED

#include <cusp/interop/cusparse_descriptors.h>
#include <cusp/krylov/gmres.h>

#include "vendor.cuh"

namespace bench {

using vector = array<double>;

inline int length(const vector& x) {
  return static_cast<int>(x.size());
}
inline double dot(const vector& x, const vector& y) {
  double result = 0;
  check(cublasDdot(cublas(), length(x), raw(x), 1, raw(y), 1, &result));
  return result;
}
inline void axpy(double alpha, const vector& x, vector& y) {
  check(cublasDaxpy(cublas(), length(x), &alpha, raw(x), 1, raw(y), 1));
}
inline void scale(double alpha, vector& x) {
  check(cublasDscal(cublas(), length(x), &alpha, raw(x), 1));
}
inline void assign(const vector& x, vector& y) {
  check(cublasDcopy(cublas(), length(x), raw(x), 1, raw(y), 1));
}

class vendor_cg {
 public:
  explicit vendor_cg(matrix& A)
      : r_(A.num_rows), p_(A.num_rows, 1.0), q_(r_), product_(fastest_vendor_product(A, p_, q_)) {}

  void operator()(vector& x, const vector& b, int iterations) {
    assign(b, r_);
    assign(b, p_);
    double rho = dot(r_, r_);
    for (int k = 0; k < iterations; ++k) {
      (*product_)();
      const double alpha = rho / dot(p_, q_);
      axpy(alpha, p_, x);
      axpy(-alpha, q_, r_);
      const double before = std::exchange(rho, dot(r_, r_));
      scale(rho / before, p_);
      axpy(1, r_, p_);
    }
  }

 private:
  vector r_, p_, q_;
  std::unique_ptr<vendor_product<double>> product_;
};

// csrilu02 and SpSV, with their buffers from a warm pool.
class vendor_ilu0 {
  using buffer = cusp::detail::scratch<char, cusp::detail::cuda_context>;
  template <class Handle, auto Destroy>
  using owned = cusp::detail::owned<Handle, Destroy>;

 public:
  explicit vendor_ilu0(const matrix& A)
      : n_(A.num_rows),
        values_(cusp::detail::scratch_copy<double>(context(), A.values)),
        between_(context(), n_) {
    using cusp::detail::create;
    const auto general = create<cusparseDestroyMatDescr>(cusparseCreateMatDescr);
    const auto info = create<cusparseDestroyCsrilu02Info>(cusparseCreateCsrilu02Info);
    const auto call = [&](auto function, auto... last) {
      check(function(cusparse(), A.num_rows, A.num_entries, general.get(), values_.data(),
                     raw(A.row_offsets), raw(A.column_indices), info.get(), last...));
    };
    int bytes = 0;
    call(cusparseDcsrilu02_bufferSize, &bytes);
    const buffer work(context(), bytes);
    call(cusparseDcsrilu02_analysis, CUSPARSE_SOLVE_POLICY_USE_LEVEL, work.data());
    call(cusparseDcsrilu02, CUSPARSE_SOLVE_POLICY_USE_LEVEL, work.data());
    for (const int upper : {0, 1}) {
      half& own = halves_[upper];
      own.matrix = cusp::detail::describe(
          cusp::detail::kernel_arrays("", A, cusp::detail::raw_cbegin(values_)), n_);
      auto fill = upper ? CUSPARSE_FILL_MODE_UPPER : CUSPARSE_FILL_MODE_LOWER;
      auto diagonal = upper ? CUSPARSE_DIAG_TYPE_NON_UNIT : CUSPARSE_DIAG_TYPE_UNIT;
      check(cusparseSpMatSetAttribute(own.matrix.get(), CUSPARSE_SPMAT_FILL_MODE, &fill,
                                      sizeof fill));
      check(cusparseSpMatSetAttribute(own.matrix.get(), CUSPARSE_SPMAT_DIAG_TYPE, &diagonal,
                                      sizeof diagonal));
      own.plan = create<cusparseSpSV_destroyDescr>(cusparseSpSV_createDescr);
      std::size_t size = 0;
      with(own, cusparseSpSV_bufferSize, between_.data(), between_.data(), &size);
      own.room = {context(), size};
      with(own, cusparseSpSV_analysis, between_.data(), between_.data(), own.room.data());
    }
  }

  void operator()(const vector& b, vector& x) const {
    with(halves_[0], cusparseSpSV_solve, raw(b), between_.data());
    with(halves_[1], cusparseSpSV_solve, between_.data(), raw(x));
  }

 private:
  struct half {
    owned<cusparseSpMatDescr_t, cusparseDestroySpMat> matrix;
    owned<cusparseSpSVDescr_t, cusparseSpSV_destroyDescr> plan;
    buffer room;
  };

  template <class Function, class... Last>
  void with(const half& own, Function function, const double* from, double* to,
            Last... last) const {
    const double one = 1;
    check(function(cusparse(), CUSPARSE_OPERATION_NON_TRANSPOSE, &one, own.matrix.get(),
                   cusp::detail::describe(from, n_).get(), cusp::detail::describe(to, n_).get(),
                   CUDA_R_64F, CUSPARSE_SPSV_ALG_DEFAULT, own.plan.get(), last...));
  }

  std::size_t n_;
  cusp::detail::scratch<double, cusp::detail::cuda_context> values_, between_;
  half halves_[2];
};

class vendor_bicgstab {
 public:
  vendor_bicgstab(matrix& A, bool is_preconditioned)
      : r_(A.num_rows, 1.0),
        p_(r_),
        v_(r_),
        t_(r_),
        z_(r_),
        times_p_(fastest_vendor_product(A, is_preconditioned ? z_ : p_, v_)),
        times_r_(fastest_vendor_product(A, is_preconditioned ? z_ : r_, t_)) {}

  void operator()(vector& x, const vector& b, int iterations, const vendor_ilu0* M = nullptr) {
    assign(b, r_);
    assign(b, p_);
    double rho = dot(b, r_);
    for (int k = 0; k < iterations; ++k) {
      if (M != nullptr) (*M)(p_, z_);
      (*times_p_)();
      const double alpha = rho / dot(b, v_);
      axpy(alpha, M != nullptr ? z_ : p_, x);
      axpy(-alpha, v_, r_);
      if (dot(r_, r_) == 0) return;
      if (M != nullptr) (*M)(r_, z_);
      (*times_r_)();
      const double omega = dot(t_, r_) / dot(t_, t_);
      axpy(omega, M != nullptr ? z_ : r_, x);
      axpy(-omega, t_, r_);
      if (dot(r_, r_) == 0) return;
      const double before = std::exchange(rho, dot(b, r_));
      axpy(-omega, v_, p_);
      scale(rho / before * alpha / omega, p_);
      axpy(1, r_, p_);
    }
  }

 private:
  vector r_, p_, v_, t_, z_;
  std::unique_ptr<vendor_product<double>> times_p_, times_r_;
};

// Classical Gram-Schmidt twice through gemv, whose results stay on the GPU until the step's end.
class vendor_gmres {
 public:
  vendor_gmres(matrix& A, int restart)
      : restart_(restart),
        u_(A.num_rows, 1.0),
        w_(u_),
        basis_(A.num_rows * restart),
        parts_(2 * restart),
        product_(fastest_vendor_product(A, u_, w_)) {}

  void operator()(vector& x, const vector& b, int iterations) {
    const int n = length(x);
    const auto gemv = [&](cublasOperation_t operation, int columns, double alpha,
                          const double* from, double beta, double* to) {
      check(cublasDgemv(cublas(), operation, n, columns, &alpha, raw(basis_), n, from, 1, &beta, to,
                        1));
    };
    for (int done = 0; done < iterations; done += restart_) {
      assign(x, u_);
      (*product_)();
      scale(-1, w_);
      axpy(1, b, w_);
      double norm = std::sqrt(dot(w_, w_));
      cusp::detail::hessenberg_least_squares<double> problem(norm);
      std::vector<double> h(2 * restart_ + 1);
      for (int count = 1; count <= restart_; ++count) {
        double* const column = raw(basis_) + std::size_t{1} * n * (count - 1);
        const double reciprocal = 1 / norm, zero = 0;
        check(cublasDgeam(cublas(), CUBLAS_OP_N, CUBLAS_OP_N, n, 1, &reciprocal, raw(w_), n, &zero,
                          raw(w_), n, column, n));
        product_->read_from(column);
        (*product_)();
        for (double* parts : {raw(parts_), raw(parts_) + count}) {
          gemv(CUBLAS_OP_T, count, 1, raw(w_), 0, parts);
          gemv(CUBLAS_OP_N, count, -1, parts, 1, raw(w_));
        }
        check(cudaMemcpyAsync(h.data(), raw(parts_), 2 * count * sizeof(double),
                              cudaMemcpyDeviceToHost));
        norm = std::sqrt(dot(w_, w_));
        for (int i = 0; i < count; ++i) h[i] += h[count + i];
        h[count] = norm;
        problem.add(h.data());
      }
      check(cudaMemcpyAsync(raw(parts_), problem.solution().data(), restart_ * sizeof(double),
                            cudaMemcpyHostToDevice));
      gemv(CUBLAS_OP_N, restart_, 1, raw(parts_), 1, raw(x));
      check(cudaStreamSynchronize(nullptr));
      product_->read_from(raw(u_));
    }
  }

 private:
  int restart_;
  vector u_, w_, basis_, parts_;
  std::unique_ptr<vendor_product<double>> product_;
};

}  // namespace bench
