// Finds the pieces of slice_arrays that need no values of their own, because the pieces that face
// them across the diagonal hold the same bits, or their conjugates.
//
// Each piece is judged alone, so a matrix gains even if some rows spoil its symmetry.
#pragma once

#include <cusp/detail/backend/lanes.h>
#include <cusp/detail/backend/slice_arrays.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

enum class mirroring : std::uint8_t { none, equal, conjugate };

// What is known of a piece while the mirrors are sought.
struct piece_link {
  // Where its values are within its slice's, before and after the mirrored ones are dropped.
  std::uint16_t staged, packed;
  // The facing pieces' numbers within their slices, for the rows before the split and after it.
  std::int16_t facing[2];
  mirroring kind;
};

// Slices whose values are all stored, slice s's from first_values[s] on.
template <class Index, class Value>
struct staged_slices {
  slice_arrays<Index, Value> A;
  const Index* first_values;
  piece_link* links;

  // A piece's rows are in two parts, which face two slices.
  CUSP_HOST_DEVICE static unsigned rows_of_part(slice_piece piece, int part) {
    const unsigned head = bits_below(piece_source::split(piece));
    return piece.rows & (part == 0 ? head : ~head);
  }
  CUSP_HOST_DEVICE static std::size_t facing_slice(std::size_t slice, slice_piece piece, int part) {
    return slice - -piece.offset() / slice_rows - (1 - part);
  }

  // The number of the piece that faces a part row for row, or -1.
  CUSP_HOST_DEVICE int find_facing(std::size_t slice, slice_piece piece, int part) const {
    const unsigned rows = rows_of_part(piece, part);
    if (rows == 0) return 0;
    const std::size_t other = facing_slice(slice, piece, part);
    const Index first = A.starts[other].piece, last = A.starts[other + 1].piece;
    const Index p =
        bisect(first, last, [&](Index q) { return A.pieces[q].offset() < -piece.offset(); });
    if (p == last || A.pieces[p].offset() != -piece.offset() || A.pieces[p].shares_value())
      return -1;
    const int split = piece_source::split(piece);
    const unsigned facing =
        part == 0 ? A.pieces[p].rows >> (slice_rows - split) : A.pieces[p].rows << split;
    return facing == rows ? static_cast<int>(p - first) : -1;
  }

  // The source of a piece that has facing ones, if slice s's values begin at firsts[s] and a
  // piece's at its link's `place`.
  CUSP_HOST_DEVICE piece_source source_of(std::size_t slice, Index p, const Index* firsts,
                                          std::uint16_t piece_link::* place) const {
    const slice_piece piece = A.pieces[p];
    int positions[2] = {};
    for (int part = 0; part < 2; ++part) {
      if (rows_of_part(piece, part) == 0) continue;
      const std::size_t other = facing_slice(slice, piece, part);
      const Index q = A.starts[other].piece + links[p].facing[part];
      positions[part] = static_cast<int>(firsts[other] - firsts[slice]) + links[q].*place -
                        popcount(rows_of_part(piece, 0)) +
                        (part == 0 ? popcount(A.pieces[q].rows) : 0);
    }
    return {positions[0], 2 * positions[1]};
  }
};

// Links each piece below the diagonal to those that face it, as far as the pattern shows.
template <class Index, class Value>
struct link_pieces : staged_slices<Index, Value> {
  piece_source* sources;

  CUSP_CALLS_ANYTHING
  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t slice, Lanes lanes) const {
    const auto& A = this->A;
    for (Index p = A.starts[slice].piece + lanes.member; p < A.starts[slice + 1].piece;
         p += lanes.size) {
      const slice_piece piece = A.pieces[p];
      piece_link& link = this->links[p];
      bool is_faced = piece.offset() < 0 && !piece.shares_value() && is_near(slice, piece);
      for (int part = 0; part < 2 && is_faced; ++part) {
        link.facing[part] = static_cast<std::int16_t>(this->find_facing(slice, piece, part));
        is_faced = link.facing[part] >= 0;
      }
      link.kind = is_faced ? mirroring::equal : mirroring::none;
      if (is_faced) sources[p] = this->source_of(slice, p, this->first_values, &piece_link::staged);
    }
  }

  CUSP_HOST_DEVICE bool is_near(std::size_t slice, slice_piece piece) const {
    const std::size_t other =
        this->facing_slice(slice, piece, this->rows_of_part(piece, 0) != 0 ? 0 : 1);
    return this->first_values[slice] - this->first_values[other] < piece_source::furthest;
  }
};

