// The temperature of a circuit board with one hot chip; see docs/tutorial.md.
#include <cusp/assemble.h>
#include <cusp/solver.h>

using space = cusp::device_memory;
using matrix = cusp::csr_matrix<int, double, space>;
using vector = cusp::array1d<double, space>;

// The board is 100 mm square and 1.6 mm thick, in cells of 0.5 mm.
constexpr int side = 200, cells = side * side;
constexpr double cell_area = 0.25e-6, thickness = 1.6e-3;

int cell(int x, int y) {
  return y * side + x;
}

// In W / (m K). A copper strip runs from the chip to the left edge, and the rest is epoxy.
double conductivity(int x, int y) {
  return x < 120 && y >= 90 && y < 110 ? 390 : 0.3;
}

// The heat that leaves each cell for each kelvin above the air, where air takes `cooling` W / (m^2
// K).
matrix conductances(double cooling) {
  //! [assemble]
  std::vector<int> rows, columns;
  std::vector<double> values;
  const auto add = [&](int i, int j, double value) {
    rows.push_back(i);
    columns.push_back(j);
    values.push_back(value);
  };
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; ++x) {
      const int i = cell(x, y);
      add(i, i, 2 * cooling * cell_area);
      for (const auto& [u, v] : {std::pair(x - 1, y), {x + 1, y}, {x, y - 1}, {x, y + 1}}) {
        if (u < 0 || u == side || v < 0 || v == side) continue;
        const double g = 2 * thickness / (1 / conductivity(x, y) + 1 / conductivity(u, v));
        add(i, i, g);
        add(i, cell(u, v), -g);
      }
    }
  }
  cusp::csr_matrix<int, double, cusp::host_memory> A;
  cusp::assemble(cells, cells, cusp::make_array1d_view(rows), cusp::make_array1d_view(columns),
                 cusp::make_array1d_view(values), A);
  //! [assemble]
  return A;
}

int main() {
  // The chip is 10 mm square, and gives off 1 W.
  cusp::array1d<double, cusp::host_memory> power(cells, 0);
  for (int y = 90; y < 110; ++y) {
    for (int x = 100; x < 120; ++x) power[cell(x, y)] = 1.0 / 400;
  }
  const int chip = cell(110, 100);
  std::cout << std::setprecision(3);

  //! [solve]
  const vector b = power;
  vector T(cells, 0);
  cusp::solver<int, double, space> solver(conductances(10), "method=cg");
  cusp::solver_report report = solver.solve(b, T);
  std::cout << report.description() << ": " << report.status << " after " << report.iterations
            << " iterations\n"
            << report.reason << "\nthe chip is " << T[chip] << " K above the air\n";
  //! [solve]

  //! [fan]
  for (const double cooling : {20, 40}) {
    solver.update_values(conductances(cooling));
    report = solver.solve(b, T, "tolerance=1e-6");  // The last T is the guess.
    std::cout << "with " << cooling << " W/(m^2 K): " << T[chip] << " K, after "
              << report.iterations << " iterations\n";
  }
  //! [fan]

  //! [adjoint]
  vector at_chip(cells, 0), influence(cells, 0);
  at_chip[chip] = 1;
  solver.solve(at_chip, influence, "transpose=adjoint");
  std::cout << "1 W more adds " << influence[cell(20, 100)] << " K on the strip, and "
            << influence[cell(110, 130)] << " K beside it\n";
  //! [adjoint]
  return report.converged() ? 0 : 1;
}
