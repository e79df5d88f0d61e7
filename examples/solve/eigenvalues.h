// cusp-solve --eigenvalues: finds pairs of A x = lambda M x, and reports them.
#pragma once

#include "solve.h"

template <class V>
class eigenvalue_search {
  using Z = cusp::complex<double>;
  template <class T>
  using columns = cusp::array2d<T, cusp::host_memory, cusp::column_major>;

 public:
  eigenvalue_search(const loaded_system<V>& system, input_files& files, const options& o)
      : order_(system.rows.local.num_rows) {
    using cusp::compiled::check;
    cusp::csr_matrix<int, V, cusp::host_memory> mass;
    columns<V> guess;
    if (files.mass) files.mass->read(mass);
    if (files.guess) files.guess->read(guess);
    const auto K = matrix_of(system.rows.local);
    const auto M = files.mass ? matrix_of(mass) : nullptr;
    cusp_eigenproblem problem{};
    problem.kind = CUSP_GENERAL;
    problem.system.matrix = K.get();
    problem.system.hints = hints_of(system);
    problem.mass = M.get();
    problem.guess = dense_of(guess);
    cusp_spectrum* made = nullptr;
    check(cusp_eigen_solve(&made, &problem, o.text.c_str()));
    spectrum_.reset(made, cusp_spectrum_destroy);
    check(cusp_spectrum_describe(made, &found_));
  }

  bool converged() const { return found_.converged != 0; }
  const char* status() const { return to_string(static_cast<cusp::solver_status>(found_.status)); }

  void print(std::ostream& out) const {
    out << found_.text << "\n"
        << std::setw(24) << "eigenvalue" << (is_real() ? "" : "          imaginary part")
        << "  residual\n";
    for (std::int64_t j = 0; j < found_.count; ++j) {
      out << std::setprecision(15) << std::setw(24) << found_.values[j];
      if (!is_real()) out << std::setw(24) << found_.imaginary_parts[j];
      out << std::setprecision(2) << std::setw(10) << found_.residuals[j] << "\n";
    }
  }

  void print_json(std::ostream& out, const report& r) const {
    print_json_problem(out, r, converged(), status());
    for (const auto& [key, numbers] :
         {std::pair("eigenvalues", found_.values), {"imaginary_parts", found_.imaginary_parts}}) {
      out << ", \"" << key << "\": [";
      for (std::int64_t j = 0; j < found_.count; ++j)
        out << (j == 0 ? "" : ", ") << json_number(numbers[j]);
      out << "]";
    }
    out << ", \"report\": " << found_.json << "}" << std::endl;
  }

  // They are real if the matrices and the values are.
  void write_vectors(std::ostream& out) const {
    columns<Z> X(order_, found_.count);
    cusp::compiled::check(cusp_spectrum_copy_vectors(spectrum_.get(), X.values.data(), nullptr));
    const auto is_small = [](const Z& z) { return std::abs(z.imag()) < 1e-12; };
    if (!std::is_same_v<V, double> || !is_real() ||
        !std::all_of(X.values.begin(), X.values.end(), is_small))
      return cusp::io::write_matrix_market_stream(X, out);
    columns<double> real(order_, found_.count);
    std::transform(X.values.begin(), X.values.end(), real.values.begin(),
                   [](const Z& z) { return z.real(); });
    cusp::io::write_matrix_market_stream(real, out);
  }

 private:
  bool is_real() const {
    return std::count(found_.imaginary_parts, found_.imaginary_parts + found_.count, 0.0) ==
           found_.count;
  }

  std::size_t order_;
  std::shared_ptr<cusp_spectrum> spectrum_;
  cusp_eigen_report found_{};
};
