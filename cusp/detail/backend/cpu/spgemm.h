// SpGEMM on the CPU: threads take rows, each with a hash table of its own.
#pragma once

#include <cusp/detail/backend/bits.h>
#include <cusp/detail/backend/cpu/elements.h>
#include <cusp/detail/backend/sparse_arrays.h>

#include <atomic>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Calls visit(A's entry, B's entry) for each term of a row of A B.
template <class Left, class Right, class Visit>
void for_each_term(const Left& A, const Right& B, std::size_t row, Visit visit) {
  const auto i = static_cast<typename Left::index>(row);
  for (auto k = A.row_at(i), last = A.row_at(i + 1); k < last; ++k) {
    const auto j = static_cast<typename Right::index>(element(A.columns, k));
    for (auto m = B.row_at(j), end = B.row_at(j + 1); m < end; ++m) visit(k, m);
  }
}

// Maps the columns of one row at a time to their places. A slot belongs to the row that last
// claimed it, so nothing is cleared between rows.
template <class Index>
class row_table {
 public:
  struct slot {
    Index row, column, place;
  };

  static std::size_t slots_for(std::size_t columns) { return std::size_t{2} << bit_width(columns); }

  // Only as much of the table is used as the row needs, so that it stays in the cache.
  row_table(slot* slots, std::size_t row, std::size_t most_columns)
      : slots_(slots), row_(static_cast<Index>(row)), mask_(slots_for(most_columns) - 1) {}

  // Returns the column's slot, whose `place` is -1 if the column is new.
  slot& find(Index column) const {
    // Neighbouring columns get neighbouring slots, in runs that are scattered.
    std::size_t at =
        (static_cast<std::uint64_t>(column >> 2) * 0x9E3779B97F4A7C15 >> 30) + (column & 3);
    for (;; ++at) {
      slot& found = slots_[at & mask_];
      if (found.row != row_) return found = {row_, column, -1};
      if (found.column == column) return found;
    }
  }

 private:
  slot* slots_;
  Index row_;
  std::size_t mask_;
};

// A buffer for each thread's row, taken before the threads start so that none of them can throw.
template <class T>
class thread_rooms {
 public:
  thread_rooms(const cpu_context& context, std::size_t rows, std::size_t size)
      : workers_(rows < 4 * rows_per_turn || context.threads() == 1
                     ? 1
                     : larger<std::size_t>(context.threads(), 4)),
        size_(size),
        rooms_(context, checked_product("cusp::multiply", workers_, size)) {}

  // Calls work(worker, row) for every row, after filling each worker's buffer with `blank`.
  template <class Work>
  void for_each_row(const cpu_context& context, std::size_t rows, T blank, Work work) const {
    std::atomic<std::size_t> next{0};
    context.for_each_chunk(workers_, [&](std::size_t worker) {
      std::fill_n(of(worker), size_, blank);
      for (std::size_t first = 0; (first = next.fetch_add(rows_per_turn)) < rows;) {
        for (std::size_t row = first; row < smaller(rows, first + rows_per_turn); ++row)
          work(worker, row);
      }
    });
  }

  T* of(std::size_t worker) const { return rooms_.data() + worker * size_; }

 private:
  static constexpr std::size_t rows_per_turn = 32;
  std::size_t workers_, size_;
  scratch<T, cpu_context> rooms_;
};

template <class Left, class Right, class I>
class symbolic_phase<cpu_context, Left, Right, I> {
  using Index = work_index_t<const typename Left::index*, const typename Right::index*, const I*>;
  using table = row_table<Index>;

 public:
  symbolic_phase(const cpu_context& context, const Left& A, const Right& B, std::size_t num_cols,
                 std::int64_t, std::int64_t* offsets)
      : context_(context),
        A_(A),
        B_(B),
        offsets_(offsets),
        rooms_(context, A.num_rows, table::slots_for(bound_rows(num_cols))) {
    rooms_.for_each_row(context, A.num_rows, {-1, 0, 0}, [&](std::size_t worker, std::size_t row) {
      offsets[row] =
          for_each_column(table(rooms_.of(worker), row, offsets[row]), row, [](Index, Index) {});
    });
  }

  static bool left_rows_out() { return false; }

  void write_columns(I* columns) const {
    rooms_.for_each_row(
        context_, A_.num_rows, {-1, 0, 0}, [&](std::size_t worker, std::size_t row) {
          I* own = columns + offsets_[row];
          const Index count = for_each_column(
              table(rooms_.of(worker), row, offsets_[row + 1] - offsets_[row]), row,
              [&](Index place, Index column) { own[place] = static_cast<I>(column); });
          std::sort(own, own + count);
        });
  }

 private:
  // Stores a bound on each row's count, and returns the largest.
  std::size_t bound_rows(std::size_t num_cols) const {
    const auto most = static_cast<std::int64_t>(smaller<std::size_t>(num_cols, B_.nnz));
    for_each_index(context_, A_.num_rows, [&](std::size_t row) {
      std::int64_t terms = 0;
      for (auto k = A_.row_at(row); k < A_.row_at(row + 1); ++k) {
        const auto j = static_cast<typename Right::index>(element(A_.columns, k));
        terms = smaller(most, terms + B_.row_at(j + 1) - B_.row_at(j));
      }
      offsets_[row] = terms;
    });
    return *std::max_element(offsets_, offsets_ + A_.num_rows);
  }

  template <class Visit>
  Index for_each_column(table seen, std::size_t row, Visit visit) const {
    Index count = 0;
    for_each_term(A_, B_, row, [&](auto, auto m) {
      auto& slot = seen.find(static_cast<Index>(element(B_.columns, m)));
      if (slot.place < 0) visit(slot.place = count++, slot.column);
    });
    return count;
  }

  cpu_context context_;
  Left A_;
  Right B_;
  std::int64_t* offsets_;
  thread_rooms<typename table::slot> rooms_;
};

template <class Left, class Right, class I, class Term, class Step>
class numeric_phase<cpu_context, Left, Right, I, Term, Step> {
  using Index = work_index_t<const typename Left::index*, const typename Right::index*, const I*>;
  using Sum = typename Term::sum_type;
  using table = row_table<Index>;

 public:
  numeric_phase(const cpu_context& context, const Left& A, const Right& B, spgemm_extent extent,
                std::int64_t)
      : context_(context),
        A_(A),
        B_(B),
        tables_(context, A.num_rows, table::slots_for(extent.longest_row)),
        sums_(context, A.num_rows, extent.longest_row) {}

  void operator()(const I* offsets, const I* columns, Term term, Step step) const {
    tables_.for_each_row(
        context_, A_.num_rows, {-1, 0, 0}, [&](std::size_t worker, std::size_t row) {
          const auto first = static_cast<Index>(offsets[row]),
                     count = static_cast<Index>(offsets[row + 1]) - first;
          const table places(tables_.of(worker), row, count);
          Sum* sums = sums_.of(worker);
          for (Index i = 0; i < count; ++i) {
            places.find(static_cast<Index>(columns[first + i])).place = i;
            sums[i] = Sum{};
          }
          for_each_term(A_, B_, row, [&](auto k, auto m) {
            Sum& sum = sums[places.find(static_cast<Index>(element(B_.columns, m))).place];
            sum = sum + term(element(A_.values, k), element(B_.values, m));
          });
          for (Index i = 0; i < count; ++i) step(first + i, columns[first + i], sums[i]);
        });
  }

 private:
  cpu_context context_;
  Left A_;
  Right B_;
  thread_rooms<typename table::slot> tables_;
  thread_rooms<Sum> sums_;
};

CUSP_NAMESPACE_END
