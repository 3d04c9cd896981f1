// An .npz is a zip archive of .npy files.
#include <zip.h>

#include <zlib.h>

#include <deque>

#include <algorithm>
#include <cstring>
#include <memory>

#include "cpu/threads/thread_pool.hpp"
#include "io/containers/member.hpp"
#include "io/malformed.hpp"
#include "transom/threads.hpp"

namespace transom::io {
namespace {

/// A file as libzip reads or writes one.
struct ZipFile {
  os::StoredInput stored;
  bool is_new = false;
  std::int64_t position = 0;
  std::int64_t last_read = 0;  ///< Where that began.
  std::exception_ptr failure = nullptr;
  zip_error_t error = {};

  zip_int64_t serve(void* data, zip_uint64_t length, zip_source_cmd_t command) {
    auto* const bytes = static_cast<std::byte*>(data);
    switch (command) {
      case ZIP_SOURCE_SUPPORTS:
        return is_new ? ZIP_SOURCE_SUPPORTS_WRITABLE : ZIP_SOURCE_SUPPORTS_SEEKABLE;
      case ZIP_SOURCE_OPEN:
      case ZIP_SOURCE_BEGIN_WRITE:
        return position = 0;
      case ZIP_SOURCE_READ:
        length = std::min<zip_uint64_t>(length, stored.bytes - position);
        stored.file.read(last_read = std::exchange(position, position + length), {bytes, length});
        return static_cast<zip_int64_t>(length);
      case ZIP_SOURCE_WRITE:
        stored.file.write(std::exchange(position, position + length), {bytes, length});
        stored.bytes = std::max(stored.bytes, position);
        return static_cast<zip_int64_t>(length);
      case ZIP_SOURCE_SEEK:
      case ZIP_SOURCE_SEEK_WRITE: {
        zip_int64_t const wanted =
            zip_source_seek_compute_offset(position, stored.bytes, data, length, &error);
        if (wanted >= 0) position = wanted;
        return std::min<zip_int64_t>(wanted, 0);
      }
      case ZIP_SOURCE_TELL:
      case ZIP_SOURCE_TELL_WRITE:
        return position;
      case ZIP_SOURCE_STAT: {
        auto* const status = static_cast<zip_stat_t*>(data);
        status->size = stored.bytes;
        status->mtime = 86400 * (10 * 365 + 3);  // A zip's first days, so that equal arrays give equal files.
        status->valid |= ZIP_STAT_SIZE | ZIP_STAT_MTIME;
        return sizeof *status;
      }
      case ZIP_SOURCE_ERROR:
        return zip_error_to_data(&error, data, length);
      default:
        return 0;
    }
  }

  zip_source_t* source() {
    auto const callback = [](void* self, void* data, zip_uint64_t length,
                             zip_source_cmd_t command) -> zip_int64_t {
      auto& file = *static_cast<ZipFile*>(self);
      try {
        return file.serve(data, length, command);
      } catch (std::exception const&) {
        file.failure = std::current_exception();
        zip_error_set(&file.error, ZIP_ER_READ, 0);
        return -1;
      }
    };
    zip_source_t* const made = zip_source_function_create(callback, this, nullptr);
    if (made == nullptr) throw std::bad_alloc();
    return made;
  }

  [[noreturn]] void fail(zip_error_t* cause) const {
    if (failure) std::rethrow_exception(failure);
    std::string const message = zip_error_strerror(cause);
    zip_error_fini(cause);
    malformed("its zip archive is damaged, or of a kind that is not read: {}", message);
  }
};

struct Archive {
  ZipFile file;
  std::unique_ptr<zip_t, decltype(&zip_discard)> zip = {nullptr, zip_discard};
  std::unique_ptr<zip_file_t, decltype(&zip_fclose)> member = {nullptr, zip_fclose};

  void open() {
    zip_error_t error{};
    zip_source_t* const source = file.source();
    zip.reset(zip_open_from_source(source, file.is_new ? ZIP_TRUNCATE : ZIP_RDONLY, &error));
    if (zip) return;
    zip_source_free(source);
    file.fail(&error);
  }
  [[noreturn]] void fail() const { file.fail(zip_get_error(zip.get())); }

