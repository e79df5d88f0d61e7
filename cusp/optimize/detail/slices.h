// Finds the slices of a CSR matrix that lie along few diagonals, and stores them as slice_arrays.
#pragma once

#include <cusp/detail/backend/lanes.h>
#include <cusp/detail/backend/plan_array.h>
#include <cusp/detail/backend/select.h>
#include <cusp/detail/backend/spmv.h>
#include <cusp/optimize/detail/mirrors.h>

#include <climits>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Below this mean, pieces cost about as much as 16-bit columns and leave most lanes idle.
constexpr int fewest_entries_per_piece = 20;
// One warp takes a whole slice, so a longer one would keep the others waiting.
constexpr int most_pieces_per_slice = 512;

template <class Matrix>
CUSP_HOST_DEVICE auto offset_of_slice(const Matrix& A, std::size_t slice, int lane = 0) {
  return A.row_at(static_cast<typename Matrix::index>(
      smaller<std::size_t>(slice * slice_rows + lane, A.num_rows)));
}

// Merges the rows of a slice by their distance from the diagonal, and calls visit(number, piece).
// Unsorted rows and duplicates only make more pieces. Returns how many, or 0 past `most`.
CUSP_CALLS_ANYTHING
template <class Lanes, class Matrix, class Visit>
CUSP_HOST_DEVICE int merge_rows(Lanes lanes, const Matrix& A, std::size_t slice, int most,
                                Visit visit) {
  constexpr int ended = INT_MAX, too_far = INT_MIN;
  per_lane<Lanes, typename Matrix::index> next, last;
  per_lane<Lanes, int> offsets;
  const auto load_next = [&](int lane) {
    offsets[lane] = ended;
    if (next[lane] == last[lane]) return;
    const auto offset = static_cast<std::int64_t>(A.columns[next[lane]++]) -
                        static_cast<std::int64_t>(slice * slice_rows + lane);
    offsets[lane] =
        cusp::abs(offset) > slice_piece::widest_offset ? too_far : static_cast<int>(offset);
  };
  lanes.for_each(~0U, [&](int lane) {
    next[lane] = offset_of_slice(A, slice, lane);
    last[lane] = offset_of_slice(A, slice, lane + 1);
    load_next(lane);
  });
  for (int count = 0;; ++count) {
    const int offset = lanes.least(offsets);
    if (offset == ended) return count;
    if (offset == too_far || count == most) return 0;
    const unsigned rows = lanes.ballot([&](int lane) { return offsets[lane] == offset; });
    visit(count, slice_piece{2 * offset, rows});
    lanes.for_each(rows, load_next);
  }
}

template <class Matrix, class Index = typename Matrix::index>
struct count_pieces {
  Matrix A;
  Index *pieces, *entries;

  CUSP_CALLS_ANYTHING
  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t slice, Lanes lanes) const {
    const Index held = offset_of_slice(A, slice + 1) - offset_of_slice(A, slice);
    const auto most = smaller<Index>(most_pieces_per_slice, held / fewest_entries_per_piece);
    const int count = merge_rows(lanes, A, slice, static_cast<int>(most), [](int, slice_piece) {});
    if (lanes.member == 0) {
      pieces[slice] = count;
      entries[slice] = count == 0 ? 0 : held;
    }
  }
};

template <class Matrix, class Index = typename Matrix::index>
struct store_pieces {
  Matrix A;
  const Index* first_piece;
  slice_start<Index>* starts;
  slice_piece* pieces;

  CUSP_CALLS_ANYTHING
  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t slice, Lanes lanes) const {
    if (lanes.member == 0) starts[slice] = {first_piece[slice], 0};
    if (slice * slice_rows >= static_cast<std::size_t>(A.num_rows)) return;
    slice_piece* own = pieces + first_piece[slice];
    merge_rows(lanes, A, slice, static_cast<int>(first_piece[slice + 1] - first_piece[slice]),
               [&](int number, slice_piece piece) {
                 if (lanes.member == 0) own[number] = piece;
               });
  }
};

// Writes a slice's values at a position that could hold them all, and counts those that it stored.
template <class Matrix, class Index = typename Matrix::index,
          class Value = typename Matrix::value_type>
