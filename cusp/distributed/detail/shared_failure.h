// Turns one rank's exception into the same exception on every rank.
#pragma once

#include <cusp/detail/fail.h>

#include <mpi.h>

#include <climits>
#include <exception>

CUSP_NAMESPACE_BEGIN_IN(detail)

// MPI aborts by default; this is for programs that have told it to return.
inline void check_mpi(int status) {
  if (status == MPI_SUCCESS) return;
  char text[MPI_MAX_ERROR_STRING] = {};
  int length = 0;
  MPI_Error_string(status, text, &length);
  fail<runtime_exception>("MPI", static_cast<const char*>(text));
}

// A derived type comes before its base.
template <class... Exceptions>
struct exception_types {
  static constexpr int other = sizeof...(Exceptions);

  static int kind_of(const std::exception& error) {
    int kind = 0;
    const bool matches[] = {dynamic_cast<const Exceptions*>(&error) != nullptr...};
    while (kind < other && !matches[kind]) ++kind;
    return kind;
  }

  template <class Exception>
  using thrown =
      std::conditional_t<std::is_same_v<Exception, std::bad_alloc>, out_of_memory, Exception>;

  static void throw_if_known(int kind, const std::string& message) {
    int at = 0;
    ((at++ == kind ? throw thrown<Exceptions>(message) : void()), ...);
  }
};

using shared_exceptions =
    exception_types<format_conversion_exception, format_exception, singular_matrix,
                    invalid_input_exception, io_exception, not_implemented_exception,
                    runtime_exception, std::bad_alloc>;

// Throws the failure of the lowest rank that has one. `origin` names this rank.
[[noreturn]] inline void throw_on_all(MPI_Comm communicator, int rank, const std::string& origin,
                                      const std::exception_ptr& own) {
  struct {
    int kind = shared_exceptions::other;
    char text[2048] = {};
  } report;
  try {
    if (own) std::rethrow_exception(own);
  } catch (const std::exception& error) {
    report.kind = shared_exceptions::kind_of(error);
    (origin + ": " + error.what()).copy(report.text, sizeof report.text - 1);
  } catch (...) {
    (origin + " threw an exception").copy(report.text, sizeof report.text - 1);
  }
  int first = own ? rank : INT_MAX;
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, communicator));
  check_mpi(MPI_Bcast(&report, sizeof report, MPI_BYTE, first, communicator));
  shared_exceptions::throw_if_known(report.kind, report.text);
  if (own) std::rethrow_exception(own);
  throw runtime_exception(report.text);
}

CUSP_NAMESPACE_END
