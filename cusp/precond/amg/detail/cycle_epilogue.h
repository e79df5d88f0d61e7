// What the cycle does with each row of an SpMV.
#pragma once

#include <cusp/detail/backend/cpu/wide_vectors.h>
#include <cusp/precond/detail/chebyshev_steps.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

enum class cycle_job : std::uint8_t { restrict_and_start, add, residual, scale, smooth };

// One epilogue serves every SpMV of the cycle, so that each kernel is compiled once.
template <class V>
struct cycle_epilogue {
  cycle_job job;
  chebyshev_epilogue<V> own;  // Every job reads own.x and writes own.next.
  V* start =
      nullptr;  // Where a restriction puts the next level's first sweep from zero, if anywhere.
  real_t<V> scale = 1;
  const V* corrections = nullptr;

  CUSP_HOST_DEVICE void operator()(std::size_t row, V product) const { (*this)(row, row, product); }

  CUSP_HOST_DEVICE two_vectors<V> row_operands() const {
    return {job == cycle_job::add ? own.next : own.b, own.reciprocals};
  }

  // See chebyshev_epilogue.
  template <class Element>
  CUSP_HOST_DEVICE void operator()(std::size_t row, std::size_t place, Element product) const {
    const auto of = [place](const V* array) {
      return reinterpret_cast<const Element*>(array)[place];
    };
    product = scale * product;
    if (corrections != nullptr) product = product + corrections[row] * of(own.x);
    if (job == cycle_job::smooth) return own(row, place, product);
    Element& next = reinterpret_cast<Element*>(own.next)[place];
    if (job == cycle_job::restrict_and_start) {
      next = product;
      if (start != nullptr)
        reinterpret_cast<Element*>(start)[place] = own.weight * (own.reciprocals[row] * product);
      return;
    }
    next = job == cycle_job::add     ? next + product
           : job == cycle_job::scale ? own.reciprocals[row] * product
                                     : of(own.b) - product;
  }

  // Consecutive rows, on the CPU. Each case has a loop of its own, which the compiler can then turn
  // into vector instructions.
  void apply_to_rows(std::size_t first, std::size_t count, const V* products) const {
    with_wide_vectors([&] {
      const auto apply_as = [&](cycle_job known_job, const V* known_corrections) {
        cycle_epilogue known = *this;
        known.job = known_job;
        known.corrections = known_corrections;
        for (std::size_t r = 0; r < count; ++r) known(first + r, products[r]);
      };
      const auto apply = [&](cycle_job known_job) {
        corrections == nullptr ? apply_as(known_job, nullptr) : apply_as(known_job, corrections);
      };
      job == cycle_job::smooth     ? apply(cycle_job::smooth)
      : job == cycle_job::residual ? apply(cycle_job::residual)
      : job == cycle_job::add      ? apply_as(cycle_job::add, nullptr)
      : job == cycle_job::scale    ? apply(cycle_job::scale)
                                   : apply_as(cycle_job::restrict_and_start, nullptr);
    });
  }
};

CUSP_NAMESPACE_END
