// A sparse matrix for repeated SpMV on the CPU, after SELL-C-sigma of Kreutzer et al. (2014).
//
// CSR mispredicts the end of most short rows. Here the rows of each *window* are sorted by length,
// and *groups* of them are multiplied in step. A group's shorter rows are padded with zeros, so an
// infinite element of x may spoil rows that do not read it: this suits only a preconditioner.
#pragma once

#include <cusp/detail/backend/cpu/csr_spmv.h>
#include <cusp/detail/backend/cpu/wide_vectors.h>
#include <cusp/detail/backend/plan_array.h>
#include <cusp/detail/backend/scan.h>

#include <array>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class I, class Value>
class row_groups {
 public:
  static constexpr std::size_t window_rows = 256;

  row_groups() = default;

  // It stores convert(value). The rows fall into `sets`, by set_of(row), which share no group.
  template <class V, class Convert, class SetOf>
  row_groups(const cpu_context& context, const raw_rows<I, V>& A, Convert convert, std::size_t sets,
             SetOf set_of)
      : num_rows_(A.num_rows),
        sets_(sets),
        parts_(persistent(context), divide_up(num_rows_, window_rows) * sets),
        starts_(persistent(context), parts_.size() + 1),
        order_(persistent(context), num_rows_),
        lengths_(persistent(context), num_rows_) {
    for_each_window(context, [&](std::size_t w) { plan_window(A, w, set_of); });
    starts_.data()[parts_.size()] = 0;
    exclusive_sum(context, starts_.data(), starts_.size());
    columns_ = {persistent(context), starts_.data()[parts_.size()]};
    values_ = {persistent(context), columns_.size()};
    for_each_window(context, [&](std::size_t w) {
      for (std::size_t p = w * sets_; p < (w + 1) * sets_; ++p) fill_part(A, convert, p);
    });
  }

  bool empty() const { return num_rows_ == 0; }

  // Calls use(first_row, count, sums) with each window's part of A x. A set's sums are left at zero
  // if skips(row) holds for one of its rows.
  template <class V, class Skips, class Use>
  void multiply(const cpu_context& context, const V* x, Skips skips, Use use) const {
    for_each_window(context, [&](std::size_t w) {
      const std::size_t first = w * window_rows;
      std::array<V, window_rows> sums;
      if (sets_ != 1) sums.fill(V{});
      for (std::size_t p = w * sets_; p < (w + 1) * sets_; ++p) {
        const part own = parts_.data()[p];
        if (own.first == own.last || (sets_ != 1 && skips(first + rows_of(p)[0]))) continue;
        with_wide_vectors([&] { multiply_part(p, x, sums.data()); });
      }
      use(first, smaller(window_rows, num_rows_ - first), sums.data());
    });
  }

 private:
  static constexpr std::size_t lanes = 8;
  using place = std::uint8_t;  // Of a row in its window.

  // The rows of one set in one window, as a range of its order: the groups, and then single rows.
  struct part {
    std::uint16_t first, groups, last;

    std::size_t singles() const { return last - first - lanes * groups; }
  };

  const place* rows_of(std::size_t p) const {
    return order_.data() + p / sets_ * window_rows + parts_.data()[p].first;
  }

  // One for each group, and then one for each single row.
  const I* lengths_of(std::size_t p) const {
    return lengths_.data() + (rows_of(p) - order_.data());
  }

  template <class Work>
  void for_each_window(const cpu_context& context, Work work) const {
    constexpr std::size_t per_chunk = 4;
    const std::size_t windows = divide_up(num_rows_, window_rows);
    context.for_each_chunk(divide_up(windows, per_chunk), [&](std::size_t chunk) {
      for (std::size_t w = chunk * per_chunk; w < smaller(windows, (chunk + 1) * per_chunk); ++w)
        work(w);
    });
  }

  // A counting sort by set and length. Long rows share a key, and then are mostly left single.
  template <class V, class SetOf>
  void plan_window(const raw_rows<I, V>& A, std::size_t w, SetOf set_of) {
    constexpr std::size_t keys_per_set = 128, most_sets = 2;
    const std::size_t first = w * window_rows;
    const std::size_t count = smaller(window_rows, num_rows_ - first);
    const I* const offsets = A.rows + first;
    std::array<std::uint16_t, window_rows> keys;
    std::array<std::uint16_t, most_sets * keys_per_set + 1> next = {};
    for (std::size_t r = 0; r < count; ++r) {
      keys[r] = set_of(first + r) * keys_per_set +
                smaller<std::size_t>(offsets[r + 1] - offsets[r], keys_per_set - 1);
      ++next[keys[r] + 1];
    }
    std::partial_sum(next.begin(), next.begin() + sets_ * keys_per_set + 1, next.begin());
    for (std::size_t set = 0; set < sets_; ++set)
      parts_.data()[w * sets_ + set] = {next[set * keys_per_set], 0,
                                        next[(set + 1) * keys_per_set]};
    for (std::size_t r = 0; r < count; ++r)
      order_.data()[first + next[keys[r]]++] = static_cast<place>(r);
    for (std::size_t p = w * sets_; p < (w + 1) * sets_; ++p) plan_part(offsets, p);
  }

