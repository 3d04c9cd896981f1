// Runs a program as a custom call of XLA's: on its buffers, its stream and its allocator, with no Python.
// python/transom/_jax_primitive.py writes the attributes, which say everything, so XLA may cache the code.
#include <nanobind/nanobind.h>

#include <bit>
#include <memory>
#include <sstream>
#include <unordered_map>

#include "exec/dispatch.hpp"
#include "exec/evaluate.hpp"
#include "expr/parse/parser.hpp"
#include "os/fail.hpp"
#include "python/native/module.hpp"
#include "python/native/view.hpp"
#include "python/native/xla_ffi.hpp"

namespace transom::python {
namespace {

/// The attribute has a line each for the operation, the dtype option, the transforms and the arguments, and
/// then the text. An argument is "array", a dtype and its size, or a kind of number and its bits.
class CustomCall {
 public:
  explicit CustomCall(std::string const& attribute) {
    std::istringstream all(attribute);
    std::array<std::string, 4> lines;
    for (std::string& line : lines) std::getline(all, line);
    auto const& [operation, dtype, transforms, arguments] = lines;
    evaluation_.emplace(operation_named(operation), expr::parse(attribute.substr(all.tellg())), transforms);
    dtype_ = parse_dtype(dtype);
    std::istringstream words(arguments);
    for (std::string kind; words >> kind;) arguments_.push_back(read_argument(kind, words));
  }

  void run(xla::CallFrame const& frame, Device device, Options options) const {
    std::vector<xla::Buffer*> buffers(frame.results.items, frame.results.items + frame.results.count);
    buffers.insert(buffers.end(), frame.arguments.items, frame.arguments.items + frame.arguments.count);
    if (arguments_.size() > exec::max_arguments)
      fail(ErrorCode::invalid_argument, "a derivative can have at most {} operands and results",
           exec::max_arguments);
    std::vector<View> views;
    views.reserve(buffers.size());
    exec::Arguments arguments;
    for (auto const& argument : arguments_) {
      if (auto const* const number = std::get_if<Scalar>(&argument)) {
        arguments.push_back(*number);
        continue;
      }
      xla::Buffer const& buffer = *buffers.at(views.size());
      arguments.push_back(views.emplace_back(buffer.data, std::get<DType>(argument),
                                             Dims(buffer.shape, buffer.shape + buffer.rank), device));
    }
    options.dtype = dtype_;
    exec::dispatch(evaluation_.value(),
                   {arguments.get(), static_cast<std::size_t>(frame.results.count), options});
  }

 private:
  static std::variant<DType, Scalar> read_argument(std::string const& kind, std::istream& words) {
    auto const next = [&]<class T>(T value) {
      words >> value;
      return value;
    };
    auto const real = [&] { return std::bit_cast<double>(next(std::uint64_t{})); };
    if (kind == "bool") return Scalar(next(false));
    if (kind == "int") return Scalar(next(std::int64_t{}));
    if (kind == "uint") return Scalar(next(std::uint64_t{}));
    if (kind == "float") return Scalar(real());
    if (kind == "complex") return Scalar(std::complex<double>{real(), real()});
    std::string const name = next(std::string());
    return NamedType(name, next(std::size_t{})).dtype;
  }

  std::optional<exec::Evaluation> evaluation_;
  std::optional<DType> dtype_;
  std::vector<std::variant<DType, Scalar>> arguments_;  ///< The results, and then the operands.
};

CustomCall const& custom_call(xla::Text const& attribute) {
  struct Known {
    std::string attribute;
    CustomCall call{attribute};
  };
  thread_local std::unordered_map<std::string_view, std::unique_ptr<Known>> known;
  std::string_view const key(attribute.data, attribute.size);
  if (auto const found = known.find(key); found != known.end()) return found->second->call;
  if (known.size() >= 1024) known.clear();
  auto made = std::make_unique<Known>(std::string(key));
  return known.emplace(made->attribute, std::move(made)).first->second->call;
}

/// The GPU that XLA has chosen for a call.
class XlaGpu final : public Allocator {
 public:
  explicit XlaGpu(xla::CallFrame const& frame) : api_(*frame.api), context_(frame.context) {
    xla::StreamQuery its_stream{.context = context_};
    xla::DeviceQuery its_device{.context = context_};
    if (api_.header.size < sizeof api_ || !ask(api_.get_stream, its_stream) ||
        !ask(api_.get_device, its_device))
      fail(ErrorCode::device_failure, "XLA does not say which GPU and stream to use; this needs a newer JAX");
    stream = its_stream.stream;
    ordinal = its_device.ordinal;
  }

  void* allocate(std::size_t bytes, Device /*device*/, void* /*stream*/) override {
    // XLA refuses to promise more.
    xla::Allocation request{.context = context_, .bytes = bytes, .alignment = 16};
    return ask(api_.allocate, request) ? request.data : nullptr;
  }

  void deallocate(void* memory, std::size_t bytes, Device /*device*/, void* /*stream*/) noexcept override {
    xla::Release request{.context = context_, .bytes = bytes, .data = memory};
    ask(api_.release, request);
  }

  void* stream = nullptr;
  int ordinal = 0;

 private:
  template <class Request>
  bool ask(xla::Failure* (*function)(Request*), Request& request) const {
    xla::OldFailure answer{.failure = function(&request)};
    if (answer.failure == nullptr) return true;
    api_.destroy_failure(&answer);
    return false;
  }

  xla::Api const& api_;
  xla::Context* context_;
};

xla::Failure* failure(xla::CallFrame const& frame, char const* message, int code) {
  xla::NewFailure request{.message = message, .code = code};
  return frame.api->make_failure(&request);
}

template <Device::Kind Kind>
xla::Failure* handle(xla::CallFrame* frame) noexcept {
  if (xla::Extension const* const asked = frame->header.extensions;
      asked != nullptr && asked->kind == xla::Extension::asks_for_metadata) {
    // Minor versions only add to the interface.
    asked->metadata->version = {{sizeof(xla::Version)}, 0, frame->api->version.minor};
    asked->metadata->traits = 0;
    return nullptr;
  }
  try {
    if (frame->attributes.count != 1) fail(ErrorCode::invalid_argument, "a custom call has one attribute");
    CustomCall const& call = custom_call(*frame->attributes.values[0]);
    if constexpr (Kind == Device::Kind::cpu) {
      call.run(*frame, Device::cpu(), {});
    } else {
      XlaGpu gpu(*frame);
      call.run(*frame, Kind == Device::Kind::hip ? Device::hip(gpu.ordinal) : Device::cuda(gpu.ordinal),
               {.stream = gpu.stream, .allocator = &gpu});
    }
    return nullptr;
  } catch (Error const& error) {
    return failure(*frame, error.what(),
                   error.code() == ErrorCode::invalid_argument ? xla::NewFailure::invalid_argument
                   : error.code() == ErrorCode::out_of_memory  ? xla::NewFailure::resource_exhausted
                                                               : xla::NewFailure::internal);
  } catch (std::exception const& error) {
    return failure(*frame, error.what(), xla::NewFailure::internal);
  }
}

}  // namespace

void bind_xla(nb::module_& module) {
  nb::dict handlers;
  handlers["cpu"] = nb::capsule(reinterpret_cast<void*>(&handle<Device::Kind::cpu>));
  handlers["CUDA"] = nb::capsule(reinterpret_cast<void*>(&handle<Device::Kind::cuda>));
  handlers["ROCM"] = nb::capsule(reinterpret_cast<void*>(&handle<Device::Kind::hip>));
  module.attr("xla_handlers") = handlers;
}

}  // namespace transom::python
