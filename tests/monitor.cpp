#include <cusp/krylov/detail/monitor_traits.h>

#include "support/check.h"
#include "support/output.h"

TEST_CASE("a monitor stops at its tolerance or its limit") {
  const host_array<double> b{3, 4};
  cusp::monitor<double> monitor(b, 2, 0.1, 0.25);
  CHECK(monitor.tolerance() == 0.75);
  CHECK(monitor.residual_norm() == std::numeric_limits<double>::max());
  CHECK(std::isnan(monitor.true_residual_norm()));
  CHECK_FALSE(monitor.finished(b));
  ++monitor;
  CHECK_FALSE(monitor.finished(thrust::host, host_array<double>{2.5}));
  CHECK(monitor.status() == cusp::solver_status::running);
  CHECK_FAILS(cusp::runtime_exception, "has not ended", monitor.print());
  ++monitor;
  CHECK(cusp::detail::monitor_access::record(monitor, 1));
  CHECK(monitor.status() == cusp::solver_status::iteration_limit);
  CHECK(holds(monitor.residuals, {5, 2.5, 1}));
  CHECK(monitor.immediate_rate() == 0.4);
  CHECK(monitor.average_rate() == doctest::Approx(0.45));
  CHECK(monitor.geometric_rate() == doctest::Approx(std::cbrt(0.2)));

  monitor.reset(host_array<double>{10});
  CHECK((monitor.iteration_count() == 0 && monitor.residuals.empty()));
  CHECK(cusp::detail::monitor_access::record(monitor, 1.25));
  CHECK(monitor.converged());
}

TEST_CASE("an infinite right-hand side never counts as converged") {
  const host_array<double> b{std::numeric_limits<double>::infinity()};
  cusp::monitor<double> monitor(b);
  CHECK(monitor.finished(b));
  CHECK_FALSE(monitor.converged());
  CHECK(monitor.status() == cusp::solver_status::not_finite);
  CHECK_INVALID("negative", cusp::monitor<double>(b, 5, -1));
}

TEST_CASE("a monitor prints as CUSP's does") {
  const host_array<float> b{2};
  const std::string printed = printed_by([&] {
    cusp::verbose_monitor<float> monitor(b, 9, 0.5);
    monitor.print();
    monitor.finished(b);
    ++monitor;
    cusp::detail::monitor_access::record(monitor, 0.5);
    monitor.print();
  });
  CHECK(printed ==
        "Solver will continue until residual norm 0.5 or reaching 9 iterations \n"
        "  Iteration Number  | Residual Norm\n"
        "Monitor configured with 1 tolerance and iteration limit 9\n"
        "                0       2.000000e+00\n"
        "                1       5.000000e-01\n"
        "Successfully converged after 1 iterations.\n"
        "Solver converged to 1 tolerance to (0.5 final residual)\n"
        "Ran 1 iterations with a final residual of 0.5\n"
        "geometric convergence factor : 0.5\n"
        "immediate convergence factor : 0.25\n"
        "average convergence factor   : 0.25\n");
}

TEST_CASE("converged() forgives 100 times the tolerance, and what is printed agrees with it") {
  using status = cusp::solver_status;
  const host_array<double> b{1};
  for (const auto& [tolerance, true_norm, ending, converged] :
       {std::tuple(1e-6, 9e-6, status::converged, true),
        {1e-6, 9e-5, status::precision_limit, true},
        {1e-6, 2e-4, status::precision_limit, false},
        {1e-2, 0.5, status::precision_limit, false},
        {1e-6, double{NAN}, status::not_finite, false}}) {
    cusp::monitor<double> monitor(b, 9, tolerance);
    monitor.set_verbose();
    const std::string printed = printed_by([&, norm = true_norm] {
      host exec;
      cusp::detail::monitor_access::begin(monitor, exec, b, 1, 1);
      ++monitor;
      cusp::detail::monitor_access::record(monitor, 0);
      cusp::detail::monitor_access::conclude(monitor, norm);
      monitor.print();
    });
    CHECK(monitor.status() == ending);
    CHECK(monitor.converged() == converged);
    CHECK((printed.find("Successfully") != std::string::npos) == converged);
    CHECK((printed.find("Solver converged") != std::string::npos) == converged);
  }
}