  std::size_t read(std::span<char> to) const {
    zip_int64_t const count = zip_fread(member.get(), to.data(), to.size());
    if (count < 0) file.fail(zip_file_get_error(member.get()));
    return count;
  }
};

/// libzip would check it only while it read the member, on one thread.
uLong checksum_of(os::StoredInput const& member) {
  constexpr std::int64_t block_bytes = 256 << 10;
  std::vector<uLong> parts(std::min<std::int64_t>({member.bytes / block_bytes + 1, num_threads(), 8}));
  cpu::parallel_for(std::ssize(parts), num_threads(), [&](std::int64_t part) {
    std::vector<Bytef> block;
    for (auto [at, end] = cpu::part_of(member.bytes, part, std::ssize(parts)); at < end; at += block_bytes) {
      block.resize(std::min(block_bytes, end - at));
      member.file.read(at, std::as_writable_bytes(std::span(block)));
      parts[part] = crc32_z(parts[part], block.data(), block.size());
    }
  });
  uLong whole = 0;
  for (std::int64_t part = 0; part < std::ssize(parts); ++part) {
    auto const [begin, end] = cpu::part_of(member.bytes, part, std::ssize(parts));
    whole = crc32_combine(whole, parts[part], end - begin);
  }
  return whole;
}

}  // namespace

Member open_npz(os::StoredInput const& file, Choose const& choose) {
  constexpr std::string_view suffix = ".npy";
  auto const archive = std::make_shared<Archive>(Archive{{file}});
  archive->open();
  zip_t* const zip = archive->zip.get();
  std::vector<std::string> names;
  std::vector<zip_int64_t> indices;
  zip_int64_t const entries = zip_get_num_entries(zip, 0);
  for (zip_int64_t index = 0; index < entries; ++index) {
    char const* const found = zip_get_name(zip, index, 0);
    std::string_view const name = found != nullptr ? found : "";
    if (!name.ends_with(suffix)) continue;
    names.emplace_back(name.substr(0, name.size() - suffix.size()));
    indices.push_back(index);
  }
  if (names.empty() && entries > 0) {
    malformed(
        "it is a zip archive with no .npy file, such as a spreadsheet or a PyTorch checkpoint; save it as "
        "text, "
        ".npz or safetensors");
  }
  std::size_t const chosen = choose(names);
  zip_stat_t status;
  if (zip_stat_index(zip, indices[chosen], 0, &status) != 0) archive->fail();
  bool const is_stored = status.comp_method == ZIP_CM_STORE;
  if (std::cmp_greater(status.comp_size, file.bytes) || status.size > INT64_MAX ||
      (is_stored && status.size != status.comp_size))
    malformed("its zip archive claims {} bytes for '{}', which it does not hold", status.size,
              excerpt(names[chosen]));
  archive->member.reset(zip_fopen_index(zip, indices[chosen], 0));
  if (!archive->member) archive->fail();

  Member member{
      .name = names[chosen], .bytes = static_cast<std::int64_t>(status.size), .has_others = entries > 1};
  if (!is_stored) {
    member.source = [archive, left = member.bytes](std::span<char> to) mutable {
      std::size_t const count = archive->read(to);
      left -= static_cast<std::int64_t>(count);
      if (count == 0 ? left != 0 : left < 0) malformed("it has another size than its zip archive claims");
      return count;
    };
    return member;
  }
  // libzip does not say where a member lies, but reading its first byte shows that.
  char first = 0;
  if (archive->read({&first, 1}) != 1 || member.bytes > file.bytes - archive->file.last_read)
    malformed("its zip archive ends inside '{}'", excerpt(member.name));
  member.stored = {file.file.from(archive->file.last_read), member.bytes};
  if (checksum_of(*member.stored) != status.crc)
    malformed("'{}' is damaged: its checksum is not the one in its zip archive", excerpt(member.name));
  return member;
}

std::int64_t write_npz(os::RandomFile const& out,
                       std::vector<std::pair<std::string, os::StoredInput>> const& files) {
  std::deque<ZipFile> contents;
  Archive archive{{{out, 0}, true}};
  archive.open();
  for (auto const& [name, npy] : files) {
    zip_source_t* const source = contents.emplace_back(ZipFile{npy}).source();
    zip_int64_t const index =
        zip_file_add(archive.zip.get(), (name + ".npy").c_str(), source, ZIP_FL_ENC_UTF_8);
    if (index < 0) zip_source_free(source);
    if (index < 0 || zip_set_file_compression(archive.zip.get(), index, ZIP_CM_STORE, 0) != 0) archive.fail();
  }
  if (zip_close(archive.zip.get()) != 0) {
    for (ZipFile const& file : contents) {
      if (file.failure) std::rethrow_exception(file.failure);
    }
    archive.fail();
  }
  std::ignore = archive.zip.release();  // Closing has freed it.
  return archive.file.stored.bytes;
}

}  // namespace transom::io
