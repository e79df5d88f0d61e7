// Estimates a factorisation's work from the growth of one breadth-first search. A piece of m
// vertices in a nested dissection has a front about as large as the surface of a ball of m / 2.
// On meshes of all shapes and orders that gives the operations within a factor of 3.
#pragma once

#include <cusp/detail/backend/plan_array.h>
#include <cusp/detail/backend/worklist.h>
#include <cusp/detail/matrix/csr_rows.h>
#include <cusp/solver/detail/facts.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// A larger ball is extrapolated, so the search takes a fixed number of launches and one read.
constexpr int searched_radius = 40;

// Of one level of the search. Only its vertices that lead further would be in a separator.
struct level_count {
  int vertices, leading;
};

template <class I, class V>
struct ball_search {
  raw_rows<I, V> A;
  int* levels;  // From 1, with 0 for a vertex that is not reached.
  level_count* counts;
  int level = 0;

  // A direct solver sets a dense row aside.
  CUSP_HOST_DEVICE I length(std::size_t v) const {
    return A.rows[v + 1] - A.rows[v] > 1024 ? 0 : A.rows[v + 1] - A.rows[v];
  }

  // The longest of a few rows is no boundary row, and is likely to be in the largest component.
  CUSP_HOST_DEVICE void start() const {
    std::size_t seed = 0;
    for (std::uint64_t k = 1; k <= 16; ++k) {
      const std::size_t v = mix_bits(k) % A.num_rows;
      if (k == 1 || length(v) > length(seed)) seed = v;
    }
    levels[seed] = 1;
  }

  CUSP_HOST_DEVICE void operator()(std::size_t v) const {
    if (level == 0) return start();
    if (shared_integer(levels[v]).get() != level) return;
    bool leads = false;
    for (I k = A.rows[v], last = k + length(v); k < last; ++k) {
      const shared_integer other(levels[A.columns[k]]);
      const int seen = other.get();
      if (seen == 0) other.set(level + 1);
      leads |= seen == 0 || seen > level;
    }
    shared_integer(counts[level - 1].vertices).add(1);
    if (leads) shared_integer(counts[level - 1].leading).add(1);
  }
};

// A ball's surface as a function of its volume.
class ball_growth {
 public:
  explicit ball_growth(const std::vector<level_count>& counts) {
    for (const level_count& level : counts) {
      volumes_.push_back(volumes_.back() + level.vertices);
      surfaces_.push_back(larger<double>(surfaces_.back(), level.leading));
    }
    is_whole_ = counts.back().leading == 0;
    if (is_whole_) return;
    const std::size_t half = counts.size() / 2;
    const double exponent = std::log(1.0 * counts.back().leading / counts[half - 1].leading) /
                            std::log(volumes_.back() / volumes_[half]);
    exponent_ = std::clamp(exponent, 0.0, 2.0 / 3);
  }

  // The other components are taken to be like this one.
  double component(double rows) const { return is_whole_ ? volumes_.back() : rows; }

  double surface(double volume) const {
    if (volume >= volumes_.back())
      return surfaces_.back() * std::pow(volume / volumes_.back(), exponent_);
    const std::size_t k = level_above(volume);
    const double share = (volume - volumes_[k - 1]) / (volumes_[k] - volumes_[k - 1]);
    return surfaces_[k - 1] + share * (surfaces_[k] - surfaces_[k - 1]);
  }

  double radius(double volume) const {
    if (volume < volumes_.back()) return static_cast<double>(level_above(volume));
    return searched_radius * std::pow(volume / volumes_.back(), 1 - exponent_);
  }

 private:
  std::size_t level_above(double volume) const {
    return std::upper_bound(volumes_.begin(), volumes_.end(), volume) - volumes_.begin();
  }

  std::vector<double> volumes_{0}, surfaces_{0};
  double exponent_ = 0;
  bool is_whole_;
};

// A is square, and not empty.
template <class Context, class I, class V>
fill_estimate estimate_fill(const Context& context, const raw_rows<I, V>& A) {
  const auto levels = zeroed<int>(context, A.num_rows);
  const auto counts = zeroed<level_count>(context, searched_radius);
  for (int level = 0; level <= searched_radius; ++level) {
    for_each_index(context, level == 0 ? 1 : levels.size(),
                   ball_search<I, V>{A, levels.data(), counts.data(), level});
    if constexpr (std::is_same_v<Context, cpu_context>) {
      if (level != 0 && counts.data()[level - 1].leading == 0) break;
    }
  }
  const ball_growth ball(fetch_all(context, counts.data(), counts.size()));
  const auto rows = static_cast<double>(A.num_rows);
  const double component = ball.component(rows);
  fill_estimate fill;
  for (double piece = component; piece >= 8; piece /= 2) {
    const double front = smaller(ball.surface(piece / 2), piece / 2);
    fill.operations += 0.7 * rows / piece * front * front * front;
    fill.entries += 0.65 * rows / piece * front * front;
  }
  fill.radius = ball.radius(component / 2);
  fill.elongation = fill.radius / ball.radius(component / 16);
  // A circuit or a network is crossed in fewer steps than a mesh in space with such rows.
  const double reach = std::sqrt(static_cast<double>(A.nnz) / rows / 5);
  fill.is_mesh = fill.radius * reach > 0.6 * std::cbrt(component) && 100 * component > rows;
  return fill;
}

CUSP_NAMESPACE_END
