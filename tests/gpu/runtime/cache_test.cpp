#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <fstream>
#include <iterator>
#include <latch>
#include <thread>
#include <vector>

#include "gpu/runtime/disk_cache.hpp"
#include "gpu/runtime/fixtures.hpp"
#include "gpu/runtime/kernel_cache.hpp"

namespace transom::test {
namespace {

namespace fs = std::filesystem;
using gpu::DiskCache;
using gpu::KernelCache;

void write_file(fs::path const& file, std::string const& bytes) {
  std::ofstream(file, std::ios::binary) << bytes;
}

std::string read_file(fs::path const& file) {
  std::ifstream in(file, std::ios::binary);
  return {std::istreambuf_iterator<char>(in), {}};
}

void on_threads(int count, std::function<void(int)> const& job) {
  std::vector<std::jthread> threads(count);
  for (int index = 0; index < count; ++index) threads[index] = std::jthread(job, index);
}

class DiskCacheTest : public testing::Test {
 protected:
  [[nodiscard]] std::vector<fs::path> files() const { return {fs::directory_iterator(folder), {}}; }

  TemporaryFolder root;
  fs::path folder = root.path() / "not/yet/there";
  DiskCache cache{folder};
  std::string image{"\177ELF\0\1\n\377", 8};
};

TEST_F(DiskCacheTest, KeepsBytesUnderTheirKeyAndPrivately) {
  EXPECT_EQ(cache.find("key"), std::nullopt);
  ASSERT_TRUE(cache.store("key", image));
  EXPECT_EQ(DiskCache(folder).find("key"), image);
  EXPECT_EQ(cache.find("other key"), std::nullopt);
  EXPECT_EQ(fs::status(folder).permissions(), fs::perms::owner_all);
  EXPECT_EQ(fs::status(files().at(0)).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(DiskCacheTest, AnyChangedOrMissingByteIsAMiss) {
  cache.store("key", image);
  fs::path const file = files().at(0);
  std::string const whole = read_file(file);
  for (std::size_t at = 0; at < whole.size(); ++at) {
    std::string changed = whole;
    changed[at] ^= 1;
    for (std::string const& damaged : {changed, whole.substr(0, at), whole + whole[at]}) {
      write_file(file, damaged);
      ASSERT_EQ(cache.find("key"), std::nullopt) << at;
    }
  }
  cache.store("key", image);
  EXPECT_EQ(cache.find("key"), image);
}

TEST_F(DiskCacheTest, AnotherKeysEntryUnderTheSameNameIsAMiss) {
  cache.store("key 1", image);
  fs::path const name = files().at(0);
  fs::remove(name);
  cache.store("key 2", image);
  fs::rename(files().at(0), name);
  EXPECT_EQ(cache.find("key 1"), std::nullopt);
}

TEST_F(DiskCacheTest, APipeOrALinkUnderAnEntrysNameIsReplaced) {
  cache.store("key", image);
  fs::path const name = files().at(0);
  fs::path const bystander = root.path() / "bystander";
  write_file(bystander, "kept");
  for (bool const pipe : {true, false}) {
    fs::remove(name);
    ASSERT_EQ(pipe ? ::mkfifo(name.c_str(), 0600) : ::symlink(bystander.c_str(), name.c_str()), 0);
    EXPECT_EQ(cache.find("key"), std::nullopt);
    cache.store("key", image);
    EXPECT_EQ(cache.find("key"), image);
  }
  EXPECT_EQ(read_file(bystander), "kept");
}

TEST_F(DiskCacheTest, WhatOthersCouldWriteIsIgnored) {
  cache.store("key", image);
  for (fs::path const& path : {folder, files().at(0)}) {
    fs::permissions(path, fs::perms::others_write, fs::perm_options::add);
    EXPECT_EQ(cache.find("key"), std::nullopt) << path;
    fs::permissions(path, fs::perms::others_write, fs::perm_options::remove);
    EXPECT_EQ(cache.find("key"), image);
  }
}

TEST_F(DiskCacheTest, AFolderThatCannotExistKeepsNothing) {
  write_file(root.path() / "file", "");
  for (fs::path const& impossible : {root.path() / "file/cache", fs::path()}) {
    EXPECT_FALSE(DiskCache(impossible).store("key", image));
    EXPECT_EQ(DiskCache(impossible).find("key"), std::nullopt);
  }
}

TEST_F(DiskCacheTest, AReadOnlyFolderStillServesItsEntries) {
  cache.store("key", image);
  fs::permissions(folder, fs::perms::owner_write, fs::perm_options::remove);
  bool const is_root = ::geteuid() == 0;  // Who may write anywhere.
  EXPECT_EQ(cache.store("other key", image), is_root);
  EXPECT_EQ(cache.find("key"), image);
  fs::permissions(folder, fs::perms::owner_all);
}

TEST_F(DiskCacheTest, AFullDiskKeepsNothingAndLeavesNothing) {
  expect_in_new_process([] {
    TemporaryFolder const own;
    std::signal(SIGXFSZ, SIG_IGN);
    rlimit const room{4096, 4096};
    ::setrlimit(RLIMIT_FSIZE, &room);
    return !DiskCache(own.path()).store("key", std::string(8192, 'x')) && fs::is_empty(own.path());
  });
}

TEST_F(DiskCacheTest, TheEntriesUsedLongestAgoMakeRoom) {
  std::string const value(1000, 'x');
  DiskCache const small(folder, 3500);
  auto const pass_an_hour = [&] {
    for (fs::path const& file : files())
      fs::last_write_time(file, fs::last_write_time(file) - std::chrono::hours(1));
  };
  for (char const* const key : {"a", "b", "c"}) {
    small.store(key, value);
    pass_an_hour();
  }
  write_file(folder / "notes.txt", std::string(9000, 'x'));
  EXPECT_EQ(small.find("a"), value);
  small.store("d", value);
  EXPECT_EQ(small.find("b"), std::nullopt);
  for (char const* const key : {"a", "c", "d"}) EXPECT_EQ(small.find(key), value) << key;
  EXPECT_FALSE(small.store("too large", std::string(4000, 'x')));
  EXPECT_EQ(files().size(), 4U);
}

TEST_F(DiskCacheTest, RacingWritersNeverShowAWrongValue) {
  DiskCache const small(folder, 20000);
  auto const value_of = [](std::string const& key) { return std::string(4000, key[0]); };
  std::atomic<int> hits = 0;
  on_threads(6, [&](int thread) {
    for (int round = 0; round < 100; ++round) {
      std::string const key = std::to_string((thread + round) % 7);
      small.store(key, value_of(key));
      if (std::optional<std::string> const found = small.find(key)) {
        EXPECT_EQ(*found, value_of(key));
        ++hits;
      }
    }
  });
  EXPECT_GT(hits, 0);
}

TEST(CacheFolder, FollowsTheEnvironment) {
  ScopedVariable const home("HOME", "/home/user");
  ScopedVariable const unset("TRANSOM_CACHE_DIR", nullptr);
  ScopedVariable const relative("XDG_CACHE_HOME", "relative");
  EXPECT_EQ(gpu::default_cache_folder(), "/home/user/.cache/transom/kernels");
  ScopedVariable const xdg("XDG_CACHE_HOME", "/xdg");
  EXPECT_EQ(gpu::default_cache_folder(), "/xdg/transom/kernels");
  ScopedVariable const own("TRANSOM_CACHE_DIR", "/own");
  EXPECT_EQ(gpu::default_cache_folder(), "/own/kernels");
}

class KernelCacheTest : public testing::Test {
 protected:
  struct FakeCompiler : gpu::Compiler {
    FakeCompiler(KernelCacheTest& owner, std::string identity) : test(owner), name(std::move(identity)) {}
    [[nodiscard]] std::string path() const override { return name; }
    [[nodiscard]] std::string identity() const override { return name; }
    [[nodiscard]] std::string compile(std::string const& source, std::string const&) const override {
      int const number = ++test.compiles;
      test.while_compiling();
      return source + " #" + std::to_string(number);
    }

    KernelCacheTest& test;
    std::string name;
  };

  /// As a new process would have it.
  KernelCache new_cache(std::string compiler = "compiler", std::string target = "sm_90") {
    return {std::make_unique<FakeCompiler>(*this, std::move(compiler)), std::move(target),
            DiskCache(root.path())};
  }

  /// The image that reaches the driver.
  static std::string image_of(KernelCache&& cache, std::string const& source, std::string const& refused = "",
                              ErrorCode refusal = ErrorCode::device_failure) {
    std::string loaded;
    cache.get(source, [&](std::string const& image) {
      if (image == refused) throw Error(refusal, "refused");
      loaded = image;
    });
    return loaded;
  }

  static void accept(std::string const&) {}

  TemporaryFolder root;
  std::atomic<int> compiles = 0;
  std::function<void()> while_compiling = [] {};
};

TEST_F(KernelCacheTest, TheKeyCoversSourceTargetAndCompiler) {
  EXPECT_EQ(image_of(new_cache(), "a"), "a #1");
  EXPECT_EQ(image_of(new_cache(), "b"), "b #2");
  EXPECT_EQ(image_of(new_cache("compiler", "sm_80"), "a"), "a #3");
  EXPECT_EQ(image_of(new_cache("upgraded"), "a"), "a #4");
  EXPECT_EQ(image_of(new_cache(), "a"), "a #1");
}

TEST_F(KernelCacheTest, MemoryServesWhenTheDiskDoesNot) {
  KernelCache cache = new_cache();
  cache.get("a", accept);
  fs::remove_all(root.path());
  cache.get("a", accept);
  EXPECT_EQ(compiles, 1);
  for (int other = 0; other < 70; ++other) cache.get(std::to_string(other), accept);
  EXPECT_EQ(image_of(std::move(cache), "a"), "a #72") << "it keeps only the latest";
}

TEST_F(KernelCacheTest, AnEntryThatTheDriverRejectsIsReplaced) {
  image_of(new_cache(), "a");
  EXPECT_TRUE(fails_with(ErrorCode::out_of_memory, "refused",
                         [&] { image_of(new_cache(), "a", "a #1", ErrorCode::out_of_memory); }));
  EXPECT_EQ(image_of(new_cache(), "a", "a #1"), "a #2");
  EXPECT_EQ(image_of(new_cache(), "a"), "a #2");
}

TEST_F(KernelCacheTest, AFailedCompilationIsTriedAgain) {
  KernelCache cache = new_cache();
  while_compiling = [&] {
    if (compiles == 1) throw Error(ErrorCode::device_failure, "no");
  };
  EXPECT_THROW(cache.get("a", accept), Error);
  EXPECT_EQ(image_of(std::move(cache), "a"), "a #2");
}

TEST_F(KernelCacheTest, DifferentSourcesCompileAtOnceAndEachOnlyOnce) {
  KernelCache cache = new_cache();
  std::latch all_compiling(4);  // Never opens if compilations take turns.
  while_compiling = [&] { all_compiling.arrive_and_wait(); };
  on_threads(16, [&](int thread) { cache.get(std::to_string(thread % 4), accept); });
  EXPECT_EQ(compiles, 4);
}

}  // namespace
}  // namespace transom::test
