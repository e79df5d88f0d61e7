// The caller's matrix as checked CSR with sorted rows, with no copy if it is that already.
#pragma once

#include <cusp/bsr_matrix.h>
#include <cusp/compiled/detail/user_arrays.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// A bad index wraps around, and is refused later.
struct count_from_zero_step {
  template <class I>
  CUSP_HOST_DEVICE void operator()(I index, I& result) const {
    result = static_cast<I>(static_cast<std::make_unsigned_t<I>>(index) - 1);
  }
};

template <class I>
class user_indices {
 public:
  user_indices(const char* name, const void* given, std::size_t count, int base)
      : given_(name, given, count), count_(count) {
    if (base == 0) return;
    shifted_ = make_scratch<I>(thread_context(), count);
    for_each_element(thread_context(), count_from_zero_step{}, reads(given_.all()),
                     writes(shifted_));
  }

  bool is_copy() const { return given_.is_copy() || shifted_.size() != 0; }
  auto all() const {
    return view_in<unit_space>(
        range<const I*>{shifted_.size() != 0 ? shifted_.data() : given_.data(), count_});
  }

 private:
  user_array<const I> given_;
  std::size_t count_;
  scratch<I, unit_context> shifted_;
};

template <class I, class V>
class user_matrix {
 public:
  using csr = csr_matrix<I, V, unit_space>;

  explicit user_matrix(csr own) { keep(std::move(own)); }

  explicit user_matrix(const cusp_arrays& given) {
    const unit_context context = thread_context();
    [[maybe_unused]] const auto pooled = pool_arrays(context);
    try {
      take(context, given);
    } catch (const exception& error) {
      if (given.index_base == 0 || dynamic_cast<const runtime_exception*>(&error) != nullptr) throw;
      throw invalid_input_exception(concatenate(error.what(), " (all counted from 0 here)"));
    }
    context.wait();
  }

  std::size_t rows = 0, columns = 0;
  range<const I*> row_offsets{}, column_indices{};
  range<const V*> values{};

  csr_view<I, V, unit_space> view() const {
    return {rows,
            columns,
            values.size(),
            view_in<unit_space>(row_offsets),
            view_in<unit_space>(column_indices),
            view_in<unit_space>(values)};
  }

  // An engine that may not borrow the caller's arrays gets a copy.
  engine_matrix for_engine(bool may_borrow) const {
    if (!own_ && !may_borrow) {
      [[maybe_unused]] const auto pooled = pool_arrays(thread_context());
      return user_matrix(copy_of(view())).for_engine(false);
    }
    engine_matrix described = untyped(view());
    described.owner = own_;
    described.may_borrow = described.is_canonical = true;
    return described;
  }

 private:
  void take(const unit_context& context, const cusp_arrays& given) {
    const auto exec = policy_of(context);
    rows = given.rows;
    columns = given.columns;
    const std::size_t entries = given.entries;
    const std::size_t block = given.format >= CUSP_BSR ? given.block_size : 1;
    const bool is_coo = given.format == CUSP_COO;
    const user_indices<I> first(is_coo ? "row_indices" : "row_offsets", given.row_indices,
                                is_coo ? entries : rows / block + 1, given.index_base);
    const user_indices<I> second("column_indices", given.column_indices, entries, given.index_base);
    const user_array<const V> numbers("values", given.values, entries, block * block);
    csr made;
    if (is_coo) {
      cusp::assemble(exec, rows, columns, first.all(), second.all(), numbers.all(), made);
      return keep(std::move(made));
    }
    const auto pattern = make_csr_matrix_view(rows / block, columns / block, entries, first.all(),
                                              second.all(), numbers.all());
    const bool is_sorted = is_canonical(library_name, context, pattern);
    if (given.format != CUSP_CSR) {
      const auto layout =
          given.format == CUSP_BSR ? block_layout::by_rows : block_layout::by_columns;
      cusp::convert(exec,
                    make_bsr_matrix_view(rows, columns, entries, block, first.all(), second.all(),
                                         numbers.all(), layout),
                    made);
    } else if (is_sorted && !first.is_copy() && !second.is_copy() && !numbers.is_copy()) {
      return refer_to(pattern);
    } else {
      made = copy_of(pattern);
    }
    keep(is_sorted ? std::move(made) : sorted_copy<V, unit_space, I>(library_name, exec, made));
  }

  template <class View>
  static csr copy_of(const View& A) {
    csr copy;
    resize_unfilled(copy, A.num_rows, A.num_cols, A.num_entries);
    copy_elements(thread_context(), A.row_offsets, copy.row_offsets);
    copy_elements(thread_context(), A.column_indices, copy.column_indices);
    copy_elements(thread_context(), A.values, copy.values);
    return copy;
  }

  template <class Csr>
  void refer_to(const Csr& A) {
    rows = A.num_rows;
    columns = A.num_cols;
    row_offsets = {raw_cbegin(A.row_offsets), A.num_rows + 1};
    column_indices = {raw_cbegin(A.column_indices), A.num_entries};
    values = {raw_cbegin(A.values), A.num_entries};
  }

  void keep(csr made) {
    own_ = std::make_shared<const csr>(std::move(made));
    refer_to(*own_);
  }

  std::shared_ptr<const csr> own_;  // Null if it refers to the caller's arrays.
};

template <class V>
constexpr cusp_value_type value_type_of = is_complex<V>              ? CUSP_COMPLEX_DOUBLE
                                          : std::is_same_v<V, float> ? CUSP_FLOAT
                                                                     : CUSP_DOUBLE;

template <class T>
void copy_dense(const char* name, const cusp_dense& from, array2d<T, unit_space>& to) {
  if (from.columns == 0) return;
  const user_array<const T> source(name, from.values, from.rows, from.columns);
  cusp::copy(policy_of(thread_context()), source.columns(), to);
}

template <class V>
solver_hints<V, unit_space> copied_hints(const cusp_hints& given) {
  solver_hints<V, unit_space> hints;
  copy_dense("coordinates", given.coordinates, hints.coordinates);
  copy_dense("near_null_space", given.near_null_space, hints.near_null_space);
  copy_dense("null_space", given.null_space, hints.null_space);
  if (given.gradient.columns == 0) return hints;
  if (given.gradient.index_type != CUSP_INT32 || given.gradient.value_type != value_type_of<V>)
    fail(library_name, "the gradient needs 32-bit indices, and the matrix's type of values");
  cusp::copy(policy_of(thread_context()), user_matrix<int, V>(given.gradient).view(),
             hints.gradient);
  return hints;
}

CUSP_NAMESPACE_END
