// A CSR matrix whose rows are runs of another one's entries.
#pragma once

#include <cusp/detail/backend/lanes.h>
#include <cusp/detail/backend/plan_array.h>
#include <cusp/detail/backend/row_offsets.h>
#include <cusp/detail/backend/scan.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Runs, class I>
struct store_run {
  Runs runs;
  std::size_t count;
  I *sources, *lengths;

  CUSP_HOST_DEVICE void operator()(std::size_t row) const {
    const auto run = row < count ? runs(row) : decltype(runs(row)){};
    sources[row] = static_cast<I>(run.first);
    lengths[row] = static_cast<I>(run.last - run.first);
  }
};

template <class I, class Value>
struct copy_run_entry {
  raw_rows<I, Value> A;
  const I *sources, *offsets;
  I* columns;  // Null if the columns are in place already.
  Value* values;

  CUSP_HOST_DEVICE void operator()(std::size_t row, std::size_t k) const {
    const std::size_t source = sources[row] + (k - offsets[row]);
    if (columns != nullptr) columns[k] = A.columns[source];
    values[k] = A.values[source];
  }
};

template <class Copy>
struct copy_run {
  Copy copy;
  CUSP_CALLS_ANYTHING
  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t row, Lanes lanes) const {
    for (auto k = copy.offsets[row] + lanes.member, last = copy.offsets[row + 1]; k < last;
         k += lanes.size)
      copy(row, k);
  }
};

// Rows that may be huge are copied by entries, which is even but slower.
template <class I, class Value, class Context, bool MayBeHuge = true>
class gathered_rows {
  using Matrix = raw_rows<I, Value>;
  using Index = typename Matrix::index;

 public:
  gathered_rows() = default;

  // Row r is the entry_run runs(r) of A, and together they have `entries` entries.
  template <class Runs>
  gathered_rows(const Context& context, const Context& memory, const Matrix& A, std::size_t rows,
                std::size_t entries, Runs runs)
      : sources_(memory, rows + 1),
        offsets_(memory, rows + 1),
        columns_(memory, entries),
        values_(memory, entries) {
    for_each_index(context, rows + 1,
                   store_run<Runs, I>{runs, rows, sources_.data(), offsets_.data()});
    exclusive_sum(context, offsets_.data(), rows + 1);
    update_values(context, A, columns_.data());
  }

  range<I*> columns() { return {columns_.data(), columns_.size()}; }

  void update_values(const Context& context, const Matrix& A, I* columns = nullptr) {
    const copy_run_entry<I, Value> copy{A, sources_.data(), offsets_.data(), columns,
                                        values_.data()};
    if constexpr (MayBeHuge) {
      for_each_entry(context, offsets_, values_.size(), copy);
    } else {
      for_each_row(context, arrays(), copy_run<copy_run_entry<I, Value>>{copy});
    }
  }

  Matrix arrays() const {
    return {offsets_.data(), columns_.data(), values_.data(),
            static_cast<Index>(larger<std::size_t>(offsets_.size(), 1) - 1),
            static_cast<Index>(values_.size())};
  }

 private:
  plan_array<I, Context> sources_, offsets_, columns_;
  plan_array<Value, Context> values_;
};

CUSP_NAMESPACE_END
