/// \file
/// A growable vector for host and device code.
#pragma once

#include <cusp/uninitialized.h>

#include <cstdio>
#include <cstdlib>

CUSP_NAMESPACE_BEGIN

/// A vector for one thread, which holds `N` elements inline and then moves to the heap.
///
/// In a kernel that is the device heap, which has 8 MB unless
/// `cudaDeviceSetLimit(cudaLimitMallocHeapSize, bytes)` is called before the first such kernel.
/// When the heap is full, the `try_` forms return false and change nothing. The others stop the
/// kernel with a message, or on the host throw `std::bad_alloc`. A vector stays on the side that
/// made it.
/// \snippet finite_elements.cpp neighbours
template <class T, std::size_t N>
class small_vector {
  static_assert(alignof(T) <= alignof(std::max_align_t), "the heap cannot align this type");

 public:
  /// \name As in std::vector
  /// \{
  using value_type = T;
  using size_type = std::size_t;
  using reference = T&;
  using const_reference = const T&;
  using iterator = T*;
  using const_iterator = const T*;

  CUSP_HOST_DEVICE small_vector() {}
  CUSP_HOST_DEVICE explicit small_vector(size_type size) : small_vector() { resize(size); }
  CUSP_HOST_DEVICE small_vector(size_type size, const T& value) : small_vector() {
    resize(size, value);
  }
  CUSP_HOST_DEVICE small_vector(const small_vector& other) : small_vector() { *this = other; }
  CUSP_HOST_DEVICE small_vector(small_vector&& other) noexcept(moves_safely) : small_vector() {
    take(other);
  }
  CUSP_HOST_DEVICE ~small_vector() { reset(); }

  CUSP_HOST_DEVICE small_vector& operator=(const small_vector& other) {
    if (this == &other) return *this;
    reserve(other.size_);
    clear();
    for (const T& element : other) push_back(element);
    return *this;
  }
  CUSP_HOST_DEVICE small_vector& operator=(small_vector&& other) noexcept(moves_safely) {
    if (this != &other) {
      reset();
      take(other);
    }
    return *this;
  }

  CUSP_HOST_DEVICE T* data() { return heap_ != nullptr ? heap_ : inline_.data(); }
  CUSP_HOST_DEVICE const T* data() const { return heap_ != nullptr ? heap_ : inline_.data(); }
  CUSP_HOST_DEVICE T* begin() { return data(); }
  CUSP_HOST_DEVICE const T* begin() const { return data(); }
  CUSP_HOST_DEVICE T* end() { return data() + size_; }
  CUSP_HOST_DEVICE const T* end() const { return data() + size_; }
  CUSP_HOST_DEVICE T& operator[](size_type i) { return data()[i]; }
  CUSP_HOST_DEVICE const T& operator[](size_type i) const { return data()[i]; }
  CUSP_HOST_DEVICE T& front() { return data()[0]; }
  CUSP_HOST_DEVICE const T& front() const { return data()[0]; }
  CUSP_HOST_DEVICE T& back() { return data()[size_ - 1]; }
  CUSP_HOST_DEVICE const T& back() const { return data()[size_ - 1]; }
  CUSP_HOST_DEVICE size_type size() const { return size_; }
  CUSP_HOST_DEVICE size_type capacity() const { return capacity_; }
  CUSP_HOST_DEVICE bool empty() const { return size_ == 0; }

  CUSP_HOST_DEVICE void reserve(size_type capacity) { insist(try_reserve(capacity)); }
  CUSP_HOST_DEVICE void resize(size_type size) { insist(try_resize(size)); }
  CUSP_HOST_DEVICE void resize(size_type size, const T& value) { insist(try_resize(size, value)); }
  CUSP_HOST_DEVICE void push_back(const T& value) { insist(try_push_back(value)); }
  CUSP_HOST_DEVICE void push_back(T&& value) { insist(try_push_back(static_cast<T&&>(value))); }
  CUSP_CALLS_ANYTHING
  CUSP_HOST_DEVICE void pop_back() { data()[--size_].~T(); }
  CUSP_HOST_DEVICE void clear() {
    while (size_ != 0) pop_back();
  }
  /// \}

