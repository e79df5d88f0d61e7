/// \file
/// Conversion between formats, memory spaces and element types.
#pragma once

#include <cusp/convert/detail/from_rows.h>
#include <cusp/convert/detail/to_rows.h>
#include <cusp/copy.h>
#include <cusp/sort.h>

CUSP_DECLARE_HOOK(convert)

CUSP_NAMESPACE_BEGIN_IN(detail)

// Copying unsigned indices into wider ones would turn the -1 of padding into a large column.
template <class Source, class Target>
constexpr bool widens_unsigned_slots() {
  if constexpr (has_format<Target, sparse_format> &&
                (has_format<Source, dia_format> || has_format<Source, ell_format> ||
                 has_format<Source, hyb_format>)) {
    using Old = typename Source::index_type;
    return std::is_unsigned_v<Old> &&
           sizeof(Old) < sizeof(typename std::decay_t<Target>::index_type);
  } else {
    return false;
  }
}

template <class Context, class Source, class Target>
void convert_in(const Context& context, const Source& source, Target& target) {
  require_entries_fit<value_t<Target>>(convert_name, context, source);
  if constexpr (has_format<Target, coo_format> || has_format<Target, csr_format>) {
    to_rows(context, source, target);
  } else if constexpr (has_format<Target, array1d_format>) {
    to_vector(context, source, target);
  } else {
    static_assert(!has_format<Target, permutation_format>, "nothing converts to a permutation");
    using I = std::conditional_t<has_format<Target, dense_format>, std::int64_t,
                                 typename Target::index_type>;
    const auto& rows = in_format<plain_csr, I>(convert_name, context, source);
    if constexpr (has_format<Source, optimized_format>) {
      require_entries_fit<value_t<Target>>(convert_name, context, rows);
    }
    from_rows(context, rows, target, format_t<Target>{});
  }
}

// Stores the result of an operation, whose entries are sorted by row and share no memory with the
// target.
template <class Context, class Source, class Target>
void store_result(const Context& context, const Source& source, Target& target) {
  require_entries_fit<value_t<Target>>(convert_name, context, source);
  if constexpr (has_format<Target, coo_format> || has_format<Target, csr_format>) {
    store_sorted(context, source, target);
  } else {
    plain_csr<std::int64_t, value_t<Source>, Context> rows;
    store_sorted(context, source, rows);
    from_rows(context, rows, target, format_t<Target>{});
  }
}

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN

/// Converts a matrix to any format, memory space, index type and value type. Constructors and
/// assignment call this. Entries keep their order within a row; duplicates add up in BSR, DIA and
/// dense targets and stay elsewhere. Zeros in DIA, ELL and dense sources are dropped. A BSR target
/// keeps its block size and layout, unless the source is BSR too. A vector is one column, and a
/// matrix of one row or column converts to a vector.
///
/// The work is done in the source's memory space, and waits for its stream to check the source.
/// \throws format_exception if the source's arrays do not describe a matrix.
/// \throws format_conversion_exception if the target's index type is too narrow, if a finite value
///         is too large for its value type, or if DIA or ELL would need over a million slots and
///         over 3 for each entry. A value that is too small rounds to zero.
/// \snippet tour_of_data.cpp convert
template <class Policy, class Source, class Target>
void convert(const any_policy<Policy>& exec, const Source& source, Target&& target) {
  CUSP_UNLESS_REPLACED(convert, exec, source, target) {
    using namespace detail;
    if constexpr (std::is_same_v<format_t<Source>, format_t<Target>> &&
                  !widens_unsigned_slots<Source, Target>()) {
      cusp::copy(exec, source, target);
    } else if constexpr (has_format<Source, array1d_format> && has_format<Target, array2d_format>) {
      copy_dense(exec, source, target);
    } else if constexpr (crosses_spaces<Source, Target>) {
      typename std::decay_t<Target>::container::template rebind<space_t<Source>>::type staged;
      if constexpr (has_format<Target, bsr_format>) take_block_shape(target, staged);
      convert_in(context_beside<Source>(exec), source, staged);
      cusp::copy(exec, staged, target);
    } else {
      convert_in(context_to_copy<Source, Target>(exec), source, target);
    }
  }
}

/// Converts a matrix to any format, memory space and types, on the default stream.
template <class Source, class Target>
void convert(const Source& source, Target&& target) {
  cusp::convert(detail::default_policy<Source, Target>{}, source, target);
}

CUSP_NAMESPACE_END
