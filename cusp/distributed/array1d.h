/// \file
/// A vector that is distributed over MPI's ranks.
#pragma once

#include <cusp/blas/blas.h>
#include <cusp/distributed/layout.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

/// A layout, and this rank's part of it in any kind of array.
template <class Local>
class distributed_array {
 public:
  using value_type = value_t<Local>;                  ///< The type of the elements.
  using memory_space = typename Local::memory_space;  ///< Where each rank's part lives.
  using format = distributed_array_format;            ///< The format's tag.

  Local local;  ///< This rank's elements. Change them freely, but not their number.

  /// No elements and no communicator, to be assigned to.
  distributed_array() = default;

  /// Takes over `part` as this rank's share of a layout. It is not collective.
  distributed_array(const distributed::layout& shares, Local part)
      : local(std::move(part)), layout_(shares) {}

  const distributed::layout& layout() const { return layout_; }  ///< The ranks' shares.
  std::size_t size() const { return layout_.size(); }            ///< The elements of all ranks.

  /// Exchanges two arrays without copying an element.
  void swap(distributed_array& other) { std::swap(*this, other); }

 private:
  emptied_by_move<distributed::layout> layout_;
};

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(distributed)

/// A vector of which each rank holds consecutive elements, in `local`.
///
/// Level-1 BLAS, multiply, monitor and the Krylov solvers take it in place of an array1d. An
/// ordinary array beside it stands for this rank's part. Each BLAS call costs an `MPI_Allreduce`,
/// with which the ranks share their sums and their errors; call an update on `local` to spare that.
/// \snippet distributed_poisson.cpp solve
template <class ValueType, class MemorySpace>
class array1d : public detail::distributed_array<cusp::array1d<ValueType, MemorySpace>> {
  using part = cusp::array1d<ValueType, MemorySpace>;
  using base = detail::distributed_array<part>;

 public:
  /// No elements and no communicator, to be assigned to.
  array1d() = default;

  /// Each rank gets the `local_size` that it names, with every element `value`.
  array1d(MPI_Comm communicator, std::size_t local_size, const ValueType& value = ValueType())
      : array1d(distributed::layout(communicator, local_size), value) {}

  /// An array in a matrix's or another array's layout, with every element `value`.
  explicit array1d(const distributed::layout& shares, const ValueType& value = ValueType())
      : base(shares, {}) {
    detail::mpi_ranks(*this).together([&] { this->local = part(shares.local_size(), value); });
  }

  /// Takes over `own` as this rank's share of a layout. It is not collective.
  array1d(const distributed::layout& shares, part&& own) : base(shares, std::move(own)) {}

  /// A copy from another memory space or value type. Like any copy, it is not collective.
  template <class OtherValue, class OtherSpace>
  array1d(const array1d<OtherValue, OtherSpace>& other) : base(other.layout(), other.local) {}
};

CUSP_NAMESPACE_END
