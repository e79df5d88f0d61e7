// The plan of a CSR SpMV: what a back end can work out once to multiply faster. The matrix is not
// kept: each call is given the same one again.
#pragma once

#include <cusp/detail/backend/plan_array.h>
#include <cusp/detail/backend/spmv.h>

#if CUSP_HAS_KERNELS
#  include <cusp/detail/backend/cuda/coded_tiles.h>

#  include <numeric>
#endif

CUSP_NAMESPACE_BEGIN_IN(detail)

// The longest row that a GPU kernel may give to one warp without keeping the others waiting.
constexpr std::size_t longest_short_row = 2048;

struct tile_census {
  std::size_t tiles = 0, with_pages = 0, with_dictionary = 0;

  CUSP_HOST_DEVICE tile_census operator+(const tile_census& other) const {
    return {tiles + other.tiles, with_pages + other.with_pages,
            with_dictionary + other.with_dictionary};
  }
  template <class Form>
  CUSP_HOST_DEVICE tile_census operator()(Form form) const {
    return {1, form.has_pages, form.has_dictionary};
  }
};

// The CPU prepares nothing.
template <class Matrix, class Context>
class csr_spmv_plan {
 public:
  void search(const Context&, const Context&, const Matrix&) {}
  void encode(const Context&, const Context&, const Matrix&) {}
  void encode_values(const Context&, const Matrix&) {}
  tile_census census() const { return {}; }

  Matrix applied_to(const Matrix& A) const { return A; }
};

#if CUSP_HAS_KERNELS
template <class Matrix, class Sum, bool IsSummed>
struct tuning_of<coded_arrays<Matrix>, Sum, IsSummed>
    : coded_tuning<typename Matrix::index, typename Matrix::value_type, Sum, IsSummed> {};

// Roughly where a tile of a square matrix reads x.
template <class Matrix, class Index = typename Matrix::index>
struct place_of_tile {
  Matrix A;
  const Index* first_row;
  int tile_size;

  __host__ __device__ Index operator()(std::ptrdiff_t tile) const {
    const bool is_within_row = first_row[tile] == first_row[tile + 1];
    return is_within_row ? static_cast<Index>(A.columns[tile * tile_size]) : first_row[tile];
  }
};

template <class Matrix>
class csr_spmv_plan<Matrix, cuda_context> {
  using Index = typename Matrix::index;
  using Value = typename Matrix::value_type;
  using tuning = coded_tuning<Index, Value>;

 public:
  // Finds the tiles' first rows. What is kept comes from `memory`.
  void search(const cuda_context& context, const cuda_context& memory, const Matrix& A) {
    first_row_ = {memory, count_tiles<tuning>(A) + 1};
    search_tiles<tuning>(context, A, first_row_.data());
  }

  // A row that spans a square matrix would read all of x again. This runs each of its tiles beside
  // those that have brought its part of x to the cache.
  void interleave_long_rows(const cuda_context& context, const cuda_context& memory,
                            const Matrix& A) {
    const std::size_t tiles = count_tiles<tuning>(A);
    const place_of_tile<Matrix> place{A, first_row_.data(), tuning::threads * tuning::batch};
    const auto places =
        fetch_all(context, scratch_copy<Index>(context, tabulated(tiles, place)).data(), tiles);
    std::vector<Index> order(tiles);
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](Index a, Index b) { return places[a] < places[b]; });
    order_ = {memory, tiles};
    context.transfer(order_.data(), order.data(), tiles * sizeof(Index));
  }

  // Whether most of a few tiles from the middle would get a dictionary.
  static bool has_few_values(const cuda_context& context, Matrix A) {
    const Index sample = smaller<Index>(A.nnz, 32 * tuning::threads * tuning::batch);
    A.columns += (A.nnz - sample) / 2;
    A.values += (A.nnz - sample) / 2;
    A.nnz = sample;
    csr_spmv_plan trial;
    trial.encode(context, context, A);
    return 2 * trial.census_.with_dictionary > trial.census_.tiles;
  }

  // Prepares small_spmv in place of the tiles, unless a row is too long for that to pay.
  bool share_out(const cuda_context& context, const cuda_context& memory, const Matrix& A,
                 std::size_t longest_row) {
    if (longest_row > longest_small_row() / 8) return false;
    shares_ = {memory, count_shares(A) + 1};
    copy_elements(context, tabulated(shares_.size(), find_share_start<Matrix>{A}), shares_);
    has_long_rows_ = longest_row > longest_short_row;
    return true;
  }

  // Its starts are null unless share_out succeeded.
  small_spmv_plan<Index> shares() const { return {shares_.data(), has_long_rows_}; }

  void encode(const cuda_context& context, const cuda_context& memory, const Matrix& A) {
    if (A.nnz == 0) return;
    const std::size_t tiles = count_tiles<tuning>(A);
    codes_ = {{memory, tiles},
              {memory, tiles * pages_per_tile},
              {memory, tiles * tuning::threads},
              {memory, tiles * values_per_dictionary},
              {memory, tiles * tuning::threads}};
    // A tile writes only the codes that it uses, but a copy of the matrix reads them all.
    clear_bytes(context, codes_.pages);
    clear_bytes(context, codes_.column_codes);
    clear_bytes(context, codes_.dictionaries);
    clear_bytes(context, codes_.value_codes);
    write_codes(context, A, true);
  }

  void encode_values(const cuda_context& context, const Matrix& A) {
    if (census_.tiles != 0) write_codes(context, A, false);
  }

  tile_census census() const { return census_; }

  // The matrix as csr_spmv takes it with this plan.
  searched_csr<coded_arrays<Matrix>> applied_to(const Matrix& A) const {
    auto arrays = coded(A);
    if (census_.tiles == 0 ||
        (census_.with_pages % census_.tiles == 0 && census_.with_dictionary % census_.tiles == 0)) {
      arrays.codes.forms = nullptr;
    }
    return {arrays, first_row_.data(), start::in_order, order_.data()};
  }

 private:
  coded_arrays<Matrix> coded(const Matrix& A) const {
    return {A,
            {codes_.forms.data(),
             {census_.with_pages != 0, census_.with_dictionary != 0},
             codes_.pages.data(),
             codes_.column_codes.data(),
             codes_.dictionaries.data(),
             codes_.value_codes.data()}};
  }

  void write_codes(const cuda_context& context, const Matrix& A, bool columns_too) {
    launch(context, {codes_.forms.size(), tuning::threads, start::early},
           encode_tiles<tuning, Matrix>, coded(A), columns_too);
    census_ = sum_elements(context, tile_census{}, reads(codes_.forms));
  }

  tile_census census_;
  plan_array<Index, cuda_context> first_row_, order_;
  plan_array<share_start<Index>, cuda_context> shares_;
  bool has_long_rows_ = false;
  struct {
    plan_array<tile_form, cuda_context> forms;
    plan_array<Index, cuda_context> pages;
    plan_array<packed_codes<std::uint16_t, tuning::batch>, cuda_context> column_codes;
    plan_array<Value, cuda_context> dictionaries;
    plan_array<packed_codes<std::uint8_t, tuning::batch>, cuda_context> value_codes;
  } codes_;
};
#endif

CUSP_NAMESPACE_END
