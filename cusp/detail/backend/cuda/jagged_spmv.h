// SpMV with a thread for each row, on the GPU. It suits many rows of like lengths, and needs
// neither shared memory nor a second kernel.
//
// A *jagged* slice has the entries of 32 rows where CSR has them, but in another order: each row's
// first, then each row's second, and so on, with no padding. A warp then reads adjacent memory. If
// the slice's columns lie in at most 16 pages of 4,096, each is 16 bits: a page and a place in it.
#pragma once

#include <cusp/detail/backend/cuda/elements.h>
#include <cusp/detail/backend/cuda/tuning.h>
#include <cusp/detail/backend/sparse_arrays.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

constexpr int jagged_page_bits = 12, pages_per_slice = 16;
constexpr int no_page = -1;

template <class I, class Value>
struct jagged_arrays : raw_rows<I, Value> {
  // All of a slice's are no_page if it has whole columns. If this is null the matrix is plain CSR,
  // which does as well for rows of a few entries.
  const int* pages;
};

// A lane's way along its row. The whole warp calls every member.
template <class Index>
struct jagged_row {
  Index first_in_slice;
  int own_start, length;
  int taken = 0;

  template <class Matrix>
  __device__ jagged_row(const Matrix& A, std::size_t row) {
    const auto rows = static_cast<std::size_t>(A.num_rows);
    const Index first = A.row_at(smaller(row, rows));
    length = static_cast<int>(A.row_at(smaller(row + 1, rows)) - first);
    first_in_slice = from_lane(first, 0);
    own_start = static_cast<int>(first - first_in_slice);
  }

  // The place in the slice of the row's next entry, if it has one.
  __device__ int next(bool has_one) {
    const unsigned rows = __ballot_sync(whole_warp, has_one);
    const int place = taken + __popc(rows & bits_below(lane_index()));
    taken += __popc(rows);
    return place;
  }
};

// Adds a row's next `Batch` terms, of which it has `left`. A row that lacks one adds zero times
// zero, so that no branch comes between the loads.
template <int Batch, class Code, class Value, class Places, class Decode, class X, class Term,
          class Sum>
__device__ void add_entries(const Code* codes, const Value* values, int left, Places place_of,
                            Decode column_of, X x, Term term, Sum& sum) {
  Code found[Batch];
  Value held[Batch];
  iterator_value_t<X> gathered[Batch];
  CUSP_UNROLL
  for (int k = 0; k < Batch; ++k) {
    const int place = place_of(k);
    const Code* const code = in_register(codes + place);
    const Value* const value = in_register(values + place);
    found[k] = k < left ? load_once(code) : Code{};
    held[k] = k < left ? load_once(value) : Value{};
  }
  CUSP_UNROLL
  for (int k = 0; k < Batch; ++k) {
    const auto column = column_of(found[k]);
    gathered[k] = k < left ? element(x, column) : iterator_value_t<X>{};
  }
  CUSP_UNROLL
  for (int k = 0; k < Batch; ++k) sum = sum + term(held[k], gathered[k]);
}

template <int Batch, class I, class Value, class X, class Term>
__device__ auto sum_jagged_row(const jagged_arrays<I, Value>& A, std::size_t row, X x, Term term) {
  using Index = typename raw_rows<I, Value>::index;
  const std::size_t slice = smaller<std::size_t>(row, A.num_rows - 1) / warp_size;
  const int page = A.pages[slice * pages_per_slice + lane_index() % pages_per_slice];
  jagged_row<Index> own(A, row);
  typename Term::sum_type sum{};
  const auto add_all = [&](const auto* codes, auto column_of) {
    const Value* const values = in_register(A.values + own.first_in_slice);
    CUSP_DO_NOT_UNROLL
    for (int left = own.length; __any_sync(whole_warp, left > 0); left -= Batch) {
      add_entries<Batch>(
          codes, values, left, [&](int k) { return own.next(k < left); }, column_of, x, term, sum);
    }
  };
  const I* const columns = in_register(A.columns + own.first_in_slice);
  if (__any_sync(whole_warp, page != no_page)) {
    add_all(reinterpret_cast<const std::uint16_t*>(columns), [page](int code) {
      return Index{from_lane(page, code >> jagged_page_bits)} << jagged_page_bits |
             static_cast<Index>(code & bits_below(jagged_page_bits));
    });
  } else {
    add_all(columns, pass_through{});
  }
  return sum;
}

template <int Batch, class I, class Value, class X, class Term>
__device__ auto sum_plain_row(const raw_rows<I, Value>& A, std::size_t row, X x, Term term) {
  typename Term::sum_type sum{};
  if (row >= static_cast<std::size_t>(A.num_rows)) return sum;
  CUSP_DO_NOT_UNROLL
  for (auto first = A.row_at(row), last = A.row_at(row + 1); first < last; first += Batch) {
    Value held[Batch];
    I found[Batch];
    CUSP_UNROLL
    for (int k = 0; k < Batch; ++k) {
      found[k] = k < last - first ? A.columns[first + k] : I{};
      held[k] = k < last - first ? A.values[first + k] : Value{};
    }
    iterator_value_t<X> gathered[Batch];
    CUSP_UNROLL
    for (int k = 0; k < Batch; ++k)
      gathered[k] = k < last - first ? element(x, found[k]) : iterator_value_t<X>{};
    CUSP_UNROLL
    for (int k = 0; k < Batch; ++k) sum = sum + term(held[k], gathered[k]);
  }
  return sum;
}

