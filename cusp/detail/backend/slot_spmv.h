// SpMV with DIA, ELL or a dense matrix, for both back ends.
//
// One thread takes a row. The slots are column-major, so a warp's loads are adjacent.
#pragma once

#include <cusp/detail/backend/elements.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Whether a slot that holds zero is an entry. It matters to NaN in x and to users' functions.
enum class zeros : std::uint8_t { count, are_padding };

template <zeros Zeros, class Slots, class X, class Term, class Epilogue>
struct multiply_row {
  Slots slots;
  X x;
  Term term;
  Epilogue epilogue;

  // All the loads of a batch are issued before any is used. An unused slot reads x[0].
  CUSP_CALLS_ANYTHING
  template <int Batch>
  CUSP_HOST_DEVICE void add_batch(std::size_t row, std::size_t& slot,
                                  typename Term::sum_type& sum) const {
    decltype(slots.column(0, 0)) columns[Batch];
    decltype(slots.values(0, 0)) values[Batch];
    iterator_value_t<X> gathered[Batch];
    CUSP_UNROLL
    for (int k = 0; k < Batch; ++k) {
      columns[k] = slots.column(row, slot + k);
      values[k] = slots.values(row, slot + k);
    }
    CUSP_UNROLL
    for (int k = 0; k < Batch; ++k) gathered[k] = element(x, columns[k] < 0 ? 0 : columns[k]);
    CUSP_UNROLL
    for (int k = 0; k < Batch; ++k) {
      const bool is_padding = columns[k] < 0 || (Zeros == zeros::are_padding &&
                                                 values[k] == decltype(slots.values(0, 0)){});
      if (CUSP_IN_DEVICE_CODE) {  // A select, since a branch would draw the loads into it.
        const auto with_term = sum + term(values[k], gathered[k]);
        sum = is_padding ? sum : with_term;
      } else if (!is_padding) {
        sum = sum + term(values[k], gathered[k]);
      }
    }
    slot += Batch;
  }

  CUSP_CALLS_ANYTHING
  CUSP_HOST_DEVICE void operator()(std::size_t row) const {
    typename Term::sum_type sum{};
    const std::size_t width = slots.num_cols == 0 ? 0 : slots.width();
    std::size_t slot = 0;
    while (slot + 4 <= width) add_batch<4>(row, slot, sum);
    if (width - slot == 3) add_batch<3>(row, slot, sum);
    if (width - slot == 2) add_batch<2>(row, slot, sum);
    if (width - slot == 1) add_batch<1>(row, slot, sum);
    epilogue(row, sum);
  }
};

template <zeros Zeros, class Context, class Slots, class X, class Term, class Epilogue>
void slot_spmv(const Context& context, const Slots& slots, X x, Term term, Epilogue epilogue) {
  for_each_index(context, slots.values.rows,
                 multiply_row<Zeros, Slots, X, Term, Epilogue>{slots, x, term, epilogue});
}

CUSP_NAMESPACE_END
