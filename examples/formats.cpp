// Stores one matrix in each sparse format, and multiplies by it.
#include <cusp/blas.h>
#include <cusp/csr_matrix.h>
#include <cusp/dia_matrix.h>
#include <cusp/gallery/poisson.h>
#include <cusp/hyb_matrix.h>
#include <cusp/multiply.h>

#include <iostream>

using space = cusp::device_memory;

template <class Matrix>
void describe(const char* name, const Matrix& A, std::size_t stored_values) {
  cusp::array1d<float, space> x(A.num_cols, 1), y(A.num_rows);
  cusp::multiply(A, x, y);
  std::cout << name << " stores " << stored_values << " values; |A 1| = " << cusp::blas::nrm1(y)
            << "\n";
}

int main() {
  //! [formats]
  cusp::csr_matrix<int, float, space> csr;
  cusp::gallery::poisson5pt(csr, 100, 100);
  const cusp::coo_matrix<int, float, space> coo = csr;
  const cusp::dia_matrix<int, float, space> dia = csr;
  const cusp::ell_matrix<int, float, space> ell = csr;
  const cusp::hyb_matrix<int, float, space> hyb = csr;
  //! [formats]

  describe("CSR", csr, csr.values.size());
  describe("COO", coo, coo.values.size());
  describe("DIA", dia, dia.values.num_entries);
  describe("ELL", ell, ell.values.num_entries);
  describe("HYB", hyb, hyb.ell.values.num_entries + hyb.coo.num_entries);
}
