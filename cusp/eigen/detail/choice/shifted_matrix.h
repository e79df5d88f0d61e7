// The matrices that shift-invert factors: K - shift M on one pattern, and those of 2 x 2 blocks.
#pragma once

#include <cusp/precond/detail/local_algebra.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class I, class V, class Space>
csr_matrix<I, V, Space> sparse_identity(const context_in<Space>& context, std::size_t order) {
  return selection<I, V, Space>(context, order, positions(order));
}

// Adds factor times a row of A to the same row of a matrix with another pattern. It leaves out, and
// flags, an entry that the pattern lacks.
template <class I, class V>
struct add_row_to_pattern {
  raw_rows<I, V> A, pattern;
  V factor;
  V* values;
  int* lacks_entry;

  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t row, Lanes lanes) const {
    const bool is_as_long =
        A.rows[row + 1] - A.rows[row] == pattern.rows[row + 1] - pattern.rows[row];
    for (auto k = A.rows[row] + lanes.member; k < A.rows[row + 1]; k += lanes.size) {
      I place = k - A.rows[row] + pattern.rows[row];
      if (!is_as_long || pattern.columns[place] != A.columns[k])
        place = place_of(pattern, row, A.columns[k]);
      if (place == I(-1)) {
        shared_integer(*lacks_entry).set(1);
      } else {
        values[place] += factor * A.values[k];
      }
    }
  }
};

template <class I, class V, class Space>
class shifted_matrix {
  using view = csr_view<I, V, Space>;
  using csr = csr_matrix<I, V, Space>;

 public:
  // They have sorted rows, and must outlive it. M is null for the identity.
  shifted_matrix(const context_in<Space>& context, const view& K, const view* M)
      : context_(context), given_{&K, M} {
    if (M == nullptr) own_[1] = sparse_identity<I, V, Space>(context, K.num_rows);
    cusp::copy(policy_of(context), K, sum_);
  }

  // It is valid until the next call.
  view at(const V& shift) {
    while (!try_sum(shift)) sum_ = algebra().added(with_ones(view_of(sum_)), with_ones(term(1)));
    return view_of(sum_);
  }

  // Replaces K and M by their Hermitian parts.
  void make_hermitian() {
    for (const int k : {0, 1}) {
      csr half;
      cusp::copy(policy_of(context_), term(k), half);
      half = scaled(algebra(), std::move(half), 0.5);
      own_[k] = algebra().added(half, algebra().adjoint(half));
      given_[k] = nullptr;
    }
    sum_ = algebra().added(with_ones(term(0)), with_ones(term(1)));
  }

 private:
  local_algebra<I, V, Space> algebra() const { return {context_}; }

  view term(int k) const { return given_[k] != nullptr ? *given_[k] : view_of(own_[k]); }

  csr with_ones(const view& A) const {
    csr copy;
    cusp::copy(policy_of(context_), A, copy);
    fill_elements(context_, copy.values, V(1));
    return copy;
  }

  bool try_sum(const V& shift) {
    const auto lacks_entry = zeroed<int>(context_, 1);
    fill_elements(context_, sum_.values, V{});
    for (const int k : {0, 1}) {
      const raw_rows<I, V> A = rows_of(term(k));
      for_each_row(context_, A,
                   add_row_to_pattern<I, V>{A, rows_of(sum_), k == 0 ? V(1) : -shift,
                                            raw_begin(sum_.values), lacks_entry.data()});
    }
    return fetch(context_, lacks_entry.data()) == 0;
  }

  context_in<Space> context_;
  const view* given_[2];  // K and M, unless they are the own ones.
  csr own_[2], sum_;
};

// A block with a factor. It is zero if it has no offsets.
template <class I, class V>
struct scaled_block {
  raw_rows<I, V> A = {};
  V factor = V(1);

  CUSP_HOST_DEVICE I start(std::size_t row) const { return A.rows == nullptr ? 0 : A.rows[row]; }
};

template <class I, class V>
struct write_block_row {
  scaled_block<I, V> left, right;
  I left_columns, first_entry;
  I *offsets, *columns;
  V* values;

  template <class Lanes>
  CUSP_HOST_DEVICE void operator()(std::size_t row, Lanes lanes) const {
    for (auto k = left.start(row) + lanes.member; k < left.start(row + 1); k += lanes.size) {
      const I place = first_entry + k + right.start(row);
      columns[place] = left.A.columns[k];
      values[place] = left.factor * left.A.values[k];
    }
    for (auto k = right.start(row) + lanes.member; k < right.start(row + 1); k += lanes.size) {
      const I place = first_entry + k + left.start(row + 1);
      columns[place] = left_columns + right.A.columns[k];
      values[place] = right.factor * right.A.values[k];
    }
    if (lanes.member == 0)
      offsets[row + 1] = first_entry + left.start(row + 1) + right.start(row + 1);
  }
};

// The square matrix of four blocks, given by rows, whose diagonal ones have those orders.
template <class I, class V, class Space>
csr_matrix<I, V, Space> two_by_two(const context_in<Space>& context, std::size_t first,
                                   std::size_t second,
                                   const std::array<scaled_block<I, V>, 4>& blocks) {
  const std::size_t upper = std::size_t{0} + blocks[0].A.nnz + blocks[1].A.nnz;
  csr_matrix<I, V, Space> A;
  resize_unfilled(A, first + second, first + second, upper + blocks[2].A.nnz + blocks[3].A.nnz);
  fill_elements(context, prefix(A.row_offsets, 1), I{});
  for (const bool is_lower : {false, true}) {
    const write_block_row<I, V> write{blocks[is_lower ? 2 : 0],
                                      blocks[is_lower ? 3 : 1],
                                      static_cast<I>(first),
                                      static_cast<I>(is_lower ? upper : 0),
                                      raw_begin(A.row_offsets) + (is_lower ? first : 0),
                                      raw_begin(A.column_indices),
                                      raw_begin(A.values)};
    for_each_group(context, is_lower ? second : first, A.num_entries / A.num_rows / 4, write);
  }
  return A;
}

CUSP_NAMESPACE_END
