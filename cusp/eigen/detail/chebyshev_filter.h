// The pencil's own operator, and then a Chebyshev polynomial of it that damps the unwanted part of
// the spectrum. That needs hardly more products, and far less orthogonalisation.
#pragma once

#include <cusp/eigen/detail/transformation.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// y = a y + b x - before
template <class V>
struct chebyshev_recurrence_step {
  real_t<V> a, b;
  CUSP_HOST_DEVICE void operator()(const V& x, const V& before, V& y) const {
    y = a * y + b * x - before;
  }
};

struct step_prices {
  double product, vector;  // See spectral_transformation.
};

template <class V, class Context>
class chebyshev_filter final : public spectral_transformation<V> {
  using block = vector_block<V>;

  // It takes the damped values to [-1, 1]. An odd degree keeps the others in order, so a value
  // beyond a wrong bound does no harm.
  struct polynomial {
    double middle = 0, radius = 1;
    int degree = 1;
  };

 public:
  // A is M^-1 K. It gives up when gives_up() says so.
  chebyshev_filter(const vector_space<V, Context>& space, block_map<V> A,
                   const wanted_values& wanted, step_prices prices, std::function<bool()> gives_up)
      : space_(space),
        A_(std::move(A)),
        wanted_(wanted),
        prices_(prices),
        gives_up_(std::move(gives_up)) {}

  void apply(const block& x, const block&, const block& y) override {
    if (filter_.degree == 1) return A_(x, y);
    const auto a = static_cast<real_t<V>>(2 / filter_.radius);
    const auto b = static_cast<real_t<V>>(-2 * filter_.middle / filter_.radius);
    for (std::size_t j = 0; j < x.count; ++j) {
      const auto term = [&](int k) {
        return k == 0 ? x.part(j, 1) : k == filter_.degree ? y.part(j, 1) : work_.part(k % 3, 1);
      };
      A_(term(0), term(1));
      space_.add(a / 2, term(1)[0], b / 2, term(0)[0], term(1)[0]);
      for (int k = 2; k <= filter_.degree; ++k) {
        A_(term(k - 1), term(k));
        for_each_element(space_.context, chebyshev_recurrence_step<V>{a, b}, reads(term(k - 1)[0]),
                         reads(term(k - 2)[0]), updates(term(k)[0]));
      }
    }
  }

  bool is_inverse() const override { return false; }
  std::size_t degree() const override { return filter_.degree; }

  double eigenvalue(double theta) const override {
    if (filter_.degree == 1) return theta;
    const double beyond = std::cosh(std::acosh(larger(1.0, std::abs(theta))) / filter_.degree);
    return filter_.middle +
           filter_.radius * (std::abs(theta) <= 1 ? theta : std::copysign(beyond, theta));
  }

  double allowed(double theta, double residual) const override {
    return filter_.degree == 1 ? residual : residual * std::abs(theta) / filter_.radius;
  }

  double product_seconds() const override {
    return filter_.degree * (prices_.product + 4 * prices_.vector);
  }
  double vector_seconds() const override { return prices_.vector; }

  bool wants_change(const ritz_summary& seen) const override {
    // A change loses the Krylov space, so most of the work must be still to come.
    const bool is_early = seen.rate.steps_to_come(2) > 3 * static_cast<double>(seen.restarts) &&
                          (filter_.degree == 1 || seen.first_open() == seen.wanted.data());
    return gives_up_() ||
           (!is_exact_ && is_early && fitted_to(seen).degree >= 2.5 * filter_.degree);
  }

  bool change(const ritz_summary& seen) override {
    last_seen = seen;
    if (gives_up_()) return false;
    if (filter_.degree == 1) bounds_ = {seen.lowest, seen.highest};
    filter_ = fitted_to(seen);
    work_ = space_.make_block(3);
    return true;
  }

  // A polynomial's rounding errors grow with its degree.
  bool make_exact() override {
    filter_ = {};
    return !std::exchange(is_exact_, true);
  }

  ritz_summary last_seen;

 private:
  // Ritz values lie inside the eigenvalues of their rank, so none that is wanted is damped.
  polynomial fitted_to(const ritz_summary& seen) const {
    const ritz_value* const open = seen.first_open();
    if (seen.restarts < 2 || open == nullptr || seen.wanted.size() <= seen.needed + 1) return {};
    auto [low, high] = filter_.degree == 1 ? std::pair(seen.lowest, seen.highest) : bounds_;
    const double slack = (high - low) / 100;
    const double cut = seen.wanted.back().value;
    const double reach = std::abs(cut - wanted_.shift);
    const int side = wanted_.side();
    low = side > 0 ? cut : side < 0 ? low - slack : larger(low - slack, wanted_.shift - reach);
    high = side < 0 ? cut : side > 0 ? high + slack : smaller(high + slack, wanted_.shift + reach);
    polynomial fitted{(low + high) / 2, (high - low) / 2};
    const double top = (std::abs(open->value - fitted.middle) + open->error) / fitted.radius;
    if (!(top > 1 && fitted.radius > 0)) return {};
    // A higher degree would waste products, or save little more.
    const double useful = 3 / std::acosh(top);
    const auto vectors = static_cast<double>(4 * seen.needed + 50);
    const double enough = 10 * vectors * prices_.vector / (prices_.product + 4 * prices_.vector);
    fitted.degree = static_cast<int>(std::min({useful, enough, 99.0})) | 1;
    return fitted;
  }

  const vector_space<V, Context>& space_;
  block_map<V> A_;
  wanted_values wanted_;
  step_prices prices_;
  std::function<bool()> gives_up_;
  polynomial filter_;
  std::pair<double, double> bounds_;
  bool is_exact_ = false;
  block_storage<V, Context> work_;
};

CUSP_NAMESPACE_END
