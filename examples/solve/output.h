// A file that is replaced only once it is whole, and compressed if its name asks for that.
#pragma once

#include <cusp/io/detail/fields.h>
#include <cusp/io/detail/files.h>

#include <zlib.h>

#include <array>
#include <streambuf>

// Compresses what is written to it into another stream.
class gzip_buffer : public std::streambuf {
 public:
  explicit gzip_buffer(std::ostream& out) : out_(out) {
    constexpr int with_gzip_header = 16;
    constexpr int memory_level = 8;
    if (deflateInit2(&stream_, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + with_gzip_header,
                     memory_level, Z_DEFAULT_STRATEGY) != Z_OK) {
      throw std::bad_alloc();
    }
    setp(text_.data(), text_.data() + text_.size());
  }
  gzip_buffer(const gzip_buffer&) = delete;
  ~gzip_buffer() override { deflateEnd(&stream_); }

  void finish() { compress(Z_FINISH); }

 private:
  int_type overflow(int_type next) override {
    compress(Z_NO_FLUSH);
    return next == traits_type::eof() ? 0 : sputc(traits_type::to_char_type(next));
  }

  void compress(int flush) {
    std::array<char, 16384> packed{};
    stream_.next_in = reinterpret_cast<Bytef*>(pbase());
    stream_.avail_in = static_cast<uInt>(pptr() - pbase());
    do {
      stream_.next_out = reinterpret_cast<Bytef*>(packed.data());
      stream_.avail_out = packed.size();
      deflate(&stream_, flush);
      out_.write(packed.data(), static_cast<std::streamsize>(packed.size() - stream_.avail_out));
    } while (stream_.avail_out == 0);
    setp(text_.data(), text_.data() + text_.size());
  }

  std::ostream& out_;
  z_stream stream_{};
  std::array<char, 16384> text_{};
};

inline std::string extension_of(const std::string& path) {
  return cusp::detail::lower_case(std::filesystem::path(path).extension().string());
}

// Calls write(stream).
template <class Write>
void write_output(const std::string& path, Write write) {
  const bool is_compressed = extension_of(path) == ".gz" || extension_of(path) == ".svgz";
  cusp::detail::replace_file(path, [&](std::ostream& file) {
    if (!is_compressed) {
      try {
        write(file);
      } catch (const cusp::io_exception&) {
        if (file) throw;  // Otherwise replace_file names the file and the cause.
      }
      return;
    }
    gzip_buffer buffer(file);
    std::ostream text(&buffer);
    write(text);
    buffer.finish();
  });
}
