// The coo_view_type of the formats that are not COO.
#pragma once

#include <cusp/detail/matrix/row_arrays.h>
#include <cusp/iterator/join_iterator.h>

#include <thrust/iterator/permutation_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <memory>

CUSP_NAMESPACE_BEGIN

template <class IndexType, class ValueType, class MemorySpace>
class coo_matrix;

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(detail)

// Indices that the view owns, with the position of each entry's value.
template <class I, class Space>
using entry_places = coo_matrix<I, slot_position, Space>;

struct position_from {
  std::int64_t first;
  CUSP_HOST_DEVICE slot_position operator()(std::ptrdiff_t k) const {
    return static_cast<slot_position>(first + k);
  }
};

struct as_offset {
  CUSP_HOST_DEVICE std::ptrdiff_t operator()(slot_position position) const { return position; }
};

// From the position of an ELL slot's value to that of its column index, whose array may have
// another pitch. Positions past the slots are in HYB's COO part.
class column_offset {
 public:
  column_offset() = default;

  template <class Ell, std::enable_if_t<has_format<Ell, ell_format>, int> = 0>
  explicit column_offset(const Ell& A)
      : values_(extent_of(A.values)), columns_(extent_of(A.column_indices)) {}

  CUSP_HOST_DEVICE std::ptrdiff_t operator()(slot_position position) const {
    if (position >= values_.size) return position - values_.size + columns_.size;
    return position / values_.pitch * columns_.pitch + position % values_.pitch;
  }

 private:
  struct extent {
    std::ptrdiff_t size = 0;
    std::ptrdiff_t pitch = 1;
  };

  template <class Slots>
  static extent extent_of(const Slots& slots) {
    return {static_cast<std::ptrdiff_t>(slots.values.size()),
            static_cast<std::ptrdiff_t>(slots.pitch)};
  }

  extent values_, columns_;
};

template <class I, class Space, class Matrix>
auto places_of(const Matrix& A) {
  const auto context = context_beside<Matrix>(default_policy<Matrix>{});
  auto places = std::make_shared<entry_places<I, Space>>();
  if constexpr (has_format<Matrix, csr_format>) {
    const auto offsets = checked_offsets("cusp::make_coo_matrix_view", context, A);
    allocate_unfilled(places->row_indices, A.num_entries);
    expand_offsets(context, offsets, places->row_indices);
    set_shape(*places, A.num_rows, A.num_cols, A.num_entries);
  } else if constexpr (has_format<Matrix, hyb_format>) {
    const auto after_ell = tabulated(
        A.coo.num_entries, position_from{static_cast<std::int64_t>(A.ell.values.values.size())});
    require_arrays("cusp::make_coo_matrix_view", A.coo);
    from_slots<slot_position>(
        context, A.ell,
        coo_over(A.num_rows, A.num_cols, A.coo.row_indices, A.coo.column_indices, after_ell),
        *places);
  } else {
    from_slots<slot_position>(context, A, no_entries{}, *places);
  }
  return places;
}

template <class Matrix, class Places>
auto present(Matrix& A, Places& places) {
  const auto view = [&](auto&& columns, auto values) {
    return make_coo_matrix_view(A.num_rows, A.num_cols, places.num_entries, places.row_indices,
                                columns, make_array1d_view(values, values + places.num_entries));
  };
  if constexpr (has_format<Matrix, csr_format>) {
    return view(A.column_indices.subarray(0, A.num_entries), A.values.begin());
  } else {
    const auto where = thrust::make_transform_iterator(places.values.begin(), as_offset{});
    const auto column_where = [&](const auto& ell) {
      return thrust::make_transform_iterator(places.values.begin(), column_offset(ell));
    };
    const auto entries = [&](auto first) {
      return make_array1d_view(first, first + places.num_entries);
    };
    if constexpr (has_format<Matrix, hyb_format>) {
      const auto joined = [](auto& ell, auto& coo, auto offsets) {
        return make_join_iterator(ell.size(), coo.size(), ell.begin(), coo.begin(), offsets);
      };
      return view(
          entries(joined(A.ell.column_indices.values, A.coo.column_indices, column_where(A.ell))),
          joined(A.ell.values.values, A.coo.values, where));
    } else if constexpr (has_format<Matrix, ell_format>) {
      return view(entries(thrust::make_permutation_iterator(A.column_indices.values.begin(),
                                                            column_where(A))),
                  thrust::make_permutation_iterator(A.values.values.begin(), where));
    } else {
      return view(places.column_indices,
                  thrust::make_permutation_iterator(A.values.values.begin(), where));
    }
  }
}

template <class Matrix>
using places_t = entry_places<typename Matrix::index_type, default_policy<Matrix>>;

// A row-sorted COO view without padding. Its values, and its column indices unless the matrix is
// DIA, are those of the matrix, seen through `View`.
template <class View>
class coo_presentation
    : public decltype(present(std::declval<View&>(), std::declval<places_t<View>&>())) {
  using base = decltype(present(std::declval<View&>(), std::declval<places_t<View>&>()));

 public:
  coo_presentation() = default;

  template <class Matrix, if_viewable<Matrix, typename View::format, coo_presentation> = 0>
  coo_presentation(Matrix && A)
      : places_(places_of<typename View::index_type, default_policy<View>>(View(A))) {
    View view(A);
    static_cast<base&>(*this) = present(view, *places_);
  }

 private:
  std::shared_ptr<places_t<View>> places_;
};

CUSP_NAMESPACE_END

// This comes last because it includes the other formats, which need this file.
#include <cusp/coo_matrix.h>
