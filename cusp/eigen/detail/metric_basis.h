// Vectors S that are orthonormal in the inner product of a semidefinite operator B. It keeps their
// images B S too, unless B is the identity.
#pragma once

#include <cusp/eigen/detail/pencil.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

[[noreturn]] inline void fail_not_definite(const char* function) {
  fail(function, "the mass matrix is not positive definite");
}

// Cholesky's method on the Gram matrix of some vectors W. Those that it keeps give Z = W inverse,
// and W = Z factor. It eliminates with no weak pivot, so Z is orthonormal only if `is_orthonormal`.
template <class Wide>
struct gram_factors {
  small_matrix<Wide> factor, inverse;
  bool is_orthonormal = true;

  gram_factors(const small_matrix<Wide>& G, const std::vector<std::size_t>& kept, double epsilon)
      : factor(kept.size(), G.num_rows), inverse(G.num_rows, kept.size()) {
    std::vector<std::size_t> strong;
    for (std::size_t k = 0; k < kept.size(); ++k) {
      const std::size_t j = kept[k];
      const double square = real_part(G(j, j));
      double pivot = square;
      inverse(j, k) = 1;
      for (const std::size_t before : strong) {
        Wide along{};
        for (std::size_t i = 0; i < j; ++i) along += cusp::conj(inverse(i, before)) * G(i, j);
        for (std::size_t i = 0; i < j; ++i) inverse(i, k) -= along * inverse(i, before);
        factor(before, j) = along;
        pivot -= squared_modulus(along);
      }
      is_orthonormal &= pivot >= std::pow(epsilon, 0.2) * square;
      if (pivot > std::sqrt(epsilon) * square) strong.push_back(k);
      const double length = std::sqrt(larger(pivot, std::sqrt(epsilon) * square));
      factor(k, j) = length;
      for (std::size_t i = 0; i <= j; ++i) inverse(i, k) /= length;
    }
  }
};

template <class V, class Context>
class metric_basis {
  using block = vector_block<V>;
  using Wide = promoted_t<V, double>;
  using limits = std::numeric_limits<real_t<V>>;

 public:
  bool is_finite = true;             // Until it meets a NaN or an infinity.
  bool has_negative_square = false;  // It shows that B is indefinite.

  // B is empty for the identity.
  metric_basis(const vector_space<V, Context>& space, block_map<V> B)
      : space_(space), B_(std::move(B)) {}

  std::size_t size() const { return size_; }
  void keep_first(std::size_t count) { size_ = count; }

  block vectors(std::size_t first, std::size_t count) const { return S_.part(first, count); }
  block images(std::size_t first, std::size_t count) const {
    return (B_ ? BS_ : S_).part(first, count);
  }

  void reserve(std::size_t capacity) {
    if (capacity <= S_.count && S_.pitch != 0) return;
    for (auto* kept : {&S_, &BS_}) {
      auto wider = space_.make_block(kept == &S_ || B_ ? capacity : 0);
      if (wider.count != 0) copy_block<Context, V>(space_.context, kept->part(0, size_), wider);
      *kept = std::move(wider);
    }
  }

  // The place for the vectors that append() will take.
  block next(std::size_t count) {
    if (size_ + count > S_.count || S_.pitch == 0) reserve(size_ + larger(count, size_ / 4));
    return vectors(size_, count);
  }

  // Adds what is new in the next `count` vectors, and returns the coefficients that give them from
  // the basis. They are expected to lie mostly along the last `recent` ones.
  small_matrix<Wide> append(std::size_t count, std::size_t recent = 0) {
    constexpr int most_passes = 7;
    small_matrix<Wide> along(size_, count);
    small_matrix<Wide> rest = small_identity<Wide>(count);  // They are S along + W rest.
    if (recent != 0) place_in(along, size_ - recent, 0, project(size_ - recent, count));
    for (int pass = 0; rest.num_rows != 0; ++pass) {
      const block W = vectors(size_, rest.num_rows);
      const block BW = images(size_, W.count);
      const small_matrix<Wide> removed = project(0, W.count);
      const small_matrix<Wide> more = small_product(removed, rest);
      for (std::size_t k = 0; k < more.values.size(); ++k) along.values[k] += more.values[k];
      if (B_) B_(W, BW);
      const small_matrix<Wide> G = space_.products(W, BW);
      if (pass == 0 && !is_in_range(G)) {
        rescale(W, rest);
        continue;
      }
      is_finite &= !std::isnan(largest_modulus(G) + largest_modulus(removed));
      const bool has_failed = !is_finite || pass == most_passes;
      const auto kept = has_failed ? std::vector<std::size_t>{} : significant(G, along, rest);
      const gram_factors<Wide> factors(G, kept, limits::epsilon());
      bool is_done = factors.is_orthonormal && size_ + kept.size() <= space_.order;
      for (const std::size_t j : kept)
        is_done &= column_length(removed, j) <= std::sqrt(real_part(G(j, j)));
      combine(space_.context, W, factors.inverse, W);
      rest = small_product(factors.factor, rest);
      if (!is_done) continue;
      if (B_) combine(space_.context, BW, factors.inverse, BW);
      break;
    }
    small_matrix<Wide> coefficients(size_ + rest.num_rows, count);
    place_in(coefficients, 0, 0, along);
    place_in(coefficients, size_, 0, rest);
    size_ += rest.num_rows;
    return coefficients;
  }

