// Opens files for the readers and writers.
#pragma once

#include <cusp/detail/fail.h>

#include <cerrno>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <system_error>

CUSP_NAMESPACE_BEGIN_IN(detail)

[[noreturn]] inline void fail_on_file(const char* action, const std::string& name, int error) {
  throw io_exception(concatenate("cannot ", action, " ", name, ": ",
                                 std::generic_category().message(error != 0 ? error : EIO)));
}

inline std::ifstream open_for_reading(const std::string& name) {
  std::error_code ignored;
  if (std::filesystem::is_directory(name, ignored)) fail_on_file("read", name, EISDIR);
  std::ifstream file(name, std::ios::binary);
  if (!file) fail_on_file("read", name, errno);
  return file;
}

// Calls write(stream) on a new file and renames it, so a failure leaves an existing file whole.
// Pipes and devices are written directly.
template <class Write>
void replace_file(const std::string& name, Write write) {
  namespace fs = std::filesystem;
  const auto write_to = [&](const fs::path& path) {
    errno = 0;
    std::ofstream file(path, std::ios::binary);
    if (file) write(file);
    file.close();
    if (!file) fail_on_file("write", name, errno);
  };
  std::error_code error;
  const fs::file_status old = fs::status(name, error);
  if (fs::exists(old) && !fs::is_regular_file(old)) return write_to(name);
  if (fs::exists(old) && !std::ofstream(name, std::ios::app)) fail_on_file("write", name, errno);

  const fs::path target = fs::exists(old) ? fs::canonical(name) : fs::path(name);
  fs::path draft = target;
  draft += concatenate(".", std::chrono::steady_clock::now().time_since_epoch().count(), ".part");
  try {
    write_to(draft);
    if (fs::exists(old)) fs::permissions(draft, old.permissions(), error);
    fs::rename(draft, target, error);
    if (error) fail_on_file("write", name, error.value());
  } catch (...) {
    fs::remove(draft, error);
    throw;
  }
}

inline void require_written(const char* function, std::ostream& out) {
  if (!out.flush()) fail<io_exception>(function, "the stream refused the data");
}

CUSP_NAMESPACE_END
