// Assembles linear elements on a triangulated square, and refills the matrix for a new material.
#include <cusp/assemble.h>
#include <cusp/blas.h>
#include <cusp/csr_matrix.h>
#include <cusp/small_vector.h>

#include <thrust/for_each.h>
#include <thrust/transform_reduce.h>

#include <iostream>

using space = cusp::device_memory;
using indices = cusp::array1d<int, space>;
using numbers = cusp::array1d<double, space>;
constexpr int side = 20, nodes = side * side, triangles = 2 * (side - 1) * (side - 1);

// Corner 0 has the right angle.
CUSP_HOST_DEVICE int node_of(int triangle, int corner) {
  const int cell = triangle / 2, lower_left = cell / (side - 1) * side + cell % (side - 1);
  return lower_left + (corner == 1 ? 1 : corner == 2 ? side : triangle % 2 * (side + 1));
}

struct write_element {
  indices::view rows, columns;
  numbers::view values;
  double conductivity;

  CUSP_HOST_DEVICE void operator()(int triangle) const {
    const double stiffness[] = {1, -0.5, -0.5, -0.5, 0.5, 0, -0.5, 0, 0.5};
    for (int k = 0; k < 9; ++k) {
      rows[9 * triangle + k] = node_of(triangle, k / 3);
      columns[9 * triangle + k] = node_of(triangle, k % 3);
      values[9 * triangle + k] = conductivity * stiffness[k];
    }
  }
};

// A thread gathers one node's neighbours, however many the mesh gives it, to size its row.
struct row_length {
  CUSP_HOST_DEVICE std::size_t operator()(int node) const {
    //! [neighbours]
    cusp::small_vector<int, 8> neighbours;
    const int first = 2 * (side - 1) * (node / side - 1);
    for (int t = first < 0 ? 0 : first; t < first + 4 * (side - 1) && t < triangles; ++t) {
      if (node_of(t, 0) != node && node_of(t, 1) != node && node_of(t, 2) != node) continue;
      for (int corner = 0; corner < 3; ++corner) {
        bool is_new = true;
        for (const int known : neighbours) is_new &= known != node_of(t, corner);
        if (is_new) neighbours.push_back(node_of(t, corner));
      }
    }
    return neighbours.size();
    //! [neighbours]
  }
};

int main() {
  const thrust::counting_iterator<int> zero(0);
  std::cout << thrust::transform_reduce(thrust::device, zero, zero + nodes, row_length(),
                                        std::size_t{0}, thrust::plus<std::size_t>())
            << " entries expected\n";

  indices rows(9 * triangles), columns(9 * triangles);
  numbers values(9 * triangles);
  thrust::for_each_n(thrust::device, zero, triangles, write_element{rows, columns, values, 1});
  //! [plan]
  const cusp::assembly_plan<int, space> plan(nodes, nodes, rows, columns);
  cusp::csr_matrix<int, double, space> A;
  plan.assemble(values, A);
  std::cout << A.num_entries << " entries, the largest " << cusp::blas::nrmmax(A.values) << "\n";

  thrust::for_each_n(thrust::device, zero, triangles, write_element{rows, columns, values, 2.5});
  plan.refill(values, A);
  //! [plan]
  std::cout << "after refilling, the largest is " << cusp::blas::nrmmax(A.values) << "\n";
}
