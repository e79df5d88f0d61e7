// How amg fills in the options that the user left open, and its reasons.
#pragma once

#include <cusp/precond/amg/detail/checks.h>
#include <cusp/precond/amg/detail/coarsening/strength.h>
#include <cusp/precond/amg/detail/statistics.h>
#include <cusp/precond/amg/options.h>

#include <iomanip>
#include <string_view>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Whether the options leave room for a block size.
inline bool takes_nodes(const precond::amg_options& options) {
  return options.coarsening <= precond::coarsening_kind::aggregation &&
         options.smoother != smoother_kind::fine_coarse;
}

struct amg_decisions {
  precond::amg_options options;
  const char *coarsening_reason = asked, *block_reason = asked, *strength_reason = asked,
             *smoother_reason = asked, *aggressive_reason = asked, *energy_reason = asked;

  static constexpr const char* asked = "as the options say";
  static constexpr const char* hubs = "hubs lie beside most rows, so smoothing suffices";

  amg_decisions() = default;

  // `candidates` counts the near-nullspace vectors that the user gave.
  amg_decisions(const precond::amg_options& given, const matrix_statistics& found, std::size_t rows,
                std::size_t candidates)
      : options(given) {
    const bool splits = !takes_nodes(options);
    if (options.block_size == 0) {
      options.block_size = splits || candidates == 1 ? 1 : found.block_size();
      block_reason = splits || candidates == 1 ? "as for any scalar method"
                     : options.block_size == 1
                         ? "no rows are seen to form nodes"
                         : "rows share their neighbours, and entries between their unknowns cancel";
    }
    if (options.coarsening == kind::automatic) decide_coarsening(found, rows, candidates, splits);
    // In 3-D, plain coarsening makes levels so dense that they cost more than they save.
    const bool bears_aggression =
        options.coarsening == kind::classical &&
        (!found.is_skewed() || (found.long_rows > 0.75 && found.positive_share < 0.22));
    if (!options.aggressive_levels) {
      options.aggressive_levels = bears_aggression ? 1 : 0;
      aggressive_reason =
          bears_aggression ? "it shortens the set-up" : "they would cost too many iterations";
    }
    if (!options.strength)
      decide_strength(found, candidates, bears_aggression && options.aggressive_levels != 0U);
    if (!options.truncation) options.truncation = options.aggressive_levels != 0U ? 0.2 : 0.1;
    if (!options.energy_steps) {
      const bool pays = options.block_size > 1 && candidates == 0 && !found.is_unsymmetric();
      options.energy_steps = pays ? 2 : 0;
      energy_reason =
          pays ? "they make up in part for the rotations" : "they seldom pay for their time";
    }
    if (options.smoother == smoother_kind::automatic) decide_smoother();
    if (options.sweeps == 0) options.sweeps = options.smoother == smoother_kind::chebyshev ? 2 : 1;
    if (options.cycle == cycle_kind::automatic && options.coarsening != kind::aggregation)
      options.cycle = cycle_kind::V;
  }

  // Throws if the options contradict each other or the arguments.
  static void check(const char* function, const precond::amg_options& options, std::size_t rows,
                    std::size_t candidates) {
    if (options.block_size != 0) require_block_size(function, rows, options.block_size);
    require_share(function, "the strength", options.strength.value_or(0));
    require_share(function, "the truncation", options.truncation.value_or(0));
    if (options.interpolation_entries == 0)
      fail(function, "interpolation_entries must be at least 1");
    const bool is_system = options.block_size > 1 || candidates != 0;
    if (options.smoother == smoother_kind::fine_coarse &&
        (is_system || options.coarsening == kind::aggregation))
      fail_without_splitting(function);
    if (is_system && (options.coarsening == kind::classical || options.coarsening == kind::air))
      fail(function, "only aggregation takes a block size or near-nullspace vectors");
  }

