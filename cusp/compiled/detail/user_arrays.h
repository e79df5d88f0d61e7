// The caller's arrays, which may be in any memory, as this back end can work on them.
#pragma once

#include <cusp/compiled/detail/gpu.h>
#include <cusp/compiled/detail/handles.h>
#include <cusp/solver.h>
#include <cusp/solver/engine.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

constexpr const char* library_name = "libcusp";

#if CUSP_HAS_KERNELS
using unit_space = device_memory;

inline cuda_context thread_context() {
  return cuda_context{static_cast<cudaStream_t>(compiled::detail::stream)};
}

inline bool is_within_reach(const void* pointer) {
  return compiled::detail::gpu::holder_of(pointer) == compiled::detail::gpu::current();
}
#else
using unit_space = host_memory;

inline cpu_context thread_context() {
  return {};
}

inline bool is_within_reach(const void*) {
  return true;
}
#endif

using unit_context = context_in<unit_space>;

// Refers to the array where it can, and otherwise holds a copy. T is const for an input.
template <class T>
class user_array {
  using element = std::remove_const_t<T>;
  using address = std::conditional_t<std::is_const_v<T>, const void*, void*>;

 public:
  user_array(const char* name, address given, std::size_t rows, std::size_t columns = 1,
             bool is_read = true)
      : given_(given),
        rows_(rows),
        columns_(columns),
        bytes_(checked_product(library_name, checked_product(library_name, rows, columns),
                               sizeof(T))) {
    if (bytes_ == 0) return;
    if (given == nullptr) fail(library_name, name, " is null");
    if (is_within_reach(given) && reinterpret_cast<std::uintptr_t>(given) % alignof(T) == 0) return;
    copy_ = make_scratch<element>(thread_context(), rows * columns);
    if (is_read) thread_context().transfer(copy_.data(), given, bytes_);
  }

  bool is_copy() const { return copy_.size() != 0; }
  T* data() const { return is_copy() ? copy_.data() : static_cast<T*>(given_); }

  auto all() const { return view_in<unit_space>(range<T*>{data(), rows_ * columns_}); }
  auto column(std::size_t j) const {
    return view_in<unit_space>(range<T*>{data() + j * rows_, rows_});
  }
  auto columns() const { return make_array2d_view(rows_, columns_, rows_, all(), column_major()); }

  void write_back() const {
    if (is_copy()) thread_context().transfer(given_, copy_.data(), bytes_);
  }

  // The caller's memory counts, since copies would hide that it is shared.
  template <class Other>
  void require_apart_from(const user_array<Other>& other) const {
    if (overlap(given_bytes(), other.given_bytes()))
      fail(library_name, "the input and the output share memory");
  }

  range<const char*> given_bytes() const { return {static_cast<const char*>(given_), bytes_}; }

 private:
  address given_;
  std::size_t rows_, columns_, bytes_;
  scratch<element, unit_context> copy_;
};

template <class I, class V>
solver_report solve_for_user(solver<I, V, unit_space>& solver, std::size_t rows,
                             std::size_t columns, std::size_t count, const void* b, void* x,
                             solve_options changes) {
  if (changes.transpose != transpose_kind::none) std::swap(rows, columns);
  const user_array<const V> right("b", b, rows, count);
  const user_array<V> left("x", x, columns, count);
  left.require_apart_from(right);
  // The callback gets the iterate in the memory of the caller's x, which is free until the end.
  if (changes.callback && left.is_copy()) {
    changes.callback = [&, given = changes.callback](solver_progress progress) {
      thread_context().transfer(x, progress.x, columns * sizeof(V));
      progress.x = x;
      return given(progress);
    };
  }
  solver_report report =
      solver.solve(policy_of(thread_context()), right.columns(), left.columns(), changes);
  left.write_back();
  return report;
}

CUSP_NAMESPACE_END
