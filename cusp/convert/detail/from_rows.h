// Converts checked CSR to DIA, ELL, HYB and dense arrays, in one context.
#pragma once

#include <cusp/convert/detail/row_statistics.h>
#include <cusp/convert/detail/to_rows.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Source>
auto offsets_of(const Source& A) {
  return prefix(A.row_offsets, A.num_rows == 0 ? 0 : A.num_rows + 1);
}

template <class Target, class Source>
void require_fit(const Source& A, const char* format = "", std::size_t width = 0) {
  require_index_range<std::make_signed_t<typename Target::index_type>, format_conversion_exception>(
      convert_name, A.num_rows, A.num_cols, 0);
  const double slots = static_cast<double>(A.num_rows) * static_cast<double>(width);
  if (slots > 1e6 && slots > 3 * static_cast<double>(A.num_entries)) {
    fail<format_conversion_exception>(convert_name, format, " would need ", A.num_rows, " x ",
                                      width, " slots for ", A.num_entries,
                                      " entries; use CSR or HYB");
  }
}

// The pitch of DIA and ELL. A few long rows are not aligned, which would multiply their size.
inline std::size_t slot_pitch(std::size_t rows, std::size_t width) {
  constexpr std::size_t harmless_slots = 65536;
  const std::size_t padding = aligned_pitch(rows) - rows;
  return padding > rows / 8 && padding * width > harmless_slots ? rows : rows + padding;
}

// One thread has a whole row, so its duplicates add up in order.
template <class Arrays, class Target>
struct add_row {
  Arrays A;
  Target target;
  const std::int64_t* diagonals;  // Null for a dense target.

  CUSP_HOST_DEVICE void operator()(std::size_t i) const {
    const auto row = static_cast<typename Arrays::index>(i);
    for (auto k = A.row_at(row); k < A.row_at(row + 1); ++k) {
      auto j = static_cast<std::size_t>(element(A.columns, k));
      if (diagonals != nullptr) {
        const auto diagonal = static_cast<std::int64_t>(j) + A.num_rows - row;
        j = bisect<std::size_t>(0, target.columns,
                                [&](std::size_t d) { return diagonals[d] < diagonal; });
      }
      target.set(i, j,
                 target(i, j) + static_cast<typename Target::value_type>(element(A.values, k)));
    }
  }
};

template <class Context, class Source, class Target>
void add_rows(const Context& context, const Source& A, const Target& target,
              const std::int64_t* diagonals = nullptr) {
  const auto arrays = kernel_arrays(convert_name, A);
  set_elements(context, target, same_everywhere<typename Target::value_type>{});
  for_each_index(context, A.num_rows, add_row<decltype(arrays), Target>{arrays, target, diagonals});
}

template <class Context, class Source, class Target>
void from_rows(const Context& context, const Source& A, Target& target, array2d_format) {
  pending_dense result(target, A.num_rows, A.num_cols);
  add_rows(context, A, result.elements());
  result.commit();
}

struct count_nonzero_step {
  template <class V>
  CUSP_HOST_DEVICE std::size_t operator()(const V& value) const {
    return value == V{} ? 0 : 1;
  }
};

struct diagonal_offset_step {
  std::int64_t rows;
  template <class I>
  CUSP_HOST_DEVICE void operator()(std::int64_t diagonal, I& offset) const {
    offset = static_cast<I>(diagonal - rows);
  }
};

template <class Context, class Source, class Target>
void from_rows(const Context& context, const Source& A, Target& target, dia_format) {
  require_fit<Target>(A);
  const auto diagonals = occupied_diagonals(
      context, A.num_rows, A.num_cols, A.column_indices,
      [&](auto mark) { for_each_entry(context, offsets_of(A), A.num_entries, mark); });
  const std::size_t width = diagonals.size() - 1;
  require_fit<Target>(A, "DIA", width);
  pending_array offsets(target.diagonal_offsets, width);
  pending_dense values(target.values, A.num_rows, width, slot_pitch(A.num_rows, width));
  for_each_element(context, diagonal_offset_step{static_cast<std::int64_t>(A.num_rows)},
                   reads(prefix(diagonals, width)), writes(offsets.elements()));
  fill_elements(context, values.storage(), {});
  add_rows(context, A, values.elements(), diagonals.data());
  set_shape(target, A.num_rows, A.num_cols,
            sum_elements(context, count_nonzero_step{}, reads(values.storage())));
  offsets.commit();
  values.commit();
}

// Slot s of a row holds that row's s-th element of `array`.
template <class Arrays, class Iterator, class T>
struct packed_left {
  Arrays A;
  Iterator array;
  T padding;