struct linked_piece {
  slice_piece piece = {};
  piece_source source = {};
  std::uint16_t staged = 0;
  mirroring kind = mirroring::none;

  // How its values relate to those at its source.
  CUSP_CALLS_ANYTHING
  template <class Value, class Lanes>
  CUSP_HOST_DEVICE mirroring compare(const Value* values, Lanes lanes) const {
    if (kind == mirroring::none || agrees(values, lanes, 0)) return kind;
    return is_complex<Value> && agrees(values, lanes, 1) ? mirroring::conjugate : mirroring::none;
  }

  CUSP_CALLS_ANYTHING
  template <class Value, class Lanes>
  CUSP_HOST_DEVICE bool agrees(const Value* values, Lanes lanes, int conjugates) const {
    const piece_source facing{source.head, source.tail_and_flag + conjugates};
    return ~0U == lanes.ballot([&](int lane) {
      return (piece.rows >> lane & 1) == 0 ||
             bits_of<Value>(piece_source::own(staged).value(values, piece, lane)) ==
                 bits_of<Value>(facing.value(values, piece, lane));
    });
  }
};

// Keeps the links whose values agree, and counts the values that the slice must still store.
template <class Index, class Value>
struct compare_linked_values : staged_slices<Index, Value> {
  const piece_source* sources;
  Index* kept;

  CUSP_CALLS_ANYTHING
  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t slice, Lanes lanes) const {
    const Value* values = this->A.values + this->first_values[slice];
    const Index last = this->A.starts[slice + 1].piece;
    int count = 0;
    // Each lane looks up a piece, and then they compare one piece's values at a time.
    for (Index first = this->A.starts[slice].piece; first < last; first += lanes.size) {
      const Index p = first + lanes.member;
      linked_piece own;
      if (p < last) own = {this->A.pieces[p], {}, this->links[p].staged, this->links[p].kind};
      if (own.kind != mirroring::none) own.source = sources[p];
      int packed = 0;
      for (int turn = 0; turn < smaller<Index>(lanes.size, last - first); ++turn) {
        const linked_piece taken = lanes.from(own, turn);
        const mirroring kind = taken.compare(values, lanes);
        if (turn == lanes.member) {
          own.kind = kind;
          packed = count;
        }
        count += kind == mirroring::none ? taken.piece.stored_values() : 0;
      }
      if (p >= last) continue;
      this->links[p].kind = own.kind;
      this->links[p].packed = static_cast<std::uint16_t>(packed);
    }
    if (lanes.member == 0) kept[slice] = count;
  }
};

// Moves the values that are kept to `packed`, and tells each piece and slice where theirs are.
template <class Index, class Value>
struct drop_mirrored_values : staged_slices<Index, Value> {
  const Index* kept_before;
  Value* packed;
  piece_source* sources;
  slice_start<Index>* starts;

  CUSP_CALLS_ANYTHING
  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t slice, Lanes lanes) const {
    if (lanes.member == 0) starts[slice].value = kept_before[slice];
    if (slice == this->A.count()) return;
    const Index first = starts[slice].piece, last = starts[slice + 1].piece;
    for (Index p = first + lanes.member; p < last; p += lanes.size) {
      const piece_link link = this->links[p];
      piece_source source = piece_source::own(link.packed);
      if (link.kind != mirroring::none)
        source = this->source_of(slice, p, kept_before, &piece_link::packed);
      source.tail_and_flag += link.kind == mirroring::conjugate ? 1 : 0;
      sources[p] = source;
    }
    const Value* from = this->A.values + this->first_values[slice];
    Value* to = packed + kept_before[slice];
    for (Index p = first; p < last; ++p) {
      const piece_link link = this->links[p];
      const int count = link.kind == mirroring::none ? this->A.pieces[p].stored_values() : 0;
      for (int k = lanes.member; k < count; k += lanes.size)
        to[link.packed + k] = from[link.staged + k];
    }
  }
};

CUSP_NAMESPACE_END
