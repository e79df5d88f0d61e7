// Arnoldi's process by classical Gram-Schmidt applied twice, in two passes over the basis.
//
// The second application changes coefficients only. The stored vectors U have had the first, and
// the orthonormal basis is Q = U T for a triangular T. One pass gives a new vector's inner products
// together with those of the vector before, from which T grows; another subtracts. The products are
// taken of U's columns, so A U = Q H, and a column of H is complete one step after it was begun.
#pragma once

#include <cusp/convert/detail/slots.h>
#include <cusp/detail/backend/basis.h>

#include <vector>

CUSP_NAMESPACE_BEGIN_IN(detail)

// The small matrices, by columns of `pitch`, at step j.
template <class V>
struct arnoldi_scalars {
  const V* products;  // The inner products of U's columns, and then w, with u_j and with w.
  V *T, *H, *along_u, *along_w, *begun, *coefficients;
  std::size_t pitch, j;
  bool begins_column;
};

// The parts of u_j and w along Q's earlier columns.
template <class V>
struct project_on_basis : arnoldi_scalars<V> {
  CUSP_HOST_DEVICE void operator()(std::size_t i) const {
    V of_u{}, of_w{};
    CUSP_UNROLL_BY_8
    for (std::size_t k = 0; k <= i; ++k) {
      const V t = cusp::conj(this->T[i * this->pitch + k]);
      of_u += t * this->products[2 * k];
      of_w += t * this->products[2 * k + 1];
    }
    this->along_u[i] = of_u;
    this->along_w[i] = of_w;
  }
};

// `begun` has a column for each step: w's parts along Q, and then the norm that divides its rest.
template <class V>
struct extend_basis : arnoldi_scalars<V> {
  CUSP_HOST_DEVICE void operator()(std::size_t i) const {
    using Real = real_t<V>;
    const std::size_t j = this->j, pitch = this->pitch;
    const Real squared_u = real_part(this->products[2 * j]);
    Real rest = squared_u;
    V new_part = this->products[2 * j + 1], t_u{}, t_w{};
    CUSP_UNROLL_BY_8
    for (std::size_t k = 0; k < j; ++k) {
      const V u = this->along_u[k], w = this->along_w[k], t = this->T[k * pitch + i];
      rest -= squared_modulus(u);
      new_part -= cusp::conj(u) * w;
      t_u += t * u;
      t_w += t * w;
    }
    // A vector that lies mostly in the basis even so is rounding error: the space is exhausted.
    const Real beta = rest < squared_u / 100 ? 0 : ::cuda::std::sqrt(rest);
    if (j != 0) {
      const V* before = this->begun + (j - 1) * pitch;
      this->H[(j - 1) * pitch + i] =
          i < j ? before[i] + before[j] * this->along_u[i] : before[j] * beta;
    }
    if (!this->begins_column) return;
    const V t = (i < j ? -t_u : V(1)) / beta;
    const Real norm = ::cuda::std::sqrt(real_part(this->products[2 * j + 3])),
               divisor = norm == 0 ? 1 : norm;
    new_part /= beta;
    this->T[j * pitch + i] = t;
    this->begun[j * pitch + i] = i < j ? this->along_w[i] : new_part;
    this->coefficients[i] = -(t_w + t * new_part) / divisor;
    if (i == j) {
      this->begun[j * pitch + j + 1] = divisor;
      this->coefficients[j + 1] = 1 / divisor;
    }
  }
};

// The vectors are this rank's parts, and every rank has the same small matrices.
template <class V, class Context, class Ranks>
class arnoldi_basis {
 public:
  arnoldi_basis(const char* function, const Context& context, Ranks& ranks, std::size_t length,
                std::size_t steps)
      : context_(context),
        ranks_(ranks),
        length_(length),
        stride_(aligned_pitch(length)),
        pitch_(steps + 2),
        U_(context, checked_product(function, stride_, steps + 1)),
        partial_(context, 2 * pitch_ * inner_product_chunks(length)),
        small_(context, (3 * pitch_ + 5) * pitch_) {
    fill_elements(context, small_, V{});
  }

  std::size_t stride() const { return stride_; }
  V* vector(std::size_t j) const { return U_.data() + j * stride_; }

  // Given u = u_j and w = A u_j, completes column j - 1 of H and makes u_{j+1}, in `u` too.
  void extend(std::size_t j, V* u, const V* w) const {
    const auto scalars = orthogonalise(j, u, w, true);
    const combine_vectors<V> subtract{
        {U_.data(), length_, stride_, j + 1, w}, scalars.coefficients, vector(j + 1), u};
    ranks_.attempt([&] { combine_all(context_, subtract); });
  }

  // Completes column j - 1 alone.
  void complete(std::size_t j) const { orthogonalise(j, vector(j), nullptr, false); }

  // Columns [first, last) of H, each with `pitch()` elements. It waits for them.
  std::vector<V> fetch_columns(std::size_t first, std::size_t last) const {
    std::vector<V> columns((last - first) * pitch_);
    ranks_.together([&] {
      context_.transfer(columns.data(), small_.data() + first * pitch_, columns.size() * sizeof(V));
    });
    return columns;
  }
  std::size_t pitch() const { return pitch_; }

  // result = the sum of y[j] times the vector at first + j * stride().
  void combine(const V* first, const std::vector<V>& y, V* result) const {
    context_.transfer(partial_.data(), y.data(), y.size() * sizeof(V));
    combine_all(context_,
                combine_vectors<V>{{first, length_, stride_, y.size()}, partial_.data(), result});
  }

 private:
  arnoldi_scalars<V> orthogonalise(std::size_t j, const V* u, const V* w,
                                   bool begins_column) const {
    const auto matrix = [&](std::size_t m) { return small_.data() + m * pitch_ * pitch_; };
    const auto line = [&](std::size_t l) { return matrix(3) + l * pitch_; };
    const arnoldi_scalars<V> scalars{line(3),   matrix(1), matrix(0), line(0), line(1),
                                     matrix(2), line(2),   pitch_,    j,       begins_column};
    const vector_list<V> vectors{U_.data(), length_, stride_, j + 1, w};
    ranks_.attempt([&] {
      if (length_ == 0) return fill_elements(context_, range{line(3), 2 * (j + 2)}, V{});
      inner_products(context_, vectors, u, begins_column ? w : u, partial_.data(), line(3));
    });
    ranks_.sum_each(context_, line(3), 2 * (j + (begins_column ? 2 : 1)));
    ranks_.attempt([&] {
      for_each_index(context_, j, project_on_basis<V>{scalars});
      for_each_index(context_, j + 1, extend_basis<V>{scalars});
    });
    return scalars;
  }

  Context context_;
  Ranks& ranks_;
  std::size_t length_, stride_, pitch_;
  scratch<V, Context> U_, partial_, small_;
};

CUSP_NAMESPACE_END
