// The matrix of the C interface for one pair of types, from which all its other handles are made.
#pragma once

#include <cusp/compiled/detail/typed_batch.h>
#include <cusp/compiled/detail/typed_spectrum.h>

#ifdef CUSP_LIBRARY_HAS_MPI
#  include <cusp/compiled/detail/typed_distributed.h>
#endif

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class I, class V>
class typed_matrix final : public cusp_matrix {
  using unit_key = compiled::detail::unit_key;

 public:
  typed_matrix(const unit_key& given_key, user_matrix<I, V> A) : A_(std::move(A)) {
    key = given_key;
    csr.rows = static_cast<std::int64_t>(A_.rows);
    csr.columns = static_cast<std::int64_t>(A_.columns);
    csr.entries = static_cast<std::int64_t>(A_.values.size());
    csr.row_indices = A_.row_offsets.begin();
    csr.column_indices = A_.column_indices.begin();
    csr.values = A_.values.begin();
    csr.value_type = key.value_type;
    csr.index_type = key.index_type;
  }

  // Offers these types to the C interface.
  static bool add_unit() noexcept {
    compiled::detail::units().push_back(
        {CUSP_HAS_KERNELS != 0, value_type_of<V>, sizeof(I) == 4 ? CUSP_INT32 : CUSP_INT64, make,
         make_matrix_free, make_batch, make_distributed_solver, make_distributed_preconditioner,
         find_spectrum, own_eigen_engine(), detail::make_engine<I, V, unit_space>, pool_size});
    return true;
  }

  void copy_out(void* row_offsets, void* column_indices, void* values) const override {
    const auto copy = [](const char* name, const auto& from, void* to) {
      if (to == nullptr && from.size() != 0) fail(library_name, name, " is null");
      thread_context().transfer(to, from.begin(), from.size() * sizeof(*from.begin()));
    };
    copy("row_offsets", A_.row_offsets, row_offsets);
    copy("column_indices", A_.column_indices, column_indices);
    copy("values", A_.values, values);
  }

  void multiply(std::size_t count, const void* x, void* y) const override {
    const user_array<const V> input("x", x, A_.columns, count);
    const user_array<V> output("y", y, A_.rows, count, false);
    output.require_apart_from(input);
    const auto exec = policy_of(thread_context());
    count == 1 ? cusp::multiply(exec, A_.view(), input.all(), output.all())
               : cusp::multiply(exec, A_.view(), input.columns(), output.columns());
    output.write_back();
  }

  void solve_triangle(cusp_triangle part, std::size_t count, const void* b,
                      void* x) const override {
    const user_array<const V> input("b", b, A_.rows, count);
    const user_array<V> output("x", x, A_.columns, count, false);
    output.require_apart_from(input);
    const auto exec = policy_of(thread_context());
    const triangular_solver<V, unit_space> T(exec, A_.view(), static_cast<triangle>(part));
    for (std::size_t j = 0; j < count; ++j) T(exec, input.column(j), output.column(j));
    output.write_back();
    thread_context().wait();
  }

  std::unique_ptr<cusp_matrix> times(const cusp_matrix& right) const override {
    csr_matrix<I, V, unit_space> product;
    cusp::multiply(policy_of(thread_context()), A_.view(), view_behind(right), product);
    thread_context().wait();
    return std::make_unique<typed_matrix>(key, user_matrix<I, V>(std::move(product)));
  }

  std::unique_ptr<cusp_solver> make_solver(const solver_options& options, const cusp_system& system,
                                           bool may_borrow) const override {
    return with_key<typed_solver<I, V>>(key, &A_, system, options, may_borrow);
  }

  std::unique_ptr<cusp_preconditioner> make_preconditioner(const solver_options& options,
                                                           const cusp_hints& hints) const override {
    return with_key<typed_preconditioner<I, V>>(key, A_.view(), options, hints);
  }

 private:
  static std::unique_ptr<cusp_matrix> make(const unit_key& key, const cusp_arrays& arrays) {
    return std::make_unique<typed_matrix>(key, user_matrix<I, V>(arrays));
  }

  static std::unique_ptr<cusp_solver> make_matrix_free(const unit_key& key,
                                                       const cusp_system& system,
                                                       const solver_options& options) {
    return with_key<typed_solver<I, V>>(key, nullptr, system, options, false);
  }

  static std::unique_ptr<cusp_batch> make_batch(const unit_key& key, const cusp_arrays& pattern) {
    return with_key<typed_batch<I, V>>(key, pattern);
  }

  static std::unique_ptr<cusp_spectrum> find_spectrum(
      const cusp_eigenproblem& problem, const eigen::options& options,
      compiled::detail::eigen_engine_function engine) {
    const auto entries_of = [](const cusp_matrix* A) {
      return A == nullptr ? engine_matrix{}
                          : static_cast<const typed_matrix*>(A)->A_.for_engine(true);
    };
    return std::make_unique<typed_spectrum<V>>(entries_of(problem.system.matrix),
                                               entries_of(problem.mass), problem, options, engine);
  }

  static compiled::detail::eigen_engine_function own_eigen_engine() {
    if constexpr (std::is_same_v<V, float>) {
      return nullptr;
    } else {
      return eigen_engine<I, V, unit_space>::run;
    }
  }

  static std::size_t pool_size(bool trims_first) {
    if (trims_first) trim_scratch_pool();
    return scratch_pool_size();
  }

#ifdef CUSP_LIBRARY_HAS_MPI
  static constexpr auto make_distributed_solver =
      make_distributed<cusp_solver, typed_distributed_solver<I, V>>;
  static constexpr auto make_distributed_preconditioner =
      make_distributed<cusp_preconditioner, typed_distributed_preconditioner<I, V>>;
#else
  static constexpr std::nullptr_t make_distributed_solver = nullptr;
  static constexpr std::nullptr_t make_distributed_preconditioner = nullptr;
#endif

  // The other matrix has this one's key.
  static auto view_behind(const cusp_matrix& other) {
    return static_cast<const typed_matrix&>(other).A_.view();
  }

  template <class Handle, class... Arguments>
  static std::unique_ptr<Handle> with_key(const unit_key& key, const Arguments&... arguments) {
    auto handle = std::make_unique<Handle>(arguments...);
    handle->key = key;
    return handle;
  }

  user_matrix<I, V> A_;
};

CUSP_NAMESPACE_END
