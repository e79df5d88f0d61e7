// The built-in problems, named as in "poisson5pt:300x200".
#pragma once

#include <cusp/gallery/poisson.h>

#include <charconv>

constexpr const char* gallery_help =
    "NAME:SIZE, where NAME is poisson5pt, poisson9pt, poisson7pt or poisson27pt, and SIZE is one "
    "side or all, as in 300x200";

template <class Matrix>
void make_gallery_problem(Matrix& A, const std::string& description) {
  const auto refuse = [&] {
    throw cusp::invalid_input_exception("\"" + description + "\" is no gallery problem; write " +
                                        gallery_help);
  };
  std::string text = description;
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  const std::string name = text.substr(0, text.find(':'));
  std::vector<std::size_t> sides;
  for (const char *at = text.data() + name.size(), *end = text.data() + text.size(); at != end;) {
    const auto [stop, error] = std::from_chars(at + 1, end, sides.emplace_back());
    if (error != std::errc{} || sides.back() == 0 || (stop != end && *stop != 'x')) refuse();
    at = stop;
  }
  const std::size_t dimensions = name == "poisson5pt" || name == "poisson9pt" ? 2 : 3;
  if (sides.size() == 1) sides.resize(dimensions, sides[0]);
  if (sides.size() != dimensions) refuse();

  if (name == "poisson5pt") return cusp::gallery::poisson5pt(A, sides[0], sides[1]);
  if (name == "poisson9pt") return cusp::gallery::poisson9pt(A, sides[0], sides[1]);
  if (name == "poisson7pt") return cusp::gallery::poisson7pt(A, sides[0], sides[1], sides[2]);
  if (name == "poisson27pt") return cusp::gallery::poisson27pt(A, sides[0], sides[1], sides[2]);
  refuse();
}
