// A level's matrix, prolongator or restriction in the distributed cycle. Its diagonal block is
// multiplied while the ghosts travel. Every epilogue of the cycle is linear in the product, so the
// border's part is added afterwards.
#pragma once

#include <cusp/distributed/detail/matrix_parts.h>
#include <cusp/precond/amg/detail/cycle_matrix.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class I, class V>
struct add_border_epilogue {
  cycle_job job;
  chebyshev_epilogue<V> own;
  const I* rows;

  CUSP_HOST_DEVICE void operator()(std::size_t r, const V& product) const {
    const I row = rows[r];
    own.next[row] += job == cycle_job::smooth     ? -own.weight * (own.reciprocals[row] * product)
                     : job == cycle_job::scale    ? own.reciprocals[row] * product
                     : job == cycle_job::residual ? -product
                                                  : product;
  }
};

template <class V>
struct with_zero_product {
  cycle_epilogue<V> epilogue;
  CUSP_HOST_DEVICE void operator()(std::size_t row) const { epilogue(row, V{}); }
};

template <class I, class V, class Space>
class level_operator {
  using context_type = context_in<Space>;
  using halo_type = halo<I, V, context_type>;

 public:
  csr_matrix<I, V, Space> block;

  level_operator() = default;

  // The finest matrix is the program's own.
  explicit level_operator(std::shared_ptr<const matrix_parts<I, V, Space>> finest)
      : neighbours_(finest->neighbours), finest_(std::move(finest)) {}

  level_operator(const context_type& context, mpi_ranks& ranks,
                 const typename halo_type::shared_communicator& communicator,
                 const rank_rows<I, V, Space>& A)
      : block(diagonal_block(context, A)),
        border_(context, A),
        neighbours_(std::make_shared<const halo_type>(context, ranks, communicator,
                                                      A.columns.shares, A.columns.ghosts)) {}

  // See cycle_matrix::prepare.
  void prepare(const context_type& context, bool rounds, const V* B, bool is_transfer) {
    if (block.num_entries != 0) encoded_.prepare(context, block, rounds, B, is_transfer);
  }

  // See hierarchy::group_rows.
  void group_rows([[maybe_unused]] const context_type& context,
                  [[maybe_unused]] const array1d<V, Space>& weights) {
    if constexpr (std::is_same_v<context_type, cpu_context>) {
      if (!finest_) return encoded_.group(context, rows_of(block), weights);
      if (encoded_.beats(finest_->block, weights))
        encoded_.group(context, rows_of(diagonal_block(context, finest_->rows)), weights);
    }
  }

  void multiply(const context_type& context, mpi_ranks& ranks,
                const cycle_epilogue<V>& epilogue) const {
    const V* const ghosts = neighbours_->exchange(context, ranks, epilogue.own.x, [&] {
      if (block.num_entries != 0 || encoded_.is_grouped()) {
        encoded_.multiply(context, block, epilogue);
      } else if (finest_) {
        optimized_access::multiply<V>(context, finest_->block, epilogue.own.x, epilogue);
      } else {
        for_each_index(context, block.num_rows, with_zero_product<V>{epilogue});
      }
    });
    const border_rows<I, V, Space>& border = finest_ ? finest_->border : border_;
    if (border.rows.empty()) return;
    ranks.attempt([&] {
      csr_spmv(context, rows_of(border.entries), ghosts, times<V>{},
               add_border_epilogue<I, V>{epilogue.job, epilogue.own, raw_cbegin(border.rows)});
    });
  }

 private:
  cycle_matrix<I, V, context_type> encoded_;
  border_rows<I, V, Space> border_;
  std::shared_ptr<const halo_type> neighbours_;
  std::shared_ptr<const matrix_parts<I, V, Space>> finest_;
};

CUSP_NAMESPACE_END
