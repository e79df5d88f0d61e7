// A dense matrix of either orientation, or a vector as one column, as the primitives see it.
#pragma once

#include <cusp/array1d.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Iterator>
struct dense_elements {
  using value_type = iterator_value_t<Iterator>;

  Iterator first;
  std::size_t rows, columns, row_stride, column_stride;

  CUSP_HOST_DEVICE std::size_t position(std::size_t i, std::size_t j) const {
    return i * row_stride + j * column_stride;
  }
  CUSP_HOST_DEVICE value_type operator()(std::size_t i, std::size_t j) const {
    return element(first, position(i, j));
  }

  CUSP_CALLS_ANYTHING
  template <class T>
  CUSP_HOST_DEVICE void set(std::size_t i, std::size_t j, const T& value) const {
    first[position(i, j)] = static_cast<value_type>(value);
  }

  dense_elements transposed() const { return {first, columns, rows, column_stride, row_stride}; }
};

template <class Matrix>
constexpr bool is_row_major = std::is_same_v<typename std::decay_t<Matrix>::orientation, row_major>;

template <class Orientation, class Iterator>
dense_elements<Iterator> lay_out(Iterator first, std::size_t rows, std::size_t columns,
                                 std::size_t pitch) {
  constexpr bool by_rows = std::is_same_v<Orientation, row_major>;
  return {first, rows, columns, by_rows ? pitch : 1, by_rows ? 1 : pitch};
}

// The array that holds the elements.
template <class Matrix>
auto& storage_of(Matrix& A) {
  if constexpr (has_format<Matrix, array2d_format>) {
    return A.values;
  } else {
    return A;
  }
}

// A view of column j, where a vector is one column.
template <class Matrix>
auto column_of(Matrix& A, [[maybe_unused]] std::size_t j) {
  if constexpr (has_format<Matrix, array2d_format>) {
    return A.column(j);
  } else {
    return make_array1d_view(A);
  }
}

template <class Matrix>
auto writable_elements(const char* function, Matrix& A) {
  if constexpr (has_format<Matrix, array2d_format>) {
    const auto all =
        lay_out<typename Matrix::orientation>(raw_begin(A.values), A.num_rows, A.num_cols, A.pitch);
    if (A.pitch < (is_row_major<Matrix> ? A.num_cols : A.num_rows) ||
        (A.num_rows != 0 && A.num_cols != 0 &&
         all.position(A.num_rows - 1, A.num_cols - 1) >= A.values.size())) {
      fail(function, "a ", A.num_rows, " x ", A.num_cols, " array cannot have pitch ", A.pitch,
           " and ", A.values.size(), " values");
    }
    return all;
  } else {
    return lay_out<column_major>(raw_begin(A), A.size(), 1, A.size());
  }
}

template <class Matrix>
auto elements_of(const char* function, const Matrix& A) {
  const auto all = writable_elements(function, A);
  return dense_elements<decltype(raw_cbegin(storage_of(A)))>{all.first, all.rows, all.columns,
                                                             all.row_stride, all.column_stride};
}

template <class Target, class Function>
struct set_element {
  Target target;
  Function function;

  CUSP_CALLS_ANYTHING
  CUSP_HOST_DEVICE void operator()(std::size_t k) const {
    const bool by_rows = target.row_stride > target.column_stride;
    const std::size_t length = by_rows ? target.columns : target.rows, line = k / length,
                      place = k % length;
    const std::size_t i = by_rows ? line : place, j = by_rows ? place : line;
    target.set(i, j, function(i, j));
  }
};

// target(i, j) = function(i, j), in the order of the target's storage.
template <class Context, class Target, class Function>
void set_elements(const Context& context, const Target& target, const Function& function) {
  for_each_index(context, target.rows * target.columns,
                 set_element<Target, Function>{target, function});
}

template <class T>
struct same_everywhere {
  T value;
  CUSP_HOST_DEVICE T operator()(std::size_t, std::size_t) const { return value; }
};

template <class Sum, class Left, class Right>
struct row_times_column {
  Left left;
  Right right;

  CUSP_HOST_DEVICE Sum operator()(std::size_t i, std::size_t j) const {
    Sum sum{};
    for (std::size_t k = 0; k < left.columns; ++k)
      sum += static_cast<Sum>(left(i, k)) * static_cast<Sum>(right(k, j));
    return sum;
  }
};

