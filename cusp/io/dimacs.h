/// \file
/// DIMACS maximum-flow files: `p max VERTICES ARCS`, `n SOURCE s`, `n SINK t`, `a FROM TO CAPACITY`
/// and `c` comments, with vertices from 1.
#pragma once

#include <cusp/io/detail/fields.h>
#include <cusp/io/detail/files.h>
#include <cusp/io/detail/sorted_coo.h>
#include <cusp/io/detail/text_sink.h>

#include <thrust/tuple.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class Matrix>
class dimacs_reader {
  using I = typename Matrix::index_type;
  static constexpr I absent = static_cast<I>(-1);

 public:
  thrust::tuple<I, I> read(Matrix& A, std::istream& in, const std::string& name) {
    text_source text(in, name);
    text.skip_byte_order_mark();
    try {
      for (auto line = text.line(); !line.empty(); line = text.line())
        read_line(field_reader(line));
      if (!has_problem_) reject("the file has no line \"p max VERTICES ARCS\"");
      if (arcs_.num_entries < declared_)
        reject("file ends after ", arcs_.num_entries, " of ", declared_, " arcs");
    } catch (const bad_line& error) {
      text.fail_at(text.lines_taken(), error.cause);
    }
    deliver_sorted(arcs_, A);
    return {source_, sink_};
  }

 private:
  void read_line(field_reader fields) {
    const std::string_view word = fields.word();
    const std::string kind = lower_case(word);
    if (kind.empty() || kind[0] == 'c') return;
    if (kind != "p" && kind != "n" && kind != "a")
      reject("a line starts with c, p, n or a, not ", in_quotes(word));
    if (has_problem_ == (kind == "p"))
      reject(has_problem_ ? "a second p line" : "the p line must come first");
    kind == "p" ? read_problem(fields) : kind == "n" ? read_terminal(fields) : read_arc(fields);
    if (fields.has_field()) reject("extra field ", in_quotes(fields.word()));
  }

  void read_problem(field_reader& fields) {
    const char* const needs = "the p line must be \"p max VERTICES ARCS\"";
    if (lower_case(fields.word()) != "max") reject(needs);
    arcs_.num_rows = arcs_.num_cols = fields.count(needs);
    declared_ = fields.count(needs);
    if (!fits<I>(arcs_.num_rows) || !fits<I>(declared_))
      reject("the counts do not fit a ", 8 * sizeof(I), "-bit index");
    has_problem_ = true;
  }

  I read_vertex(field_reader& fields) const {
    return static_cast<I>(fields.index("node", arcs_.num_rows, "a node number is missing"));
  }

  void read_terminal(field_reader& fields) {
    const I vertex = read_vertex(fields);
    const std::string role = lower_case(fields.word());
    if (role != "s" && role != "t") reject("an n line ends with s or t");
    if (std::exchange(role == "s" ? source_ : sink_, vertex) != absent)
      reject("a second ", role == "s" ? "source" : "sink");
  }

  void read_arc(field_reader& fields) {
    if (arcs_.num_entries++ == declared_) reject("more arcs than the ", declared_, " declared");
    arcs_.row_indices.push_back(read_vertex(fields));
    arcs_.column_indices.push_back(read_vertex(fields));
    arcs_.values.push_back(fields.number<real_t<value_t<Matrix>>>("the arc has no capacity"));
  }

  host_coo<Matrix> arcs_;
  std::size_t declared_ = 0;
  bool has_problem_ = false;
  I source_ = absent, sink_ = absent;
};

template <class Matrix, class Terminals>
void write_dimacs(const Matrix& A, const Terminals& terminals, std::ostream& out) {
  const char* const function = "cusp::io::write_dimacs";
  const host_coo<Matrix>& arcs = A;
  check_indices(function, cpu_context{}, arcs);
  if (A.num_rows != A.num_cols)
    fail(function, "a graph's matrix must be square, but is ", A.num_rows, " x ", A.num_cols);
  text_sink sink(out);
  sink.line("p max ", arcs.num_rows, " ", arcs.num_entries);
  const auto write_terminal = [&](auto vertex, const char* role) {
    if (vertex == static_cast<decltype(vertex)>(-1)) return;
    if (static_cast<std::size_t>(vertex) >= A.num_rows)
      fail(function, "there is no vertex ", vertex, " among ", A.num_rows);
    sink.line("n ", vertex + 1, role);
  };
  write_terminal(thrust::get<0>(terminals), " s");
  write_terminal(thrust::get<1>(terminals), " t");
  for (std::size_t k = 0; k < arcs.num_entries; ++k) {
    const auto capacity = real_part(arcs.values[k]);
    if (!(std::abs(static_cast<double>(capacity)) < 0x1p63))
      fail(function, "capacity ", capacity, " is no 64-bit integer");
    sink.line("a ", arcs.row_indices[k] + 1, " ", arcs.column_indices[k] + 1, " ",
              static_cast<std::int64_t>(capacity));
  }
  sink.flush();
}

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(io)

/// Reads the arcs into any format and space, sorted by row and column, and returns the source and
/// the sink as a `thrust::tuple`: from 0, or -1 if the file names none.
/// \throws io_exception naming the line and the cause. A is then as it was.
template <class Matrix>
auto read_dimacs_file(Matrix& A, const std::string& file_name) {
  std::ifstream file = detail::open_for_reading(file_name);
  return detail::dimacs_reader<Matrix>().read(A, file, file_name);
}

/// Reads the rest of a stream, as read_dimacs_file does.
template <class Matrix>
auto read_dimacs_stream(Matrix& A, std::istream& in) {
  return detail::dimacs_reader<Matrix>().read(A, in, "DIMACS stream");
}

/// Writes a square matrix and a tuple of source and sink. Capacities are truncated to integers.
/// \throws io_exception if the file cannot be written. An existing file then stays whole.
template <class Matrix, class Terminals>
void write_dimacs_file(const Matrix& A, const Terminals& terminals, const std::string& file_name) {
  detail::replace_file(file_name,
                       [&](std::ostream& out) { detail::write_dimacs(A, terminals, out); });
}

/// Writes to a stream, as write_dimacs_file does.
template <class Matrix, class Terminals>
void write_dimacs_stream(const Matrix& A, const Terminals& terminals, std::ostream& out) {
  detail::write_dimacs(A, terminals, out);
  detail::require_written("cusp::io::write_dimacs_stream", out);
}

CUSP_NAMESPACE_END

#include <cusp/legacy/includes.h>
