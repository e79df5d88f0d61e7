/// \file
/// Reads a solver's options from text.
#pragma once

#include <cusp/io/detail/fields.h>
#include <cusp/solver/options.h>

#include <string_view>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Its for_each calls visit(key, member), or visit(key, member, the enumerators' names).
template <class Options>
struct option_table;

template <>
struct option_table<solver_options> {
  static constexpr const char* function = "cusp::solver";

  template <class Visit>
  static void for_each(solver_options& o, Visit visit) {
    using names = std::vector<const char*>;
    visit("tolerance", o.tolerance);
    visit("absolute_tolerance", o.absolute_tolerance);
    visit("error_tolerance", o.error_tolerance);
    visit("scale_rows", o.scale_rows, names{"false", "true"});
    visit("max_iterations", o.max_iterations);
    visit("method", o.method, names_in(method_rows));
    visit("preconditioner", o.preconditioner, names_in(preconditioner_rows));
    visit("iterate_first", o.iterate_first, names{"false", "true"});
    visit("restart", o.restart);
    visit("block_size", o.block_size);
    visit("null_space", o.null_space, names{"automatic", "none", "constant"});
    visit("amg.coarsening", o.amg.coarsening,
          names{"automatic", "aggregation", "classical", "air"});
    visit("amg.smoother", o.amg.smoother,
          names{"automatic", "jacobi", "chebyshev", "l1_jacobi", "fine_coarse"});
    visit("amg.sweeps", o.amg.sweeps);
    visit("amg.cycle", o.amg.cycle, names{"automatic", "v", "w"});
    visit("amg.single_precision", o.amg.single_precision, names{"false", "true"});
    visit("amg.strength", o.amg.strength);
    visit("amg.block_size", o.amg.block_size);
    visit("amg.aggressive_levels", o.amg.aggressive_levels);
    visit("amg.interpolation_entries", o.amg.interpolation_entries);
    visit("amg.truncation", o.amg.truncation);
    visit("amg.coarse_size", o.amg.coarse_size);
    visit("amg.max_levels", o.amg.max_levels);
    visit("amg.energy_steps", o.amg.energy_steps);
    visit("ilut.drop_tolerance", o.ilut.drop_tolerance);
    visit("ilut.fill", o.ilut.fill);
    visit("field_split.form", o.field_split.form, names{"diagonal", "lower", "upper", "full"});
    visit("field_split.last", o.field_split.last, names{"automatic", "own", "schur"});
    visit("field_split.schur", o.field_split.schur,
          names{"automatic", "mass", "commutator", "augmented"});
    visit("cpr.block_size", o.cpr.block_size);
    visit("cpr.pressure", o.cpr.pressure);
    visit("cpr.sweeps", o.cpr.sweeps);
    visit("direct.memory_limit", o.direct.memory_limit);
    visit("direct.operation_limit", o.direct.operation_limit);
    visit("direct.ordering", o.direct.ordering,
          names{"automatic", "minimum_degree", "nested_dissection"});
    visit("direct.pivot_threshold", o.direct.pivot_threshold);
    visit("direct.refinement_steps", o.direct.refinement_steps);
    visit("direct.precision", o.direct.precision, names{"automatic", "single", "full"});
  }
};

inline std::vector<const char*> transpose_names() {
  return {"none", "transpose", "adjoint"};
}

template <>
struct option_table<solve_options> {
  static constexpr const char* function = "cusp::solver";

  template <class Visit>
  static void for_each(solve_options& o, Visit visit) {
    visit("tolerance", o.tolerance);
    visit("absolute_tolerance", o.absolute_tolerance);
    visit("error_tolerance", o.error_tolerance);
    visit("max_iterations", o.max_iterations);
    visit("transpose", o.transpose, transpose_names());
  }
};

inline std::string as_option_name(std::string_view word) {
  std::string name = lower_case(word);
  std::replace(name.begin(), name.end(), '-', '_');
  return name == "auto" ? "automatic" : name;
}

inline std::string listed(const std::vector<const char*>& names) {
  std::string list;
  for (const char* name : names) list += (list.empty() ? "" : ", ") + std::string(name);
  return list;
}

inline void read_option(std::string_view word, double& value) {
  value = parse_real<double>(word);
}

inline void read_option(std::string_view word, std::size_t& value) {
  value = parse_integer<std::size_t>(word);
}

template <class T>
void read_option(std::string_view word, std::optional<T>& value) {
  read_option(word, value.emplace());
}

template <class Enum>
void read_option(std::string_view word, Enum& value, const std::vector<const char*>& names) {
  const auto found = std::find(names.begin(), names.end(), as_option_name(word));
  if (found == names.end()) reject(in_quotes(word), " is not one of ", listed(names));
  value = static_cast<Enum>(found - names.begin());
}

template <class Options>
void set_option(Options& options, std::string_view key, std::string_view word) {
  constexpr const char* function = option_table<Options>::function;
  const std::string wanted = as_option_name(key);
  std::vector<const char*> keys;
  bool is_known = false;
  option_table<Options>::for_each(
      options, [&](const char* name, auto& member, const auto&... names) {
        keys.push_back(name);
        if (name != wanted) return;
        is_known = true;
        if (word.empty()) fail(function, "the option ", name, " needs a value, as in key=value");
        try {
          read_option(word, member, names...);
        } catch (const bad_line& error) {
          fail(function, "for the option ", name, ", ", error.cause);
        }
      });
  if (!is_known) fail(function, in_quotes(key), " is no option; they are ", listed(keys));
}

template <class Options>
void set_options(Options& options, std::string_view text) {
  const auto skip = [&](const char* characters) {
    text.remove_prefix(std::min(text.size(), text.find_first_not_of(characters)));
  };
  const auto take_until = [&](const char* characters) {
    const std::string_view word = text.substr(0, text.find_first_of(characters));
    text.remove_prefix(word.size());
    return word;
  };
  constexpr const char* separators = " \t\r\n,;";
  for (skip(separators); !text.empty(); skip(separators)) {
    const std::string_view key = take_until(" \t\r\n,;=");
    skip(" \t");
    const bool has_value = !text.empty() && text.front() == '=';
    text.remove_prefix(has_value ? 1 : 0);
    skip(" \t");
    set_option(options, key, has_value ? take_until(separators) : "");
  }
}

CUSP_NAMESPACE_END

CUSP_NAMESPACE_BEGIN

/// Returns `options` with what the text sets, as in `"tolerance=1e-10 method=gmres"`. Blanks, line
/// ends, commas or semicolons part the settings, and a later one wins. Letter case does not matter,
/// and `-` may stand for `_`.
/// \throws invalid_input_exception for an unknown key or value, naming the valid ones.
inline solver_options parse_solver_options(std::string_view text, solver_options options = {}) {
  detail::set_options(options, text);
  return options;
}

/// What a call takes as its options: their struct, or a text as for parse_solver_options.
template <class Options>
struct options_or_text : Options {
  /// The defaults.
  options_or_text() = default;
  /// The options as they are.
  options_or_text(Options options) : Options(std::move(options)) {}
  /// The options that a string sets.
  template <class Text,
            std::enable_if_t<std::is_convertible_v<const Text&, std::string_view>, int> = 0>
  options_or_text(const Text& text) {
    detail::set_options<Options>(*this, text);
  }
};

/// What a solver takes as its options: a solver_options, or a text for parse_solver_options.
using given_options = options_or_text<solver_options>;

/// What one solve takes as its options: a solve_options, or a text such as
/// `"tolerance=1e-3 transpose=adjoint"`.
using given_solve_options = options_or_text<solve_options>;

CUSP_NAMESPACE_END
