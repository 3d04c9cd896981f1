#include "gpu/runtime/kernel_cache.hpp"

#include <optional>
#include <utility>

#include "gpu/runtime/embedded_headers.hpp"
#include "os/fail.hpp"

namespace transom::gpu {

KernelCache::KernelCache(std::unique_ptr<Compiler> compiler, std::string target, DiskCache disk)
    : compiler_(std::move(compiler)),
      target_(std::move(target)),
      key_prefix_(fmt::format("{}\n{}\n{}\n", compiler_->identity(), target_, embedded_headers_digest())),
      disk_(std::move(disk)) {}

void KernelCache::get(std::string const& source, Load const& load, char const* target_suffix) {
  constexpr std::size_t kept_images = 64;
  images_.evict(kept_images);
  images_.with(source, [&](std::string& image) {
    if (!image.empty()) return load(image);

    std::string const key = key_prefix_ + source;
    if (std::optional<std::string> stored = disk_.find(key)) {
      try {
        load(*stored);
        image = std::move(*stored);
        return;
      } catch (Error const& error) {
        if (error.code() != ErrorCode::device_failure) throw;
      }
    }
    image = compiler_->compile(source, target_ + target_suffix);
    disk_.store(key, image);
    load(image);
  });
}

void KernelCache::compile_ahead(std::string const& source, char const* target_suffix) {
  if (!disk_.find(key_prefix_ + source)) get(source, [](std::string const& /*image*/) {}, target_suffix);
}

}  // namespace transom::gpu
