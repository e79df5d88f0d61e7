// A CSR matrix in the forms that move the fewest bytes.
//
// Slices take the rows that lie along diagonals, and the other rows stay CSR. Every row is in one
// part, so an epilogue sees it once. On the GPU, a matrix with few slices takes the first of these
// forms that suits it:
//
//   a thread for each row   many rows of like lengths   jagged_rows.h
//   one launch              a small matrix              small_spmv.h
//   column panels           long, scattered rows        panels.h
//   hot columns             a power-law graph           hot_columns.h
//   coded tiles             any                         coded_tiles.h
#pragma once

#include <cusp/convert/detail/row_statistics.h>
#include <cusp/detail/backend/csr_spmv_plan.h>
#include <cusp/multiply/detail/spmm.h>
#include <cusp/optimize/detail/panels.h>
#include <cusp/optimize/detail/row_lengths.h>
#include <cusp/optimize/detail/slices.h>

#if CUSP_HAS_KERNELS
#  include <cusp/optimize/detail/hot_columns.h>
#  include <cusp/optimize/detail/jagged_rows.h>
#endif

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class I, class Value>
class jagged_rows;
template <class I, class Value>
class hot_columns;

template <class Index>
struct is_left_out {
  const slice_start<Index>* starts;
  CUSP_HOST_DEVICE bool operator()(std::size_t s) const {
    return starts[s].piece == starts[s + 1].piece;
  }
};

template <class Index>
CUSP_HOST_DEVICE Index row_in_slices(const Index* slices, Index r) {
  return slices[r / slice_rows] * slice_rows + r % slice_rows;
}

template <class Matrix, class Index = typename Matrix::index>
struct left_out_row {
  Matrix A;
  const Index* slices;
  CUSP_HOST_DEVICE entry_run<Index> operator()(std::size_t r) const {
    const Index row = row_in_slices(slices, static_cast<Index>(r));
    return {A.row_at(row), A.row_at(row + 1)};
  }
};

template <class I, class Value>
struct listed_entries {
  I *rows, *columns;
  Value* values;

  CUSP_HOST_DEVICE void set(std::size_t k, std::int64_t row, std::int64_t column,
                            const Value& value) const {
    rows[k] = static_cast<I>(row);
    columns[k] = static_cast<I>(column);
    values[k] = value;
  }
};

template <class Index, class I, class Value>
struct list_slice {
  slice_arrays<Index, Value> A;
  const Index* entries_before;
  listed_entries<I, Value> list;

  CUSP_CALLS_ANYTHING
  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t slice, Lanes lanes) const {
    const Value* values = A.values + A.starts[slice].value;
    Index k = entries_before[slice];
    int stored = 0;
    for (Index p = A.starts[slice].piece; p < A.starts[slice + 1].piece; ++p) {
      const slice_piece piece = A.pieces[p];
      const piece_source source = A.sources == nullptr ? piece_source::own(stored) : A.sources[p];
      lanes.for_each(piece.rows, [&](int lane) {
        const int rank = popcount(piece.rows & bits_below(lane));
        const auto row = static_cast<std::int64_t>(slice * slice_rows + lane);
        list.set(k + rank, row, row + piece.offset(), source.value(values, piece, lane));
      });
      k += popcount(piece.rows);
      stored += piece.stored_values();
    }
  }
};

template <class I, class Value, class Index = typename raw_rows<I, Value>::index>
struct list_rest {
  raw_rows<I, Value> rest;
  const Index* slices;
  Index num_rows;  // The matrix's rows. `rest` repeats them for each panel.
  std::size_t first;
  listed_entries<I, Value> list;

  CUSP_HOST_DEVICE void operator()(std::size_t r, std::size_t k) const {
    const auto own = static_cast<Index>(r);
    list.set(first + k, slices == nullptr ? own % num_rows : row_in_slices(slices, own),
             rest.columns[k], rest.values[k]);
  }
};

