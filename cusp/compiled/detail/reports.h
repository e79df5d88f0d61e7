// Keeps the thread's last report, and shows it to C.
#pragma once

#include <cusp/compiled/detail/handles.h>

#include <climits>

namespace cusp::compiled::detail {

class kept_report {
 public:
  void keep(solver_report report, int device) {
    *this = {};
    report_ = std::move(report);
    device_ = device;
  }

  const solver_report& get() const { return report_; }

  cusp_report whole() { return describe(report_); }

  cusp_report describe(const solver_attempt& one) {
    std::vector<double>& history = histories_.emplace_back();
    for (const auto& [iterations, residual] : one.history)
      history.insert(history.end(), {static_cast<double>(iterations), residual});
    return {one.converged(),
            static_cast<cusp_status>(one.status),
            static_cast<int>(std::min<std::size_t>(one.iterations, INT_MAX)),
            static_cast<int>(report_.attempts.size()),
            report_.rebuilt,
            device_,
            static_cast<std::int64_t>(report_.null_space_dimension),
            one.relative_residual,
            one.scaled_residual,
            report_.tolerance,
            report_.removed_from_b,
            one.setup_seconds,
            one.solve_seconds,
            to_string(one.method),
            to_string(one.preconditioner),
            one.reason.c_str(),
            one.error.c_str(),
            static_cast<std::int64_t>(one.history.size()),
            history.data(),
            one.error_estimate,
            report_.error_tolerance,
            static_cast<int>(one.block_size)};
  }

  const char* text() {
    if (text_.empty()) {
      std::ostringstream out;
      report_.print(out);
      text_ = out.str();
    }
    return text_.c_str();
  }

  const char* json() {
    if (json_.empty()) json_ = report_.json();
    return json_.c_str();
  }

 private:
  solver_report report_;
  int device_ = CUSP_CPU;
  std::vector<std::vector<double>> histories_;
  std::string text_, json_;
};

}  // namespace cusp::compiled::detail
