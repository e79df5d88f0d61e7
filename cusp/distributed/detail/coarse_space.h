// A small problem that couples all ranks: one unknown for each large aggregate of a rank's rows.
// Every rank holds all of it and solves it by one multigrid cycle, so it costs one collective.
#pragma once

#include <cusp/distributed/detail/matrix_parts.h>
#include <cusp/precond/aggregation/smoothed_aggregation.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

struct reciprocal_or_one_step {
  template <class V>
  CUSP_HOST_DEVICE void operator()(V& value) const {
    value = value == V{} ? V(1) : V(1) / value;
  }
};

// A rank's aggregates as the orthonormal columns of T, with T^H A T and T^H 1.
template <class I, class V, class Space>
struct block_aggregates {
  using csr = csr_matrix<I, V, Space>;
  csr T, A;
  array1d<V, Space> ones;

  // Aggregates at least once, and then for as long as more than `most` are left.
  template <class Policy>
  block_aggregates(Policy& exec, const csr& block, std::size_t most) {
    const auto context = context_for<csr>("cusp::distributed::schwarz", exec);
    precond::aggregation::sa_level<csr> level;
    resize_unfilled(level.B, block.num_rows);
    fill_elements(context, level.B, V(1));
    aggregation_choices choices;
    choices.strength = usual_aggregation_strength(1, 1);
    choices.has_constant_b = true;
    for (const csr* fine = &block; fine->num_rows > (fine == &block ? 0 : most); fine = &A) {
      array1d<V, Space> reciprocals, coarse_ones;
      cusp::extract_diagonal(exec, *fine, reciprocals);
      for_each_element(context, reciprocal_or_one_step{}, updates(reciprocals));
      aggregation_level<I, V, Space>(choices).choose(
          exec, {view_of(*fine), raw_cbegin(reciprocals), 0}, level, coarse_ones);
      if (!shrinks_enough(fine->num_rows, level.T.num_cols)) break;
      csr R;
      cusp::adjoint(exec, level.T, R);
      precond::aggregation::galerkin_product(exec, R, *fine, level.T, A);
      fine == &block ? T.swap(level.T) : cusp::multiply(exec, T, level.T, T);
      cusp::copy(exec, coarse_ones, ones);
      level.B.swap(coarse_ones);
    }
  }
};

template <class V>
struct coarse_weight {
  int unknown = -1;     // -1 stands for no unknown.
  int padding[3] = {};  // So that no unset byte is copied or sent.
  V weight{};
};

template <class I, class V>
struct weight_of_row {
  raw_rows<I, V> T;
  int first;

  CUSP_HOST_DEVICE coarse_weight<V> operator()(std::ptrdiff_t row) const {
    if (T.nnz == 0 || T.rows[row] == T.rows[row + 1]) return {};
    return {first + static_cast<int>(T.columns[T.rows[row]]), {}, T.values[T.rows[row]]};
  }
};

template <class I, class V>
struct add_coarse_step {
  weight_of_row<I, V> weight_of;
  const V* coarse;

  CUSP_HOST_DEVICE void operator()(std::size_t row, V& z) const {
    const coarse_weight<V> own = weight_of(row);
    if (own.unknown >= 0) z += own.weight * coarse[own.unknown];
  }
};

template <class I, class V, class Space>
class coarse_space {
  using Context = context_in<Space>;
  using csr = csr_matrix<I, V, Space>;
  using host_coo = coo_matrix<I, V, host_memory>;

 public:
  coarse_space() = default;

