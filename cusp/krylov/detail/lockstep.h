// CG and BiCGStab for several right-hand sides in lockstep, on interleaved vectors. The columns
// share only the products. Each has its own scalars, which the host keeps, and stops by itself.
#pragma once

#include <cusp/detail/array/dense_access.h>
#include <cusp/detail/backend/interleaved.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class V, class Wide = promoted_t<V, double>>
struct column_dots_step {
  const V *a, *b;

  CUSP_HOST_DEVICE Wide operator()(std::size_t, std::size_t, std::size_t k) const {
    return Wide(cusp::conj(a[k])) * Wide(b[k]);
  }
};

// x += alpha p and r -= alpha q, and the squares of r.
template <class V>
struct column_advance_step {
  const V *alphas, *p, *q;
  V *x, *r;

  CUSP_HOST_DEVICE double operator()(std::size_t, std::size_t column, std::size_t k) const {
    const V alpha = alphas[column];
    const V residual = r[k] - alpha * q[k];
    x[k] += alpha * p[k];
    r[k] = residual;
    return squared_modulus(promoted_t<V, double>(residual));
  }
};

// y = x + beta y
template <class V>
struct column_update_step {
  const V *betas, *x;
  V* y;

  CUSP_HOST_DEVICE void operator()(std::size_t, std::size_t column, std::size_t k) const {
    y[k] = x[k] + betas[column] * y[k];
  }
};

// A column of another block times a factor, or zero if the factor is.
struct column_source {
  std::size_t column;
  double factor;
};

template <class V>
struct gather_columns_step {
  dense_elements<const V*> from;
  const column_source* sources;
  V* to;

  CUSP_HOST_DEVICE void operator()(std::size_t row, std::size_t column, std::size_t k) const {
    const auto [source, factor] = sources[column];
    to[k] = factor == 0 ? V{} : V(factor * promoted_t<V, double>(from(row, source)));
  }
};

// The sources' columns as an interleaved block, filled up with zeros to its width.
template <class V, class Context>
scratch<V, Context> interleave(const Context& context, const dense_elements<const V*>& from,
                               std::vector<column_source> sources) {
  sources.resize(interleaving<V, Context>::width_for(sources.size()));
  auto block = make_scratch<V>(context, from.rows * sources.size());
  const auto sent = send_all(context, sources);
  for_each_place(context, from.rows, sources.size(),
                 gather_columns_step<V>{from, sent.data(), block.data()});
  return block;
}

template <class V, class Context>
class lockstep {
  using Wide = promoted_t<V, double>;
  using block = scratch<V, Context>;

 public:
  struct caller {
    // Sees a column's residual norm after an iteration.
    std::function<bool(std::size_t column, std::size_t iteration, double norm)> goes_on;
    // Gets the solution of a column that has stopped, which is to be multiplied by the factor.
    std::function<void(std::size_t column, const dense_elements<const V*>& x, double factor)> take;
  };

  // Solves from zero for the columns of b whose norms are not 0. They are scaled to a norm of 1.
  lockstep(const Context& context, interleaved_map<V> A, interleaved_map<V> M,
           const dense_elements<const V*>& b, const std::vector<double>& norms, caller owner)
      : context_(context),
        A_(std::move(A)),
        M_(std::move(M)),
        owner_(std::move(owner)),
        rows_(b.rows) {
    std::vector<column_source> sources;
    for (std::size_t j = 0; j < norms.size(); ++j) {
      if (norms[j] == 0) continue;
      sources.push_back({j, 1 / norms[j]});
      columns_.push_back({j, norms[j], true});
    }
    columns_.resize(interleaving<V, Context>::width_for(columns_.size()));
    r_ = interleave(context, b, sources);
    x_ = zeroed<V>(context, r_.size());
    p_ = zeroed<V>(context, r_.size());
  }

  // For an M that is the inverse.
  void apply_once() {
    if (width() == 0) return;
    M_(width(), r_.data(), x_.data());
    judge(std::vector<double>(width()));
  }

  void cg() {
    const block spare = make_scratch<V>(context_, r_.size());
    for (; keep_running({&x_, &r_, &p_}); ++iteration_) {
      M_(width(), r_.data(), spare.data());  // z
      update(p_, spare, dots(r_, spare),
             [](column& c, const Wide& rho) { return rho / std::exchange(c.rho, rho); });
      A_(width(), p_.data(), spare.data());  // q
      judge(advance(p_, spare, dots(p_, spare),
                    [](const column& c, const Wide& curvature) { return c.rho / curvature; }));
    }
  }

