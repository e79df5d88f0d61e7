/// \file
/// A picture of a matrix's pattern.
#pragma once

#include <cusp/convert.h>
#include <cusp/detail/backend/worklist.h>
#include <cusp/io/detail/files.h>
#include <cusp/io/detail/text_sink.h>

#include <algorithm>
#include <cmath>
#include <vector>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Entries counted in square bins of `side` rows and columns.
struct spy_bins {
  std::size_t side, rows, columns;
  std::vector<std::uint64_t> counts;
};

// Neighbouring entries mostly share a bin, so a thread adds them up before it touches the count.
template <class Arrays>
struct count_in_bins {
  static constexpr std::size_t run = 64;
  Arrays A;
  std::size_t side, columns;
  std::uint64_t* counts;

  CUSP_HOST_DEVICE void operator()(std::size_t r) const {
    const auto bin_of = [&](std::size_t k) {
      return static_cast<std::size_t>(element(A.rows, k)) / side * columns +
             static_cast<std::size_t>(element(A.columns, k)) / side;
    };
    const std::size_t last = smaller<std::size_t>(A.nnz, (r + 1) * run);
    for (std::size_t k = r * run, first = k; k < last; first = k) {
      const std::size_t bin = bin_of(k);
      while (k < last && bin_of(k) == bin) ++k;
      shared_integer(counts[bin]).add(k - first);
    }
  }
};

template <class Matrix>
spy_bins count_entries(const Matrix& A) {
  const char* const function = "cusp::io::write_spy";
  constexpr std::size_t most_bins = 256;
  const auto context = context_beside<Matrix>(default_policy<Matrix>{});
  const auto& entries = as_coo(function, context, A);
  const std::size_t side =
      larger<std::size_t>(1, divide_up(larger(A.num_rows, A.num_cols), most_bins));
  spy_bins bins{side, divide_up(A.num_rows, side), divide_up(A.num_cols, side), {}};
  bins.counts.resize(bins.rows * bins.columns);
  const auto counts = filled<std::uint64_t>(context, bins.counts.size(), 0);
  using count = count_in_bins<decltype(kernel_arrays(function, entries))>;
  for_each_index(context, divide_up(entries.num_entries, count::run),
                 count{kernel_arrays(function, entries), side, bins.columns, counts.data()});
  context.transfer(bins.counts.data(), counts.data(), counts.size() * sizeof(std::uint64_t));
  return bins;
}

// One path for each shade, made of horizontal runs of bins.
inline void draw_bins(const spy_bins& bins, text_sink& svg) {
  const char* const shades[] = {"#9ecae1", "#4f9fcf", "#2171b5", "#08306b"};
  const auto most = static_cast<double>(
      bins.counts.empty() ? 0 : *std::max_element(bins.counts.begin(), bins.counts.end()));
  std::vector<int> shade(bins.counts.size());
  std::transform(bins.counts.begin(), bins.counts.end(), shade.begin(), [&](std::uint64_t count) {
    return count == 0 ? -1
           : most == 1
               ? 3
               : static_cast<int>(3.99 * std::log(static_cast<double>(count)) / std::log(most));
  });
  for (int s = 0; s < 4; ++s) {
    svg.line("<path stroke=\"", shades[s], "\" d=\"");
    for (std::size_t i = 0; i < bins.rows; ++i) {
      for (std::size_t j = 0, first = 0; j < bins.columns; first = ++j) {
        while (j < bins.columns && shade[i * bins.columns + j] == s) ++j;
        if (j != first) svg.line("M", first, " ", i, "h", j - first);
      }
    }
    svg.line("\"/>");
  }
}

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN_IN(io)

/// Draws a matrix's pattern as SVG. Entries are counted in at most 256 x 256 bins, where the matrix
/// is, and fuller bins are darker. The picture is under 1 MB for any matrix.
/// \snippet tour_of_data.cpp spy
template <class Matrix>
void write_spy(const Matrix& A, std::ostream& out) {
  constexpr std::size_t picture = 768, margin = 16, caption = 28;
  const detail::spy_bins bins = detail::count_entries(A);
  const std::size_t pixels = picture / std::max<std::size_t>({bins.rows, bins.columns, 1});
  const std::size_t height = bins.rows * pixels;
  detail::text_sink svg(out);
  svg.line(R"(<svg xmlns="http://www.w3.org/2000/svg" width=")", picture + 2 * margin,
           R"(" height=")", height + 2 * margin + caption, R"(">)");
  svg.line(R"(<rect width="100%" height="100%" fill="white"/>)");
  svg.line(R"(<rect x=")", margin - 1, R"(" y=")", margin - 1, R"(" width=")",
           bins.columns * pixels + 2, R"(" height=")", height + 2,
           R"(" fill="none" stroke="#888"/>)");
  svg.line(R"(<g shape-rendering="crispEdges" transform="translate()", margin, " ", margin,
           ") scale(", pixels, ") translate(0 0.5)\">");
  detail::draw_bins(bins, svg);
  svg.line(R"(</g><text font-family="sans-serif" font-size="15" x=")", margin, R"(" y=")",
           height + margin + caption, R"(">)", A.num_rows, " x ", A.num_cols, ", ", A.num_entries,
           " entries; a square is ", bins.side, " x ", bins.side, "</text></svg>");
  svg.flush();
  detail::require_written("cusp::io::write_spy", out);
}

/// Draws a matrix's pattern in an SVG file.
/// \throws io_exception if the file cannot be written. An existing file then stays whole.
template <class Matrix>
void write_spy(const Matrix& A, const std::string& file_name) {
  detail::replace_file(file_name, [&](std::ostream& out) { io::write_spy(A, out); });
}

CUSP_NAMESPACE_END
