/// \file
/// How a vector's elements, or a matrix's rows, are shared among the ranks of an MPI communicator.
#pragma once

#include <cusp/distributed/detail/mpi_ranks.h>

#include <mpi.h>
#if defined(OPEN_MPI) && __has_include(<mpi-ext.h>)
#  include <mpi-ext.h>
#endif

#include <atomic>
#include <cstdlib>

CUSP_NAMESPACE_BEGIN_IN(detail)

inline std::atomic<bool>& may_use_cuda_aware_mpi() {
  static const char* const setting = std::getenv("CUSP_CUDA_AWARE_MPI");
  static std::atomic<bool> is_allowed = setting == nullptr || std::string(setting) != "0";
  return is_allowed;
}

CUSP_NAMESPACE_END

/// Vectors, matrices and preconditioners that are distributed over MPI's ranks.
///
/// Every constructor and algorithm is collective: all ranks call it, in the same order. An error on
/// any rank is thrown on all of them. The communicator must outlive its last use, but objects may
/// be destroyed after `MPI_Finalize`.
CUSP_NAMESPACE_BEGIN_IN(distributed)

/// Consecutive shares, in the order of the ranks. Shares may be unequal or empty.
class layout {
 public:
  /// No elements and no communicator, to be assigned to.
  layout() = default;

  /// Each rank gives the size of its own share.
  /// \throws invalid_input_exception if MPI is not running, or the communicator is null.
  layout(MPI_Comm communicator, std::size_t local_size)
      : communicator_(communicator), local_size_(local_size) {
    const detail::mpi_ranks ranks(communicator);
    const auto sizes = ranks.gather(local_size);
    first_ = std::accumulate(sizes.begin(), sizes.begin() + ranks.rank(), std::size_t{0});
    size_ = std::accumulate(sizes.begin(), sizes.end(), std::size_t{0});
  }

  MPI_Comm communicator() const { return communicator_; }  ///< The ranks.
  std::size_t size() const { return size_; }               ///< The elements of all ranks.
  std::size_t local_size() const { return local_size_; }   ///< The elements of this rank.
  std::size_t first() const { return first_; }  ///< The global number of this rank's first element.

 private:
  MPI_Comm communicator_ = MPI_COMM_NULL;
  std::size_t local_size_ = 0, first_ = 0, size_ = 0;
};

/// Calls `work()` on every rank. If it throws on any, this throws on all, so that none is left
/// waiting: the library's exceptions and `std::bad_alloc` keep their type and name the rank, and
/// any other is a runtime_exception on the ranks that did not throw it.
/// \snippet distributed_poisson.cpp rows
template <class Work>
void together(MPI_Comm communicator, Work work) {
  detail::mpi_ranks(communicator).together([&] { work(); });
}

/// Whether neighbours' elements travel from GPU to GPU, and not through pinned host memory. They do
/// if the MPI library reports that it takes GPU pointers, unless use_cuda_aware_mpi or the
/// environment variable `CUSP_CUDA_AWARE_MPI=0` forbids it.
inline bool is_cuda_aware() {
#if defined(MPIX_CUDA_AWARE_SUPPORT) || defined(MPIX_GPU_SUPPORT_CUDA)
  return detail::may_use_cuda_aware_mpi() && MPIX_Query_cuda_support() == 1;
#else
  return false;
#endif
}

/// Allows or forbids GPU pointers in MPI's calls, for the matrices and preconditioners that this
/// process makes from now on. It is not collective.
inline void use_cuda_aware_mpi(bool is_allowed) {
  detail::may_use_cuda_aware_mpi() = is_allowed;
}

CUSP_NAMESPACE_END
