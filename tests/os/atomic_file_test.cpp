#include "os/atomic_file.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <iterator>
#include <string>

#include <gtest/gtest.h>

#include "support/temporary_folder.hpp"
#include "transom/error.hpp"

namespace transom::test {
namespace {

namespace fs = std::filesystem;
using os::AtomicFile;

std::string contents(fs::path const& file) {
  std::ifstream in(file);
  return {std::istreambuf_iterator<char>(in), {}};
}

/// The error's message, or nothing.
std::string write(fs::path const& path, std::string const& text) {
  try {
    AtomicFile file(path);
    file.write(text);
    file.commit(AtomicFile::Commit::durable);
    return "";
  } catch (Error const& error) {
    EXPECT_EQ(error.code(), ErrorCode::io_failure);
    return error.what();
  }
}

/// The exit status of a child that returns `holds()`.
template <class Predicate>
int in_child(Predicate const& holds) {
  pid_t const child = ::fork();
  if (child == 0) ::_exit(holds() ? 0 : 1);
  int status = -1;
  ::waitpid(child, &status, 0);
  return status;
}

class AtomicFileTest : public testing::Test {
 protected:
  AtomicFileTest() { std::ofstream(old) << "old"; }

  void expect_only_the_old_file() const {
    EXPECT_EQ(contents(old), "old");
    EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
  }

  TemporaryFolder folder;
  fs::path old = folder.path() / "file";
};

TEST_F(AtomicFileTest, AppearsOnlyWhenCommittedAndKeepsTheMode) {
  fs::permissions(old, fs::perms{0640});
  AtomicFile file(old);
  file.write("n");
  file.write("ew");
  EXPECT_EQ(contents(old), "old");
  file.commit();
  EXPECT_EQ(contents(old), "new");
  EXPECT_EQ(fs::status(old).permissions(), fs::perms{0640});
}

TEST_F(AtomicFileTest, AbandoningItLeavesNothing) {
  AtomicFile(old).write("new");
  AtomicFile(folder.path() / "other").write("new");
  expect_only_the_old_file();
}

TEST_F(AtomicFileTest, AKillLeavesTheOldFileWhole) {
  int const status = in_child([&] {
    AtomicFile file(old);
    file.write("new");
    return std::raise(SIGKILL) == 0;
  });
  EXPECT_TRUE(WIFSIGNALED(status));
  EXPECT_EQ(contents(old), "old");
}

TEST_F(AtomicFileTest, RunningOutOfRoomLeavesNothing) {
  EXPECT_EQ(in_child([&] {
              std::signal(SIGXFSZ, SIG_IGN);
              rlimit const room{100, 100};
              ::setrlimit(RLIMIT_FSIZE, &room);
              return write(old, std::string(200, 'x')).ends_with("File too large");
            }),
            0);
  expect_only_the_old_file();
}

TEST_F(AtomicFileTest, ErrorsNameThePathAndTheCause) {
  EXPECT_EQ(write("/dev/full", "new"), "cannot write /dev/full: No space left on device");
  EXPECT_TRUE(
      write(folder.path() / "absent/file", "new").ends_with("absent/file: No such file or directory"));
  EXPECT_TRUE(write(folder.path(), "new").ends_with("Is a directory"));
  EXPECT_NE(write("", "new"), "");
}

TEST_F(AtomicFileTest, LinksAreFollowedEvenToNothing) {
  for (char const* const target : {"file", "not yet there"}) {
    fs::path const link = folder.path() / (std::string("link to ") + target);
    fs::create_symlink(target, link);
    EXPECT_EQ(write(link, "new"), "");
    EXPECT_TRUE(fs::is_symlink(link));
    EXPECT_EQ(contents(folder.path() / target), "new");
  }
  fs::create_symlink("loop", folder.path() / "loop");
  EXPECT_NE(write(folder.path() / "loop", "new"), "");
}

TEST_F(AtomicFileTest, APipeIsWrittenDirectly) {
  fs::path const pipe = folder.path() / "pipe";
  ASSERT_EQ(::mkfifo(pipe.c_str(), 0600), 0);
  int const reader = ::open(pipe.c_str(), O_RDONLY | O_NONBLOCK);
  EXPECT_EQ(write(pipe, "new"), "");
  std::string text(3, ' ');
  EXPECT_EQ(::read(reader, text.data(), text.size()), 3);
  EXPECT_EQ(text, "new");
  EXPECT_TRUE(fs::is_fifo(pipe));
  ::close(reader);
}

TEST_F(AtomicFileTest, AFileThatTheShellOpenedIsAppendedTo) {
  int const redirected = ::open(old.c_str(), O_WRONLY | O_APPEND);
  EXPECT_EQ(write("/dev/fd/" + std::to_string(redirected), " and new"), "");
  ::close(redirected);
  EXPECT_EQ(contents(old), "old and new");
}

}  // namespace
}  // namespace transom::test