// The slices hand their total on if other rows follow.
template <class Epilogue, class Total>
struct slices_epilogue : Epilogue {
  Total* handed_on;
  CUSP_HOST_DEVICE void finish(const Total& total) const {
    if (handed_on == nullptr) return Epilogue::finish(total);
    *handed_on = total;
  }
};

// The epilogue of the rows that are in no slice. Its pointers are null if there are no slices.
template <class Epilogue, class Total, class Index>
struct rest_epilogue : Epilogue {
  const Total* handed_on;
  const Index* slices;

  template <class Sum>
  CUSP_HOST_DEVICE auto operator()(Index r, const Sum& sum) const {
    return Epilogue::operator()(slices == nullptr ? r : row_in_slices(slices, r), sum);
  }
  CUSP_HOST_DEVICE void finish(const Total& total) const {
    Epilogue::finish(handed_on == nullptr ? total : *handed_on + total);
  }
};

// A solver's own encoding leaves out the kernels that it has no use for, which saves compiling
// them: those for panels and hot columns, which a system seldom has, and that for small matrices.
enum class encoding_for : std::uint8_t { many_calls, one_solve };

template <class Context, class Matrix>
bool is_small_and_even(const Context& context, const Matrix& A) {
  return is_small(A) &&
         longest_row(context, range{A.rows, A.num_rows + std::size_t{1}}) <= longest_short_row;
}

// Every call is given the source CSR matrix, but reads it only if reads_source().
template <class I, class Value, class Context, encoding_for Use>
class encoded_rows {
  static constexpr bool is_on_gpu = !std::is_same_v<Context, cpu_context>;
  static constexpr bool has_every_form = is_on_gpu && Use == encoding_for::many_calls;

 public:
  using source = raw_rows<I, Value>;
  using Index = typename source::index;

  encoded_rows() = default;

  // Plain CSR, which costs next to nothing to prepare. A has a row and a column.
  encoded_rows(const Context& context, const Context& memory, const source& A) {
    tiles_.search(context, memory, A);
  }

  // Plain CSR too, with the kernel that suits its rows.
  static encoded_rows without_copy(const Context& context, const Context& memory, const source& A) {
    constexpr int short_row = 4;
    encoded_rows plain;
    if constexpr (has_every_form) {
      const bool has_short_rows = A.nnz / short_row < A.num_rows;
      const row_lengths lengths =
          has_short_rows || is_small(A) ? measure_rows(context, A) : row_lengths{};
      plain.has_row_threads_ = has_short_rows && suits_row_threads(A, lengths);
      if (plain.has_row_threads_ || plain.share_out(context, memory, A, lengths)) return plain;
    }
    plain.tiles_.search(context, memory, A);
    return plain;
  }

  // The offsets are valid, and end at A.nnz. What is kept comes from `memory`.
  encoded_rows(const Context& context, const Context& memory, const source& A,
               [[maybe_unused]] std::size_t num_cols)
      : slices_(context, memory, A) {
    if constexpr (is_on_gpu) {
      const auto entries = static_cast<std::size_t>(A.nnz);
      if (slices_.entries() != entries) {
        const row_lengths lengths = measure_rows(context, A);
        // For a small matrix, the form with the fewest launches wins.
        if ((2 * slices_.entries() < entries && make_jagged(context, memory, A, lengths)) ||
            share_out(context, memory, A, lengths)) {
          slices_ = {};
          return;
        }
        if (slices_.entries() == 0) encode_unsliced(context, memory, A, num_cols, lengths.longest);
      }
    }
    if (slices_.entries() == 0) return;
    gather_left_out(context, memory, A);
    if (rest(A).num_rows != 0) encode_tiles(context, memory, rest(A));
  }

  bool reads_source() const { return slices_.entries() == 0 && panels_ == 0; }