  // With the preconditioner on the right, so that r is the system's own residual.
  void bicgstab() {
    block shadow = scratch_copy<V>(context_, r_);
    const block z = make_scratch<V>(context_, r_.size());
    const block v = make_scratch<V>(context_, r_.size());
    const block t = make_scratch<V>(context_, r_.size());
    for (; keep_running({&x_, &r_, &p_, &shadow}); ++iteration_) {
      // p = r + (rho / the last rho) alpha (p / omega - v), where p_ holds v - p / omega.
      update(p_, r_, dots(shadow, r_), [](column& c, const Wide& rho) {
        return -(rho / std::exchange(c.rho, rho)) * c.alpha;
      });
      M_(width(), p_.data(), z.data());
      A_(width(), z.data(), v.data());
      advance(z, v, dots(shadow, v),
              [](column& c, const Wide& along) { return c.alpha = c.rho / along; });
      M_(width(), r_.data(), z.data());
      A_(width(), z.data(), t.data());
      const std::vector<Wide> squares = dots(t, t);
      std::vector<Wide> omegas = dots(t, r_);
      for (std::size_t k = 0; k < width(); ++k)
        omegas[k] = squares[k] == Wide{} ? Wide{} : omegas[k] / squares[k];
      judge(advance(z, t, omegas, [](const column&, const Wide& omega) { return omega; }));
      update(p_, v, omegas, [](const column&, const Wide& omega) { return -1.0 / omega; });
    }
  }

 private:
  struct column {
    std::size_t number = 0;
    double norm = 0;
    bool is_running = false;
    Wide rho = 1, alpha = 0;
  };

  std::size_t width() const { return columns_.size(); }

  std::vector<Wide> dots(const block& a, const block& b) const {
    return for_each_place(context_, rows_, width(), column_dots_step<V>{a.data(), b.data()});
  }

  // scalar(column, sum) for each that is running, in the context's memory.
  template <class Scalar>
  block scalars(const std::vector<Wide>& sums, Scalar scalar) {
    std::vector<V> all(width());
    for (std::size_t k = 0; k < width(); ++k) {
      if (columns_[k].is_running) all[k] = V(scalar(columns_[k], sums[k]));
    }
    return send_all(context_, all);
  }

  template <class Scalar>
  void update(const block& y, const block& x, const std::vector<Wide>& sums, Scalar beta) {
    const block betas = scalars(sums, beta);
    for_each_place(context_, rows_, width(),
                   column_update_step<V>{betas.data(), x.data(), y.data()});
  }

  template <class Scalar>
  std::vector<double> advance(const block& p, const block& q, const std::vector<Wide>& sums,
                              Scalar alpha) {
    const block alphas = scalars(sums, alpha);
    return for_each_place(
        context_, rows_, width(),
        column_advance_step<V>{alphas.data(), p.data(), q.data(), x_.data(), r_.data()});
  }

  void judge(const std::vector<double>& squares) {
    for (std::size_t k = 0; k < width(); ++k) {
      column& c = columns_[k];
      if (!c.is_running) continue;
      c.is_running = owner_.goes_on(c.number, iteration_, c.norm * std::sqrt(squares[k]));
      if (!c.is_running) owner_.take(c.number, {x_.data() + k, rows_, 1, width(), 1}, c.norm);
    }
  }

  // Narrows the blocks once half of the columns have stopped. Returns whether any is running.
  bool keep_running(std::initializer_list<block*> blocks) {
    std::vector<column_source> sources;
    std::vector<column> running;
    for (std::size_t k = 0; k < width(); ++k) {
      if (!columns_[k].is_running) continue;
      sources.push_back({k, 1});
      running.push_back(columns_[k]);
    }
    if (running.empty()) return false;
    running.resize(interleaving<V, Context>::width_for(running.size()));
    if (2 * running.size() > width()) return true;
    for (block* one : blocks)
      *one = interleave<V>(context_, {one->data(), rows_, width(), width(), 1}, sources);
    columns_ = std::move(running);
    return true;
  }

  Context context_;
  interleaved_map<V> A_, M_;
  caller owner_;
  std::size_t rows_;
  std::size_t iteration_ = 1;
  std::vector<column> columns_;
  block x_, r_, p_;
};

CUSP_NAMESPACE_END
