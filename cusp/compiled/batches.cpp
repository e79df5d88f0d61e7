// The C interface to batches of systems.
#include <cusp/compiled/detail/calls.h>

#include <cstddef>

using namespace cusp::compiled::detail;

// The engine writes straight into the caller's outcomes.
static_assert(sizeof(cusp_batch_outcome) == sizeof(cusp::batch_outcome) &&
              offsetof(cusp_batch_outcome, status) == offsetof(cusp::batch_outcome, status) &&
              offsetof(cusp_batch_outcome, method) == offsetof(cusp::batch_outcome, method) &&
              offsetof(cusp_batch_outcome, error_estimate) ==
                  offsetof(cusp::batch_outcome, error_estimate));

cusp_error cusp_batch_create(cusp_batch** batch, const cusp_arrays* pattern) {
  const char* const function = __func__;
  return create(function, batch, [&] {
    check_arrays(function, required(function, "the pattern", pattern));
    if (pattern->format >= CUSP_BSR) fail(function, "the pattern must be CSR or COO");
    const unit_key key{chosen_device(pattern->column_indices), pattern->value_type,
                       pattern->index_type};
    const gpu::scope scope(key.device);
    return unit_for(function, key).make_batch(key, *pattern);
  });
}

cusp_error cusp_batch_solve(cusp_batch* batch, const char* options, int64_t count,
                            const void* values, const void* b, void* x,
                            cusp_batch_outcome* outcomes) {
  const char* const function = __func__;
  return guarded([&] {
    const std::size_t systems = counted(function, "count", count);
    // A caller who overlooks an error must not find an older success.
    if (systems != 0)
      std::fill_n(&required(function, "outcomes", outcomes), systems, cusp_batch_outcome{});
    const gpu::scope scope(required(function, "the batch", batch).key.device);
    batch->solve(systems, values, b, x,
                 cusp::given_batch_options(options == nullptr ? "" : options),
                 options_from(nullptr), reinterpret_cast<cusp::batch_outcome*>(outcomes));
  });
}

void cusp_batch_destroy(cusp_batch* batch) {
  destroy(batch);
}
