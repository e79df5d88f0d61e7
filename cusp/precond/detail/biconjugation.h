// AINV, by Benzi and Tuma's biconjugation in Bridson's outer-product form.
// The factors of an approximate inverse: unit lower triangular Z and W with Z A W^H about diagonal.
// Each row, once finished, is taken out of the later ones, so the work is serial.
#pragma once

#include <cusp/detail/operator/stored_operator.h>
#include <cusp/transpose.h>

#include <algorithm>
#include <vector>

CUSP_NAMESPACE_BEGIN_IN(detail)

struct dropping {
  double tolerance = 0;
  int per_row = -1;
  bool follows_matrix = false;
  int extra = 0;

  std::size_t most_entries(int in_matrix) const {
    if (follows_matrix) return larger<std::int64_t>(1, std::int64_t{in_matrix} + extra);
    return per_row < 0 ? SIZE_MAX : larger(1, per_row);
  }
};

template <class V>
class inverse_factor {
  using host_csr = csr_matrix<int, V, host_memory>;
  using row = std::vector<std::pair<int, V>>;  // Sorted, and without the 1 on the diagonal.

 public:
  explicit inverse_factor(std::size_t order)
      : rows_(order), changes_(order), product_(order), is_touched_(order) {}

  // Adds the changes that row i has collected, and then keeps its largest entries.
  void settle(int i, const dropping& drops, const host_csr& A) {
    if (changes_[i].empty()) return;
    row& own = rows_[i];
    const auto by_column = [](const auto& a, const auto& b) { return a.first < b.first; };
    if (!std::is_sorted(changes_[i].begin(), changes_[i].end(), by_column)) {
      std::stable_sort(changes_[i].begin(), changes_[i].end(), by_column);
    }
    merged_.clear();
    std::merge(own.begin(), own.end(), changes_[i].begin(), changes_[i].end(),
               std::back_inserter(merged_), by_column);
    changes_[i].clear();
    own.clear();
    for (const auto& [column, value] : merged_) {
      if (own.empty() || own.back().first != column) {
        own.emplace_back(column, value);
      } else {
        own.back().second += value;
      }
    }
    keep_largest(own, drops.most_entries(A.row_offsets[i + 1] - A.row_offsets[i]) - 1);
  }

  // Row j takes no more changes.
  void finish(int j, const dropping& drops, const host_csr& A) {
    settle(j, drops, A);
    changes_[j] = row();
  }

  // Computes the conjugate of row j times `matrix`, and returns its product with `other`'s row j.
  V multiply(int j, const host_csr& matrix, const inverse_factor& other) {
    for (const int i : touched_) {
      product_[i] = V{};
      is_touched_[i] = false;
    }
    touched_.clear();
    const auto add = [&](int r, const V& weight) {
      for (int k = matrix.row_offsets[r]; k < matrix.row_offsets[r + 1]; ++k) {
        const int i = matrix.column_indices[k];
        if (!is_touched_[i]) {
          is_touched_[i] = true;
          touched_.push_back(i);
        }
        product_[i] += cusp::conj(weight) * matrix.values[k];
      }
    };
    for (const auto& [r, weight] : rows_[j]) add(r, weight);
    add(j, V(1));
    V pivot = product_[j];
    for (const auto& [i, weight] : other.rows_[j]) pivot += weight * product_[i];
    return pivot;
  }

  // Takes row j out of each later row i, by the ith element of `source`'s product over the pivot.
  void eliminate(int j, const inverse_factor& source, const V& pivot, const dropping& drops,
                 const host_csr& A) {
    for (const int i : source.touched_) {
      if (i <= j) continue;
      const V factor = -source.product_[i] / pivot;
      const auto add = [&](int column, const V& change) {
        if (cusp::abs(change) < drops.tolerance || change == V{}) return;
        changes_[i].emplace_back(column, change);
      };
      for (const auto& [column, value] : rows_[j]) add(column, factor * value);
      add(j, factor);
      // A long row collects its changes, or a dense one would be rewritten for each of its entries.
      constexpr std::size_t long_row = 64;
      if (rows_[i].size() <= long_row || changes_[i].size() >= rows_[i].size()) settle(i, drops, A);
    }
  }