template <class Tuning, class I, class Value, class X, class Term, class Epilogue, class Total>
__global__ __launch_bounds__(Tuning::threads,
                             resident_blocks(Tuning::resident, Tuning::threads))  //
    void jagged_kernel(next_kernel after, jagged_arrays<I, Value> A, X x, Term term,
                       Epilogue epilogue, Total* totals) {
  using Index = typename raw_rows<I, Value>::index;
  await_previous_kernel(after);
  if (!begin_step(epilogue)) return;
  const std::size_t row = thread_index();
  prefetch_operands(epilogue, row);
  const auto sum = A.pages == nullptr ? sum_plain_row<4>(A, row, x, term)
                                      : sum_jagged_row<Tuning::batch>(A, row, x, term);
  [[maybe_unused]] Total total = row < static_cast<std::size_t>(A.num_rows)
                                     ? call_step(epilogue, static_cast<Index>(row), sum)
                                     : Total{};
  if constexpr (is_summed<Total>) {
    total = block_sum<Tuning::threads>(total);
    if (threadIdx.x == 0) totals[blockIdx.x] = total;
  }
}

// A has rows.
template <class I, class Value, class X, class Term, class Epilogue>
void jagged_spmv(const cuda_context& context, const jagged_arrays<I, Value>& A, X x, Term term,
                 Epilogue epilogue) {
  using Sum = typename Term::sum_type;
  using Total = total_t<Epilogue, decltype(A.nnz), Sum>;
  using tuning = jagged_tuning<decltype(A.nnz), Value, Sum, is_summed<Total>>;
  const std::size_t blocks = divide_up(A.num_rows, tuning::threads);
  const auto totals = make_scratch<Total>(context, is_summed<Total> ? blocks : 0);
  launch(context, {blocks, tuning::threads, start::early},
         jagged_kernel<tuning, I, Value, X, Term, Epilogue, Total>, kernel_after(is_summed<Total>),
         A, x, term, epilogue, totals.data());
  if constexpr (is_summed<Total>) finish_step(context, epilogue, totals.data(), blocks);
}

// Writes a row of CSR into its slice. If `pages` is null, it writes only the values.
template <class I, class Value>
struct write_jagged_row {
  using Index = typename raw_rows<I, Value>::index;
  static constexpr int batch = 4;
  raw_rows<I, Value> A;
  int* pages;
  I* columns;
  Value* values;

  __device__ void operator()(std::size_t row) const {
    const jagged_row<Index> own(A, row);
    for_each_entry(own, A.values, [&](bool has_one, int place, const Value& value) {
      if (has_one) values[own.first_in_slice + place] = value;
      return true;
    });
    if (pages == nullptr) return;
    int page = no_page;
    if (!write_codes(own, page)) {
      page = no_page;
      __syncwarp();
      for_each_entry(own, A.columns, [&](bool has_one, int place, I column) {
        if (has_one) columns[own.first_in_slice + place] = column;
        return true;
      });
    }
    if (lane_index() < pages_per_slice)
      pages[row / warp_size * pages_per_slice + lane_index()] = page;
  }

  // Calls visit(whether the row has one, place, element) in the whole warp, until it returns false.
  template <class T, class Visit>
  __device__ static bool for_each_entry(jagged_row<Index> own, const T* array, Visit visit) {
    array += own.first_in_slice + own.own_start;
    for (int first = 0; __any_sync(whole_warp, first < own.length); first += batch) {
      T held[batch] = {};
      CUSP_UNROLL
      for (int k = 0; k < batch; ++k) {
        if (first + k < own.length) held[k] = array[first + k];
      }
      CUSP_UNROLL
      for (int k = 0; k < batch; ++k) {
        if (!visit(first + k < own.length, own.next(first + k < own.length), held[k])) return false;
      }
    }
    return true;
  }

  // Leaves page p in lane p, or returns false if there are too many.
  __device__ bool write_codes(const jagged_row<Index>& own, int& page) const {
    auto* const codes = reinterpret_cast<std::uint16_t*>(columns + own.first_in_slice);
    const int entries = from_lane(own.own_start + own.length, warp_size - 1);
    int count = 0;
    int number = 0;  // That of the row's last page, which the next entry mostly shares.
    return for_each_entry(own, A.columns, [&](bool has_one, int place, I column) {
      const auto wanted = static_cast<int>(column >> jagged_page_bits);
      unsigned waiting = __ballot_sync(whole_warp, (from_lane(page, number) != wanted) & has_one);
      while (waiting != 0) {
        const int sought = from_lane(wanted, countr_zero(waiting));
        const unsigned holder = __ballot_sync(whole_warp, page == sought);
        if (holder == 0 && count == pages_per_slice) return false;
        const int its_number = holder == 0 ? count++ : countr_zero(holder);
        if (lane_index() == its_number) page = sought;
        if (wanted == sought) number = its_number;
        waiting &= ~__ballot_sync(whole_warp, wanted == sought);
      }
      if (!has_one) return true;
      codes[place] = number << jagged_page_bits | (column & bits_below(jagged_page_bits));
      // A copy of the matrix reads the unused bytes too.
      for (std::size_t part = 1; part < sizeof(I) / sizeof(*codes); ++part)
        codes[part * entries + place] = 0;
      return true;
    });
  }
};

CUSP_NAMESPACE_END
