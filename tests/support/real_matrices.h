// Other people's matrices, which are not in the repository. CUSP_MATRICES names their folder.
#pragma once

#include <cusp/io/matrix_market.h>

#include <cstdio>
#include <memory>

#include "files.h"

inline std::string real_matrix_folder() {
  return from_environment("CUSP_MATRICES");
}

// Reads a plain or xz-compressed file.
template <class Matrix>
void read_maybe_compressed(Matrix& A, const std::string& path) {
  if (std::filesystem::path(path).extension() != ".xz")
    return cusp::io::read_matrix_market_file(A, path);
  if (path.find('\'') != std::string::npos) throw cusp::io_exception("cannot quote " + path);
  FILE* const pipe = popen(("xz -dc '" + path + "'").c_str(), "r");
  if (pipe == nullptr) throw cusp::io_exception("cannot run xz");
  std::stringstream text;
  char piece[65536];
  while (const std::size_t got = std::fread(piece, 1, sizeof piece, pipe))
    text.write(piece, static_cast<std::streamsize>(got));
  if (pclose(pipe) != 0) throw cusp::io_exception("xz cannot read " + path);
  cusp::io::read_matrix_market_stream(A, text, path);
}
