// Vectors side by side in a context's memory, with the small results on the host.
#pragma once

#include <cusp/detail/backend/basis.h>
#include <cusp/detail/matrix/safe_indices.h>
#include <cusp/eigen/detail/small_matrices.h>
#include <cusp/krylov/detail/solver_traits.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class V>
real_t<V> length_of(const std::vector<V>& parts) {
  real_t<V> length = 0;
  for (const V& part : parts) length = std::hypot(length, cusp::abs(part));
  return length;
}

// An operator may take nothing but an array1d, so vectors pass through those.
template <class Policy, class Matrix>
class subspace {
 public:
  using V = promoted_t<value_t<Matrix>, float>;
  using Real = real_t<V>;
  using array = array1d<V, space_under<Policy, Matrix>>;

  subspace(const char* function, Policy& exec, const Matrix& A, std::size_t capacity)
      : exec_(exec),
        context_(context_for<Matrix>(function, exec)),
        length_(A.num_rows),
        pitch_(aligned_pitch(length_)),
        storage_(context_, checked_product(function, pitch_, capacity)) {
    require_square(function, A);
  }

  std::size_t size() const { return count_; }
  void keep_first(std::size_t count) { count_ = count; }
  range<V*> operator[](std::size_t j) const { return {storage_.data() + j * pitch_, length_}; }

  array make_vector() const {
    array fresh;
    allocate_unfilled(fresh, length_);
    fill_elements(context_, fresh, V{});
    return fresh;
  }

  void randomise(array& w, std::size_t seed) const {
    for_each_element(context_, centred_step{}, reads(random_array<V>(length_, seed)), writes(w));
  }

  template <class From, class To>
  void copy(const From& from, To&& to) const {
    copy_elements(context_, from, to);
  }

  template <class Vector>
  void push_back(const Vector& w) {
    if ((count_ + 1) * pitch_ > storage_.size()) {
      auto wider =
          make_scratch<V>(context_, smaller(length_ + 1, count_ + count_ / 2 + 1) * pitch_);
      for (std::size_t j = 0; j < count_; ++j)
        copy((*this)[j], range{wider.data() + j * pitch_, length_});
      storage_ = std::move(wider);
    }
    copy(w, (*this)[count_++]);
  }

  // The inner products of the first `count` vectors with a and with b, in turn.
  std::vector<V> products(std::size_t count, const V* a, const V* b) const {
    std::vector<V> found(2 * count);
    if (count == 0) return found;
    const auto sums = make_scratch<V>(context_, found.size() * (inner_product_chunks(length_) + 1));
    inner_products(context_, vector_list<V>{storage_.data(), length_, pitch_, count}, a, b,
                   sums.data() + found.size(), sums.data());
    context_.transfer(found.data(), sums.data(), found.size() * sizeof(V));
    return found;
  }

  // result = the vectors from `first` on, and then `last` if there is one, times the coefficients.
  void combine(std::size_t first, const std::vector<V>& coefficients, V* result,
               const V* last = nullptr) const {
    const auto staged = make_scratch<V>(context_, coefficients.size());
    context_.transfer(staged.data(), coefficients.data(), staged.size() * sizeof(V));
    combine_all(context_, combine_vectors<V>{{(*this)[first].first, length_, pitch_,
                                              staged.size() - (last != nullptr ? 1 : 0), last},
                                             staged.data(),
                                             result});
  }

  // Takes from w its parts along the vectors, and returns those.
  std::vector<V> subtract_parts(array& w) const {
    const auto found = products(count_, raw_cbegin(w), raw_cbegin(w));
    std::vector<V> parts(count_), coefficients(count_ + 1, V(1));
    for (std::size_t j = 0; j < count_; ++j) coefficients[j] = -(parts[j] = found[2 * j]);
    if (count_ != 0) combine(0, coefficients, raw_begin(w), raw_cbegin(w));
    return parts;
  }

  // Makes w a unit vector orthogonal to these, by classical Gram-Schmidt twice. Returns its parts
  // along them and then the norm of the rest, which is 0 if that is only rounding error.
  std::vector<V> orthonormalise(array& w) const {
    std::vector<V> parts = subtract_parts(w);
    const std::vector<V> second = subtract_parts(w);
    for (std::size_t j = 0; j < count_; ++j) parts[j] += second[j];
    parts.emplace_back();
    const Real second_change = length_of(second);
    const Real norm = blas::nrm2(exec_, w);
    if (count_ == length_ || norm <= second_change || norm < std::numeric_limits<Real>::min())
      return parts;
    blas::scal(exec_, w, 1 / norm);
    parts.back() = norm;
    return parts;
  }

 private:
  Policy& exec_;
  decltype(context_for<Matrix>("", std::declval<Policy&>())) context_;
  std::size_t length_, pitch_, count_ = 0;
  scratch<V, decltype(context_)> storage_;
};

// Up to `steps` of Arnoldi's process from a random vector, with apply(x, y) as the operator.
template <class Policy, class Matrix, class Apply>
auto hessenberg_of(const char* function, Policy& exec, const Matrix& A, std::size_t steps,
                   Apply apply) {
  steps = smaller(steps, A.num_rows);
  subspace<Policy, Matrix> basis(function, exec, A, steps);
  require_safe_indices(function, context_for<Matrix>(function, exec), A);
  using V = typename decltype(basis)::V;
  std::vector<std::vector<V>> columns;
  auto v = basis.make_vector(), w = basis.make_vector();
  basis.randomise(w, 0);
  basis.orthonormalise(w);
  while (columns.size() < steps) {
    v.swap(w);
    basis.push_back(v);
    apply(v, w);
    real_t<V> size = 0;
    for (const V& part : columns.emplace_back(basis.orthonormalise(w))) size += cusp::abs(part);
    if (!(cusp::abs(columns.back().back()) > 8 * std::numeric_limits<real_t<V>>::epsilon() * size))
      break;
  }
  small_matrix<V> H(columns.size(), columns.size());
  for (std::size_t j = 0; j < columns.size(); ++j)
    std::copy_n(columns[j].begin(), smaller(j + 2, columns.size()), &H(0, j));
  return H;
}

CUSP_NAMESPACE_END
