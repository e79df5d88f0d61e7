// Converts any format to COO or CSR, in one context.
#pragma once

#include <cusp/convert/detail/blocks.h>
#include <cusp/convert/detail/plain_matrices.h>
#include <cusp/convert/detail/slots.h>
#include <cusp/detail/backend/select.h>
#include <cusp/detail/matrix/optimized_access.h>
#include <cusp/sort/detail/entry_sort.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Copies two arrays in one pass, since both are often gathered through the same indices.
struct copy_two_step {
  template <class A, class B, class ToA, class ToB>
  CUSP_HOST_DEVICE void operator()(const A& a, const B& b, ToA& to_a, ToB& to_b) const {
    copy_step{}(a, to_a);
    copy_step{}(b, to_b);
  }
};

// Stores entries that are sorted by row.
template <class Context, class Source, class Target>
void store_sorted(const Context& context, const Source& source, Target& target) {
  const std::size_t count = source.num_entries;
  pending_sparse result(target, source.num_rows, source.num_cols, count);
  if constexpr (has_format<Target, csr_format>) {
    compress_indices(context, prefix(source.row_indices, count), result.rows.elements());
  } else {
    copy_elements(context, prefix(source.row_indices, count), result.rows.elements());
  }
  for_each_element(context, copy_two_step{}, reads(prefix(source.column_indices, count)),
                   reads(source.values), writes(result.columns.elements()),
                   writes(result.values.elements()));
  result.commit();
}

template <class Context, class Source, class Target>
void from_coo(const Context& context, const Source& source, Target& target) {
  check_indices(convert_name, context, source);
  const auto own = [&](const auto& array) {
    return scratch_copy<value_t<decltype(array)>>(context, prefix(array, source.num_entries));
  };
  if (!first_descent(context, prefix(source.row_indices, source.num_entries))) {
    return store_sorted(context, source, target);
  }
  const auto rows = own(source.row_indices);
  const auto columns = own(source.column_indices);
  const auto values = own(source.values);
  sort_entries(convert_name, context, false, rows, columns, values);
  store_sorted(context, coo_over(source.num_rows, source.num_cols, rows, columns, values), target);
}

template <class Context, class Source, class Target>
void csr_to_coo(const Context& context, const Source& source, Target& target) {
  const auto offsets = checked_offsets(convert_name, context, source);
  require_indices_below<format_exception>(convert_name, context, "column_indices",
                                          prefix(source.column_indices, source.num_entries),
                                          source.num_cols);
  pending_sparse result(target, source.num_rows, source.num_cols, source.num_entries);
  expand_offsets(context, offsets, result.rows.elements());
  copy_elements(context, prefix(source.column_indices, source.num_entries),
                result.columns.elements());
  copy_elements(context, prefix(source.values, source.num_entries), result.values.elements());
  result.commit();
}

// A thread takes a run of a row's slots, so that a wide matrix is shared out too.
template <class Slots, class I, class Payload>
struct collect_run {
  static constexpr std::size_t length = 32;
  Slots slots;
  std::size_t runs_per_row;
  const std::int64_t* offsets;  // Null while the entries are being counted.
  I *rows, *columns;
  Payload* payloads;

  CUSP_HOST_DEVICE std::int64_t operator()(std::size_t run) const {
    const std::size_t row = run / runs_per_row, first = run % runs_per_row * length;
    std::int64_t k = offsets == nullptr ? 0 : offsets[run];
    for (std::size_t s = first; s < smaller(first + length, slots.width()); ++s) {
      const std::int64_t column = slots.column(row, s);
      if (column < 0) continue;
      const auto value = slots.values(row, s);
      if (value == decltype(value){}) continue;
      if (offsets != nullptr) {
        rows[k] = static_cast<I>(row);
        columns[k] = static_cast<I>(column);
        if constexpr (std::is_same_v<Payload, slot_position>) {
          payloads[k] = static_cast<slot_position>(slots.values.position(row, s));
        } else {
          payloads[k] = value;
        }
      }
      ++k;
    }
    return k;
  }
};

