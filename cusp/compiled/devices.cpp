// The C interface to the thread's settings, and the choice of a device and a translation unit.
#include <cusp/compiled/detail/calls.h>

#include <map>

namespace cusp::compiled::detail {
namespace {

// Asking a GPU takes milliseconds, so the answer is kept.
const std::string& usable_gpu(int number) {
  static thread_local std::map<int, std::string> names;
  const auto found = names.find(number);
  if (found != names.end()) return found->second;
  if (number < 0 || number >= gpu::count())
    throw not_implemented_exception("there is no GPU with the number " + std::to_string(number));
  return names[number] = gpu::name(number);
}

}  // namespace

int chosen_device(const void* values) {
  if (wanted_device >= CUSP_CPU) return wanted_device;
  int holder = -1;
  try {
    holder = gpu::holder_of(values);
    const int number = holder >= 0 ? holder : gpu::current();
    usable_gpu(number);
    return number;
  } catch (const not_implemented_exception&) {
    if (holder >= 0 || wanted_device == CUSP_GPU) throw;
    return CUSP_CPU;
  }
}

const unit& unit_for(const char* function, const unit_key& key) {
  for (const unit& one : units()) {
    if (one.is_on_gpu == key.is_on_gpu() && one.value_type == key.value_type &&
        one.index_type == key.index_type)
      return one;
  }
  fail<not_implemented_exception>(function, "libcusp was built without the types ",
                                  "dsz"[key.value_type], key.index_type == CUSP_INT32 ? 32 : 64,
                                  "; add them to Meson's option library_types");
}

}  // namespace cusp::compiled::detail

using namespace cusp::compiled::detail;

const char* cusp_last_error() {
  return last_error.c_str();
}

const char* cusp_version() {
  return CUSP_LIBRARY_VERSION;
}

int cusp_has_types(cusp_value_type value_type, cusp_index_type index_type) {
  return std::any_of(units().begin(), units().end(), [&](const unit& one) {
    return one.value_type == value_type && one.index_type == index_type;
  });
}

cusp_error cusp_set_device(int device) {
  return guarded([&] {
    if (device >= 0 || device < CUSP_GPU) usable_gpu(device);
    if (device == CUSP_GPU) gpu::count();
    wanted_device = device;
  });
}

cusp_error cusp_count_gpus(int* count) {
  return guarded([&] {
    required("cusp_count_gpus", "count", count) = 0;
    *count = gpu::count();
  });
}

cusp_error cusp_gpu_name(int gpu, const char** name) {
  return guarded([&] {
    required("cusp_gpu_name", "name", name) = "";
    *name = usable_gpu(gpu).c_str();
  });
}

const char* cusp_why_gpu_is_unused() {
  static thread_local std::string reason;
  reason.clear();
  guarded([&] {
    try {
      if (gpu::is_present()) usable_gpu(gpu::current());
    } catch (const cusp::not_implemented_exception& error) {
      reason = error.what();
    }
  });
  return reason.c_str();
}

void cusp_set_stream(void* given) {
  stream = given;
}

void cusp_set_progress(cusp_progress given, void* data) {
  progress = given;
  progress_data = data;
}
