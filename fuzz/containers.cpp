// An .npz or a safetensors file is refused, or else its member lies inside it and has the size that it
// claims.
#include <array>
#include <filesystem>

#include "io/containers/member.hpp"
#include "targets.hpp"

namespace transom::fuzz {
namespace {

void read_last_member(std::string_view input, io::Member (*open)(os::StoredInput const&, io::Choose const&)) {
  os::StoredInput const file{os::RandomFile::temporary(std::filesystem::temp_directory_path()),
                             std::ssize(input)};
  file.file.write(0, std::as_bytes(std::span(input)));
  io::Member const member = open(file, [](std::vector<std::string> const& names) {
    if (names.empty()) throw Error(ErrorCode::io_failure, "it holds no array");
    return names.size() - 1;
  });
  os::Source const source = member.stored ? member.stored->source() : member.source;
  std::array<char, 4096> block{};
  std::int64_t bytes = 0;
  try {
    while (std::size_t const count = source(block)) bytes += static_cast<std::int64_t>(count);
  } catch (Error const&) {
    require(!member.stored, "a member that is mapped lies inside the file");
    throw;
  }
  require(bytes == member.bytes, "a member has the size that it claims");
}

}  // namespace

void npz(std::string_view input) { read_last_member(input, io::open_npz); }

void safetensors(std::string_view input) { read_last_member(input, io::open_safetensors); }

}  // namespace transom::fuzz
