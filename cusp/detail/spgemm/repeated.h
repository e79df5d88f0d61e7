// SpGEMM of matrices whose values change and whose patterns do not: the symbolic phase runs once,
// and the numeric phase for each product. The caller holds the result's pattern.
#pragma once

#include <cusp/detail/spgemm/phases.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Csr>
void resize_unfilled(Csr& A, std::size_t rows, std::size_t columns, std::size_t nnz) {
  require_index_range<typename Csr::index_type>("cusp::precond::aggregation", rows, columns, nnz);
  resize_unfilled(A.row_offsets, rows + 1);
  resize_unfilled(A.column_indices, nnz);
  resize_unfilled(A.values, nnz);
  set_shape(A, rows, columns, nnz);
}

// A and B are CSR arrays, and B's rows are sorted.
class repeated_spgemm {
 public:
  // Writes the result's pattern at the first call, and does nothing at later ones.
  template <class Context, class Left, class Right, class Indices>
  void symbolic(const char* function, const Context& context, const Left& A, const Right& B,
                std::size_t num_cols, Indices& offsets, Indices& columns) {
    if (!facts_) {
      symbolic_spgemm<value_t<Indices>, Context, Left, Right> pattern(function, context, A, B,
                                                                      num_cols);
      resize_unfilled(offsets, A.num_rows + std::size_t{1});
      resize_unfilled(columns, pattern.facts.extent.entries);
      pattern.write(raw_begin(offsets), raw_begin(columns));
      facts_ = pattern.facts;
    }
  }

  // Returns the function of numeric_spgemm, which has its memory unless may_allocate().
  template <class I, class V, class Sum = V, class Context, class Left, class Right>
  auto numeric(const char* function, const Context& context, const Left& A, const Right& B) const {
    return numeric_spgemm<I, V>(function, context, A, B, facts_.value_or(spgemm_facts{}),
                                times<Sum>{});
  }

  bool may_allocate() const { return facts_ && facts_->expands_rows; }

  // C = A B, where the csr_matrix C keeps the pattern from one call to the next.
  template <class Context, class I, class V, class Csr>
  void multiply(const char* function, const Context& context, const raw_rows<I, V>& A,
                const raw_rows<I, V>& B, std::size_t num_cols, Csr& C) {
    symbolic(function, context, A, B, num_cols, C.row_offsets, C.column_indices);
    resize_unfilled(C, A.num_rows, num_cols, C.column_indices.size());
    numeric<I, V>(function, context, A, B)(raw_cbegin(C.row_offsets), raw_cbegin(C.column_indices),
                                           {nullptr, raw_begin(C.values)});
  }

 private:
  std::optional<spgemm_facts> facts_;
};

CUSP_NAMESPACE_END
