// The calls of SuperLU 5.3 or later, with 32-bit indices.
#pragma once

#include <cusp/direct_solver/detail/fill.h>

// NOLINTBEGIN(modernize-deprecated-headers): SuperLU's own, which must stay outside its namespace.
#include <assert.h>
#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
// NOLINTEND(modernize-deprecated-headers)

// SuperLU declares words such as ROW, NO and EMPTY, which a user's program may have too.
#pragma push_macro("ABORT")
#pragma push_macro("EMPTY")
#pragma push_macro("FALSE")
#pragma push_macro("TRUE")
#undef ABORT
#undef EMPTY
#undef FALSE
#undef TRUE
namespace cusp::detail::superlu {
#include <slu_ddefs.h>
#include <slu_zdefs.h>

static_assert(sizeof(int_t) == sizeof(int), "cusp needs a SuperLU with 32-bit indices");

// A minimum-degree order of an undirected graph: each vertex's place. COLAMD orders the columns of
// the graph's incidence matrix, because SuperLU's own minimum degree takes quadratic time on hubs.
inline std::vector<int> order_by_minimum_degree(const graph_view& G) {
  const auto count = static_cast<int>(G.num_rows);
  std::vector<int> offsets(G.rows, G.rows + count + 1), next = offsets, edges(G.nnz), places(count);
  int edge = 0;
  for (int v = 0; v < count; ++v) {
    for (int k = offsets[v]; k < offsets[v + 1]; ++k) {
      if (G.columns[k] < v) continue;
      edges[next[v]++] = edge;
      edges[next[G.columns[k]]++] = edge++;
    }
  }
  std::iota(places.begin(), places.end(), 0);
  NCformat pattern{static_cast<int>(G.nnz), nullptr, edges.data(), offsets.data()};
  SuperMatrix incidence{SLU_NC, SLU_D, SLU_GE, edge, count, &pattern};
  if (edge != 0) get_perm_c(COLAMD, &incidence, places.data());
  return places;
}

// W is double or its complex. SuperLU reads by columns, so these are the factors of the transpose.
template <class W>
class factors {
 public:
  // A is scaled and ordered already, so a pivot leaves the diagonal only if that is very small.
  template <class Csr>
  explicit factors(Csr& A) : order_(static_cast<int>(A.num_rows)), rows_(order_), columns_(order_) {
    superlu_options_t options;
    set_default_options(&options);
    options.ColPerm = NATURAL;
    options.SymmetricMode = YES;
    options.DiagPivotThresh = 1e-3;
    NCformat arrays{static_cast<int>(A.num_entries), A.values.data(), A.column_indices.data(),
                    A.row_offsets.data()};
    SuperMatrix matrix{SLU_NC, value_kind, SLU_GE, order_, order_, &arrays};
    std::iota(columns_.begin(), columns_.end(), 0);
    std::vector<int> tree(order_);
    SuperMatrix ordered;
    sp_preorder(&options, &matrix, columns_.data(), tree.data(), &ordered);
    GlobalLU_t work;
    statistics counts;
    const auto factorise = is_complex<W> ? zgstrf : dgstrf;
    factorise(&options, &ordered, sp_ienv(2), sp_ienv(1), tree.data(), nullptr, 0, columns_.data(),
              rows_.data(), &L_, &U_, &work, &counts, &info_);
    Destroy_CompCol_Permuted(&ordered);
    if (info_ > order_) throw out_of_memory("cusp::direct_solver: the host's memory ran out");
  }

  factors(const factors&) = delete;
  factors& operator=(const factors&) = delete;
  ~factors() {
    Destroy_SuperNode_Matrix(&L_);
    Destroy_CompCol_Matrix(&U_);
  }

  bool has_zero_pivot() const { return info_ != 0; }

  std::size_t entries() const {
    return std::size_t{0} + static_cast<const SCformat*>(L_.Store)->nnz +
           static_cast<const NCformat*>(U_.Store)->nnz - order_;
  }

  // Replaces b by A^-1 b or A^-T b. It only reads the factors, so threads may share them.
  void solve(W* b, bool is_transposed) const {
    DNformat values{order_, b};
    SuperMatrix right{SLU_DN, value_kind, SLU_GE, order_, 1, &values};
    statistics counts;
    int info = 0;
    const auto substitute = is_complex<W> ? zgstrs : dgstrs;
    substitute(is_transposed ? NOTRANS : TRANS, &L_, &U_, columns_.data(), rows_.data(), &right,
               &counts, &info);
  }

 private:
  static constexpr Dtype_t value_kind = is_complex<W> ? SLU_Z : SLU_D;

  struct statistics : SuperLUStat_t {
    statistics() : SuperLUStat_t() { StatInit(this); }
    statistics(const statistics&) = delete;
    ~statistics() { StatFree(this); }
  };

  int order_;
  int info_ = 0;
  mutable std::vector<int> rows_, columns_;
  mutable SuperMatrix L_{}, U_{};
};

}  // namespace cusp::detail::superlu
#pragma pop_macro("ABORT")
#pragma pop_macro("EMPTY")
#pragma pop_macro("FALSE")
#pragma pop_macro("TRUE")