// The nonzero slots of A in row order, and then the entries of `rest`.
template <class Payload, class Context, class Matrix, class Rest, class Target>
void from_slots(const Context& context, const Matrix& A, const Rest& rest, Target& target) {
  using I = typename Target::index_type;
  const auto slots = slots_of(convert_name, A);
  using collect = collect_run<std::decay_t<decltype(slots)>, I, Payload>;
  require_index_range<I, format_conversion_exception>(convert_name, slots.values.rows,
                                                      slots.num_cols, 0);
  collect run{slots, divide_up(slots.width(), collect::length), nullptr, nullptr, nullptr, nullptr};
  const std::size_t runs = slots.values.rows * run.runs_per_row;
  const auto counted = offsets_from_counts(context, runs, run);
  const std::size_t count = counted.total + rest.num_entries;
  const auto rows = make_scratch<I>(context, count), columns = make_scratch<I>(context, count);
  const auto payloads = make_scratch<Payload>(context, count);
  run = {slots,       run.runs_per_row, counted.offsets.data(),
         rows.data(), columns.data(),   payloads.data()};
  for_each_index(context, runs, run);
  const auto all = coo_over(slots.values.rows, slots.num_cols, rows, columns, payloads);
  if constexpr (has_format<Rest, coo_format>) {
    const auto append = [&](const auto& from, const auto& to) {
      copy_elements(context, prefix(from, rest.num_entries),
                    range{to.data() + counted.total, rest.num_entries});
    };
    require_arrays(convert_name, rest);
    append(rest.row_indices, rows);
    append(rest.column_indices, columns);
    append(rest.values, payloads);
    from_coo(context, all, target);
  } else {
    if constexpr (has_format<Matrix, ell_format>) check_indices(convert_name, context, all);
    store_sorted(context, all, target);
  }
}

using no_entries = matrix_base<int, int, any_memory, known_format>;

// Converts to COO or CSR from any other format.
template <class Context, class Source, class Target>
void to_rows(const Context& context, const Source& source, Target& target) {
  if constexpr (has_format<Source, coo_format>) {
    from_coo(context, source, target);
  } else if constexpr (has_format<Source, csr_format>) {
    csr_to_coo(context, source, target);
  } else if constexpr (has_format<Source, bsr_format>) {
    from_blocks(context, source, target);
  } else if constexpr (has_format<Source, optimized_format>) {
    optimized_access::with_entries(context, source, [&](const auto&... arrays) {
      const auto entries = coo_over(source.num_rows, source.num_cols, arrays...);
      require_entries_fit<value_t<Target>>(convert_name, context, entries);
      from_coo(context, entries, target);
    });
  } else if constexpr (has_format<Source, hyb_format>) {
    from_slots<value_t<Source>>(context, source.ell, source.coo, target);
  } else if constexpr (has_format<Source, permutation_format>) {
    const std::size_t order = source.num_rows;
    if (source.permutation.size() != order)
      fail(convert_name, "a permutation of order ", order, " has ", source.permutation.size(),
           " elements");
    const auto ones =
        coo_over(order, order, positions(order), source.permutation, constant_array<int>(order, 1));
    check_indices(convert_name, context, ones);
    store_sorted(context, ones, target);
  } else {
    from_slots<value_t<Source>>(context, source, no_entries{}, target);
  }
}

// A itself if it has the format, and else a converted copy. Either way its indices are checked.
template <template <class, class, class> class Plain, class I, class Context, class Matrix>
decltype(auto) in_format(const char* function, const Context& context, const Matrix& A) {
  using plain = Plain<I, value_t<Matrix>, Context>;
  if constexpr (has_format<Matrix, typename plain::format>) {
    check_indices(function, context, A);
    return A;
  } else {
    plain converted;
    to_rows(context, A, converted);
    return converted;
  }
}

template <class Context, class Matrix>
decltype(auto) as_csr(const char* function, const Context& context, const Matrix& A) {
  return in_format<plain_csr, typename Matrix::index_type>(function, context, A);
}

template <class Context, class Matrix>
decltype(auto) as_coo(const char* function, const Context& context, const Matrix& A) {
  return in_format<plain_coo, typename Matrix::index_type>(function, context, A);
}

CUSP_NAMESPACE_END
