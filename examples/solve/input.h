// A file or standard input, gzip-compressed or not, as a stream.
#pragma once

#include <cusp/io/matrix_market.h>

#include <strings.h>
#include <unistd.h>
#include <zlib.h>

#include <cstring>

class matrix_market_input : private std::streambuf {
 public:
  explicit matrix_market_input(const std::string& path)
      : name_(path == "-" ? "standard input" : path),
        file_(path == "-" ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rb")) {
    if (file_ == nullptr)
      throw cusp::io_exception("cannot read " + name_ + ": " + std::strerror(errno));
  }
  matrix_market_input(const matrix_market_input&) = delete;
  ~matrix_market_input() override { gzclose(file_); }

  const std::string& name() const { return name_; }

  // Looks at the banner without using it up, since a pipe cannot be read twice.
  bool is_complex() {
    sgetc();
    std::istringstream start(std::string(gptr(), std::min<std::size_t>(egptr() - gptr(), 1024)));
    std::string field;
    for (int word = 0; word < 4; ++word) start >> field;
    return strcasecmp(field.c_str(), "complex") == 0;
  }

  template <class Matrix>
  void read(Matrix& A) {
    std::istream in(this);
    cusp::io::read_matrix_market_stream(A, in, name_);
  }

 private:
  int_type underflow() override {
    const int got = gzread(file_, buffer_.data(), static_cast<unsigned>(buffer_.size()));
    int status = Z_OK;
    const char* const cause = gzerror(file_, &status);
    if (status != Z_OK) throw cusp::io_exception(std::string("cannot read ") + cause);
    setg(buffer_.data(), buffer_.data(), buffer_.data() + got);
    return got == 0 ? traits_type::eof() : traits_type::to_int_type(buffer_[0]);
  }

  std::string name_;
  gzFile file_;
  std::vector<char> buffer_ = std::vector<char>(std::size_t{1} << 18);
};
