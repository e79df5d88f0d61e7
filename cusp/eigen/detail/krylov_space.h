// A block Krylov decomposition: Op V = V H + F B, where the frontier F follows V in an orthonormal
// basis. H need have no form, so any invariant subspace of it serves for a thick restart.
#pragma once

#include <cusp/eigen/detail/metric_basis.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Sets y = Op x. It is given the images of x in the basis's metric too.
template <class V>
using krylov_operator = std::function<void(const vector_block<V>& x, const vector_block<V>& images,
                                           const vector_block<V>& y)>;

struct krylov_shape {
  std::size_t width;  // Of the frontier. It is the most copies of one eigenvalue that it can find.
  bool is_hermitian;
  // The start then passes through Op, which takes it out of the null space of a singular M.
  bool is_inverse;
};

template <class V, class Context>
class krylov_space {
  using block = vector_block<V>;
  using Wide = promoted_t<V, double>;

 public:
  // It stays orthogonal to what the basis holds. The `guesses` are unit vectors.
  krylov_space(const vector_space<V, Context>& space, metric_basis<V, Context>& basis,
               krylov_operator<V> op, const krylov_shape& shape, const block& guesses)
      : space_(space), basis_(basis), op_(std::move(op)), shape_(shape), first_(basis.size()) {
    fill_frontier(guesses);
    H_ = small_matrix<Wide>(frontier(), 0);
  }

  std::size_t size() const { return H_.num_cols; }
  std::size_t frontier() const { return basis_.size() - first_ - size(); }

  // Applies Op to the frontier, which then joins V. An empty one shows that the space is exhausted.
  void step() {
    const std::size_t count = frontier();
    const std::size_t m = size();
    apply_to_last(count);
    const std::size_t recent = shape_.is_hermitian && !is_restarted_ ? 2 * shape_.width : m + count;
    const small_matrix<Wide> parts = basis_.append(count, smaller(recent, m + count));
    is_restarted_ = false;
    const auto element = [&](std::size_t i, std::size_t j) {
      if (j < m) return i < H_.num_rows ? H_(i, j) : Wide{};
      return first_ + i < parts.num_rows ? parts(first_ + i, j - m) : Wide{};
    };
    H_ = small_table(m + count + shape_.width, m + count, element);
    fill_frontier({});
  }

  small_matrix<Wide> projected() const {
    return small_table(size(), size(), [&](auto i, auto j) { return H_(i, j); });
  }

  // B. The residual of the Ritz vector V y is F B y.
  small_matrix<Wide> coupling() const {
    return small_table(frontier(), size(), [&](auto i, auto j) { return H_(size() + i, j); });
  }

  // Keeps V Q, where H Q = Q T.
  void restart(const small_matrix<Wide>& Q, const small_matrix<Wide>& T) {
    const std::size_t count = frontier();
    small_matrix<Wide> rotation(size() + count, Q.num_cols + count);
    place_in(rotation, 0, 0, Q);
    place_in(rotation, size(), Q.num_cols, small_identity<Wide>(count));
    small_matrix<Wide> H(Q.num_cols + count, Q.num_cols);
    place_in(H, 0, 0, T);
    place_in(H, Q.num_cols, 0, small_product(coupling(), Q));
    H_ = std::move(H);
    basis_.rotate(first_, rotation);
    is_restarted_ = true;
  }

  // The coefficients of Ritz vectors in V and F. For an inverse they are those of Op V y / theta,
  // which costs nothing and has a far smaller residual in the pencil.
  template <class T, class Value>
  small_matrix<T> with_frontier(const small_matrix<T>& Y, const std::vector<Value>& thetas) const {
    return small_table(size() + frontier(), Y.num_cols, [&](std::size_t i, std::size_t j) {
      if (i < size()) return Y(i, j);
      T sum{};
      if (!shape_.is_inverse || thetas[j] == Value{}) return sum;
      for (std::size_t k = 0; k < size(); ++k) sum += H_(i, k) * Y(k, j);
      return sum / thetas[j];
    });
  }

 private:
  void apply_to_last(std::size_t count) {
    const block y = basis_.next(count);
    const std::size_t first = basis_.size() - count;
    op_(basis_.vectors(first, count), basis_.images(first, count), y);
  }

  // Some of a random vector stays beside the guesses, since those may lack a wanted direction.
  void fill_frontier(const block& guesses) {
    const std::size_t before = basis_.size();
    const std::size_t lacking = shape_.width - frontier();
    if (lacking == 0 || before == space_.order) return;
    space_.randomise(basis_.next(lacking));
    basis_.append(lacking);
    if (guesses.count != 0) {
      const block X = basis_.vectors(before, basis_.size() - before);
      const auto weight = [&](std::size_t i, std::size_t j) {
        return Wide(1e4 * (2 * from_random_bits<double>(mix_bits(i + j * guesses.count)) - 1));
      };
      combine(space_.context, guesses, small_table(guesses.count, X.count, weight), X,
              product_use::is_subtracted);
      basis_.renew(before);
    }
    if (!shape_.is_inverse) return;
    const std::size_t count = basis_.size() - before;
    apply_to_last(count);
    copy_block(space_.context, basis_.next(count), basis_.vectors(before, count));
    basis_.renew(before);
  }

  const vector_space<V, Context>& space_;
  metric_basis<V, Context>& basis_;
  krylov_operator<V> op_;
  krylov_shape shape_;
  std::size_t first_;
  small_matrix<Wide> H_;  // With B below it.
  bool is_restarted_ = false;
};

CUSP_NAMESPACE_END
