// The banner and size line of a Matrix Market file.
#pragma once

#include <cusp/io/detail/fields.h>

#include <initializer_list>

CUSP_NAMESPACE_BEGIN_IN(detail)

enum class mm_field : std::uint8_t { real, complex, pattern };
enum class mm_symmetry : std::uint8_t { general, symmetric, skew, hermitian };

struct mm_header {
  bool is_array = false;
  mm_field field = mm_field::real;
  mm_symmetry symmetry = mm_symmetry::general;
  std::size_t rows = 0, columns = 0;
  std::size_t entries = 0;  // The entries that the file lists, before mirroring.
  std::size_t size_line = 0;
};

template <class T>
struct keyword {
  const char* name;
  T meaning;
};

template <class T>
[[gnu::cold]] T read_keyword(field_reader& fields, const char* what,
                             std::initializer_list<keyword<T>> choices) {
  const std::string_view word = fields.word();
  std::string expected;
  for (const auto& [name, meaning] : choices) {
    if (lower_case(word) == name) return meaning;
    expected.append(expected.empty() ? "" : ", ").append(name);
  }
  if (word.empty()) reject("the banner names no ", what, " (", expected, ")");
  reject("unknown ", what, " ", in_quotes(word), " (expected ", expected, ")");
}

[[gnu::cold]] inline void read_banner(std::string_view line, mm_header& header) {
  field_reader fields(line);
  const std::string first = lower_case(fields.word());
  if (first != "%%matrixmarket" && first != "%matrixmarket") {
    reject(
        "first line is not a Matrix Market banner, such as \"%%MatrixMarket matrix coordinate "
        "real general\" in uncompressed ASCII or UTF-8");
  }
  read_keyword<bool>(fields, "object", {{"matrix", true}});
  header.is_array = read_keyword<bool>(fields, "format", {{"coordinate", false}, {"array", true}});
  header.field = read_keyword<mm_field>(fields, "field",
                                        {{"real", mm_field::real},
                                         {"double", mm_field::real},
                                         {"float", mm_field::real},
                                         {"integer", mm_field::real},
                                         {"unsigned-integer", mm_field::real},
                                         {"complex", mm_field::complex},
                                         {"pattern", mm_field::pattern}});
  header.symmetry = read_keyword<mm_symmetry>(fields, "symmetry",
                                              {{"general", mm_symmetry::general},
                                               {"symmetric", mm_symmetry::symmetric},
                                               {"skew-symmetric", mm_symmetry::skew},
                                               {"hermitian", mm_symmetry::hermitian}});
  if (fields.has_field()) reject("extra word ", in_quotes(fields.word()), " in the banner");
  if (header.field == mm_field::pattern &&
      (header.is_array || header.symmetry == mm_symmetry::skew)) {
    reject("a pattern has no values, so it cannot be an array or skew-symmetric");
  }
}

[[gnu::cold]] inline void read_sizes(field_reader fields, mm_header& header) {
  const char* const needs = header.is_array
                                ? "an array size line needs rows and columns"
                                : "a coordinate size line needs rows, columns and entry count";
  header.rows = fields.count(needs);
  header.columns = fields.count(needs);
  if (!header.is_array) header.entries = fields.count(needs);
  if (fields.has_field()) reject(needs, ", and nothing more");
  if (header.symmetry != mm_symmetry::general && header.rows != header.columns) {
    reject("a symmetric matrix must be square, but this is ", header.rows, " x ", header.columns);
  }
  if (!header.is_array) return;
  if (header.columns != 0 && header.rows > INT64_MAX / header.columns) {
    reject("an array of ", header.rows, " x ", header.columns, " is too large to count");
  }
  header.entries = header.rows * header.columns;
  if (header.symmetry != mm_symmetry::general) {
    header.entries = (header.entries - header.rows) / 2 +
                     (header.symmetry == mm_symmetry::skew ? 0 : header.rows);
  }
}

[[gnu::cold]] inline mm_header read_mm_header(text_source& source) {
  source.skip_byte_order_mark();
  mm_header header;
  try {
    std::string_view line = source.line();
    while (!line.empty() && field_reader(line).word().empty()) line = source.line();
    if (line.empty()) reject("the file is empty");
    read_banner(line, header);
    do {
      line = source.line();
      if (line.empty()) reject("file ends before its size line");
    } while (!field_reader(line).has_field());
    read_sizes(field_reader(line), header);
  } catch (const bad_line& error) {
    source.fail_at(source.lines_taken(), error.cause);
  }
  header.size_line = source.lines_taken();
  return header;
}

CUSP_NAMESPACE_END
