// SpMV and level-1 BLAS on the GPU, against cuSPARSE and cuBLAS.
#include <cusp/optimize.h>

#include <iostream>

#include "vendor.cuh"

namespace bench {
namespace {

template <class Matrix>
row time_product(const std::string& name, Matrix A) {
  using V = typename Matrix::value_type;
  array<V> x = cusp::random_array<V>(A.num_cols, 1), y(A.num_rows), expected(A.num_rows);
  poison(y);
  const auto vendor = fastest_vendor_product(A, x, expected);
  const timing time =
      take_turns(5, timed(9, std::ref(*vendor)), timed(9, [&] { cusp::multiply(A, x, y); }));
  require_same(name, y, expected, sizeof(V) == 4 ? 1e-4 : 1e-12);
  const std::size_t indices = A.column_indices.size() + cusp::detail::row_array(A).size();
  return {name, time, 4.0 * indices + 1.0 * sizeof(V) * (A.num_entries + A.num_rows + A.num_cols)};
}

// An event takes about as long as a small product, so these are timed a hundred at a time too.
template <class Ours>
row time_in_hundreds(const std::string& name, matrix A, const Ours& ours) {
  constexpr int calls = 100;
  array<double> x = cusp::random_array<double>(A.num_cols, 1), y(A.num_rows), expected(A.num_rows);
  poison(y);
  const auto vendor = fastest_vendor_product(A, x, expected);
  const auto repeatedly = [](auto call) {
    return timed(1, [=] {
      for (int i = 0; i < calls; ++i) call();
    });
  };
  const timing time =
      take_turns(9, repeatedly(std::ref(*vendor)), repeatedly([&] { cusp::multiply(ours, x, y); }));
  require_same(name, y, expected, 1e-12);
  return {name, {time.baseline_ms / calls, time.ours_ms / calls}, 0};
}

table product_table(const std::string& title) {
  return {title, "cuSPARSE", streaming_bandwidth()};
}

void real_products(const options& o, results& out) {
  table plain = product_table("SpMV, CSR, real matrices"),
        large = product_table("SpMV, CSR, real matrices repeated");
  table hundreds{"SpMV, CSR, real matrices, 100 calls at a time", "cuSPARSE"};
  for_each_real_matrix(o, [&](const std::string& name, const matrix& A) {
    plain.rows.push_back(time_product(name, A));
    hundreds.rows.push_back(time_in_hundreds(name, A, A));
    large.rows.push_back(time_product(name, repeated(A, o)));
  });
  for (const table& t : {plain, hundreds, large}) out.add(t);
}

// Appends the product's row, and then that of optimize and update_values against one product.
void time_optimized(const std::string& name, matrix A, table& products, table* set_up = nullptr,
                    table* updates = nullptr) {
  array<double> x = cusp::random_array<double>(A.num_cols, 1), y(A.num_rows), expected(A.num_rows);
  poison(y);
  const auto vendor = fastest_vendor_product(A, x, expected);
  auto P = cusp::optimize(A);
  const timing time =
      take_turns(5, timed(9, std::ref(*vendor)), timed(9, [&] { cusp::multiply(P, x, y); }));
  require_same(name, y, expected, 1e-12);
  products.rows.push_back({name, time, P.summary().bytes + 8.0 * (A.num_rows + A.num_cols)});
  if (set_up == nullptr) return;
  std::cout << name << ": " << P;
  set_up->rows.push_back(
      {name, {30 * time.baseline_ms, median_ms(3, [&] { cusp::optimize(A); })}, 0});
  updates->rows.push_back(
      {name, {set_up->rows.back().time.ours_ms, median_ms(3, [&] { P.update_values(A); })}, 0});
}

}  // namespace

std::string gpu_name() {
  cudaDeviceProp properties{};
  return cudaGetDeviceProperties(&properties, 0) == cudaSuccess ? properties.name : "";
}

void gpu_products(const options& o, results& out) {
  out.add_figure("streaming read, GB/s", streaming_bandwidth() / 1e9);
  table tables[] = {product_table("SpMV, CSR, double"), product_table("SpMV, CSR, float"),
                    product_table("SpMV, COO, double"), product_table("SpMV, COO, float")};
  for_each_matrix(o, large_kinds, [&](const std::string& kind, const matrix& A) {
    std::printf("%s: %zu x %zu, %zu entries\n", kind.c_str(), A.num_rows, A.num_cols,
                A.num_entries);
    tables[0].rows.push_back(time_product<matrix>(kind, A));
    tables[1].rows.push_back(
        time_product<cusp::csr_matrix<int, float, cusp::device_memory>>(kind, A));
    tables[2].rows.push_back(
        time_product<cusp::coo_matrix<int, double, cusp::device_memory>>(kind, A));
    tables[3].rows.push_back(
        time_product<cusp::coo_matrix<int, float, cusp::device_memory>>(kind, A));
  });
  for (const table& t : tables) out.add(t);
  real_products(o, out);
}

void gpu_optimized(const options& o, results& out) {
  table kinds = product_table("SpMV, optimized"),
        plain = product_table("SpMV, optimized, real matrices"),
        large = product_table("SpMV, optimized, real matrices repeated");
  table hundreds{"SpMV, optimized, real matrices, 100 calls at a time", "cuSPARSE"};
  table set_up{"optimize, with freeing its result", "30 SpMVs"},
      updates{"update_values", "optimize"};
  for_each_matrix(o, large_kinds, [&](const std::string& name, const matrix& A) {
    time_optimized(name, A, kinds, &set_up, &updates);
  });
  for_each_real_matrix(o, [&](const std::string& name, const matrix& A) {
    time_optimized(name, A, plain);
    hundreds.rows.push_back(time_in_hundreds(name, A, cusp::optimize(A)));
    time_optimized(name, repeated(A, o), large);
  });
  for (const table& t : {kinds, set_up, updates, plain, hundreds, large}) out.add(t);
}

void gpu_blas(const options& o, results& out) {
  const int n = static_cast<int>(1e8 * o.size);
  const array<double> x = cusp::random_array<double>(n, 1);
  array<double> y = cusp::random_array<double>(n, 2), expected = y;
  table t{"Level-1 BLAS, 100M doubles", "cuBLAS", streaming_bandwidth()};
  const auto add = [&](const char* name, int vectors, auto theirs, auto ours) {
    t.rows.push_back({name, take_turns(5, timed(9, theirs), timed(9, ours)), 8.0 * vectors * n});
  };
  const double alpha = 0.5;
  double theirs = 0, ours = 0;
  add(
      "axpy", 3, [&] { check(cublasDaxpy(cublas(), n, &alpha, raw(x), 1, raw(expected), 1)); },
      [&] { cusp::blas::axpy(x, y, alpha); });
  require_same("axpy", y, expected, 1e-14);
  add(
      "dot", 2, [&] { check(cublasDdot(cublas(), n, raw(x), 1, raw(y), 1, &theirs)); },
      [&] { ours = cusp::blas::dot(x, y); });
  require_close("dot", std::abs(ours / theirs - 1), 1e-12);
  add(
      "nrm2", 1, [&] { check(cublasDnrm2(cublas(), n, raw(x), 1, &theirs)); },
      [&] { ours = cusp::blas::nrm2(x); });
  require_close("nrm2", std::abs(ours / theirs - 1), 1e-12);
  out.add(t);
}

}  // namespace bench