  template <class Scale>
  host_csr matrix(const char* function, Scale scale_of_row) const {
    std::size_t entries = rows_.size();
    for (const row& own : rows_) entries += own.size();
    require_index_range<int>(function, rows_.size(), rows_.size(), entries);
    host_csr result(rows_.size(), rows_.size(), entries);
    for (int i = 0, k = 0; i < static_cast<int>(rows_.size()); result.row_offsets[++i] = ++k) {
      const V scale = scale_of_row(i);
      for (const auto& [column, value] : rows_[i]) {
        result.column_indices[k] = column;
        result.values[k++] = scale * value;
      }
      result.column_indices[k] = i;
      result.values[k] = scale;
    }
    return result;
  }

 private:
  static void keep_largest(row& own, std::size_t most) {
    if (own.size() <= most) return;
    std::stable_sort(own.begin(), own.end(), [](const auto& a, const auto& b) {
      return cusp::abs(a.second) > cusp::abs(b.second);
    });
    own.resize(most);
    std::sort(own.begin(), own.end(),
              [](const auto& a, const auto& b) { return a.first < b.first; });
  }

  std::vector<row> rows_, changes_;
  row merged_;
  std::vector<V> product_;
  std::vector<bool> is_touched_;
  std::vector<int> touched_;
};

enum class ainv_form : std::uint8_t { scaled, hermitian, general };

// The inverse is about right diag(reciprocals) left, without the middle if the form is scaled.
template <class V>
struct inverse_factors {
  csr_matrix<int, V, host_memory> left, right;
  array1d<V, host_memory> reciprocals;
};

template <class V, class Policy, class Matrix>
inverse_factors<V> biconjugate(const char* function, const any_policy<Policy>& exec,
                               const Matrix& given, const dropping& drops, ainv_form form) {
  csr_matrix<int, V, host_memory> A, transposed, conjugated;
  cusp::convert(exec, given, A);
  cusp::transpose(A, transposed);
  const bool is_general = form == ainv_form::general;
  if (is_general) cusp::adjoint(transposed, conjugated);
  inverse_factor<V> Z(A.num_rows), own_w(is_general ? A.num_rows : 0);
  inverse_factor<V>& W = is_general ? own_w : Z;
  inverse_factors<V> made{{}, {}, array1d<V, host_memory>(A.num_rows)};
  for (int j = 0; j < static_cast<int>(A.num_rows); ++j) {
    Z.finish(j, drops, A);
    W.finish(j, drops, A);
    const V found = W.multiply(j, transposed, Z), pivot = is_general ? found : V(real_part(found));
    made.reciprocals[j] = V(1) / pivot;
    if (!is_finite(pivot) || !is_finite(made.reciprocals[j]) ||
        (form == ainv_form::scaled && real_part(pivot) < 0)) {
      fail(function, "the pivot of row ", j, " (counting from 0) is ", pivot);
    }
    if (is_general) Z.multiply(j, conjugated, W);
    Z.eliminate(j, W, pivot, drops, A);
    if (is_general) W.eliminate(j, Z, cusp::conj(pivot), drops, A);
  }
  const auto scale = [&](int i) {
    return V(form == ainv_form::scaled ? std::sqrt(real_part(made.reciprocals[i])) : 1);
  };
  made.left = Z.matrix(function, scale);
  cusp::adjoint(W.matrix(function, scale), made.right);
  return made;
}

template <class Policy, class Source, class Factor>
void store_factors(const any_policy<Policy>& exec, const Source& left, Factor& to_left,
                   const Source& right, Factor& to_right) {
  Factor new_left, new_right;
  cusp::convert(exec, left, new_left);
  cusp::convert(exec, right, new_right);
  to_left.swap(new_left);
  to_right.swap(new_right);
}

template <class V, class Context, class Factor>
void apply_factors(const Context& context, const Factor& left, const V* weights,
                   const Factor& right, const V* x, V* y) {
  const auto between = make_scratch<V>(context, left.num_rows);
  const range result{y, between.size()};
  multiply_vector(context, left, range{x, between.size()}, between);
  if (weights != nullptr)
    for_each_element(context, xmy_step{}, reads(range{weights, between.size()}), reads(between),
                     writes(between));
  multiply_vector(context, right, between, result);
}

CUSP_NAMESPACE_END
