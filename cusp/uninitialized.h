/// \file
/// Raw storage, which lets a type with a constructor live in `__shared__` memory.
#pragma once

#include <cusp/detail/config.h>

#include <new>

CUSP_NAMESPACE_BEGIN

/// Aligned storage for one `T` that is neither constructed nor destroyed by itself.
/// \snippet dot_in_kernel.cu shared
template <class T>
class uninitialized {
 public:
  /// Constructs the object from `arguments` and returns it.
  CUSP_CALLS_ANYTHING
  template <class... Arguments>
  CUSP_HOST_DEVICE T& construct(Arguments&&... arguments) {
    return *::new (static_cast<void*>(bytes_)) T(static_cast<Arguments&&>(arguments)...);
  }
  /// Runs the object's destructor.
  CUSP_CALLS_ANYTHING
  CUSP_HOST_DEVICE void destroy() { get().~T(); }

  /// \name The object
  /// \{
  CUSP_HOST_DEVICE T& get() { return *reinterpret_cast<T*>(bytes_); }
  CUSP_HOST_DEVICE const T& get() const { return *reinterpret_cast<const T*>(bytes_); }
  CUSP_HOST_DEVICE operator T&() { return get(); }
  CUSP_HOST_DEVICE operator const T&() const { return get(); }
  /// \}

 private:
  alignas(T) unsigned char bytes_[sizeof(T)];
};

/// Aligned storage for `N` objects of type `T` that are neither constructed nor destroyed by
/// themselves. An element of a trivially copyable type may simply be assigned.
template <class T, std::size_t N>
class uninitialized_array {
 public:
  /// Constructs element `i` from `arguments` and returns it.
  template <class... Arguments>
  CUSP_HOST_DEVICE T& construct(std::size_t i, Arguments&&... arguments) {
    return slots_[i].construct(static_cast<Arguments&&>(arguments)...);
  }
  /// Runs the destructor of element `i`.
  CUSP_HOST_DEVICE void destroy(std::size_t i) { slots_[i].destroy(); }
  /// `N`.
  CUSP_HOST_DEVICE static constexpr std::size_t size() { return N; }

  /// \name The elements
  /// \{
  CUSP_HOST_DEVICE T* data() { return reinterpret_cast<T*>(slots_); }
  CUSP_HOST_DEVICE const T* data() const { return reinterpret_cast<const T*>(slots_); }
  CUSP_HOST_DEVICE T& operator[](std::size_t i) { return data()[i]; }
  CUSP_HOST_DEVICE const T& operator[](std::size_t i) const { return data()[i]; }
  CUSP_HOST_DEVICE T* begin() { return data(); }
  CUSP_HOST_DEVICE const T* begin() const { return data(); }
  CUSP_HOST_DEVICE T* end() { return data() + N; }
  CUSP_HOST_DEVICE const T* end() const { return data() + N; }
  /// \}

 private:
  uninitialized<T> slots_[N];
};

CUSP_NAMESPACE_END
