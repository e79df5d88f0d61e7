// Vectors S that are orthonormal in the inner product of a definite matrix B, and orthogonal to
// some excluded ones Y. It keeps B S and B Y too, unless B is the identity.
#pragma once

#include <cusp/eigen/detail/subspace.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

[[noreturn]] inline void fail_not_definite(const char* function) {
  fail(function, "the mass matrix is not positive definite");
}

template <class Policy, class Matrix, class Mass>
class metric_basis {
  using space = subspace<Policy, Matrix>;
  using array = typename space::array;
  using V = typename space::V;
  using Real = real_t<V>;
  static constexpr bool is_plain = is_identity<Mass>;

 public:
  // A gives only the order and the memory space.
  metric_basis(const char* function, Policy& exec, const Matrix& A, const Mass& B,
               std::size_t capacity)
      : function_(function),
        exec_(exec),
        B_(B),
        order_(A.num_rows),
        S_{{function, exec, A, capacity}, {function, exec, A, is_plain ? 0 : capacity}},
        Y_{{function, exec, A, 0}, {function, exec, A, 0}},
        image_(is_plain ? array() : S_.vectors.make_vector()) {}

  const space& vectors() const { return S_.vectors; }
  const space& images() const { return S_.duals(); }

  // The most vectors that S can have.
  std::size_t room() const { return order_ - Y_.vectors.size(); }

  // Adds to Y what is new in w, while S is empty.
  void exclude(array& w) {
    if (orthonormalise(w)) Y_.push_back(w, image_);
  }

  // Makes w the next vector of S, unless it adds no direction.
  bool append(array& w) {
    const bool is_new = orthonormalise(w);
    if (is_new) S_.push_back(w, image_);
    return is_new;
  }

  void keep_first(std::size_t count) {
    S_.vectors.keep_first(count);
    if (!is_plain) S_.images.keep_first(count);
  }

  void recombine(const std::vector<std::vector<V>>& combinations, space& spare) {
    S_.vectors.recombine(combinations, spare);
    if (!is_plain) S_.images.recombine(combinations, spare);
  }

  // Computes the image of vector j afresh, from its copy in w.
  void refresh([[maybe_unused]] std::size_t j, [[maybe_unused]] const array& w) {
    if constexpr (!is_plain) {
      cusp::multiply(exec_, B_, w, image_);
      S_.images.copy(image_, S_.images[j]);
    }
  }

  Real image_norm([[maybe_unused]] std::size_t j) {
    if constexpr (is_plain) {
      return 1;
    } else {
      S_.images.copy(S_.images[j], image_);
      return blas::nrm2(exec_, image_);
    }
  }

  // Unless Y is made of eigenvectors, a residual keeps a part along B Y, as a support's reaction.
  void remove_reactions(array& residual) const { Y_.duals().subtract_parts(Y_.vectors, residual); }

 private:
  struct with_images {
    space vectors, images;

    const space& duals() const { return is_plain ? vectors : images; }
    void push_back(const array& w, const array& image) {
      vectors.push_back(w);
      if (!is_plain) images.push_back(image);
    }
  };

  // Classical Gram-Schmidt twice. It leaves B w in image_, and returns false if w is then only
  // rounding error.
  bool orthonormalise(array& w) {
    Real change = 0;
    for (int pass = 0; pass < 2; ++pass) {
      change = length_of(Y_.vectors.subtract_parts(Y_.duals(), w));
      change = std::hypot(change, length_of(S_.vectors.subtract_parts(S_.duals(), w)));
    }
    const Real norm = blas::nrm2(exec_, w);
    if (S_.vectors.size() == room() || norm < std::numeric_limits<Real>::min()) return false;
    blas::scal(exec_, w, 1 / norm);
    Real length = 1;
    if constexpr (!is_plain) {
      cusp::multiply(exec_, B_, w, image_);
      const Real square = real_part(blas::dotc(exec_, w, image_));
      if (square < 0) fail_not_definite(function_);
      if (square == 0) return false;
      length = std::sqrt(square);
      blas::scal(exec_, w, 1 / length);
      blas::scal(exec_, image_, 1 / length);
    }
    return !(norm * length <= change);
  }

  const char* function_;
  Policy& exec_;
  const Mass& B_;
  std::size_t order_;
  with_images S_, Y_;
  array image_;
};

CUSP_NAMESPACE_END
