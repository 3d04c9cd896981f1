// One launch of a kernel as a plain record: its source, its grid and its arguments.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "gpu/runtime/driver.hpp"

namespace transom::gpu {

/// The most that every GPU passes to a kernel.
inline constexpr std::size_t max_argument_bytes = 4096;

/// The bytes of a kernel's one argument, and the places in them that each run fills in.
struct KernelArguments {
  /// The kernel declares only the first `size` bytes of `arguments`. `fields` are the pointers among those.
  template <class Arguments>
  KernelArguments(Arguments const& arguments, std::vector<void const*> const& fields,
                  std::size_t size = sizeof(Arguments))
      : bytes(start_of(&arguments), start_of(&arguments) + size) {
    static_assert(sizeof(Arguments) <= max_argument_bytes);
    for (void const* const field : fields) addresses.push_back(start_of(field) - start_of(&arguments));
  }

  std::vector<std::byte> bytes;
  std::vector<std::size_t> addresses;  ///< Offsets of pointers.
  std::vector<int> scalars;            ///< Which of a run's scalars the bytes begin with.

 private:
  static std::byte const* start_of(void const* object) { return static_cast<std::byte const*>(object); }
};

struct KernelCall {
  char const* name;  ///< Of the device function. A profiler shows it after `transom_`, with its types.
  /// Laying a tile out in shared memory takes longer than all other planning, so the source is only written
  /// for a key that is not loaded. The key is all that the source depends on.
  std::string key;
  std::function<std::string()> source;
  LaunchShape shape;
  KernelArguments arguments;
  char const* target_suffix = "";  ///< "a" for instructions that only this very generation has.
};

/// For a source that is cheap to write, and so is its own key.
inline KernelCall call_of(char const* name, std::string const& source, LaunchShape shape,
                          KernelArguments arguments) {
  return {name, source, [source] { return source; }, shape, std::move(arguments)};
}

template <class Item>
void append_bytes(std::string& key, Item const& item, std::size_t count = 1) {
  key.append(reinterpret_cast<char const*>(&item), count * sizeof(Item));
}

}  // namespace transom::gpu
