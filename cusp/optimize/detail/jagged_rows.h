// A copy of a CSR matrix in the GPU's jagged slices.
#pragma once

#include <cusp/detail/backend/cuda/jagged_spmv.h>
#include <cusp/detail/backend/plan_array.h>
#include <cusp/optimize/detail/row_lengths.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Whether a thread for each row would keep the GPU busy, and none would outlast the others by far.
template <class Matrix>
bool suits_row_threads(const Matrix& A, const row_lengths& lengths) {
  const auto rows = static_cast<std::size_t>(A.num_rows), nnz = static_cast<std::size_t>(A.nnz);
  return rows >= 50'000 && lengths.padded <= 2 * (nnz + rows) &&
         lengths.longest <= 64 + nnz / 65'536;
}

// Whether jagged slices would also beat tiles, which balance short or uneven rows better.
template <class Matrix>
bool suits_jagged_slices(const Matrix& A, const row_lengths& lengths) {
  return suits_row_threads(A, lengths) && A.nnz / 4 >= A.num_rows &&
         4 * lengths.padded <= 7 * static_cast<std::size_t>(A.nnz);
}

struct count_paged_step {
  const int* pages;
  __host__ __device__ std::size_t operator()(std::size_t slice) const {
    return pages[slice * pages_per_slice] != no_page ? 1 : 0;
  }
};

template <class I, class Value>
class jagged_rows {
  using source = raw_rows<I, Value>;

 public:
  jagged_rows() = default;

  // A's offsets run from 0 to its nnz. What is kept comes from `memory`.
  jagged_rows(const cuda_context& context, const cuda_context& memory, const source& A)
      : pages_(memory, divide_up(A.num_rows, warp_size) * pages_per_slice),
        columns_(memory, A.nnz),
        values_(memory, A.nnz) {
    write(context, A, pages_.data());
    paged_ = sum_elements(context, count_paged_step{pages_.data()}, reads(positions(slices())));
  }

  void update_values(const cuda_context& context, const source& A) { write(context, A, nullptr); }

  bool empty() const { return pages_.size() == 0; }

  double share_with_pages() const { return paged_ / larger(1.0, static_cast<double>(slices())); }

  // It reads A's offsets. If this is empty, it is A itself.
  jagged_arrays<I, Value> arrays(const source& A) const {
    if (empty()) return {A, nullptr};
    return {{A.rows, columns_.data(), values_.data(), A.num_rows, A.nnz}, pages_.data()};
  }

 private:
  std::size_t slices() const { return pages_.size() / pages_per_slice; }

  void write(const cuda_context& context, const source& A, int* pages) {
    for_each_index(context, slices() * warp_size,
                   write_jagged_row<I, Value>{A, pages, columns_.data(), values_.data()});
  }

  plan_array<int, cuda_context> pages_;
  plan_array<I, cuda_context> columns_;
  plan_array<Value, cuda_context> values_;
  std::size_t paged_ = 0;
};

CUSP_NAMESPACE_END
