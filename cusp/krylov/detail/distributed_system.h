// What a solve over MPI does in place of solver_system's members. A failure on one rank must reach
// all of them, and all must take the same decisions.
#pragma once

#include <cusp/krylov/detail/solver_system.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Local>
class distributed_system : public Local {
 public:
  using Local::Local;
  using typename Local::vector;

  vector make_vector(std::size_t size) const {
    typename Local::local_vector own;
    this->ranks.together([&] { own = Local::make_vector(size == 0 ? 0 : this->x.local.size()); });
    return vector(this->x.layout(), std::move(own));
  }

  // A trusted operator needs no check, and so no collective besides its own.
  template <class Operator>
  void apply_operator(const Operator& op, const vector& from, vector& to) {
    if constexpr (!Local::template trusts<Operator>) {
      this->ranks.together([&] { cusp::multiply(this->exec, op, from, to); });
    } else if constexpr (is_distributed<Operator>) {
      distributed_access::apply(op, this->context, this->ranks, raw_cbegin(from.local),
                                raw_begin(to.local));
    } else {
      this->ranks.attempt([&] { cusp::multiply(this->exec, op, from.local, to.local); });
    }
  }

  template <class Ask>
  bool decide(Ask ask) {
    if constexpr (Local::fuses_monitor) {
      this->ranks.attempt(ask);
      return this->monitor.status() != solver_status::running;
    } else {
      return this->ranks.together([&] { return ask() ? 1.0 : 0.0; }) != 0;
    }
  }

 protected:
  template <class B>
  void check(const char* function, const B& b, bool is_square) {
    auto& ranks = this->ranks;
    ranks.together([&] {
      if constexpr (is_distributed<decltype(Local::A)>) {
        require_layout(function, ranks, "x", this->A, this->x);
        require_column_layout(function, ranks, this->A, this->x);
      }
      if constexpr (is_distributed<decltype(Local::M)>)
        require_layout(function, ranks, "x", this->M, this->x);
      require_layout(function, ranks, "b", this->x, b);
      ranks.require_own(function, this->x);
      Local::check(function, b, is_square);
    });
    if constexpr (is_derived_monitor<std::remove_reference_t<decltype(Local::monitor)>>) {
      const auto& own = *as_monitor(&this->monitor);
      ranks.require_same(function, "the monitor's tolerance", own.tolerance());
      ranks.require_same(function, "the monitor's limit", own.iteration_limit());
      ranks.require_same(function, "the monitor's count", own.iteration_count());
    }
  }

  // Brings out a failure that no sum has carried yet.
  void finish() {
    this->ranks.together([&] { this->context.wait(); });
  }
};

template <class Policy, class Matrix, class X, class... Rest>
using system_for = std::conditional_t<is_distributed<X>,
                                      distributed_system<solver_system<Policy, Matrix, X, Rest...>>,
                                      solver_system<Policy, Matrix, X, Rest...>>;

CUSP_NAMESPACE_END
