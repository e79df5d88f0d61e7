// The processes of a run: those that mpirun started, or else this one alone.
#pragma once

#ifdef CUSP_SOLVE_HAS_MPI
#  include <cusp/distributed/layout.h>
#endif

#include <cstdlib>
#include <numeric>
#include <string>
#include <vector>

class cluster {
 public:
  int rank = 0, size = 1;
  int local_rank = 0, local_size = 1;  // Among those on this machine.
  int communicator = 0;                // As libcusp takes it.

  cluster(const cluster&) = delete;

#ifdef CUSP_SOLVE_HAS_MPI
  // Starting MPI takes time and can fail, so a run with no launcher does without it.
  cluster() {
    for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "PMIX_RANK"})
      has_mpi_ |= std::getenv(name) != nullptr;
    if (!has_mpi_) return;
    int threading = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &threading);
    communicator = MPI_Comm_c2f(MPI_COMM_WORLD);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm machine = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &local_rank);
    MPI_Comm_size(machine, &local_size);
    MPI_Comm_free(&machine);
  }

  ~cluster() {
    if (has_mpi_) MPI_Finalize();
  }

  // An exception on any rank is thrown on all.
  template <class Work>
  void together(Work work) const {
    size == 1 ? work() : cusp::distributed::together(MPI_COMM_WORLD, work);
  }

  // Sends lists[r] to rank r, and returns what the ranks sent here, in their order.
  template <class T>
  std::vector<T> exchange(const std::vector<std::vector<T>>& lists) const {
    if (size == 1) return lists[0];
    std::vector<int> counts(size), starts(size), their_counts(size), their_starts(size);
    std::vector<T> sent, received;
    for (int r = 0; r < size; ++r) counts[r] = static_cast<int>(lists[r].size());
    MPI_Alltoall(counts.data(), 1, MPI_INT, their_counts.data(), 1, MPI_INT, MPI_COMM_WORLD);
    together([&] {
      for (const auto& list : lists) sent.insert(sent.end(), list.begin(), list.end());
      received.resize(std::accumulate(their_counts.begin(), their_counts.end(), std::size_t{0}));
      if (received.size() > INT_MAX)
        throw std::length_error("a rank's share is too large; use more ranks");
    });
    std::exclusive_scan(counts.begin(), counts.end(), starts.begin(), 0);
    std::exclusive_scan(their_counts.begin(), their_counts.end(), their_starts.begin(), 0);
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Type_contiguous(sizeof(T), MPI_BYTE, &type);
    MPI_Type_commit(&type);
    MPI_Alltoallv(sent.data(), counts.data(), starts.data(), type, received.data(),
                  their_counts.data(), their_starts.data(), type, MPI_COMM_WORLD);
    MPI_Type_free(&type);
    return received;
  }

  // Gives every rank the list of rank 0.
  void broadcast(std::vector<int>& list) const {
    const std::size_t count = of_each_rank(list.size())[0];
    together([&] { list.resize(count); });
    if (size != 1) MPI_Bcast(list.data(), static_cast<int>(count), MPI_INT, 0, MPI_COMM_WORLD);
  }
#else
  cluster() = default;

  template <class Work>
  void together(Work work) const {
    work();
  }

  template <class T>
  std::vector<T> exchange(const std::vector<std::vector<T>>& lists) const {
    return lists[0];
  }

  void broadcast(std::vector<int>&) const {}
#endif

  template <class T>
  std::vector<T> of_each_rank(const T& own) const {
    return exchange(std::vector<std::vector<T>>(size, {own}));
  }

  std::size_t sum(std::size_t own) const {
    const auto all = of_each_rank(own);
    return std::accumulate(all.begin(), all.end(), std::size_t{0});
  }

  // The lowest rank's text that is not empty.
  std::string first_text(const std::string& own) const {
    std::vector<char> text(own.begin(), own.end());
    if (!text.empty()) text.push_back('\0');
    text = exchange(std::vector(size, text));
    return text.empty() ? "" : text.data();
  }

 private:
  [[maybe_unused]] bool has_mpi_ = false;
};
