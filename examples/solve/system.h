// Reads this rank's rows of the system, and writes its solution.
#pragma once

#include <cusp/io/spy.h>
#include <cusp/multiply.h>

#include "input.h"
#include "options.h"

struct input_files {
  std::optional<matrix_market_input> matrix, rhs, guess, coordinates, gradient, mass;

  void open(const options& o) {
    if (!o.matrix.empty()) matrix.emplace(o.matrix);
    if (!o.rhs.empty()) rhs.emplace(o.rhs);
    if (!o.guess.empty()) guess.emplace(o.guess);
    if (!o.coordinates.empty()) coordinates.emplace(o.coordinates);
    if (!o.gradient.empty()) gradient.emplace(o.gradient);
    if (!o.mass.empty()) mass.emplace(o.mass);
  }

  bool is_complex() {
    return (matrix && matrix->is_complex()) || (rhs && rhs->is_complex()) ||
           (guess && guess->is_complex()) || (mass && mass->is_complex());
  }
};

template <class V>
class loaded_system {
  template <class T>
  using columns = cusp::array2d<T, cusp::host_memory, cusp::column_major>;

 public:
  cusp::row_share<cusp::csr_matrix<int, V, cusp::host_memory>> rows;
  columns<V> b, x;
  columns<double> coordinates;
  cusp::row_share<cusp::csr_matrix<int, V, cusp::host_memory>> gradient;

  void load(const options& o, const cluster& ranks, input_files& files) {
    rows.part = ranks.rank;
    rows.parts = ranks.size;
    rows.block_size = std::max<std::size_t>(o.wanted.block_size, 1);
    files.matrix ? files.matrix->read(rows) : make_gallery_problem(rows, o.gallery);
    const auto& A = rows.local;
    if (!o.spy.empty())
      write_output(o.spy, [&](std::ostream& out) { cusp::io::write_spy(A, out); });
    if (rows.total_rows != A.num_cols && ranks.size > 1) {
      refuse("the matrix is " + std::to_string(rows.total_rows) + " x " +
             std::to_string(A.num_cols) + ", but several ranks need a square one");
    }
    if (files.coordinates) files.coordinates->read(coordinates);
    if (files.gradient) files.gradient->read(gradient);
    if (o.eigenvalues) return;
    files.rhs ? read_columns(*files.rhs, rows.total_rows, "rows", b) : make_right_side(o);
    x = columns<V>(ranks.size == 1 ? A.num_cols : A.num_rows, b.num_cols, V{});
    if (files.guess) read_columns(*files.guess, A.num_cols, "columns", x);
    if (x.num_cols != b.num_cols) {
      refuse("there are " + std::to_string(b.num_cols) + " right-hand sides but " +
             files.guess->name() + " has " + std::to_string(x.num_cols) + " columns");
    }
  }

  // Rank 0 gathers it.
  void write_solution(const options& o, const cluster& ranks) const {
    std::vector<std::vector<V>> lists(ranks.size);
    ranks.together([&] { lists[0].assign(x.values.begin(), x.values.end()); });
    const std::vector<V> all = ranks.exchange(lists);
    ranks.together([&] {
      if (ranks.rank != 0) return;
      const std::size_t length = rows.local.num_cols;
      const auto write = [&](std::ostream& out) {
        cusp::io::write_matrix_market_stream(
            cusp::make_array2d_view(length, x.num_cols, length, cusp::make_array1d_view(all),
                                    cusp::column_major()),
            out);
      };
      o.output == "-" ? write(std::cout) : write_output(o.output, write);
    });
  }

 private:
  void make_right_side(const options& o) {
    const auto& A = rows.local;
    b.resize(A.num_rows, 1);
    if (!o.has_random_rhs)
      return cusp::multiply(A, cusp::constant_array<V>(A.num_cols, V(1)), b.values);
    const cusp::random_array<double> all(rows.total_rows);
    std::copy_n(all.begin() + rows.first_row, A.num_rows, b.values.begin());
  }

  // One vector may be a row too. Several ranks take only one.
  void read_columns(matrix_market_input& file, std::size_t length, const std::string& what,
                    columns<V>& vectors) const {
    std::size_t given = 0;
    if (rows.parts == 1) {
      file.read(vectors);
      if (vectors.num_rows == 1 && length != 1) vectors.resize(vectors.num_cols, 1);
      given = vectors.num_rows;
    } else {
      cusp::row_share<cusp::array1d<V, cusp::host_memory>> share{rows.part, rows.parts,
                                                                 rows.block_size};
      file.read(share);
      vectors = share.local;
      given = share.total_rows;
    }
    if (given != length) {
      refuse("the matrix has " + std::to_string(length) + " " + what + " but " + file.name() +
             " has " + std::to_string(given));
    }
  }
};
