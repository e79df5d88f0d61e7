// The residuals of a run's solves as an SVG picture, one after another.
#pragma once

#include <algorithm>

#include "report.h"

inline void write_plot(std::ostream& out, const cusp::solver_report& r) {
  constexpr double left = 70, top = 20, width = 560, height = 340;
  constexpr const char* colours[] = {"#1f6fb2", "#d1495b", "#2a9d6f", "#e08e0b", "#7b52ab", "#555"};
  const auto decade = [](double residual) { return std::clamp(std::log10(residual), -20.0, 20.0); };
  double low = std::floor(decade(r.tolerance)) - 1, high = std::max(0.0, low + 2), last = 0;
  for (const cusp::solver_attempt& attempt : r.attempts) {
    last += static_cast<double>(attempt.iterations);
    for (const auto& [iteration, residual] : attempt.history) {
      if (residual > 0) high = std::max(high, std::ceil(decade(residual)));
    }
  }
  last = std::max(last, 1.0);
  const auto x = [&](double iteration) { return left + width * iteration / last; };
  const auto y = [&](double exponent) {
    return top + height * (high - std::max(exponent, low)) / (high - low);
  };

  out << "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 840 410' font-family='sans-serif' "
         "font-size='12'>\n"
      << "<rect width='840' height='410' fill='white'/>\n";
  const auto label = [&](double at_x, double at_y, const std::string& style, const auto&... parts) {
    ((out << "<text x='" << at_x << "' y='" << at_y << "' " << style << ">") << ... << parts)
        << "</text>\n";
  };
  const auto rule = [&](double exponent, const char* style) {
    out << "<path d='M" << left << " " << y(exponent) << "h" << width << "' " << style << "/>\n";
  };
  for (auto exponent = static_cast<int>(high); exponent >= low;
       exponent -= 1 + static_cast<int>(high - low) / 14) {
    rule(exponent, "stroke='#ddd'");
    label(left - 8, y(exponent) + 4, "text-anchor='end'", "1e", exponent);
  }
  rule(decade(r.tolerance), "stroke='black' stroke-dasharray='4'");
  auto tick = static_cast<std::size_t>(std::pow(10, std::floor(std::log10(last))));
  if (last / static_cast<double>(tick) < 3) tick = std::max<std::size_t>(1, tick / 5);
  for (std::size_t at = 0; static_cast<double>(at) <= last; at += tick)
    label(x(static_cast<double>(at)), top + height + 18, "text-anchor='middle'", at);
  label(left + width / 2, top + height + 40, "text-anchor='middle'", "iterations");
  label(-top - height / 2, 16, "text-anchor='middle' transform='rotate(-90)'", "|b - A x| / |b|");

  std::size_t before = 0;
  for (std::size_t a = 0; a < r.attempts.size(); before += r.attempts[a++].iterations) {
    const auto& history = r.attempts[a].history;
    const std::string colour = colours[a % std::size(colours)];
    out << "<polyline fill='none' stroke='" << colour << "' stroke-width='1.5' points='";
    for (std::size_t k = 0; k < history.size(); ++k) {
      const bool is_drawn = k % (history.size() / 2000 + 1) == 0 || k + 1 == history.size();
      if (!is_drawn || std::isnan(history[k].second)) continue;
      out << x(static_cast<double>(before + history[k].first)) << ","
          << y(decade(history[k].second)) << " ";
    }
    out << "'/>\n";
    label(left + width + 12, top + 12 + 18 * static_cast<double>(a), "fill='" + colour + "'",
          r.attempts[a].description());
  }
  out << "</svg>\n";
}
