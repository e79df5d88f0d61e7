// SpGEMM on the CPU, after Gustavson, "Two fast algorithms for sparse matrices" (1978). Threads
// take rows, each with a marker and a sum for every column.
#pragma once

#include <cusp/detail/backend/cpu/column_sort.h>
#include <cusp/detail/backend/cpu/elements.h>
#include <cusp/detail/backend/scratch.h>
#include <cusp/detail/backend/sparse_arrays.h>

#include <atomic>

CUSP_NAMESPACE_BEGIN_IN(detail)

// B's columns as places in dense arrays. If there are more columns than entries, only those in use
// get a place, so that the arrays are never longer than the operands.
template <class Index>
class column_places {
 public:
  template <class Right>
  column_places(const cpu_context& context, const Right& B, std::size_t num_cols,
                std::size_t operand_entries)
      : count_(num_cols) {
    const bool renumbers = num_cols > operand_entries;
    if constexpr (std::is_same_v<decltype(B.columns), const Index*>) {
      places_ = B.columns;
      if (!renumbers) return;
    }
    copy_ = {context, static_cast<std::size_t>(B.nnz)};
    places_ = copy_.data();
    for_each_index(context, copy_.size(), [&](std::size_t m) {
      copy_.data()[m] = static_cast<Index>(element(B.columns, m));
    });
    if (!renumbers) return;
    used_ = {context, copy_.size()};
    std::copy(copy_.begin(), copy_.end(), used_.begin());
    std::sort(used_.begin(), used_.end());
    count_ = std::unique(used_.begin(), used_.end()) - used_.begin();
    for_each_index(context, copy_.size(), [&](std::size_t m) {
      Index& place = copy_.data()[m];
      place = static_cast<Index>(std::lower_bound(used_.data(), used_.data() + count_, place) -
                                 used_.data());
    });
  }

  std::size_t count() const { return count_; }
  const Index* of_entries() const { return places_; }
  bool are_columns() const { return used_.size() == 0; }
  Index column_at(Index place) const { return are_columns() ? place : used_.data()[place]; }

 private:
  std::size_t count_;
  const Index* places_ = nullptr;
  scratch<Index, cpu_context> copy_, used_;
};

// An array for each worker, taken before the threads start so that none of them can throw.
template <class T>
class worker_arrays {
 public:
  worker_arrays(const cpu_context& context, std::size_t workers, std::size_t size)
      : size_(size), all_(context, checked_product("cusp::multiply", workers, size)) {}

  T* of(std::size_t worker) const { return all_.data() + worker * size_; }
  void fill(std::size_t worker, const T& value) const { std::fill_n(of(worker), size_, value); }

 private:
  std::size_t size_;
  scratch<T, cpu_context> all_;
};

// The rows of A B, shared among workers.
template <class Left, class Right, class Index>
class product_rows {
 public:
  product_rows(const cpu_context& context, const Left& A, const Right& B, std::size_t num_cols)
      : A(A),
        B(B),
        places(context, B, num_cols, operand_entries()),
        workers(count_workers(context)),
        context_(context),
        markers_(context, workers, places.count()),
        found_(context, workers, places.count() + 1),
        bitmaps_(context, workers, column_sort::words_for(places.count())) {}

  // Calls start(worker) for each worker, and then work(worker, row) for each of its rows.
  template <class Start, class Work>
  void for_each_row(Start start, Work work) const {
    const auto rows = static_cast<std::size_t>(A.num_rows);
    std::atomic<std::size_t> next{0};
    context_.for_each_chunk(workers, [&](std::size_t worker) {
      markers_.fill(worker, -1);
      bitmaps_.fill(worker, 0);
      start(worker);
      for (std::size_t first = 0; (first = next.fetch_add(rows_per_turn)) < rows;) {
        for (std::size_t row = first; row < smaller(rows, first + rows_per_turn); ++row)
          work(worker, static_cast<Index>(row));
      }
    });
  }

  // Calls visit(m, its place) for each entry m of B that makes a term of the row, where `visit` is
  // what visitor_for(A's entry) gives. It reads no value, since a pattern has none.
  template <class VisitorFor>
  void for_each_term(Index row, VisitorFor visitor_for) const {
    const Index* const place = places.of_entries();
    const auto i = static_cast<typename Left::index>(row);
    for (auto k = A.row_at(i), last = A.row_at(i + 1); k < last; ++k) {
      const auto j = static_cast<typename Right::index>(element(A.columns, k));
      const auto visit = visitor_for(k);
      for (auto m = B.row_at(j), end = B.row_at(j + 1); m < end; ++m) visit(m, place[m]);
    }
  }

  // Whether the worker's last row had the same columns in A, and so in the product. The rows of a
  // node with several unknowns often do.
  bool repeats_last_row(Index row) const {
    if (row % rows_per_turn == 0) return false;
    const auto i = static_cast<typename Left::index>(row);
    const auto before = A.row_at(i - 1), first = A.row_at(i), length = first - before;
    if (A.row_at(i + 1) - first != length) return false;
    for (auto k = before; k < first; ++k) {
      if (element(A.columns, k) != element(A.columns, k + length)) return false;
    }
    return true;
  }

