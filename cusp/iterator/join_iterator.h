/// \file
/// Several ranges as one.
#pragma once

#include <cusp/detail/backend/range.h>

#include <thrust/iterator/iterator_adaptor.h>
#include <thrust/tuple.h>

#include <cuda/std/array>
#include <cuda/std/tuple>

#include <tuple>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Iterator>
using reference_t = typename traits_of<Iterator>::reference;

// The first of the iterators that is tied to a memory space.
template <class First, class... Others>
struct placed_iterator {
  using type = First;
};
template <class First, class Second, class... Others>
struct placed_iterator<First, Second, Others...>
    : std::conditional_t<std::is_same_v<iterator_space_t<First>, any_memory>,
                         placed_iterator<Second, Others...>, placed_iterator<First>> {};

// It can write if all the parts give the same reference.
template <class Derived, class Index, class First, class... Others>
struct joined_base {
  using type = thrust::iterator_adaptor<
      Derived, Index, iterator_value_t<First>,
      typename thrust::iterator_system<
          typename placed_iterator<First, Others..., Index>::type>::type,
      thrust::random_access_traversal_tag,
      std::conditional_t<(std::is_same_v<reference_t<First>, reference_t<Others>> && ...),
                         reference_t<First>, iterator_value_t<First>>>;
};

template <class Index, class... Parts>
class joined : public joined_base<joined<Index, Parts...>, Index, Parts...>::type {
  using base_type = typename joined_base<joined, Index, Parts...>::type;
  friend class thrust::iterator_core_access;

 public:
  using sizes = ::cuda::std::array<std::size_t, sizeof...(Parts)>;

  joined() = default;
  joined(const sizes& lengths, Index index, Parts... parts)
      : base_type(index), sizes_(lengths), parts_(parts...) {}

 private:
  CUSP_CALLS_ANYTHING
  template <std::size_t Part>
  CUSP_HOST_DEVICE typename base_type::reference find(std::size_t i) const {
    if constexpr (Part + 1 < sizeof...(Parts)) {
      if (i >= sizes_[Part]) return find<Part + 1>(i - sizes_[Part]);
    }
    return *(::cuda::std::get<Part>(parts_) + static_cast<std::ptrdiff_t>(i));
  }

  CUSP_CALLS_ANYTHING
  CUSP_HOST_DEVICE typename base_type::reference dereference() const {
    return find<0>(static_cast<std::size_t>(element(this->base(), 0)));
  }

  sizes sizes_{};
  ::cuda::std::tuple<Parts...> parts_;
};

template <class Arguments, std::size_t... Part>
auto join(const Arguments& given, std::index_sequence<Part...>) {
  constexpr std::size_t parts = sizeof...(Part);
  using result = joined<std::tuple_element_t<2 * parts, Arguments>,
                        std::tuple_element_t<parts + Part, Arguments>...>;
  return result({static_cast<std::size_t>(std::get<Part>(given))...}, std::get<2 * parts>(given),
                std::get<parts + Part>(given)...);
}

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN

/// `make_join_iterator(n1, ..., nk, first1, ..., firstk, index)` is an iterator whose element i is
/// element `index[i]` of the k ranges laid end to end.
template <class... Arguments>
auto make_join_iterator(Arguments... arguments) {
  static_assert(sizeof...(Arguments) % 2 == 1, "give k sizes, k iterators and an index iterator");
  return detail::join(std::tuple(arguments...),
                      std::make_index_sequence<sizeof...(Arguments) / 2>{});
}

/// The range of make_join_iterator, for a `thrust::tuple` of k iterators and an index iterator.
template <class IteratorTuple>
class join_iterator {
  static constexpr std::size_t parts = thrust::tuple_size<IteratorTuple>::value - 1;

  template <class Sizes, std::size_t... Part>
  static auto start(const Sizes& sizes, const IteratorTuple& iterators,
                    std::index_sequence<Part...>) {
    return cusp::make_join_iterator(thrust::get<Part>(sizes)..., thrust::get<Part>(iterators)...,
                                    thrust::get<parts>(iterators));
  }

 public:
  /// The type of begin().
  using iterator =
      decltype(start(::cuda::std::array<std::size_t, parts>{}, std::declval<IteratorTuple>(),
                     std::make_index_sequence<parts>{}));

  /// Takes a tuple of the k ranges' sizes, and the iterators.
  template <class Sizes>
  join_iterator(const Sizes& sizes, const IteratorTuple& iterators)
      : first_(start(sizes, iterators, std::make_index_sequence<parts>{})),
        size_(::cuda::std::apply(
            [](auto... size) { return (static_cast<std::ptrdiff_t>(size) + ...); }, sizes)) {}

  iterator begin() const { return first_; }        ///< The first element.
  iterator end() const { return first_ + size_; }  ///< Past as many elements as the ranges have.
  /// Element `i`.
  decltype(auto) operator[](std::ptrdiff_t i) const { return *(first_ + i); }

 private:
  iterator first_;
  std::ptrdiff_t size_;
};

CUSP_NAMESPACE_END
