// Replaces an array's contents in two stages, so that a call which fails leaves its outputs alone.
#pragma once

#include <cusp/array1d_view.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Gives an array without storage `size` elements that hold anything.
template <class Array>
void allocate_unfilled(Array& array, std::size_t size) {
  if constexpr (std::is_trivially_copyable_v<value_t<Array>>) {
    using storage = vector_storage<value_t<Array>, typename Array::allocator_type>;
    storage::allocate(array, size);
    storage::set_size(array, size);
    if constexpr (!is_on_gpu<Array>)
      prefer_huge_pages(raw_begin(array), size * sizeof(value_t<Array>));
  } else {
    array.resize(size);
  }
}

template <class Array>
void resize_unfilled(Array& array, std::size_t size) {
  if (array.size() == size) return;
  Array fresh;
  allocate_unfilled(fresh, size);
  array.swap(fresh);
}

// Unlike resize, it compiles no code for growing.
template <class Array>
void shrink(Array& array, std::size_t size) {
  if constexpr (std::is_trivially_copyable_v<value_t<Array>>) {
    vector_storage<value_t<Array>, typename Array::allocator_type>::set_size(array, size);
  } else {
    array.resize(size);
  }
}

// push_back for a host array of plain numbers, without Thrust's general insertion to compile.
template <class Array>
[[gnu::noinline]] void append_number(Array& array, value_t<Array> value) {
  using storage = vector_storage<value_t<Array>, typename Array::allocator_type>;
  const std::size_t size = array.size();
  if (size == array.capacity()) {
    Array roomier;
    allocate_unfilled(roomier, 2 * size + 1);
    cpu_context::transfer(raw_begin(roomier), raw_begin(array), size * sizeof(value));
    array.swap(roomier);
  }
  storage::set_size(array, size + 1);
  raw_begin(array)[size] = value;
}

// A copy of the object that owns a work array reads it, so new elements are set to zero.
template <class Context, class Array>
void resize_work_array(const Context& context, Array& array, std::size_t size) {
  if (array.size() == size) return;
  resize_unfilled(array, size);
  fill_elements(context, array, value_t<Array>{});
}

// The constructor does all that can fail for lack of memory and changes nothing. The caller then
// writes every one of elements(), and commits. A container keeps its address if it has the
// capacity, unless `must_move` says that its old contents are still needed.
template <class Array, bool IsView = is_view<Array>>
class pending_array {
 public:
  pending_array(Array& target, std::size_t size, bool must_move = false)
      : target_(target),
        size_(size),
        moves_(must_move || size > target.capacity() ||
               (size != target.size() && !std::is_trivially_copyable_v<value_t<Array>>)) {
    if (moves_) allocate_unfilled(fresh_, size);
  }

  auto elements() {
    const auto first = moves_ ? fresh_.begin() : target_.begin();
    return make_array1d_view(first, first + static_cast<std::ptrdiff_t>(size_));
  }

  auto* data() { return raw_begin(moves_ ? fresh_ : target_); }

  void commit() {
    if (moves_) {
      target_.swap(fresh_);
    } else {
      vector_storage<value_t<Array>, typename Array::allocator_type>::set_size(target_, size_);
    }
  }

 private:
  Array& target_;
  Array fresh_;
  std::size_t size_;
  bool moves_;
};

template <class View>
class pending_array<View, true> {
 public:
  pending_array(View& target, std::size_t size, bool = false) : target_(target), resized_(target) {
    resized_.resize(size);
  }

  auto elements() { return resized_; }

  void commit() {
    if constexpr (!std::is_const_v<View>) target_.resize(resized_.size());
  }

 private:
  View& target_;
  std::remove_const_t<View> resized_;
};

// Copies an array in two stages: the constructor may fail, and the commit cannot.
template <class From, class To>
class pending_copy {
 public:
  // Nothing shows what a fancy iterator reads, so it may be the target itself.
  pending_copy(const From& from, To& to)
      : from_(from),
        to_(to, from.size(),
            !is_contiguous<const From> && std::is_same_v<space_t<From>, space_t<To>>) {}

  template <class Policy>
  void commit(const any_policy<Policy>& exec) {
    // elements() is a view, which hides from a CUDA policy that it is the host's own memory.
    if constexpr (is_cuda_policy<Policy> && is_host_container<To> && !is_on_gpu<From>) {
      copy_anywhere(host_memory{}, from_, to_.elements());
    } else {
      copy_anywhere(exec, from_, to_.elements());
    }
    to_.commit();
  }

 private:
  const From& from_;
  pending_array<To> to_;
};

CUSP_NAMESPACE_END
