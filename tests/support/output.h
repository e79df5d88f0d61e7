// Catches what a call prints.
#pragma once

#include <iostream>
#include <sstream>

template <class Call>
std::string printed_by(Call call) {
  std::ostringstream text;
  struct restore {
    std::streambuf* old;
    ~restore() { std::cout.rdbuf(old); }
  } const guard{std::cout.rdbuf(text.rdbuf())};
  call();
  return text.str();
}
