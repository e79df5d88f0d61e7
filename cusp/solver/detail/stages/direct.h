// The factors of a square matrix, or of the augmented system of one that is singular or not square.
#pragma once

#include <cusp/direct_solver/detail/augmented_least_squares.h>
#include <cusp/solver/detail/stages/least_squares.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class I, class V, class Space>
class direct_stage final : public held_stage<I, direct_solver<V, Space>> {
  using base = held_stage<I, direct_solver<V, Space>>;

 public:
  using base::base;

  // Refinement towards the old matrix would gain nothing.
  void apply(const context_in<Space>& context, const V* b, V* x) const override {
    is_old_ ? direct_access::substitute(this->M, context, b, x) : base::apply(context, b, x);
  }

  interleaved_map<V> interleaved(const context_in<Space>& context,
                                 const csr_view<I, V, Space>&) const override {
    return [this, context](std::size_t width, const V* b, V* x) {
      direct_access::solve_interleaved(this->M, context, width, b, x);
    };
  }

  // The transposed solve of many vectors needs this type too.
  stage_pointer<I, V, Space> adjoint(const context_in<Space>&) const override {
    return std::make_shared<direct_stage>(this->M.adjoint());
  }

  void note_old_values() override { is_old_ = true; }

  bool update_values(const context_in<Space>& context, const csr_view<I, V, Space>& A) override {
    is_old_ = false;
    return base::update_values(context, A);
  }

 private:
  bool is_old_ = false;
};

CUSP_NAMESPACE_END

struct cusp::detail::direct_factory {
  // Singular values below it need iterations, and rounding errors over it enter the null space.
  static tikhonov_damping damping_for(const candidate& choice) {
    if (!choice.is_damped) return {};
    return {1e-8, choice.method != method_kind::lsqr};
  }

  template <class I, class V, class Space>
  static stage_pointer<I, V, Space> make(const stage_input<I, V, Space>& in) {
    direct_options options = in.options.direct;
    options.operation_limit = smaller(options.operation_limit, in.choice.operation_limit);
    // Factors that only save time leave room for the rest of the program.
    if (in.choice.is_by_cost && options.memory_limit == 0)
      options.memory_limit = in.choice.memory_share * memory_limit_of(in.exec.context, options);
    if (in.A.num_rows == in.A.num_cols && !in.choice.is_damped) {
      if (is_on_gpu<in_space<Space>> && options.coordinates.empty())
        options.coordinates = points_of(in);
      return std::make_shared<direct_stage<I, V, Space>>(
          direct_solver<V, Space>(in.exec, in.A, options));
    }
    using factors = augmented_least_squares<promoted_t<V, double>, Space>;
    return std::make_shared<least_squares_stage<I, V, Space, factors>>(
        in.A.num_rows, in.A.num_cols,
        factors(solver_name, in.exec.context, copy_to_host(in), options, damping_for(in.choice)));
  }

  // Those of the hints, if they suit this matrix.
  template <class I, class V, class Space>
  static std::vector<std::array<double, 3>> points_of(const stage_input<I, V, Space>& in) {
    const auto& given = in.aids.coordinates;
    if (given.num_rows == 0 || in.aids.gradient || in.components != 1 ||
        in.A.num_rows % given.num_rows != 0)
      return {};
    const auto values = fetch_all(in.exec.context, raw_cbegin(given.values), given.values.size());
    if (!std::all_of(values.begin(), values.end(), [](double x) { return std::isfinite(x); }))
      return {};
    std::vector<std::array<double, 3>> points(given.num_rows);
    for (std::size_t node = 0; node < points.size(); ++node) {
      std::copy_n(values.begin() + node * given.pitch, smaller<std::size_t>(3, given.num_cols),
                  points[node].begin());
    }
    return points;
  }
};
