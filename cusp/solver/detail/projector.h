// Takes a subspace out of vectors.
#pragma once

#include <cusp/detail/backend/context_policy.h>
#include <cusp/detail/matrix/csr_rows.h>
#include <cusp/multiply.h>
#include <cusp/transpose.h>

#include <set>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Each element has one part, whose coefficient it takes.
template <class V>
struct subtract_part_step {
  const V *products, *squared_norms;

  template <class I>
  CUSP_HOST_DEVICE void operator()(I part, const V& z, V& x) const {
    if (z != V{}) x -= products[part] / squared_norms[part] * z;
  }
};

// Its basis is orthogonal. One vector may stand for many, one on each part of the rows, so a graph
// with many components costs no more than a connected one.
template <class I, class V, class Space>
class projector {
  using context_type = context_in<Space>;

 public:
  std::size_t dimension() const { return dimension_; }

  // Adds what is new in z, which it overwrites. `labels` gives each row's part, or is null.
  void add(const context_type& context, range<V*> z, const I* labels = nullptr,
           std::size_t parts = 1) {
    const auto exec = policy_of(context);
    const auto given_norm = blas::nrm2(exec, z);
    remove_from(context, z);
    remove_from(context, z);
    const auto norm = blas::nrm2(exec, z);
    if (!(norm > std::sqrt(std::numeric_limits<real_t<V>>::epsilon()) * given_norm)) return;
    blas::scal(exec, z, 1 / norm);

    piece made;
    resize_unfilled(made.Z, z.size(), parts, z.size());
    copy_elements(context, positions(z.size() + 1), made.Z.row_offsets);
    copy_elements(context, z, made.Z.values);
    if (parts == 1) {
      fill_elements(context, made.Z.column_indices, 0);
    } else {
      copy_elements(context, range{labels, z.size()}, made.Z.column_indices);
      cusp::adjoint(exec, view_of(made.Z), made.adjoint);
      allocate_unfilled(made.squared_norms, parts);
      cusp::multiply(exec, view_of(made.adjoint), z, made.squared_norms);
    }
    pieces_.push_back(std::make_shared<const piece>(std::move(made)));
    dimension_ += parts;
  }

  void remove_from(const context_type& context, range<V*> x) const {
    const auto exec = policy_of(context);
    for (const auto& shared : pieces_) {
      const piece& p = *shared;
      if (p.Z.num_cols == 1) {
        blas::axpy(exec, p.Z.values, x, -blas::dotc(exec, p.Z.values, x));
        continue;
      }
      const auto products = make_scratch<V>(context, p.Z.num_cols);
      cusp::multiply(exec, view_of(p.adjoint), x, products);
      for_each_element(context, subtract_part_step<V>{products.data(), raw_cbegin(p.squared_norms)},
                       reads(p.Z.column_indices), reads(p.Z.values), updates(x));
    }
  }

  // For each vector of the basis, the row in which it is largest, in rising order and each once.
  std::vector<I> largest_rows(const context_type& context) const {
    std::set<I> rows;
    for (const auto& shared : pieces_) {
      const piece& p = *shared;
      csr_matrix<I, V, host_memory> Z;
      cusp::copy(policy_of(context), p.Z, Z);
      std::vector<std::pair<real_t<V>, I>> largest(Z.num_cols);
      for (I row = 0; row < static_cast<I>(Z.num_rows); ++row) {
        auto& own = largest[Z.column_indices[row]];
        if (rows.count(row) == 0) own = std::max(own, {cusp::abs(Z.values[row]), row});
      }
      for (const auto& own : largest) rows.insert(own.second);
    }
    return {rows.begin(), rows.end()};
  }

  // Calls visit(z, labels, parts) with the arguments that would add each piece again.
  template <class Visit>
  void for_each_piece(Visit visit) const {
    for (const auto& p : pieces_)
      visit(p->Z.values, raw_cbegin(p->Z.column_indices), p->Z.num_cols);
  }

 private:
  struct piece {
    csr_matrix<I, V, Space> Z, adjoint;  // A row of Z has one entry, in the column of its part.
    array1d<V, Space> squared_norms;
  };

  std::vector<std::shared_ptr<const piece>> pieces_;  // Copying one would use the default stream.
  std::size_t dimension_ = 0;
};

CUSP_NAMESPACE_END