  Index count_columns(std::size_t worker, Index row) const {
    Index* const last_row_at = markers_.of(worker);
    Index count = 0;
    for_each_term(row, [&](auto) {
      return [&](auto, Index place) {
        count += std::exchange(last_row_at[place], row) != row ? 1 : 0;
      };
    });
    return count;
  }

  // Visits the terms as for_each_term does, and returns the places that they fell on, in order.
  template <class VisitorFor>
  range<Index*> find_places(std::size_t worker, Index row, std::size_t known_count,
                            VisitorFor visitor_for) const {
    Index* const last_row_at = markers_.of(worker);
    Index* const found = found_.of(worker);
    if (repeats_last_row(row)) {
      for_each_term(row, visitor_for);
      return {found, known_count};
    }
    std::size_t count = 0;
    for_each_term(row, [&](auto k) {
      return [&, visit = visitor_for(k)](auto m, Index place) {
        found[count] = place;  // Storing it in any case spares a branch that is hard to predict.
        count += std::exchange(last_row_at[place], row) != row ? 1 : 0;
        visit(m, place);
      };
    });
    column_sort(bitmaps_.of(worker), places.count()).sort(found, count);
    return {found, count};
  }

  const Left A;
  const Right B;
  const column_places<Index> places;
  const std::size_t workers;

 private:
  static constexpr std::size_t rows_per_turn = 32;

  std::size_t operand_entries() const { return static_cast<std::size_t>(A.nnz) + B.nnz; }

  // The workers' arrays together stay within a multiple of the operands' size.
  std::size_t count_workers(const cpu_context& context) const {
    constexpr std::size_t places_per_entry = 8, fewest_that_wake_threads = 4;
    if (static_cast<std::size_t>(A.num_rows) < 4 * rows_per_turn || context.threads() == 1)
      return 1;
    const std::size_t affordable = places_per_entry * operand_entries() / (places.count() + 1);
    return larger(fewest_that_wake_threads, smaller(context.threads(), affordable));
  }

  cpu_context context_;
  worker_arrays<Index> markers_, found_;
  worker_arrays<std::uint64_t> bitmaps_;
};

template <class Left, class Right, class I>
class symbolic_phase<cpu_context, Left, Right, I> {
  using Index = product_index_t<Left, Right, I>;

 public:
  symbolic_phase(const cpu_context& context, const Left& A, const Right& B,
                 const spgemm_facts& facts, std::int64_t* offsets)
      : rows_(context, A, B, facts.num_cols), offsets_(offsets) {
    rows_.for_each_row([](std::size_t) {},
                       [&](std::size_t worker, Index row) {
                         offsets[row] = rows_.repeats_last_row(row)
                                            ? offsets[row - 1]
                                            : rows_.count_columns(worker, row);
                       });
  }

  void write_columns(I* columns, columns_wanted wanted) const {
    if (wanted == columns_wanted::for_numeric_phase) return;
    rows_.for_each_row(
        [](std::size_t) {},
        [&](std::size_t worker, Index row) {
          I* next = columns + offsets_[row];
          for (const Index place : rows_.find_places(worker, row, offsets_[row + 1] - offsets_[row],
                                                     [](auto) { return [](auto, Index) {}; }))
            *next++ = static_cast<I>(rows_.places.column_at(place));
        });
  }

 private:
  product_rows<Left, Right, Index> rows_;
  const std::int64_t* offsets_;
};

template <class Left, class Right, class I, class Term, class Step>
class numeric_phase<cpu_context, Left, Right, I, Term, Step> {
  using Index = product_index_t<Left, Right, I>;
  using Sum = typename Term::sum_type;

 public:
  numeric_phase(const cpu_context& context, const Left& A, const Right& B,
                const spgemm_facts& facts)
      : rows_(context, A, B, facts.num_cols), sums_(context, rows_.workers, rows_.places.count()) {}

  void operator()(const I* offsets, const I* columns, Term term, Step step) const {
    const bool knows_places = step.columns != columns && rows_.places.are_columns();
    const auto clear_sums = [&](std::size_t worker) { sums_.fill(worker, Sum{}); };
    rows_.for_each_row(clear_sums, [&](std::size_t worker, Index row) {
      Sum* const sums = sums_.of(worker);
      const auto add = [sums, term, left = rows_.A.values, right = rows_.B.values](auto entry) {
        const typename Left::value_type a = element(left, entry);
        return [sums, term, right, a](auto m, Index place) {
          sums[place] = sums[place] + term(a, element(right, m));
        };
      };
      auto k = static_cast<Index>(offsets[row]);
      if (knows_places) {
        rows_.for_each_term(row, add);
        for (const auto last = static_cast<Index>(offsets[row + 1]); k < last; ++k)
          step(k, columns[k], std::exchange(sums[columns[k]], Sum{}));
      } else {
        for (const Index place :
             rows_.find_places(worker, row, offsets[row + 1] - offsets[row], add))
          step(k++, static_cast<I>(rows_.places.column_at(place)),
               std::exchange(sums[place], Sum{}));
      }
    });
  }

 private:
  product_rows<Left, Right, Index> rows_;
  worker_arrays<Sum> sums_;
};

CUSP_NAMESPACE_END