struct store_slice_values {
  Matrix A;
  const slice_start<Index>* starts;
  const Index* entries_before;
  slice_piece* pieces;
  Value* values;
  Index* stored;
  piece_link* links;

  CUSP_CALLS_ANYTHING
  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t slice, Lanes lanes) const {
    per_lane<Lanes, Index> next;
    per_lane<Lanes, Value> held;
    lanes.for_each(~0U, [&](int lane) { next[lane] = offset_of_slice(A, slice, lane); });
    Value* out = values + entries_before[slice];
    for (Index p = starts[slice].piece, last = starts[slice + 1].piece; p < last; ++p) {
      slice_piece piece = pieces[p];
      lanes.for_each(piece.rows, [&](int lane) { held[lane] = A.values[next[lane]++]; });
      const int first = countr_zero(piece.rows);
      const bits_of<Value> shared(lanes.from(held[first], first));
      const unsigned same =
          lanes.ballot([&](int lane) { return bits_of<Value>(held[lane]) == shared; });
      const bool shares = (piece.rows & ~same) == 0;
      lanes.for_each(shares ? 1U << first : piece.rows,
                     [&](int lane) { out[popcount(piece.rows & bits_below(lane))] = held[lane]; });
      piece.offset_and_flag = 2 * piece.offset() + (shares ? 1 : 0);
      if (lanes.member == 0) {
        pieces[p] = piece;
        links[p].staged = static_cast<std::uint16_t>(out - (values + entries_before[slice]));
      }
      out += piece.stored_values();
    }
    if (lanes.member == 0) stored[slice] = static_cast<Index>(out - values) - entries_before[slice];
  }
};

// Tells each slice where its values are, after moving them there if `packed` is not null.
template <class Index, class Value>
struct place_slice_values {
  const Index *entries_before, *stored_before;
  Value *values, *packed;
  slice_start<Index>* starts;

  CUSP_CALLS_ANYTHING
  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t slice, Lanes lanes) const {
    if (lanes.member == 0)
      starts[slice].value = (packed == nullptr ? entries_before : stored_before)[slice];
    const Index first = entries_before[slice],
                stored = stored_before[slice + 1] - stored_before[slice];
    if (packed == nullptr) {  // A copy of the matrix reads the unused elements too.
      for (Index k = first + stored + lanes.member; k < entries_before[slice + 1]; k += lanes.size)
        values[k] = Value{};
    } else {
      for (Index k = lanes.member; k < stored; k += lanes.size)
        packed[stored_before[slice] + k] = values[first + k];
    }
  }
};

template <class Matrix, class Context>
class sliced_rows {
  using Index = typename Matrix::index;
  using Value = typename Matrix::value_type;

 public:
  sliced_rows() = default;

  // It stays empty if too few slices qualify to repay a kernel of their own.
  sliced_rows(const Context& context, const Context& memory, const Matrix& A) {
    const std::size_t count = divide_up(A.num_rows, slice_rows);
    const auto first_piece = make_scratch<Index>(context, count + 1);
    plan_array<Index, Context> entries_before(memory, count + 1);
    for_each_warp(context, count + 1,
                  count_pieces<Matrix>{A, first_piece.data(), entries_before.data()});
    exclusive_sum(context, entries_before.data(), count + 1);
    const Index entries = fetch(context, entries_before.data() + count);
    if (entries <= A.nnz / 4) return;
    exclusive_sum(context, first_piece.data(), count + 1);
    pieces_ = {memory, static_cast<std::size_t>(fetch(context, first_piece.data() + count))};
    starts_ = {memory, count + 1};
    entries_before_ = std::move(entries_before);
    entries_ = entries;
    num_rows_ = A.num_rows;
    for_each_warp(context, count + 1,
                  store_pieces<Matrix>{A, first_piece.data(), starts_.data(), pieces_.data()});
    update_values(context, memory, A);
  }

