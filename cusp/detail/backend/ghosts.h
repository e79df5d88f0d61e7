// What a set-up knows of the other ranks. Its matrix then has this rank's rows between copies of
// nearby rows of the others, the *ghosts*, all in their global order.
#pragma once

#include <cusp/detail/config.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Every rank makes the same calls in the same order. As it stands, it serves one process.
class ghost_rows {
 public:
  bool is_distributed = false;
  int rank = 0;
  std::size_t first_own = 0, own_count = 0;
  std::size_t to_global = 0;  // Added to an own row's number, it gives the global one.

  virtual ~ghost_rows() = default;

  // Gives each ghost's element the value that it has on its own rank.
  template <class T>
  void refresh(T* array) const {
    refresh_bytes(array, sizeof(T));
  }

  // The sum over the ranks.
  virtual double sum(double own) const { return own; }

  static const ghost_rows& none() {
    static const ghost_rows one_process;
    return one_process;
  }

 private:
  virtual void refresh_bytes(void*, std::size_t) const {}
};

CUSP_NAMESPACE_END