  // If so, a product with a vector reads none of the source's values.
  bool is_jagged() const {
    if constexpr (is_on_gpu) return !jagged_.empty();
    return false;
  }

  void update_values(const Context& context, const Context& memory, const source& A) {
    slices_.update_values(context, memory, A);
    rest_.update_values(context, A);
    tiles_.encode_values(context, rest(A));
    if constexpr (is_on_gpu) jagged_.update_values(context, A);
  }

  // If it has slices or is jagged, it needs only the kernels of `one_solve`.
  template <class Sum, encoding_for Kernels = Use, class X, class Epilogue>
  void multiply(const Context& context, const source& A, X x, Epilogue epilogue) const {
    using Total = total_t<Epilogue, Index, Sum>;
    const source rows = rest(A);
    if constexpr (Kernels == encoding_for::many_calls) {
      if (A.nnz == 0) return empty_spmv<Sum>(context, A.num_rows, epilogue);
    }
#if CUSP_HAS_KERNELS
    if constexpr (is_on_gpu) {
      if (has_row_threads_)
        return jagged_spmv(context, jagged_.arrays(A), x, times<Sum>{}, epilogue);
    }
    if constexpr (Kernels == encoding_for::many_calls && is_on_gpu) {
      if (hot_.template serves<X>(A)) return hot_.template multiply<Sum>(context, A, x, epilogue);
      if (tiles_.shares().starts != nullptr)
        return small_spmv(context, A, x, times<Sum>{}, epilogue, tiles_.shares());
      if (panels_ != 0) {
        const auto parts = make_scratch<Sum>(context, rows.num_rows);
        csr_spmv(context, tiles_.applied_to(rows), x, times<Sum>{},
                 rest_epilogue<store_row<Sum*>, no_total, Index>{{parts.data()}, {}, {}});
        return join_panels<Index>(context, parts.data(), parts.size() / panels_, panels_, epilogue);
      }
    }
#endif
    const auto total = make_scratch<Total>(context, is_summed<Total> && left_out_.size() != 0);
    if (slices_.entries() != 0) {
      slice_spmv(context, slices_.arrays(), x, times<Sum>{},
                 slices_epilogue<Epilogue, Total>{epilogue, total.data()});
    }
    if (rows.num_rows != 0) {
      csr_spmv(context, tiles_.applied_to(rows), x, times<Sum>{},
               rest_epilogue<Epilogue, Total, Index>{epilogue, total.data(), left_out_.data()});
    }
  }

  // y = A x for column-major dense_elements. The slices are read once for several columns.
  template <class Sum, class X, class Y>
  void multiply_block(const Context& context, const source& A, const X& x, const Y& y) const {
    if (A.nnz == 0) return set_elements(context, y, same_everywhere<Sum>{});
    if (reads_source()) return spmm_rows<Sum>(context, A, x, y);
    const auto column = [](const auto& dense, std::size_t j) {
      return dense.first + j * dense.column_stride;
    };
    if (slices_.entries() == 0) {
      for (std::size_t j = 0; j < x.columns; ++j)
        multiply<Sum>(context, A, column(x, j), store_row{column(y, j)});
      return;
    }
    for_each_bundle<Sum, 64>(
        x, y, [&](auto... arguments) { slice_spmv(context, slices_.arrays(), arguments...); });
    for (std::size_t j = 0; j < x.columns && left_out_.size() != 0; ++j) {
      csr_spmv(context, tiles_.applied_to(rest(A)), column(x, j), times<Sum>{},
               rest_epilogue<store_row<decltype(y.first)>, no_total, Index>{
                   {column(y, j)}, {}, left_out_.data()});
    }
  }

  // Lists the entries, each row's in their order.
  void list_entries(const Context& context, const source& A,
                    const listed_entries<I, Value>& list) const {
    for_each_warp(context, slices_.arrays().count(),
                  list_slice<Index, I, Value>{slices_.arrays(), slices_.entries_before(), list});
    const source rows = rest(A);
    for_each_entry(
        context, range{rows.rows, rows.num_rows + std::size_t{1}}, rows.nnz,
        list_rest<I, Value>{rows, left_out_.data(), A.num_rows, slices_.entries(), list});
  }

