// R A P on the CPU, in one pass: each row of R A is summed in the cache, multiplied by P, and
// forgotten. So it needs neither a symbolic phase nor the memory of A P.
#pragma once

#include <cusp/precond/amg/detail/operands.h>

#include <atomic>
#include <vector>

CUSP_NAMESPACE_BEGIN_IN(detail)

// One sparse row at a time, as a sum of multiples of a matrix's rows.
template <class I, class V>
class row_accumulator {
 public:
  struct slot {
    V sum;
    I last_row;  // The last that had this column.
  };

  // `slots` has an element for each column, and `found` one more.
  row_accumulator(slot* slots, I* found, std::size_t num_cols) : slots_(slots), found_(found) {
    std::fill_n(slots, num_cols, slot{V{}, I(-1)});
  }

  // Every sum of the last row must have been taken.
  void start(I row) {
    row_ = row;
    end_ = found_;
  }

  // Adds `factor` times row j of B, and returns its length.
  std::size_t add(V factor, const raw_rows<I, V>& B, I j) {
    const I row = row_;
    const I first = B.rows[j];
    const I last = B.rows[j + 1];
    for (I m = first; m < last; ++m) {
      const I column = B.columns[m];
      *end_ = column;  // Storing it in any case spares a branch that is hard to predict.
      end_ += std::exchange(slots_[column].last_row, row) != row ? 1 : 0;
      slots_[column].sum += factor * B.values[m];
    }
    return last - first;
  }

  range<I*> columns() const { return {found_, static_cast<std::size_t>(end_ - found_)}; }
  V take(I column) const { return std::exchange(slots_[column].sum, V{}); }

 private:
  slot* slots_;
  I *found_, *end_ = nullptr;
  I row_ = 0;
};

template <class I, class V>
class triple_product {
  using accumulator = row_accumulator<I, V>;

 public:
  // P has `num_cols` columns. It stops once (R A) P has over `most_terms` terms.
  triple_product(const cpu_context& context, const raw_rows<I, V>& R, const raw_rows<I, V>& A,
                 const raw_rows<I, V>& P, std::size_t num_cols, double most_terms)
      : R(R),
        A(A),
        P(P),
        num_cols_(num_cols),
        most_terms_(most_terms),
        turns_(divide_up(R.num_rows, rows_per_turn)),
        lengths_(context, R.num_rows + std::size_t{1}) {
    const auto middle = static_cast<std::size_t>(P.num_rows);
    // The workers' arrays together stay within a multiple of the matrix's size.
    const std::size_t affordable = 4 * static_cast<std::size_t>(A.nnz) / (middle + 1);
    const std::size_t workers =
        std::clamp<std::size_t>(smaller(affordable, turns_.size()), 1, context.threads());
    const worker_arrays<typename accumulator::slot> slots(context, workers, middle + num_cols);
    const worker_arrays<I> found(context, workers, middle + num_cols + 2);
    const worker_arrays<std::uint64_t> bitmaps(context, workers, column_sort::words_for(num_cols));
    const auto work = [&](std::size_t w) {
      bitmaps.fill(w, 0);
      take_turns({slots.of(w), found.of(w), middle},
                 {slots.of(w) + middle, found.of(w) + middle + 1, num_cols},
                 {bitmaps.of(w), num_cols});
    };
    context.for_each_chunk(workers, work, 2);
  }

  double terms() const { return static_cast<double>(terms_); }

  // Call it once, and only if the terms are within the limit.
  template <class Csr>
  void store(const cpu_context& context, Csr& coarse) {
    lengths_.data()[R.num_rows] = 0;
    exclusive_sum(context, lengths_.data(), lengths_.size());
    resize_unfilled(coarse, R.num_rows, num_cols_, lengths_.data()[R.num_rows]);
    copy_elements(context, lengths_, coarse.row_offsets);
    context.for_each_chunk(turns_.size(), [&](std::size_t t) {
      const std::size_t first = lengths_.data()[t * rows_per_turn];
      const auto& [columns, values] = turns_[t];
      std::copy(columns.begin(), columns.end(), raw_begin(coarse.column_indices) + first);
      std::copy(values.begin(), values.end(), raw_begin(coarse.values) + first);
    });
  }

 private:
  static constexpr std::size_t rows_per_turn = 128;

  struct entries {
    std::vector<I> columns;
    std::vector<V> values;
  };

  void take_turns(accumulator fine, accumulator coarse, column_sort sort) {
    entries made;
    while (terms() <= most_terms_) {
      const std::size_t t = next_turn_++;
      if (t >= turns_.size()) return;
      made.columns.clear();
      made.values.clear();
      const auto last = static_cast<I>(smaller<std::size_t>(R.num_rows, (t + 1) * rows_per_turn));
      std::size_t own_terms = 0;
      for (auto row = static_cast<I>(t * rows_per_turn); row < last; ++row) {
        own_terms += sum_row(row, fine, coarse);
        const range<I*> columns = coarse.columns();
        sort.sort(columns.first, columns.size());
        made.columns.insert(made.columns.end(), columns.begin(), columns.end());
        for (const I column : columns) made.values.push_back(coarse.take(column));
        lengths_.data()[row] = columns.size();
      }
      turns_[t] = made;
      terms_ += own_terms;
    }
  }

  // Leaves the row in `coarse`, and returns the terms that it has from P.
  std::size_t sum_row(I row, accumulator& fine, accumulator& coarse) const {
    constexpr int ahead = 8;  // A's rows lie far apart, in no order that the processor can foresee.
    fine.start(row);
    for (I k = R.rows[row], last = R.rows[row + 1]; k < last; ++k) {
      const I soon = A.rows[R.columns[smaller<std::int64_t>(k + std::int64_t{ahead}, R.nnz - 1)]];
      __builtin_prefetch(A.columns + soon);
      __builtin_prefetch(A.values + soon);
      fine.add(R.values[k], A, R.columns[k]);
    }
    coarse.start(row);
    std::size_t count = 0;
    for (const I j : fine.columns()) count += coarse.add(fine.take(j), P, j);
    return count;
  }

  raw_rows<I, V> R, A, P;
  std::size_t num_cols_;
  double most_terms_;
  std::vector<entries> turns_;
  scratch<std::size_t, cpu_context> lengths_;
  std::atomic<std::size_t> next_turn_{0}, terms_{0};
};

CUSP_NAMESPACE_END
