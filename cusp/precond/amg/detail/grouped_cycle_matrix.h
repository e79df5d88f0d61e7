// The CPU's form of a level's matrix or transfer: a copy in groups of rows. Where that would not
// pay, and until it is made, the cycle reads the CSR matrix.
#pragma once

#include <cusp/detail/backend/cpu/row_groups.h>
#include <cusp/optimize.h>
#include <cusp/precond/amg/detail/cycle_epilogue.h>
#include <cusp/precond/amg/detail/rounding.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Optimized>
bool is_mostly_slices(const Optimized& A) {
  return 2 * optimized_access::encoding(A).first->slices().entries() > A.num_entries;
}

template <class I, class V>
class grouped_cycle_matrix {
  using Narrow = narrow_t<V>;
  static constexpr bool can_round = !std::is_same_v<V, Narrow>;

 public:
  static bool is_tiny(const raw_rows<I, V>&) { return false; }

  // `B` is the near-nullspace vector of a level's matrix, which then still needs group().
  template <class Csr>
  void prepare(const cpu_context& context, const Csr& matrix, bool rounds, const V* B,
               bool is_transfer) {
    const raw_rows<I, V> A = rows_of(matrix);
    *this = {};
    rounds_ = rounds && can_round && A.nnz != 0;
    if (rounds_) {
      const range values{A.values, static_cast<std::size_t>(A.nnz)};
      scale_ = rounding_scale(context, values);
      corrections_ = rounding_corrections(context, A, scale_, B);
    }
    if (is_transfer) group(context, A, range<const V*>{});
  }

  // `weights` are the smoother's. If it has two sets, a sweep multiplies only the rows of its own.
  template <class Weights>
  void group(const cpu_context& context, const raw_rows<I, V>& A, const Weights& weights) {
    constexpr std::size_t long_row = 48;
    const auto rows = static_cast<std::size_t>(A.num_rows);
    const std::size_t sets = weights.size() > rows ? 2 : 1;
    const auto set_of = [sets, of_first_set = raw_cbegin(weights)](std::size_t row) {
      return sets == 2 && of_first_set[row] == V{};
    };
    if (rounds_) {
      narrow_ = {context, A, round_step<V, Narrow>{1 / scale_}, sets, set_of};
    } else if (sets == 2 || static_cast<std::size_t>(A.nnz) < long_row * rows) {
      wide_ = {context, A, [](const V& value) { return value; }, sets, set_of};
    }
  }

  // Whether groups would be quicker than the finest matrix's optimized copy.
  template <class Optimized, class Weights>
  static bool beats(const Optimized& finest, const Weights& weights) {
    return weights.size() > finest.num_rows || !is_mostly_slices(finest);
  }

  bool is_rounded() const { return rounds_; }
  bool is_grouped() const { return !narrow_.empty() || !wide_.empty(); }

  template <class Csr>
  void multiply(const cpu_context& context, const Csr& A, cycle_epilogue<V> epilogue) const {
    const V* const x = epilogue.own.x;
    if (!is_grouped()) return csr_spmv(context, rows_of(A), x, times<V>{}, epilogue);
    epilogue.scale = scale_;
    epilogue.corrections = corrections_.data();
    const auto skips = [&](std::size_t row) {
      return epilogue.job == cycle_job::smooth && epilogue.own.reciprocals[row] == V{};
    };
    const auto use = [&](std::size_t first, std::size_t count, const V* sums) {
      epilogue.apply_to_rows(first, count, sums);
    };
    rounds_ ? narrow_.multiply(context, x, skips, use) : wide_.multiply(context, x, skips, use);
  }

 private:
  bool rounds_ = false;
  real_t<V> scale_ = 1;
  plan_array<V, cpu_context> corrections_;
  row_groups<I, Narrow> narrow_;
  row_groups<I, V> wide_;
};

CUSP_NAMESPACE_END
