// How strongly each entry of a matrix connects its unknowns, whichever measure decided that.
#pragma once

#include <cusp/precond/amg/detail/operands.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// A negligible entry is under an eighth of the threshold.
enum class strength_mark : std::uint8_t { negligible, weak, strong };

// `power` is 2 if both are squared.
template <class Real>
CUSP_HOST_DEVICE strength_mark mark_for(Real size, Real threshold, int power = 1) {
  if (size >= threshold) return strength_mark::strong;
  return (power == 2 ? 64 : 8) * size >= threshold ? strength_mark::weak
                                                   : strength_mark::negligible;
}

struct is_strong {
  const strength_mark* marks;  // Null means that every entry is strong.

  CUSP_HOST_DEVICE bool operator()(std::size_t k) const {
    return marks == nullptr || marks[k] == strength_mark::strong;
  }
};

// A row whose other entries add up to less than this share of its diagonal is left to the smoother.
constexpr float least_coupling = 0.05F;

struct count_reversals_step {
  const strength_mark* before;

  CUSP_HOST_DEVICE std::size_t operator()(std::size_t k, strength_mark now) const {
    const strength_mark then = before == nullptr ? strength_mark::strong : before[k];
    return now != then && now != strength_mark::weak && then != strength_mark::weak ? 1 : 0;
  }
};

// Whether so many entries have gone from strong to negligible, or back, that the coarse unknowns
// should be chosen again.
template <class Context, class Marks>
bool has_moved(const Context& context, std::size_t rows, const strength_mark* before,
               const Marks& now) {
  return sum_elements(context, count_reversals_step{before}, reads(positions(now.size())),
                      reads(now)) > rows / 2000;
}

CUSP_NAMESPACE_END
