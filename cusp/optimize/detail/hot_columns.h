// Finds a matrix's hot columns, and codes its entries for hot_spmv.
#pragma once

#include <cusp/detail/backend/cuda/hot_spmv.h>
#include <cusp/detail/backend/select.h>
#include <cusp/optimize/detail/panels.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// One entry in this many is counted.
constexpr int entries_per_sample = 16;

template <class I>
struct count_sampled_column {
  const I* columns;
  int* counts;

  __device__ void operator()(std::size_t sample) const {
    atomicAdd(counts + columns[sample * entries_per_sample + mix_bits(sample) % entries_per_sample],
              1);
  }
};

// The columns that have at least `least` samples, and those samples.
struct count_hot_step {
  int least;
  __host__ __device__ two_sums<int, int> operator()(int count) const {
    return count >= least ? two_sums{1, count} : two_sums{0, 0};
  }
};

struct is_hot_column {
  const int* counts;
  int least;
  __host__ __device__ bool operator()(std::size_t j) const { return counts[j] >= least; }
};

template <class I>
struct code_of_entry {
  const I* columns;
  std::ptrdiff_t nnz;
  const int* hot_before;

  __host__ __device__ unsigned operator()(std::ptrdiff_t k) const {
    if (k >= nnz) return is_hot;
    const auto column = static_cast<unsigned>(columns[k]);
    const int place = hot_before[column];
    return (place != hot_before[column + 1] ? is_hot | place : column) |
           ((k + 1) % hot_tuning::run == 0 ? ends_part : 0);
  }
};

template <class I>
struct count_parts {
  const I* offsets;

  __host__ __device__ int operator()(std::size_t row) const {
    const auto first = static_cast<int>(offsets[row]), last = static_cast<int>(offsets[row + 1]);
    return first == last ? 0 : (last - 1) / hot_tuning::run - first / hot_tuning::run + 1;
  }
};

// Marks a row's last entry, and tells each run that begins in the row its first part.
template <class I>
struct mark_parts {
  const I* offsets;
  const int* parts_before;
  unsigned* codes;
  int* first_parts;

  __device__ void operator()(std::size_t row) const {
    const auto first = static_cast<int>(offsets[row]), last = static_cast<int>(offsets[row + 1]);
    if (first == last) return;
    codes[last - 1] |= ends_part;
    for (int run = (first + hot_tuning::run - 1) / hot_tuning::run; run * hot_tuning::run < last;
         ++run)
      first_parts[run] = parts_before[row] + run - first / hot_tuning::run;
  }
};

template <class Index, class Sum, class Epilogue>
struct finish_hot_row : Epilogue {
  const Sum* parts;

  CUSP_HOST_DEVICE auto operator()(std::size_t row, int first, int last) const {
    Sum sum{};
    for (int part = first; part < last; ++part) sum = sum + parts[part];
    return Epilogue::operator()(static_cast<Index>(row), sum);
  }
};

template <class I, class Value>
class hot_columns {
  using source = raw_rows<I, Value>;

 public:
  hot_columns() = default;

  // It stays empty if that would not pay. What is kept comes from `memory`.
  hot_columns(const cuda_context& context, const cuda_context& memory, const source& A,
              std::size_t num_cols, std::size_t longest_row) {
    constexpr std::size_t fewest_entries = 4'000'000, most = is_hot;
    const auto nnz = static_cast<std::size_t>(A.nnz);
    // One thread adds a row's parts.
    if (nnz < fewest_entries || larger<std::size_t>(nnz, A.num_rows) > most || num_cols > nnz ||
        longest_row > nnz / 64 || !is_scattered(context, A))
      return;
    const auto counts = zeroed<int>(context, num_cols);
    const auto samples = static_cast<int>(nnz / entries_per_sample);
    for_each_index(context, samples, count_sampled_column<I>{A.columns, counts.data()});
    const auto hot_from = [&](int least) {
      return sum_elements(context, count_hot_step{least}, reads(counts));
    };
    const auto room =
        static_cast<int>(room_for_hot_columns<I>() / larger(sizeof(Value), sizeof(double)));
    // Fewer samples could be chance.
    const int least = bisect(4, larger(4, samples / room + 1),
                             [&](int count) { return hot_from(count).first > room; });
    if (hot_from(least).second < samples / 4) return;
    code(context, memory, A, is_hot_column{counts.data(), least}, num_cols);
  }

  std::size_t size() const { return list_.size(); }

  // Whether shared memory has room for that many elements of x.
  template <class X>
  bool serves(const source& A) const {
    return size() != 0 && size() * sizeof(iterator_value_t<X>) <= room_for_hot_columns<I>() &&
           reinterpret_cast<std::uintptr_t>(A.values) % sizeof(uint4) == 0;
  }

  template <class Sum, class X, class Epilogue>
  void multiply(const cuda_context& context, const source& A, X x, Epilogue epilogue) const {
    const auto hot_x = scratch_copy<iterator_value_t<X>>(
        context, tabulated(size(), gather_at<X, const int*>{x, list_.data()}));
    const auto parts = make_scratch<Sum>(context, parts_);
    hot_spmv(context,
             hot_arrays<Value>{codes_.data(), A.values, first_parts_.data(),
                               static_cast<int>(A.nnz), static_cast<int>(size())},
             x, hot_x.data(), times<Sum>{}, parts.data());
    for_each_element(context,
                     finish_hot_row<typename source::index, Sum, Epilogue>{epilogue, parts.data()},
                     reads(positions(A.num_rows)), reads(all_but_last(parts_before_)),
                     reads(all_but_first(parts_before_)));
  }

 private:
  void code(const cuda_context& context, const cuda_context& memory, const source& A,
            is_hot_column is_listed, std::size_t num_cols) {
    const std::size_t runs = divide_up(A.nnz, hot_tuning::run);
    const auto hot_before = offsets_from_counts<int>(context, num_cols, is_listed);
    const auto counted = offsets_from_counts<int>(context, A.num_rows, count_parts<I>{A.rows});
    list_ = {memory, hot_before.total};
    codes_ = {memory, runs * hot_tuning::run};
    first_parts_ = {memory, runs};
    parts_before_ = {memory, counted.offsets.size()};
    parts_ = counted.total;
    for_each_index(context, num_cols,
                   store_selected<int>{hot_before.offsets.data(), num_cols, list_.data()});
    copy_elements(
        context,
        tabulated(codes_.size(), code_of_entry<I>{A.columns, A.nnz, hot_before.offsets.data()}),
        codes_);
    copy_elements(context, counted.offsets, parts_before_);
    for_each_index(context, A.num_rows,
                   mark_parts<I>{A.rows, parts_before_.data(), codes_.data(), first_parts_.data()});
  }

  plan_array<int, cuda_context> list_, parts_before_, first_parts_;
  plan_array<unsigned, cuda_context> codes_;
  std::size_t parts_ = 0;
};

CUSP_NAMESPACE_END