  CUSP_HOST_DEVICE T operator()(std::size_t i, std::size_t slot) const {
    if (i >= static_cast<std::size_t>(A.num_rows)) return padding;
    const auto row = static_cast<typename Arrays::index>(i);
    const std::size_t k = static_cast<std::size_t>(A.row_at(row)) + slot;
    return k < static_cast<std::size_t>(A.row_at(row + 1)) ? static_cast<T>(element(array, k))
                                                           : padding;
  }
};

template <class Context, class Source, class Target>
void store_ell(const Context& context, const Source& A, Target& target, std::size_t width,
               std::size_t entries) {
  const auto arrays = kernel_arrays(convert_name, A);
  const std::size_t pitch = slot_pitch(A.num_rows, width);
  pending_dense columns(target.column_indices, A.num_rows, width, pitch);
  pending_dense values(target.values, A.num_rows, width, pitch);
  const auto pack = [&](auto& slots, auto array, auto padding) {
    auto padded = slots.elements();
    if (padded.row_stride == 1 && slots.storage().size() == pitch * width) padded.rows = pitch;
    set_elements(
        context, padded,
        packed_left<decltype(arrays), decltype(array), decltype(padding)>{arrays, array, padding});
    slots.commit();
  };
  pack(columns, arrays.columns, static_cast<typename Target::index_type>(-1));
  pack(values, arrays.values, value_t<Target>{});
  set_shape(target, A.num_rows, A.num_cols, entries);
}

template <class Context, class Source, class Target>
void from_rows(const Context& context, const Source& A, Target& target, ell_format) {
  const std::size_t width = longest_row(context, offsets_of(A));
  require_fit<Target>(A, "ELL", width);
  store_ell(context, A, target, width, A.num_entries);
}

template <class Offsets>
struct overflow_of_row {
  Offsets offsets;
  std::int64_t width;
  CUSP_HOST_DEVICE std::int64_t operator()(std::size_t row) const {
    return larger<std::int64_t>(
        0, static_cast<std::int64_t>(element(offsets, row + 1) - element(offsets, row)) - width);
  }
};

template <class Offsets>
struct place_of_overflow {
  Offsets offsets;
  const std::int64_t* overflow_offsets;
  std::int64_t* places;
  CUSP_HOST_DEVICE void operator()(std::size_t row, std::size_t k) const {
    places[k] =
        static_cast<std::int64_t>(element(offsets, row + 1) + k) - overflow_offsets[row + 1];
  }
};

template <class Context, class Source, class Target>
void from_rows(const Context& context, const Source& A, Target& target, hyb_format) {
  require_fit<Target>(A);
  const auto offsets = offsets_of(A);
  using Offsets = decltype(offsets.first);
  const std::size_t width = best_ell_width(context, offsets);
  const auto overflow = offsets_from_counts(
      context, A.num_rows,
      overflow_of_row<Offsets>{offsets.first, static_cast<std::int64_t>(width)});
  const auto places = make_scratch<std::int64_t>(context, overflow.total);
  for_each_entry(context, overflow.offsets, overflow.total,
                 place_of_overflow<Offsets>{offsets.first, overflow.offsets.data(), places.data()});

  pending_sparse rest(target.coo, A.num_rows, A.num_cols, overflow.total);
  store_ell(context, A, target.ell, width, A.num_entries - overflow.total);
  expand_offsets(context, overflow.offsets, rest.rows.elements());
  copy_elements(context, gathered(A.column_indices, places), rest.columns.elements());
  copy_elements(context, gathered(A.values, places), rest.values.elements());
  rest.commit();
  set_shape(target, A.num_rows, A.num_cols, A.num_entries);
}

template <class Context, class Source, class Target>
void to_vector(const Context& context, const Source& A, Target& target) {
  if (A.num_rows != 1 && A.num_cols != 1 && (A.num_rows != 0 || A.num_cols != 0)) {
    fail<format_conversion_exception>(convert_name, "a ", A.num_rows, " x ", A.num_cols,
                                      " matrix is no vector");
  }
  pending_array result(target, A.num_rows * A.num_cols);
  auto elements = result.elements();
  const auto line = lay_out<row_major>(raw_begin(elements), A.num_rows, A.num_cols, A.num_cols);
  if constexpr (has_format<Source, dense_format>) {
    set_elements(context, line, elements_of(convert_name, A));
  } else {
    add_rows(context, as_csr(convert_name, context, A), line);
  }
  result.commit();
}

CUSP_NAMESPACE_END
