// The two spaces of nodal functions that precond::auxiliary_space corrects in: the gradients, and
// the vector fields. Each has an interpolation P to the edges, and multigrid on P^H A P.
#pragma once

#include <cusp/precond/detail/local_algebra.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// The values of an interpolation with the gradient's pattern. An edge whose row of A was set to
// the identity is held, and takes no part.
template <class I, class V>
struct interpolate_on_edge {
  raw_rows<I, V> A, G;
  const real_t<V>* coordinate;  // One of each vertex. It is null for the gradient itself.
  std::size_t pitch;
  I first_column;
  I* columns;
  V* values;

  CUSP_HOST_DEVICE void operator()(std::size_t edge) const {
    const I first = G.rows[edge];
    const I last = G.rows[edge + 1];
    // The direction of an edge is unknown if one of its vertices was left out.
    V along{};
    for (I k = first; coordinate != nullptr && last - first == 2 && k < last; ++k)
      along += G.values[k] * coordinate[G.columns[k] * pitch];
    const bool is_held = is_decoupled(A, edge);
    for (I k = first; k < last; ++k) {
      columns[k] = first_column + G.columns[k];
      values[k] = is_held ? V{} : coordinate == nullptr ? G.values[k] : along / real_t<V>(2);
    }
  }
};

// The diagonal of R A R^H if no terms cancelled.
template <class I, class V>
struct gross_diagonal {
  raw_rows<I, V> R;
  const V* of_a;

  CUSP_HOST_DEVICE real_t<V> operator()(std::ptrdiff_t row) const {
    real_t<V> sum = 0;
    for (I k = R.rows[row]; k < R.rows[row + 1]; ++k)
      sum += cusp::abs(R.values[k] * of_a[R.columns[k]] * R.values[k]);
    return sum;
  }
};

// The curl of a gradient cancels only to rounding errors. Those would be most of the entries, and
// all of a row where there is no conductivity.
template <class I, class V>
struct mark_true_entries {
  raw_rows<I, V> C;
  const V* diagonal;
  const real_t<V>* gross;
  char* marks;
  V* stand_ins;  // For the diagonal entries that go.

  CUSP_HOST_DEVICE static bool is_true(const V& value, real_t<V> size) {
    return cusp::abs(value) > rounding_noise<real_t<V>>() * size;
  }

  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t i, Lanes lanes) const {
    const bool stays = is_true(diagonal[i], 10 * gross[i]);
    for (auto k = C.rows[i] + lanes.member; k < C.rows[i + 1]; k += lanes.size) {
      const I j = C.columns[k];
      marks[k] = stays && is_true(diagonal[j], 10 * gross[j]) &&
                 is_true(C.values[k], ::cuda::std::sqrt(gross[i]) * ::cuda::std::sqrt(gross[j]));
    }
    if (lanes.member == 0) stand_ins[i] = stays ? V{} : V(gross[i] != 0 ? gross[i] : 1);
  }
};

template <class I, class V, class Space>
class nodal_space {
  using algebra = local_algebra<I, V, Space>;
  using csr = csr_matrix<I, V, Space>;

 public:
  nodal_space() = default;

  // With no coordinates it is the space of the gradients. The components of a vector field are
  // treated apart, by one hierarchy.
  nodal_space(const algebra& on, const csr_view<I, V, Space>& A, const csr& G,
              const array2d<real_t<V>, Space>& coordinates) {
    const std::size_t components = larger<std::size_t>(coordinates.num_cols, 1);
    csr C;
    for (std::size_t c = 0; c < components; ++c) {
      csr part;
      resize_unfilled(part, G.num_rows, components * G.num_cols, G.num_entries);
      copy_elements(on.context, G.row_offsets, part.row_offsets);
      const auto* const coordinate =
          coordinates.num_cols == 0 ? nullptr : raw_cbegin(coordinates.values) + c;
      for_each_index(
          on.context, G.num_rows,
          interpolate_on_edge<I, V>{rows_of(A), rows_of(G), coordinate, coordinates.pitch,
                                    static_cast<I>(c * G.num_cols), raw_begin(part.column_indices),
                                    raw_begin(part.values)});
      csr own = on.product(on.adjoint(part), on.product(A, part));
      C = c == 0 ? std::move(own) : on.added(C, own);
      P_ = c == 0 ? std::move(part) : on.added(P_, part);
    }
    R_ = on.adjoint(P_);
    precond::amg_options options;
    options.block_size = 1;
    multigrid_ = on.make_multigrid(without_noise(on, A, C), options);
  }

  // x += P (P^H A P)^-1 P^H r, and r is spoilt.
  void correct(const algebra& on, V* r, V* x) const {
    const auto nodal = make_scratch<V>(on.context, 2 * R_.num_rows);
    on.multiply(R_, r, nodal.data());
    on.cycle(multigrid_, nodal.data(), nodal.data() + R_.num_rows);
    on.multiply(P_, nodal.data() + R_.num_rows, r);
    add_to(on, P_.num_rows, 1, r, x);
  }

 private:
  csr without_noise(const algebra& on, const csr_view<I, V, Space>& A, const csr& C) const {
    const auto of_a = diagonal_of(on, A);
    const auto of_c = diagonal_of(on, C);
    const auto gross = scratch_copy<real_t<V>>(
        on.context, tabulated(C.num_rows, gross_diagonal<I, V>{rows_of(R_), of_a.data()}));
    const auto marks = make_scratch<char>(on.context, C.num_entries);
    const auto stand_ins = make_scratch<V>(on.context, C.num_rows);
    for_each_row(on.context, rows_of(C),
                 mark_true_entries<I, V>{rows_of(C), of_c.data(), gross.data(), marks.data(),
                                         stand_ins.data()});
    return on.added(keep_marked<csr>(on.context, rows_of(C), marks.data()),
                    diagonal_matrix(on, stand_ins));
  }

  csr P_, R_;
  typename algebra::multigrid multigrid_;
};

CUSP_NAMESPACE_END