  const sliced_rows<source, Context>& slices() const { return slices_; }
  const csr_spmv_plan<source, Context>& tiles() const { return tiles_; }
  const auto& jagged() const { return jagged_; }
  const auto& hot() const { return hot_; }
  std::size_t panel_count() const { return panels_; }
  source rest(const source& A) const { return reads_source() ? A : rest_.arrays(); }

 private:
  bool make_jagged(const Context& context, const Context& memory, const source& A,
                   const row_lengths& lengths) {
    // A dictionary saves more bytes than jagged slices do.
    has_row_threads_ = suits_jagged_slices(A, lengths) &&
                       (is_small(A) || !decltype(tiles_)::has_few_values(context, A));
    if (has_row_threads_) jagged_ = {context, memory, A};
    return has_row_threads_;
  }

  void encode_unsliced(const Context& context, const Context& memory, const source& A,
                       [[maybe_unused]] std::size_t num_cols,
                       [[maybe_unused]] std::size_t longest) {
    if constexpr (has_every_form) {
      panels_ = choose_panels(context, A, num_cols);
      if (panels_ != 0) {
        const auto entries = static_cast<std::size_t>(A.nnz);
        rest_ = {context, memory, A, panels_ * A.num_rows, entries, part_of_row<source>{A}};
        return encode_tiles(context, memory, rest(A));
      }
      hot_ = {context, memory, A, num_cols, longest};
      // Tiles serve an x whose elements are too large for shared memory.
      if (hot_.size() != 0) return tiles_.search(context, memory, A);
    }
    encode_tiles(context, memory, A);
    if constexpr (has_every_form) {
      constexpr std::size_t long_row = 1 << 15, too_many_to_cache = 1 << 21;
      if (longest >= long_row && num_cols >= too_many_to_cache &&
          num_cols == static_cast<std::size_t>(A.num_rows))
        tiles_.interleave_long_rows(context, memory, A);
    }
  }

  void encode_tiles(const Context& context, const Context& memory, const source& A) {
    tiles_.search(context, memory, A);
    tiles_.encode(context, memory, A);
  }

  bool share_out(const Context& context, const Context& memory, const source& A,
                 const row_lengths& lengths) {
    return has_every_form && is_small(A) && tiles_.share_out(context, memory, A, lengths.longest);
  }

  void gather_left_out(const Context& context, const Context& memory, const source& A) {
    const std::size_t count = slices_.arrays().count();
    const auto found =
        select_positions<Index>(context, count, is_left_out<Index>{slices_.arrays().starts});
    if (found.size() == 1) return;
    left_out_ = {memory, found.size() - 1};
    context.transfer(left_out_.data(), found.data(), left_out_.size() * sizeof(Index));
    const std::size_t last = fetch(context, left_out_.end() - 1);
    const std::size_t missing = last + 1 == count ? count * slice_rows - A.num_rows : 0;
    rest_ = {context,
             memory,
             A,
             left_out_.size() * slice_rows - missing,
             A.nnz - slices_.entries(),
             left_out_row<source>{A, left_out_.data()}};
  }

  sliced_rows<source, Context> slices_;
  plan_array<Index, Context> left_out_;  // The slices that are in rest_.
  std::size_t panels_ = 0;
  gathered_rows<I, Value, Context> rest_;
  csr_spmv_plan<source, Context> tiles_;
  bool has_row_threads_ = false;
  std::conditional_t<is_on_gpu, jagged_rows<I, Value>, std::false_type> jagged_;
  std::conditional_t<has_every_form, hot_columns<I, Value>, std::false_type> hot_;
};

CUSP_NAMESPACE_END
