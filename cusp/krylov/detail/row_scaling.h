// The norm of a residual whose rows are each divided by the 1-norm of the matrix's row.
#pragma once

#include <cusp/detail/backend/context_policy.h>
#include <cusp/multiply.h>

#include <memory>

CUSP_NAMESPACE_BEGIN_IN(detail)

// An empty row does not count.
struct divide_by_norm_step {
  template <class V>
  CUSP_HOST_DEVICE void operator()(const V& value, double norm, V& scaled) const {
    scaled = norm == 0 ? V{} : V(promoted_t<V, double>(value) / norm);
  }
};

template <class Context, class Vector>
auto divided_by_norms(const Context& context, const Vector& r, const double* row_norms) {
  auto scaled = make_scratch<value_t<Vector>>(context, r.size());
  for_each_element(context, divide_by_norm_step{}, reads(r), reads(range{row_norms, r.size()}),
                   writes(scaled));
  return scaled;
}

struct modulus_of_entry {
  template <class V>
  CUSP_HOST_DEVICE double operator()(const V& entry, double) const {
    return cusp::abs(entry);
  }
};

template <class Real>
struct scaled_norms {
  Real b = NAN;
  Real last = NAN;      // Of the last residual that was seen.
  Real recorded = NAN;  // Of the one at the last check.
};

// A matrix's row norms in any memory space, since a monitor's type names none.
class row_scaling {
 public:
  row_scaling() = default;

  template <class Policy, class Matrix>
  row_scaling(const any_policy<Policy>& exec, const Matrix& A) : size_(A.num_rows) {
    static_assert(!is_distributed<Matrix>, "only the rows of one process can be scaled");
    const auto context = context_for<Matrix>(name, exec);
    require_safe_indices(name, context, A);
    const auto norms = std::make_shared<array1d<double, space_under<Policy, Matrix>>>();
    resize_work_array(context, *norms, size_);
    cusp::multiply(exec, A, constant_array<double>(A.num_cols, 1), *norms, ::cuda::std::identity{},
                   modulus_of_entry{}, ::cuda::std::plus<double>{});
    context.wait();
    norms_ = {norms, raw_cbegin(*norms)};
    is_on_cpu_ = std::is_same_v<decltype(context), const cpu_context>;
  }

  explicit operator bool() const { return norms_ != nullptr; }

  template <class Policy, class Vector>
  double norm_of(const any_policy<Policy>& exec, const Vector& r) const {
    const auto context = context_for<Vector>(name, exec);
    if (r.size() != size_)
      fail(name, "it scales ", size_, " rows, but the vector has ", r.size(), " elements");
    if (is_on_cpu_ != std::is_same_v<decltype(context), const cpu_context>)
      fail(name, "the matrix whose rows it scales is in another memory space than the vector");
    return blas::nrm2(policy_of(context), divided_by_norms(context, r, norms_.get()));
  }

 private:
  static constexpr const char* name = "cusp::monitor";

  std::shared_ptr<const double> norms_;
  std::size_t size_ = 0;
  bool is_on_cpu_ = true;
};

CUSP_NAMESPACE_END