  // Takes groups from the shortest rows on, for as long as their padding is small.
  void plan_part(const I* offsets, std::size_t p) {
    part& own = parts_.data()[p];
    const place* rows = rows_of(p);
    I* lengths = lengths_.data() + (rows - order_.data());
    const auto length_of = [=](place r) -> std::size_t { return offsets[r + 1] - offsets[r]; };
    std::size_t entries = 0;
    for (; own.singles() >= lanes; ++own.groups, rows += lanes) {
      std::size_t longest = 0, sum = 0;
      for (const place r : range{rows, lanes}) {
        longest = larger(longest, length_of(r));
        sum += length_of(r);
      }
      if (lanes * longest > 3 * sum / 2 + 2 * lanes) break;
      *lengths++ = static_cast<I>(longest);
      entries += lanes * longest;
    }
    for (const place r : range{rows, own.singles()}) {
      *lengths++ = static_cast<I>(length_of(r));
      entries += length_of(r);
    }
    starts_.data()[p] = entries;
  }

  template <class V, class Convert>
  void fill_part(const raw_rows<I, V>& A, Convert convert, std::size_t p) {
    const I* const offsets = A.rows + p / sets_ * window_rows;
    const place* row = rows_of(p);
    const I* length = lengths_of(p);
    I* columns = columns_.data() + starts_.data()[p];
    Value* values = values_.data() + starts_.data()[p];
    const auto fill = [&](std::size_t width) {
      const std::size_t end = width * *length++;
      for (std::size_t lane = 0; lane < width; ++lane, ++row) {
        std::size_t to = lane;
        for (I k = offsets[*row], last = offsets[*row + 1]; k < last; ++k, to += width) {
          columns[to] = A.columns[k];
          values[to] = convert(A.values[k]);
        }
        for (; to < end; to += width) {
          columns[to] = to == lane ? 0 : columns[lane];
          values[to] = Value{};
        }
      }
      columns += end;
      values += end;
    };
    const part own = parts_.data()[p];
    for (std::size_t group = 0; group < own.groups; ++group) fill(lanes);
    for (std::size_t single = 0; single < own.singles(); ++single) fill(1);
  }

  // Calls store(sum) for each lane in turn.
  template <class V, class Store>
  static void multiply_group(const I* columns, const Value* values, std::size_t entries, const V* x,
                             Store store) {
    if constexpr (std::is_same_v<V, double>) {
      // The compilers do not find these vectors by themselves.
      using four = double __attribute__((vector_size(32)));
      four sums[lanes / 4] = {};
      for (const I* const end = columns + entries; columns != end;) {
        constexpr int ahead = 512;
        __builtin_prefetch(columns + ahead);
        __builtin_prefetch(values + ahead);
        for (four& sum : sums) {
          sum += four{values[0], values[1], values[2], values[3]} *
                 four{x[columns[0]], x[columns[1]], x[columns[2]], x[columns[3]]};
          columns += 4;
          values += 4;
        }
      }
      for (std::size_t lane = 0; lane < lanes; ++lane) store(sums[lane / 4][lane % 4]);
    } else {
      V sums[lanes] = {};
      for (std::size_t k = 0; k < entries; k += lanes) {
        for (std::size_t lane = 0; lane < lanes; ++lane)
          sums[lane] += times<V>{}(values[k + lane], x[columns[k + lane]]);
      }
      for (const V& sum : sums) store(sum);
    }
  }

  template <class V>
  void multiply_part(std::size_t p, const V* x, V* sums) const {
    const part own = parts_.data()[p];
    const place* row = rows_of(p);
    const I* length = lengths_of(p);
    const I* columns = columns_.data() + starts_.data()[p];
    const Value* values = values_.data() + starts_.data()[p];
    for (std::size_t group = 0; group < own.groups; ++group) {
      const std::size_t entries = lanes * *length++;
      multiply_group(columns, values, entries, x, [&](const V& sum) { sums[*row++] = sum; });
      columns += entries;
      values += entries;
    }
    for (const I entries : range{length, own.singles()}) {
      const raw_rows<I, Value> single{nullptr, columns, values, 0, 0};
      sums[*row++] = sum_of_entries(single, x, times<V>{}, I{0}, entries);
      columns += entries;
      values += entries;
    }
  }

  std::size_t num_rows_ = 0, sets_ = 1;
  plan_array<part, cpu_context> parts_;
  plan_array<std::size_t, cpu_context> starts_;  // Of each part's entries.
  plan_array<place, cpu_context> order_;
  plan_array<I, cpu_context> lengths_, columns_;
  plan_array<Value, cpu_context> values_;
};

CUSP_NAMESPACE_END
