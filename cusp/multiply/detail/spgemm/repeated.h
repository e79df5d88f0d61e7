// SpGEMM of matrices whose values change and whose patterns do not: the symbolic phase runs once,
// and the numeric phase for each product. The caller holds the result's pattern.
#pragma once

#include <cusp/multiply/detail/spgemm/phases.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// A function that gives the csr_matrix C its shape and room for nnz values, and returns those.
template <class Csr>
auto values_in(Csr& C, std::size_t rows, std::size_t columns) {
  return [&C, rows, columns](std::size_t nnz) {
    resize_unfilled(C.values, nnz);
    set_shape(C, rows, columns, nnz);
    return raw_begin(C.values);
  };
}

// A and B are CSR arrays, and B's rows are sorted.
class repeated_spgemm {
 public:
  // Writes the result's whole pattern.
  template <class Context, class Left, class Right, class Indices>
  void symbolic(const char* function, const Context& context, const Left& A, const Right& B,
                std::size_t num_cols, Indices& offsets, Indices& columns) {
    facts_ = find_pattern(function, context, A, B, num_cols, offsets, columns, columns_wanted::all);
  }

  // Returns the function of numeric_spgemm, which has its memory unless may_allocate().
  template <class I, class V, class Sum = V, class Context, class Left, class Right>
  auto numeric(const char* function, const Context& context, const Left& A, const Right& B) const {
    return numeric_spgemm<I, V>(function, context, A, B, facts_.value_or(spgemm_facts{}),
                                times<Sum>{});
  }

  bool may_allocate() const { return facts_ && facts_->leaves_rows_out; }

  // The first call writes the pattern of A B. Each puts the values where values_for(nnz) says.
  template <class Context, class I, class V, class Indices, class ValuesFor>
  void multiply(const char* function, const Context& context, const raw_rows<I, V>& A,
                const raw_rows<I, V>& B, std::size_t num_cols, Indices& offsets, Indices& columns,
                ValuesFor values_for) {
    const spgemm_facts facts = facts_ ? *facts_
                                      : find_pattern(function, context, A, B, num_cols, offsets,
                                                     columns, columns_wanted::for_numeric_phase);
    V* values = values_for(columns.size());
    numeric_spgemm<I, V>(function, context, A, B, facts, times<V>{})(
        raw_cbegin(offsets), raw_cbegin(columns), {facts_ ? nullptr : raw_begin(columns), values});
    facts_ = facts;
  }

  // C = A B, where the csr_matrix C keeps the pattern from one call to the next.
  template <class Context, class I, class V, class Csr>
  void multiply(const char* function, const Context& context, const raw_rows<I, V>& A,
                const raw_rows<I, V>& B, std::size_t num_cols, Csr& C) {
    multiply(function, context, A, B, num_cols, C.row_offsets, C.column_indices,
             values_in(C, A.num_rows, num_cols));
  }

 private:
  template <class Context, class Left, class Right, class Indices>
  static spgemm_facts find_pattern(const char* function, const Context& context, const Left& A,
                                   const Right& B, std::size_t num_cols, Indices& offsets,
                                   Indices& columns, columns_wanted wanted) {
    symbolic_spgemm<value_t<Indices>, Context, Left, Right> pattern(function, context, A, B,
                                                                    num_cols);
    resize_unfilled(offsets, A.num_rows + std::size_t{1});
    resize_unfilled(columns, pattern.facts.extent.entries);
    pattern.write(raw_begin(offsets), raw_begin(columns), wanted);
    return pattern.facts;
  }

  std::optional<spgemm_facts> facts_;
};

CUSP_NAMESPACE_END