  // `block` is the matrix's diagonal block, and gets at most about `most` unknowns.
  template <class Policy>
  coarse_space(Policy& exec, mpi_ranks& ranks, const matrix_parts<I, V, Space>& matrix,
               const csr& block, std::size_t most) {
    const auto context = context_for<csr>(name, exec);
    host_coo own;
    array1d<V, host_memory> ones, typical;
    ranks.together([&] {
      block_aggregates<I, V, Space> made(exec, block, most);
      if (made.T.num_cols == 0) return;
      T_.swap(made.T);
      cusp::adjoint(exec, T_, R_);
      cusp::convert(exec, made.A, own);
      cusp::copy(exec, made.ones, ones);
      array1d<V, Space> diagonal;
      cusp::extract_diagonal(exec, block, diagonal);
      cusp::multiply(exec, R_, diagonal, made.ones);
      cusp::copy(exec, made.ones, typical);
    });
    lists_ = {ranks.gather(T_.num_cols), sizeof(V)};
    if (lists_.total == 0) return;
    first_ = lists_.starts[ranks.rank()] / static_cast<int>(sizeof(V));

    std::vector<coarse_weight<V>> sent;
    ranks.together([&] { sent = weights_of(context, matrix.neighbours->sent_rows()); });
    const auto of_ghosts = matrix.neighbours->exchange_on_host(ranks, sent);
    ranks.together([&] {
      for (I& row : own.row_indices) row += first_;
      for (I& column : own.column_indices) column += first_;
      add_border(exec, matrix, of_ghosts, own);
      mend_diagonal(typical, ones, own);
    });

    host_coo whole;
    whole.row_indices = ranks.join(own.row_indices);
    whole.values = ranks.join(own.values);
    whole.column_indices = ranks.join(own.column_indices);
    ones = ranks.join(ones);
    ranks.together([&] {
      set_shape(whole, lists_.total, lists_.total, whole.values.size());
      solver_.initialize(exec, whole, ones);
      staged_ = {pinned(context), lists_.total};
    });
  }

  std::size_t size() const { return lists_.total; }

  // z += T (T^H A T)^-1 T^H r.
  void correct(const Context& context, mpi_ranks& ranks, const V* r, V* z) const {
    ranks.attempt([&] {
      if (R_.num_rows != 0)
        csr_spmv(context, rows_of(R_), r, times<V>{}, store_row{staged_.data() + first_});
      context.wait();
    });
    ranks.join_in_place(staged_.data(), lists_);
    ranks.attempt([&] {
      if (R_.num_rows == 0) return;
      const auto b = make_scratch<V>(context, size()), x = make_scratch<V>(context, size());
      copy_in_order(context, b.data(), staged_.data(), size() * sizeof(V));
      solver_(policy_of(context), b, x);
      for_each_element(context, add_coarse_step<I, V>{{rows_of(T_), first_}, x.data()},
                       reads(positions(T_.num_rows)), updates(range{z, T_.num_rows}));
    });
  }

 private:
  static constexpr const char* name = "cusp::distributed::schwarz";

  template <class Rows>
  std::vector<coarse_weight<V>> weights_of(const Context& context, const Rows& rows) const {
    return fetch_all<coarse_weight<V>>(
        context, gathered(tabulated(0, weight_of_row<I, V>{rows_of(T_), first_}), rows));
  }

  template <class Policy>
  void add_border(Policy& exec, const matrix_parts<I, V, Space>& matrix,
                  const std::vector<coarse_weight<V>>& of_ghosts, host_coo& own) const {
    const auto of_rows = weights_of(context_for<csr>(name, exec), matrix.border.rows);
    host_coo border;
    cusp::convert(exec, matrix.border.entries, border);
    for (std::size_t k = 0; k < border.num_entries; ++k) {
      const auto &from = of_rows[border.row_indices[k]], &to = of_ghosts[border.column_indices[k]];
      if (from.unknown < 0 || to.unknown < 0) continue;
      own.row_indices.push_back(from.unknown);
      own.column_indices.push_back(to.unknown);
      own.values.push_back(cusp::conj(from.weight) * border.values[k] * to.weight);
    }
    host_coo summed;
    cusp::assemble(size(), size(), own.row_indices, own.column_indices, own.values, summed);
    own.swap(summed);
  }

  // An aggregate that is a whole singular component has no energy. It gets its rows' mean diagonal.
  void mend_diagonal(const array1d<V, host_memory>& typical, const array1d<V, host_memory>& ones,
                     host_coo& own) const {
    for (std::size_t k = 0; k < own.num_entries; ++k) {
      if (own.row_indices[k] != own.column_indices[k]) continue;
      const std::size_t j = own.row_indices[k] - first_;
      const V mean = typical[j] / ones[j];
      if (cusp::abs(own.values[k]) <=
          1000 * std::numeric_limits<real_t<V>>::epsilon() * cusp::abs(mean))
        own.values[k] = mean == V{} ? V(1) : mean;
    }
  }

  csr T_, R_;
  rank_lists lists_;
  int first_ = 0;
  precond::aggregation::smoothed_aggregation<I, V, Space> solver_;
  plan_array<V, Context> staged_;
};

CUSP_NAMESPACE_END