// An array2d in pending_array's two stages. It keeps its pitch and its padding if its shape stays.
template <class Matrix>
class pending_dense {
 public:
  pending_dense(Matrix& target, std::size_t rows, std::size_t columns, std::size_t pitch = 0)
      : target_(target),
        rows_(rows),
        columns_(columns),
        stays_(rows == target.num_rows && columns == target.num_cols &&
               (pitch == 0 || pitch == target.pitch) && rows * columns != 0),
        pitch_(stays_ ? target.pitch : larger(pitch, is_row_major<Matrix> ? columns : rows)),
        values_(target.values, stays_ ? target.values.size()
                                      : checked_product("cusp::array2d", pitch_,
                                                        is_row_major<Matrix> ? rows : columns)) {
    if (stays_) writable_elements("cusp::array2d", target);
  }

  auto storage() { return values_.elements(); }

  auto elements() {
    auto all = storage();
    return lay_out<typename Matrix::orientation>(raw_begin(all), rows_, columns_, pitch_);
  }

  void commit() {
    values_.commit();
    target_.num_rows = rows_;
    target_.num_cols = columns_;
    target_.num_entries = rows_ * columns_;
    target_.pitch = pitch_;
  }

 private:
  Matrix& target_;
  std::size_t rows_, columns_;
  bool stays_;
  std::size_t pitch_;
  pending_array<decltype(Matrix::values)> values_;
};

// A target of the given shape with target(i, j) = function(i, j). `is_aliased` says that the
// function may read the target.
template <class Context, class Matrix, class Function>
void assign_dense(const Context& context, Matrix& target, std::size_t rows, std::size_t columns,
                  const Function& function, bool is_aliased) {
  pending_dense result(target, rows, columns);
  if (is_aliased) {
    const auto buffer = make_scratch<value_t<Matrix>>(context, rows * columns);
    const auto between = lay_out<row_major>(buffer.data(), rows, columns, columns);
    set_elements(context, between, function);
    set_elements(context, result.elements(), between);
  } else {
    set_elements(context, result.elements(), function);
  }
  result.commit();
}

template <class Dense>
struct element_by_rows {
  Dense A;

  CUSP_HOST_DEVICE auto operator()(std::ptrdiff_t k) const {
    return A(k / A.columns, k % A.columns);
  }
};

// Throws if a value of a matrix in any format is too large for To. Padding may hold anything.
template <class To, class Context, class Matrix>
void require_entries_fit([[maybe_unused]] const char* function,
                         [[maybe_unused]] const Context& context,
                         [[maybe_unused]] const Matrix& A) {
  if constexpr (!narrows<value_t<Matrix>, To>() || has_format<Matrix, permutation_format> ||
                has_format<Matrix, optimized_format>) {
    return;
  } else if constexpr (has_format<Matrix, dense_format>) {
    auto all = elements_of(function, A);
    require_values_fit<To>(function, context,
                           tabulated(all.rows * all.columns, element_by_rows<decltype(all)>{all}));
  } else if constexpr (has_format<Matrix, hyb_format>) {
    require_entries_fit<To>(function, context, A.ell);
    require_entries_fit<To>(function, context, A.coo);
  } else if constexpr (has_format<Matrix, dia_format> || has_format<Matrix, ell_format>) {
    require_entries_fit<To>(function, context, A.values);
  } else {
    require_values_fit<To>(function, context,
                           prefix(A.values, smaller(A.num_entries, A.values.size())));
  }
}

// Throws, before a copy or conversion between any spaces, if a value is too large for the target.
template <class Target, class Policy, class Source>
void require_copy_fits([[maybe_unused]] const char* function,
                       [[maybe_unused]] const any_policy<Policy>& exec,
                       [[maybe_unused]] const Source& source) {
  if constexpr (narrows<value_t<Source>, value_t<Target>>()) {
    require_entries_fit<value_t<Target>>(function, context_to_read<Source, Target>(exec), source);
  }
}

// Copies an array2d or a vector, from any space, into a dense target.
template <class Policy, class Source, class Target>
void copy_dense(const any_policy<Policy>& exec, const Source& source, Target& target) {
  const auto from = elements_of("cusp::copy", source);
  require_copy_fits<Target>("cusp::copy", exec, source);
  const auto context = context_beside<Target>(exec);
  if constexpr (crosses_spaces<Source, Target>) {
    array1d<value_t<Target>, space_t<Target>> arrived;
    pending_copy(storage_of(source), arrived).commit(exec);
    const dense_elements<const value_t<Target>*> staged{
        raw_cbegin(arrived), from.rows, from.columns, from.row_stride, from.column_stride};
    assign_dense(context, target, from.rows, from.columns, staged, false);
  } else {
    assign_dense(context_to_copy<Source, Target>(exec), target, from.rows, from.columns, from,
                 overlap(storage_of(source), target.values));
  }
}

CUSP_NAMESPACE_END
