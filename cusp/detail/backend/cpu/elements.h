// The element-wise primitives on the CPU.
#pragma once

#include <cusp/detail/backend/scratch.h>
#include <cusp/detail/backend/step.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

constexpr std::size_t elements_per_chunk = 8192;

// Pairwise, so that rounding errors grow with the logarithm of the count.
template <class Total>
Total sum_in_place(Total* totals, std::size_t count) {
  for (std::size_t gap = 1; gap < count; gap *= 2) {
    for (std::size_t i = 0; i + gap < count; i += 2 * gap) totals[i] = totals[i] + totals[i + gap];
  }
  return count == 0 ? Total{} : totals[0];
}

template <class Function>
void for_each_index(const cpu_context& context, std::size_t count, Function function) {
  context.for_each_chunk(divide_up(count, elements_per_chunk), [&](std::size_t chunk) {
    const std::size_t last = smaller(count, (chunk + 1) * elements_per_chunk);
    for (std::size_t i = chunk * elements_per_chunk; i < last; ++i) function(i);
  });
}

template <class Step, class... Cursors>
void run_step(const cpu_context& context, std::size_t count, Step step, Cursors... cursors) {
  using Total = total_t<Step, typename Cursors::value_type...>;
  if (!begin_step(step)) return;
  const std::size_t chunks = divide_up(count, elements_per_chunk);
  const auto run_chunk = [&](std::size_t chunk) {
    const Step own = step;  // The compiler then knows that no store changes its scalars.
    return run_strided<4>(own, chunk * elements_per_chunk,
                          smaller(count, (chunk + 1) * elements_per_chunk), 1, cursors...);
  };
  if constexpr (is_summed<Total>) {
    if (chunks <= 1) return step.finish(run_chunk(0));
    const auto totals = make_scratch<Total>(context, chunks);
    context.for_each_chunk(chunks, [&](std::size_t c) { totals.data()[c] = run_chunk(c); });
    step.finish(sum_in_place(totals.data(), chunks));
  } else {
    context.for_each_chunk(chunks, run_chunk);
  }
}

template <class T>
void clear_bytes(const cpu_context&, const scratch<T, cpu_context>& array) {
  if (array.size() != 0) std::memset(array.data(), 0, array.size() * sizeof(T));
}

CUSP_NAMESPACE_END
