// What a handler needs of XLA's foreign function interface, which is a stable C ABI. Declaring it here keeps
// JAX out of the build. tests/python/test_jax.py compares this with jaxlib's own header.
#pragma once

#include <cstddef>
#include <cstdint>

namespace transom::xla {

/// Every structure begins with its size, by which later versions grow.
struct Header {
  std::size_t size;
  struct Extension* extensions = nullptr;
};

struct Version {
  Header header;
  int major;
  int minor;
};

struct Metadata {
  std::size_t size;
  Version version;
  std::uint32_t traits;
};

/// The only kind so far asks a handler for its metadata, in place of running it.
struct Extension {
  static constexpr int asks_for_metadata = 1;

  std::size_t size;
  int kind;
  Extension* next;
  Metadata* metadata;
};

/// In row-major order.
struct Buffer {
  Header header;
  int dtype;
  void* data;
  std::int64_t rank;
  std::int64_t* shape;
};

struct Buffers {
  Header header;
  std::int64_t count;
  int* kinds;
  Buffer** items;
};

struct Text {
  char const* data;
  std::size_t size;
};

/// Ours are all strings.
struct Attributes {
  Header header;
  std::int64_t count;
  int* kinds;
  Text** names;
  Text** values;
};

struct Context;
struct Failure;

struct NewFailure {
  static constexpr int invalid_argument = 3;
  static constexpr int resource_exhausted = 8;
  static constexpr int internal = 13;

  Header header{offsetof(NewFailure, code) + sizeof(int)};
  char const* message;
  int code;
};

struct OldFailure {
  Header header{sizeof(OldFailure)};
  Failure* failure;
};

struct StreamQuery {
  Header header{sizeof(StreamQuery)};
  Context* context;
  void* stream = nullptr;
};

struct DeviceQuery {
  Header header{offsetof(DeviceQuery, ordinal) + sizeof(std::int32_t)};
  Context* context;
  std::int32_t ordinal = 0;
};

struct Allocation {
  Header header{sizeof(Allocation)};
  Context* context;
  std::size_t bytes;
  std::size_t alignment;
  void* data = nullptr;
};

struct Release {
  Header header{sizeof(Release)};
  Context* context;
  std::size_t bytes;
  void* data;
};

struct Api {
  Header header;
  Version version;
  void const* internal;
  Failure* (*make_failure)(NewFailure*);
  void* unused_message;
  void (*destroy_failure)(OldFailure*);
  void* unused_registration;
  Failure* (*get_stream)(StreamQuery*);
  void* unused_state[4];
  Failure* (*allocate)(Allocation*);
  Failure* (*release)(Release*);
  void* unused_asynchrony[6];
  Failure* (*get_device)(DeviceQuery*);
};

struct CallFrame {
  Header header;
  Api const* api;
  Context* context;
  int stage;
  Buffers arguments;
  Buffers results;
  Attributes attributes;
};

}  // namespace transom::xla
