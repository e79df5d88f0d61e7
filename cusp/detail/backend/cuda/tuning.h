// The shapes of the SpMV kernels, as measured best on an H100.
#pragma once

#include <cusp/detail/backend/range.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// `batch` is the entries a thread holds, and `resident` the threads a multiprocessor should run.
// Together they keep enough loads in flight without spilling registers.
template <class Index, class Value, class Sum>
struct csr_tuning {
  static constexpr std::size_t value_bytes = larger(sizeof(Value), sizeof(Sum));
  static constexpr int threads = 256;
  static constexpr int batch = value_bytes > 8 ? 4 : value_bytes + sizeof(Index) > 8 ? 8 : 12;
  static constexpr int resident = value_bytes > 8 || sizeof(Index) > 4 ? 1024 : 1280;
  static constexpr int search_threads = 128;
  // There is at most one wave of helper blocks, and each takes at least fewest_rows rows.
  static constexpr int helpers = 512;
  static constexpr int fewest_rows = 1024;
};

// Tiles are coded before the type of x is known, so their size depends on the matrix alone. A block
// that ends with a sum idles longer, and more blocks hide that.
template <class Index, class Value, class Sum = Value, bool IsSummed = false>
struct coded_tuning : csr_tuning<Index, Value, Sum> {
  static constexpr int batch = sizeof(Value) > 8 ? 4 : 8;
  static constexpr int plain = csr_tuning<Index, Value, Sum>::resident;
  static constexpr int resident = sizeof(Sum) > 8 && batch > 4 ? 512
                                  : IsSummed&& plain > 1024    ? 1536
                                                               : plain;
};

// A share is less than a tile, so that most blocks' last rows end within their tiles. The smallest
// matrices have smaller ones, so as to use more multiprocessors.
struct small_tuning {
  static constexpr int threads = 256, batch = 8, cluster = 8;
  static constexpr std::size_t largest_sum = 16;  // A tile of them must fit in shared memory.
  static constexpr int share = 1792, short_share = 768, most_work_in_short_shares = 200'000;
};

template <class Index, class Value, class Sum, bool IsSummed>
struct jagged_tuning {
  static constexpr bool is_wide = sizeof(Sum) > 8 || sizeof(Index) > 4;
  static constexpr int threads = 256;
  static constexpr int batch = is_wide ? 4 : IsSummed ? 6 : sizeof(Value) > 4 ? 4 : 5;
  static constexpr int resident = is_wide ? 1024 : IsSummed ? 1280 : 1536;
};

// A chunk is `batches_per_chunk` batches for each team of a thread block.
struct bsr_tuning {
  static constexpr int threads = 256, batches_per_chunk = 8, most_turns = 4;
  template <class Value, class X>
  static constexpr int batch = sizeof(Value) + sizeof(X) > 16 ? 4 : 9;
  template <class Sum>
  static constexpr int resident = sizeof(Sum) > 8 ? 768 : 1280;
};

template <class Value, class X>
struct slice_tuning {
  static constexpr int threads = 128;
  static constexpr int batch = sizeof(X) > 32 ? 2 : sizeof(Value) + sizeof(X) > 16 ? 4 : 8;
  static constexpr int resident = sizeof(X) > 16 ? 768 : 1024;
};

// Slices that are not mirrored mostly wait for their few loads, so more warps beat larger batches.
// Pieces that share their values need fewer registers, and so go in larger ones.
template <class Index, class Value, class X>
struct plain_slice_tuning : slice_tuning<Value, X> {
  using base = slice_tuning<Value, X>;
  static constexpr bool is_narrow = base::batch == 8 && sizeof(X) <= 8 && sizeof(Index) <= 4;
  static constexpr int batch = is_narrow ? 4 : base::batch;
  static constexpr int resident = is_narrow ? 1536 : base::resident;
  static constexpr int shared_batch = base::batch, short_batch = is_narrow ? 5 : shared_batch;
  static constexpr int longest_run = 4;  // The slices that one warp takes.
};

// An odd batch keeps the transposition through shared memory free of bank conflicts.
template <class Index, class Value, class Sum>
struct coo_tuning {
  static constexpr std::size_t value_bytes = larger(sizeof(Value), sizeof(Sum));
  static constexpr int threads = value_bytes > 4 ? 128 : 256;
  static constexpr int batch = value_bytes > 8 || sizeof(Index) > 4 ? 5 : value_bytes > 4 ? 7 : 9;
  static constexpr int resident = 1024;
};

CUSP_NAMESPACE_END
