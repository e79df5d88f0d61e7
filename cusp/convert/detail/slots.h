// DIA, ELL and dense matrices in one form: each row has the same number of slots.
//
// `column(row, slot)` is negative if the slot is unused, and `values(row, slot)` is its value.
#pragma once

#include <cusp/detail/array/dense_access.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Where a slot's value lies in the matrix's array.
enum slot_position : std::int64_t {};

template <class Values>
struct slots_base {
  Values values;
  std::size_t num_cols;

  CUSP_HOST_DEVICE std::size_t width() const { return values.columns; }
};

template <class Values>
struct dense_slots : slots_base<Values> {
  CUSP_HOST_DEVICE std::int64_t column(std::size_t, std::size_t slot) const {
    return static_cast<std::int64_t>(slot);
  }
};

template <class Values, class Offsets>
struct dia_slots : slots_base<Values> {
  Offsets offsets;

  CUSP_HOST_DEVICE std::int64_t column(std::size_t row, std::size_t slot) const {
    const auto offset =
        static_cast<std::make_signed_t<iterator_value_t<Offsets>>>(element(offsets, slot));
    const std::int64_t j = static_cast<std::int64_t>(row) + offset;
    return static_cast<std::size_t>(j) < this->num_cols ? j : -1;
  }
};

template <class Values, class Columns>
struct ell_slots : slots_base<Values> {
  Columns columns;

  CUSP_HOST_DEVICE std::int64_t column(std::size_t row, std::size_t slot) const {
    const auto j = columns(row, slot);
    return j == static_cast<decltype(j)>(-1) ? -1 : static_cast<std::int64_t>(j);
  }
};

template <class Matrix>
auto slots_of(const char* function, const Matrix& A) {
  if constexpr (has_format<Matrix, dense_format>) {
    const auto values = elements_of(function, A);
    return dense_slots<std::decay_t<decltype(values)>>{{values, values.columns}};
  } else {
    auto values = elements_of(function, A.values);
    const auto require = [&](const char* name, std::size_t found, std::size_t needed) {
      if (found != needed) fail(function, name, " is ", found, " where the matrix needs ", needed);
    };
    if (values.columns != 0) require("values.num_rows", values.rows, A.num_rows);
    values.rows = A.num_rows;
    if constexpr (has_format<Matrix, dia_format>) {
      require("diagonal_offsets.size()", A.diagonal_offsets.size(), values.columns);
      return dia_slots<decltype(values), decltype(raw_cbegin(A.diagonal_offsets))>{
          {values, A.num_cols}, raw_cbegin(A.diagonal_offsets)};
    } else {
      auto columns = elements_of(function, A.column_indices);
      require("column_indices.num_rows", columns.rows, A.values.num_rows);
      require("column_indices.num_cols", columns.columns, values.columns);
      return ell_slots<decltype(values), decltype(columns)>{{values, A.num_cols}, columns};
    }
  }
}

constexpr std::size_t default_alignment = 32;

inline std::size_t aligned_pitch(std::size_t rows, std::size_t alignment = default_alignment) {
  if (alignment == 0) fail("cusp", "an alignment cannot be 0");
  return divide_up(rows, alignment) * alignment;
}

CUSP_NAMESPACE_END