  // The values are first stored in full. They are packed together if sharing or mirroring leaves
  // much of that array empty, or if they were packed before.
  void update_values(const Context& context, const Context& memory, const Matrix& A) {
    if (entries_ == 0) return;
    const std::size_t count = arrays().count();
    if (values_.size() == 0) values_ = {memory, entries_};
    const bool was_packed = values_.size() != entries_;
    const auto room = make_scratch<Value>(context, was_packed ? entries_ : 0);
    Value* const staged = was_packed ? room.data() : values_.data();
    const auto stored = zeroed<Index>(context, count + 1);
    const auto links = make_scratch<piece_link>(context, pieces_.size());
    for_each_warp(context, count,
                  store_slice_values<Matrix>{A, starts_.data(), entries_before_.data(),
                                             pieces_.data(), staged, stored.data(), links.data()});
    exclusive_sum(context, stored.data(), count + 1);
    stored_values_ = fetch(context, stored.data() + count);
    if (drop_mirrors(context, memory, staged, links.data())) return;
    const auto place = [&](Value* packed) {
      for_each_warp(context, count,
                    place_slice_values<Index, Value>{entries_before_.data(), stored.data(), staged,
                                                     packed, starts_.data()});
    };
    if (was_packed || stored_values_ < entries_ / 2) {
      pack(context, memory, stored_values_, place);
    } else {
      place(nullptr);
    }
    sources_ = {};
  }

  std::size_t entries() const { return entries_; }
  std::size_t pieces() const { return pieces_.size(); }
  std::size_t stored_values() const { return stored_values_; }
  std::size_t mirrored_values() const { return sources_.size() == 0 ? 0 : mirrored_values_; }
  const Index* entries_before() const { return entries_before_.data(); }

  slice_arrays<Index, Value> arrays() const {
    return {starts_.data(), pieces_.data(), sources_.data(), values_.data(), num_rows_};
  }

 private:
  // Calls write(values) to fill values_ with `size` of them, in the same memory if that fits
  // exactly.
  template <class Write>
  void pack(const Context& context, const Context& memory, std::size_t size, Write write) {
    if (values_.size() == size) return write(values_.data());
    plan_array<Value, Context> packed(memory, size);
    write(packed.data());
    context.wait();
    values_ = std::move(packed);
  }

  // Returns false, and changes nothing, unless that saves a fifth of the bytes.
  bool drop_mirrors(const Context& context, const Context& memory, const Value* values,
                    piece_link* links) {
    const auto pays_to_keep = [&](std::size_t values) {
      const std::size_t index_bytes = pieces_.size() * sizeof(slice_piece);
      return 5 * (values * sizeof(Value) + 2 * index_bytes) <=
             4 * (stored_values_ * sizeof(Value) + index_bytes);
    };
    if (!pays_to_keep(stored_values_ / 2)) return false;
    const std::size_t count = arrays().count();
    const staged_slices<Index, Value> staged{
        {starts_.data(), pieces_.data(), nullptr, values, num_rows_},
        entries_before_.data(),
        links};
    const auto trial = make_scratch<piece_source>(context, pieces_.size());
    const auto kept = zeroed<Index>(context, count + 1);
    for_each_warp(context, count, link_pieces<Index, Value>{staged, trial.data()});
    for_each_warp(context, count,
                  compare_linked_values<Index, Value>{staged, trial.data(), kept.data()});
    exclusive_sum(context, kept.data(), count + 1);
    const auto kept_values = static_cast<std::size_t>(fetch(context, kept.data() + count));
    if (!pays_to_keep(kept_values)) return false;
    pack(context, memory, kept_values, [&](Value* packed) {
      if (sources_.size() == 0) sources_ = {memory, pieces_.size()};
      for_each_warp(context, count + 1,
                    drop_mirrored_values<Index, Value>{staged, kept.data(), packed, sources_.data(),
                                                       starts_.data()});
    });
    mirrored_values_ = std::exchange(stored_values_, kept_values) - kept_values;
    return true;
  }

  plan_array<slice_start<Index>, Context> starts_;
  plan_array<slice_piece, Context> pieces_;
  plan_array<piece_source, Context> sources_;
  plan_array<Value, Context> values_;
  plan_array<Index, Context> entries_before_;
  std::size_t entries_ = 0, stored_values_ = 0, mirrored_values_ = 0;
  Index num_rows_ = 0;
};

CUSP_NAMESPACE_END