  // Replaces the vectors from `first` on by their combinations, whose columns are orthonormal.
  void rotate(std::size_t first, const small_matrix<Wide>& Q) {
    combine(space_.context, vectors(first, Q.num_rows), Q, vectors(first, Q.num_cols));
    if (B_) combine(space_.context, images(first, Q.num_rows), Q, images(first, Q.num_cols));
    size_ = first + Q.num_cols;
  }

  // Orthonormalises the vectors from `first` on again, and computes their images afresh.
  void renew(std::size_t first) { append(std::exchange(size_, first) - first); }

  void refresh_images(std::size_t first, std::size_t count) {
    if (B_) B_(vectors(first, count), images(first, count));
  }

  // Unless the first `count` are eigenvectors, a residual keeps a part along their images, as a
  // support's reaction.
  void remove_reactions(std::size_t count, const block& R) const {
    if (count == 0) return;
    combine(space_.context, images(0, count), space_.products(vectors(0, count), R), R,
            product_use::is_subtracted);
  }

 private:
  // Takes the basis from `first` on out of the next `count` vectors, and returns how much.
  small_matrix<Wide> project(std::size_t first, std::size_t count) {
    if (first == size_) return small_matrix<Wide>(0, count);
    const block W = vectors(size_, count);
    small_matrix<Wide> parts = space_.products(images(first, size_ - first), W);
    combine(space_.context, vectors(first, size_ - first), parts, W, product_use::is_subtracted);
    return parts;
  }

  static bool is_in_range(const small_matrix<Wide>& G) {
    const double margin = limits::epsilon() * limits::epsilon();
    for (std::size_t j = 0; j < G.num_rows; ++j) {
      const double square = cusp::abs(G(j, j));
      if (!(square > limits::min() / margin && square < limits::max() * margin)) return false;
    }
    return true;
  }

  void rescale(const block& W, small_matrix<Wide>& rest) const {
    const std::vector<double> norms = space_.one_norms(W);
    for (std::size_t j = 0; j < W.count; ++j) {
      if (!(norms[j] > limits::min())) continue;
      space_.add(1 / norms[j], W[j], 0, W[j], W[j]);
      rest(j, j) = norms[j];
    }
  }

  // The vectors of W that are more than the rounding errors of some given one.
  std::vector<std::size_t> significant(const small_matrix<Wide>& G, const small_matrix<Wide>& along,
                                       const small_matrix<Wide>& rest) {
    const auto lengths = small_table(rest.num_rows, rest.num_cols, [&](auto j, auto given) {
      return std::sqrt(cusp::abs(G(j, j))) * cusp::abs(rest(j, given));
    });
    std::vector<double> shares(rest.num_rows);
    for (std::size_t given = 0; given < rest.num_cols; ++given) {
      const double whole = std::hypot(column_length(along, given), column_length(lengths, given));
      for (std::size_t j = 0; j < shares.size() && whole != 0; ++j)
        shares[j] = larger(shares[j], lengths(j, given) / whole);
    }
    std::vector<std::size_t> kept;
    for (std::size_t j = 0; j < shares.size(); ++j) {
      if (real_part(G(j, j)) > 0 && shares[j] > 8 * limits::epsilon()) kept.push_back(j);
      has_negative_square |= real_part(G(j, j)) < 0 && shares[j] > 0.01;
    }
    return kept;
  }

  const vector_space<V, Context>& space_;
  block_map<V> B_;
  block_storage<V, Context> S_, BS_;
  std::size_t size_ = 0;
};

CUSP_NAMESPACE_END
