#include "arrays/output.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <utility>

#include "console.hpp"
#include "interruption.hpp"
#include "os/fail.hpp"

namespace transom::cli {

Output::Output(std::string path) : path_(std::move(path)) {
  if (path_ == "-") return;
  file_.emplace(path_);
  remove_if_interrupted(file_->temporary_path().native());
  if (io::names_gzip(path_)) compress();
}

Output::~Output() {
  file_.reset();
  remove_if_interrupted({});
}

bool Output::is_same_file(int descriptor) const {
  struct stat mine{};
  struct stat other{};
  int const failed = file_ ? ::stat(path_.c_str(), &mine) : ::fstat(STDOUT_FILENO, &mine);
  return failed == 0 && ::fstat(descriptor, &other) == 0 && mine.st_dev == other.st_dev &&
         mine.st_ino == other.st_ino;
}

bool Output::watch(int descriptor, std::string name) {
  inputs_.emplace_back(descriptor, std::move(name));
  bool const is_replaced = folder() && inputs_.back().is_at(path_);
  if (is_replaced) replaced_ = inputs_.back();
  return is_replaced;
}

void Output::check_inputs() const {
  for (os::WatchedFile const& input : inputs_) input.check();
}

std::optional<std::filesystem::path> Output::folder() const {
  return file_ && file_->is_atomic() ? std::optional(file_->folder()) : std::nullopt;
}

std::optional<os::RandomFile> Output::plain_file() const {
  if (!file_ || !file_->is_atomic() || gzip_) return std::nullopt;
  return os::RandomFile(file_->descriptor(), path_);
}

void Output::compress() {
  gzip_.emplace([this](std::string_view bytes) { write_as_it_is(bytes); });
}

void Output::write(std::string_view bytes) { gzip_ ? gzip_->write(bytes) : write_as_it_is(bytes); }

void Output::write_as_it_is(std::string_view bytes) {
  // All has been read by now, and a pipe cannot take anything back.
  if (!std::exchange(has_begun_, true)) check_inputs();
  if (file_) {
    file_->write(bytes);
  } else {
    print(bytes);
  }
}

void Output::commit(os::AtomicFile::Commit how) {
  if (gzip_) gzip_->finish();
  if (folder() || !has_begun_) check_inputs();
  if (!file_) return;
  if (replaced_ && !replaced_->is_at(path_))
    fail(ErrorCode::io_failure, "{} changed while it was being read, so it has not been replaced", path_);
  Uninterrupted const guard;
  file_->commit(how);
}

}  // namespace transom::cli
