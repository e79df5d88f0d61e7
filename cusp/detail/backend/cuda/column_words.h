// The pattern of a CSR matrix with sorted rows, with each run of 32 columns as one word of bits.
// Neighbouring columns are common, so SpGEMM's symbolic phase has several times fewer terms in this
// form. After Deveci, Trott and Rajamanickam, "Multithreaded sparse matrix-matrix multiplication
// for many-core and GPU architectures" (2018).
#pragma once

#include <cusp/detail/backend/cuda/dealt_runs.h>
#include <cusp/detail/backend/select.h>
#include <cusp/detail/backend/sparse_arrays.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Bit b stands for column 32 * number + b.
struct alignas(8) column_word {
  unsigned number, bits;
};

// If `words` is null, each entry of B is a word of its own.
template <class Matrix, class Index = typename Matrix::index>
struct word_rows {
  Matrix B;
  const Index* offsets;
  const column_word* words;

  __device__ Index row_at(Index j) const { return words == nullptr ? B.row_at(j) : offsets[j]; }
  __device__ column_word operator[](Index m) const {
    if (words != nullptr) return words[m];
    const auto column = static_cast<unsigned>(element(B.columns, m));
    return {column / 32, 1U << column % 32};
  }
};

// A bit for each entry, which marks those that begin a word.
struct word_starts {
  unsigned* marks;
  const std::int64_t* marks_before;

  __host__ __device__ int operator()(std::size_t i) const { return popcount(marks[i]); }
  __device__ std::int64_t before(std::size_t k) const {
    return marks_before[k / 32] + __popc(marks[k / 32] & bits_below(k % 32));
  }
};

// Each kernel that makes the words is one stage of this function, which is compiled once.
template <class Matrix, class Index = typename Matrix::index>
struct make_words {
  enum stage : std::uint8_t { mark_changes, mark_rows, store_offsets, store_words };
  Matrix B;
  word_starts starts;
  Index* offsets;
  column_word* words;
  stage now;

  // The stages over entries are given whole warps.
  __device__ void operator()(std::size_t i) const {
    const auto nnz = static_cast<std::size_t>(B.nnz);
    const auto column = [&](std::size_t k) { return static_cast<unsigned>(element(B.columns, k)); };
    if (now == mark_changes) {
      const bool changes = i < nnz && (i == 0 || column(i) / 32 != column(i - 1) / 32);
      const unsigned marks = __ballot_sync(whole_warp, changes);
      if (lane_index() == 0) starts.marks[i / 32] = marks;
    } else if (now == mark_rows) {
      const auto k = static_cast<std::size_t>(B.row_at(i));
      if (k < static_cast<std::size_t>(B.row_at(i + 1)))
        atomicOr(starts.marks + k / 32, 1U << k % 32);
    } else if (now == store_offsets) {
      offsets[i] = static_cast<Index>(starts.before(B.row_at(i)));
    } else {
      const unsigned marks = starts.marks[i / 32] >> lane_index();
      unsigned bits = i < nnz ? 1U << column(i) % 32 : 0;
      for (int gap = 1; gap < warp_size; gap *= 2) {
        const unsigned later = __shfl_down_sync(whole_warp, bits, gap);
        if ((marks >> 1 & bits_below(gap)) == 0) bits |= later;
      }
      const bool begins = (marks & 1) != 0;
      if (i >= nnz || (!begins && lane_index() != 0)) return;
      column_word& word = words[starts.before(i) - (begins ? 0 : 1)];
      if (begins) word.number = column(i) / 32;
      atomicOr(&word.bits, bits);
    }
  }
};

template <class Matrix>
class column_words {
 public:
  column_words() = default;

  // Makes the words of rows.B, and points `rows` at them. B's offsets run from 0 to its nnz, and
  // its columns fit in 32 bits.
  column_words(const cuda_context& context, word_rows<Matrix>& rows) {
    const Matrix& B = rows.B;
    using make = make_words<Matrix>;
    const auto marks = make_scratch<unsigned>(context, B.nnz / 32 + 1);
    word_starts starts{marks.data(), nullptr};
    const auto run = [&](typename make::stage stage, std::size_t count) {
      for_each_index(context, count, make{B, starts, offsets_.data(), words_.data(), stage});
    };
    run(make::mark_changes, 32 * marks.size());
    run(make::mark_rows, B.num_rows);
    const auto counted = offsets_from_counts(context, marks.size(), starts);
    constexpr std::size_t words_of_no_concern = 1 << 21;
    if (counted.total > larger<std::size_t>(B.nnz / 2, words_of_no_concern))
      return;  // It would save little.
    starts.marks_before = counted.offsets.data();
    offsets_ = {context, B.num_rows + std::size_t{1}};
    words_ = {context, counted.total};
    clear_bytes(context, words_);
    run(make::store_offsets, offsets_.size());
    run(make::store_words, 32 * marks.size());
    rows.offsets = offsets_.data();
    rows.words = words_.data();
  }

 private:
  scratch<typename Matrix::index, cuda_context> offsets_;
  scratch<column_word, cuda_context> words_;
};

// The words numbered [first, last], or all of them.
struct word_window {
  bool is_narrow = false;
  unsigned first = 0, last = 0;
};

// Deals out to a warp the words of the rows of B that a row of A names, whatever their lengths. It
// calls visit(word) in every lane at once, until that returns false. A lane with none gets no bits.
template <class Left, class Right, class Index, class Visit>
__device__ void for_each_word(const Left& A, typename Left::index row,
                              const word_rows<Right, Index>& B, word_window window,
                              warp_share share, Visit visit) {
  const int lane = lane_index();
  const auto last = A.row_at(row + 1);
  for (auto left = last - A.row_at(row); left > 0; left -= warp_size) {
    Index from = 0, to = 0;
    if (lane < left) {
      const auto j = static_cast<Index>(element(A.columns, last - left + lane));
      from = B.row_at(j);
      to = B.row_at(j + 1);
      if (window.is_narrow) {
        from = bisect(from, to, [&](Index m) { return B[m].number < window.first; });
        to = bisect(from, to, [&](Index m) { return B[m].number <= window.last; });
      }
    }
    const auto load = [&](bool has_one, int, Index m) { return has_one ? B[m] : column_word{}; };
    if (!dealt_runs<Index>(from, to).template for_each<4>(share, load, visit)) return;
  }
}

CUSP_NAMESPACE_END