  bool has_method_of(const amg_decisions& other) const {
    return options.coarsening == other.options.coarsening &&
           options.max_levels == other.options.max_levels;
  }

  void print(std::ostream& out) const {
    constexpr const char* coarsenings[] = {"none", "smoothed aggregation", "classical",
                                           "approximate ideal restriction"};
    constexpr const char* smoothers[] = {"", "Jacobi", "Chebyshev", "l1-Jacobi", "fine-coarse"};
    const auto line = [&](const char* what, const auto& choice, const char* reason) {
      out << concatenate("\t", std::left, std::setw(20), what, ":\t", choice, " (", reason, ")\n");
    };
    const bool is_none = std::string_view(coarsening_reason) == hubs;
    line("Coarsening", coarsenings[is_none ? 0 : static_cast<int>(options.coarsening)],
         coarsening_reason);
    if (options.coarsening != kind::aggregation)
      line("Aggressive Levels", options.aggressive_levels.value_or(0), aggressive_reason);
    if (options.coarsening == kind::aggregation && !is_none)
      line("Energy Steps", options.energy_steps.value_or(0), energy_reason);
    line("Block Size", options.block_size, block_reason);
    line("Strength", options.strength.value_or(0), strength_reason);
    line("Smoother",
         concatenate(smoothers[static_cast<int>(options.smoother)], " x ", options.sweeps),
         smoother_reason);
  }

 private:
  using kind = precond::coarsening_kind;

  void decide_coarsening(const matrix_statistics& found, std::size_t rows, std::size_t candidates,
                         bool splits) {
    const auto pick = [&](kind choice, const char* reason) {
      options.coarsening = choice;
      coarsening_reason = reason;
    };
    if (options.block_size > 1 || candidates != 0)
      return pick(kind::aggregation, "only it takes nodes and near-nullspace vectors");
    // Convection grows against diffusion with the cells, up to the width of the whole mesh.
    const double asymmetry =
        splits || !found.has_scaled_rows() ? found.asymmetry : found.asymmetry_of_jacobi;
    if (asymmetry * std::sqrt(static_cast<double>(rows)) > 5)
      return pick(kind::air, "the matrix is far from symmetric");
    if (splits) return pick(kind::classical, "the smoother needs a splitting");
    if (found.has_scaled_rows())
      return pick(kind::aggregation, "the matrix is symmetric but for its rows' scales");
    if (found.has_scaled_unknowns())
      return pick(kind::aggregation, "a constant is far from the null space");
    if (found.near_hubs > 0.5) {
      options.max_levels = 1;
      return pick(kind::aggregation, hubs);
    }
    pick(kind::classical, "the matrix is like a diffusion");
  }

  void decide_strength(const matrix_statistics& found, std::size_t candidates, bool is_aggressive) {
    strength_reason = "it suits the coarsening";
    if (options.coarsening == kind::aggregation) {
      options.strength = usual_aggregation_strength(options.block_size, candidates);
    } else if (options.coarsening == kind::air) {
      options.strength = 0.7;
    } else if (!found.is_skewed()) {
      options.strength = 0.25;
    } else {
      // Entries with the diagonal's sign cancel negative ones, which then only look strong. An
      // aggressive level stays just above 1/4, where those of stretched hexahedra lie.
      const double by_share = std::clamp(std::round(40 * found.positive_share + 1) / 20, 0.25, 0.5);
      options.strength = is_aggressive ? 0.3 : by_share;
      strength_reason = "entries with the diagonal's sign show anisotropy";
    }
  }

  void decide_smoother() {
    options.smoother = options.coarsening == kind::air         ? smoother_kind::fine_coarse
                       : options.coarsening == kind::classical ? smoother_kind::l1_jacobi
                                                               : smoother_kind::chebyshev;
    smoother_reason = "it suits the coarsening";
    if (options.sweeps == 0 && options.max_levels == 1) options.sweeps = 3;
  }
};

CUSP_NAMESPACE_END
