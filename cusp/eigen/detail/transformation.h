// The operator that Lanczos's method iterates with in place of the pencil. It has the same
// eigenvectors, and its eigenvalues theta are a function of lambda.
#pragma once

#include <cusp/eigen/detail/found_pairs.h>

#include <optional>

CUSP_NAMESPACE_BEGIN_IN(detail)

struct ritz_value {
  double value;  // As a lambda.
  double error;  // About how far that may be off.
  bool has_converged;
};

// What a search has seen of the spectrum.
struct ritz_summary {
  std::vector<ritz_value> wanted;  // The best first. A few follow those that are `needed`.
  std::size_t needed = 0;
  double lowest = HUGE_VAL, highest = -HUGE_VAL;  // Likely bounds of all theta.
  convergence_rate rate;                          // By restarts.
  std::size_t restarts = 0;
  double seconds = 0;       // Of the model machine.
  bool is_drowned = false;  // Rounding errors hide these, as those of a far larger theta do.

  // The first that has not converged, or null.
  const ritz_value* first_open() const {
    const auto is_open = [&](const ritz_value& one) { return is_drowned || !one.has_converged; };
    const auto open = std::find_if(wanted.begin(), wanted.end(), is_open);
    return open == wanted.end() ? nullptr : &*open;
  }
};

template <class V>
class spectral_transformation {
 public:
  using block = vector_block<V>;
  virtual ~spectral_transformation() = default;

  // See krylov_operator.
  virtual void apply(const block& x, const block& images, const block& y) = 0;
  virtual bool is_inverse() const = 0;
  virtual std::size_t degree() const {
    return 1;
  }  // The products with the pencil in one of its own.
  // It is NaN for a theta that stands for no wanted value.
  virtual double eigenvalue(double theta) const = 0;
  // The residual in Op that leaves about `residual` in the pencil.
  virtual double allowed(double theta, double residual) const = 0;
  // On the model machine: of one product, and of reading one vector.
  virtual double product_seconds() const = 0;
  virtual double vector_seconds() const = 0;

  // Whether another transformation would be so much quicker that a search should end.
  virtual bool wants_change(const ritz_summary& seen) const = 0;
  // Turns to that, or goes on to the next values after a search that has found its share. Returns
  // false to give up.
  virtual bool change(const ritz_summary& seen) = 0;

  // The rest are optional hooks.
  virtual bool is_too_far(double) const { return false; }  // Whether a theta loses digits.
  virtual void prepare() {}                                // Before each search.
  virtual bool make_exact() { return false; }  // Returns whether its products are better now.
  virtual bool can_count() const { return false; }
  // How many of the eigenvalues up to the worst wanted one so far are missing, if it can tell.
  virtual std::optional<std::size_t> count_missing() { return std::nullopt; }
  virtual std::size_t known_missing() const { return 0; }  // The same, with no new work.
  // Lowers `count` to the wanted values that are finite. Returns whether that has changed it.
  virtual bool limit_to_finite(std::size_t&) { return false; }
};

CUSP_NAMESPACE_END
