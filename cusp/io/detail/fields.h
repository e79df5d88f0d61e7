// Reads the words and numbers of one line.
#pragma once

#include <cusp/io/detail/plain_numbers.h>
#include <cusp/io/detail/text_source.h>

#include <charconv>
#include <cmath>
#include <optional>

CUSP_NAMESPACE_BEGIN_IN(detail)

// What is wrong with a line. The caller knows which line it is.
struct bad_line {
  explicit bad_line(std::string cause) : cause(std::move(cause)) {}
  std::string cause;
};

template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void reject(Parts... parts) {
  throw_message<bad_line>({parts...});
}

// Bytes outside ASCII are spelled out, since a no-break space would look like a blank.
[[gnu::cold]] inline std::string in_quotes(std::string_view word) {
  constexpr std::size_t longest = 40;
  std::string text = "\"";
  for (const unsigned char c : word.substr(0, longest)) {
    const char* const hex = "0123456789ABCDEF";
    text += c >= ' ' && c <= '~' ? std::string(1, static_cast<char>(c))
                                 : std::string{'\\', 'x', hex[c / 16], hex[c % 16]};
  }
  return text + (word.size() > longest ? "...\"" : "\"");
}

inline std::string lower_case(std::string_view word) {
  std::string text(word);
  for (char& c : text) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return text;
}

// Any spelling of a real number: a plus sign, Fortran's D exponent, or too small to represent.
template <class Real>
[[gnu::cold, gnu::noinline]] Real parse_real(std::string_view word) {
  std::string text =
      lower_case(word.substr(word.size() > 1 && word[0] == '+' && word[1] != '-' ? 1 : 0));
  std::replace(text.begin(), text.end(), 'd', 'e');
  const char* const end = text.data() + text.size();
  Real value{};
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (stop != end || error == std::errc::invalid_argument)
    reject(in_quotes(word), " is not a number");
  if (error == std::errc{}) return value;
  long double wide = 0;
  const bool is_tiny = std::from_chars(text.data(), end, wide).ec == std::errc{}
                           ? std::abs(wide) < 1
                           : text.find("e-") != std::string::npos;
  if (!is_tiny) reject(in_quotes(word), " is too large for a ", 8 * sizeof(Real), "-bit float");
  return static_cast<Real>(wide);
}

// Any spelling of a whole number that fits, such as 3.0e+00.
template <class Integer>
[[gnu::cold, gnu::noinline]] Integer parse_integer(std::string_view word) {
  const auto value = parse_real<long double>(word);
  if (value != std::floor(value)) reject(in_quotes(word), " is not a whole number");
  if (value < std::numeric_limits<Integer>::lowest() ||
      value > std::numeric_limits<Integer>::max()) {
    reject(in_quotes(word), " does not fit ", std::is_signed_v<Integer> ? "a " : "an unsigned ",
           8 * sizeof(Integer), "-bit integer");
  }
  return static_cast<Integer>(value);
}

// A position in text that ends with a line end.
class field_reader {
 public:
  explicit field_reader(std::string_view text)
      : at_(text.data()), end_(text.data() + text.size()) {}

  bool has_line() const { return at_ != end_; }
  void finish_line() { at_ = next_line(at_, end_); }

  // Skips blanks. A comment ends the fields.
  bool has_field() {
    while (is_blank(*at_)) ++at_;
    return !is_line_end(*at_) && *at_ != '%';
  }

  std::string_view word() {
    while (is_blank(*at_)) ++at_;
    const char* const first = at_;
    while (!ends_word(*at_)) ++at_;
    return {first, static_cast<std::size_t>(at_ - first)};
  }

  template <class T>
  T number(const char* missing) {
    T value{};
    if (has_field()) {
      const char* const stop = read_plain_number(at_, value);
      if (stop != nullptr && ends_word(*stop)) {
        at_ = stop;
        return value;
      }
    }
    return unusual_number<T>(missing);
  }

  // A number from 1 to `count`, less 1.
  std::size_t index(const char* name, std::size_t count, const char* missing) {
    const auto value = number<std::int64_t>(missing);
    if (static_cast<std::size_t>(value) - 1 >= count) reject_index(name, value, count);
    return static_cast<std::size_t>(value - 1);
  }

  std::size_t count(const char* missing) {
    const auto value = number<std::int64_t>(missing);
    if (value < 0) reject("a size cannot be negative, but is ", value);
    return static_cast<std::size_t>(value);
  }

  // Whether a float has rounded to zero, where a double would not, since the last call.
  bool take_underflow() { return std::exchange(has_underflowed_, false); }

 private:
  template <class T>
  T unusual_number(const char* missing) {
    if (!has_field()) reject(missing);
    if constexpr (std::is_integral_v<T>) {
      return parse_integer<T>(word());
    } else {
      T value{};
      const auto [stop, error] = std::from_chars(at_, end_, value);
      if (error == std::errc{} && ends_word(*stop)) {
        at_ = stop;
        return value;
      }
      const std::string_view text = word();
      value = parse_real<T>(text);
      if (std::is_same_v<T, float> && value == 0 && parse_real<double>(text) != 0)
        has_underflowed_ = true;
      return value;
    }
  }

  [[noreturn]] static void reject_index(const char* name, std::int64_t value, std::size_t count) {
    if (value < 1) reject(name, " index ", value, ": indices start at 1");
    reject(name, " index ", value, " exceeds ", count, " ", name, "s");
  }

  static constexpr bool is_blank(char c) { return c == ' ' || c == '\t'; }
  static constexpr bool ends_word(char c) { return is_blank(c) || is_line_end(c); }

  const char* at_;
  const char* end_;
  bool has_underflowed_ = false;
};

CUSP_NAMESPACE_END