  /// \name Forms that return false, with the contents intact, when the heap is full
  /// \{
  [[nodiscard]] CUSP_HOST_DEVICE bool try_reserve(size_type capacity) {
    return capacity <= capacity_ || move_to(allocate(capacity), capacity);
  }
  [[nodiscard]] CUSP_HOST_DEVICE bool try_resize(size_type size) { return resize_with(size); }
  [[nodiscard]] CUSP_HOST_DEVICE bool try_resize(size_type size, const T& value) {
    return resize_with(size, value);
  }
  [[nodiscard]] CUSP_HOST_DEVICE bool try_push_back(const T& value) {
    return resize_with(size_ + 1, value);
  }
  [[nodiscard]] CUSP_HOST_DEVICE bool try_push_back(T&& value) {
    return resize_with(size_ + 1, static_cast<T&&>(value));
  }
  /// \}

 private:
  static constexpr bool moves_safely = std::is_nothrow_move_constructible_v<T>;

  CUSP_HOST_DEVICE static T* allocate(size_type count) {
    return count > PTRDIFF_MAX / sizeof(T) ? nullptr : static_cast<T*>(malloc(count * sizeof(T)));
  }

  CUSP_HOST_DEVICE static void insist(bool succeeded) {
    if (succeeded) return;
#ifdef __CUDA_ARCH__
    printf("cusp::small_vector: the device heap is full; raise cudaLimitMallocHeapSize\n");
    __trap();
#else
    throw std::bad_alloc();
#endif
  }

  CUSP_CALLS_ANYTHING
  CUSP_HOST_DEVICE bool move_to(T* fresh, size_type capacity) {
    if (fresh == nullptr) return false;
    const size_type size = size_;
    for (size_type i = 0; i < size; ++i) ::new (fresh + i) T(static_cast<T&&>(data()[i]));
    reset();
    heap_ = fresh;
    size_ = size;
    capacity_ = capacity;
    return true;
  }

  // `value` may be one of the elements, so the first new one is made before the old ones move.
  CUSP_CALLS_ANYTHING
  template <class... Value>
  CUSP_HOST_DEVICE bool resize_with(size_type size, Value&&... value) {
    while (size_ > size) pop_back();
    if (size > capacity_) {
      const size_type capacity = size < 2 * capacity_ ? 2 * capacity_ : size;
      struct holder {
        T* memory;
        CUSP_HOST_DEVICE ~holder() { free(memory); }
      } fresh{allocate(capacity)};
      if (fresh.memory == nullptr) return false;
      ::new (fresh.memory + size_) T(static_cast<Value&&>(value)...);
      move_to(fresh.memory, capacity);
      fresh.memory = nullptr;
      ++size_;
      if constexpr ((std::is_lvalue_reference_v<Value> || ...)) {
        for (; size_ < size; ++size_) ::new (end()) T(back());
      }
    }
    for (; size_ < size; ++size_) ::new (end()) T(static_cast<Value&&>(value)...);
    return true;
  }

  CUSP_HOST_DEVICE void reset() {
    clear();
    if (heap_ != nullptr) free(heap_);
    heap_ = nullptr;
    capacity_ = N;
  }

  // This vector is empty and inline.
  CUSP_CALLS_ANYTHING
  CUSP_HOST_DEVICE void take(small_vector& other) {
    if (other.heap_ == nullptr) {
      for (; size_ < other.size_; ++size_) ::new (end()) T(static_cast<T&&>(other[size_]));
    } else {
      heap_ = other.heap_;
      size_ = other.size_;
      capacity_ = other.capacity_;
      other.heap_ = nullptr;
      other.size_ = 0;
    }
    other.reset();
  }

  T* heap_ = nullptr;
  size_type size_ = 0, capacity_ = N;
  uninitialized_array<T, N == 0 ? 1 : N> inline_;
};

CUSP_NAMESPACE_END
