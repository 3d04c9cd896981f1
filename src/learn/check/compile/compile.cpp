#include "learn/check/compile/compile.hpp"

#include <cxxabi.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <sstream>

#include "gpu/runtime/embedded_headers.hpp"
#include "gpu/runtime/library_search.hpp"
#include "learn/check/compile/host_code.hpp"
#include "learn/check/compile/toolchain.hpp"
#include "os/fail.hpp"
#include "os/input_file.hpp"

namespace transom::check {

std::vector<gpu::EmbeddedHeader> embedded_headers();

namespace {

/// A second kernel, which takes the address of the user's, so that the compiler resolves its name and
/// instantiates it.
constexpr std::string_view pointer_name = "transom_kernel";

struct TemporaryFolder {
  TemporaryFolder() {
    std::string name = std::filesystem::absolute(std::filesystem::temp_directory_path() / "transom-XXXXXX");
    if (::mkdtemp(name.data()) == nullptr)
      fail(ErrorCode::io_failure, "cannot make {}: {}", name, std::strerror(errno));
    path = name;
  }
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }
  TemporaryFolder(TemporaryFolder const&) = delete;
  TemporaryFolder& operator=(TemporaryFolder const&) = delete;

  std::filesystem::path path;
};

std::string in_quotes(std::filesystem::path const& path) {
  if (path.native().find_first_of("\"\\\n\r") != std::string::npos)
    fail(ErrorCode::invalid_argument,
         "C++ cannot include {}, whose path has a quote, a backslash or a line break", path.string());
  return '"' + path.native() + '"';
}

std::string definition_of(std::string_view define) {
  std::size_t const equals = std::min(define.find('='), define.size());
  if (equals == 0 || define.find_first_of("\n\r") != define.npos || define.ends_with('\\'))
    fail(ErrorCode::invalid_argument, "-D takes NAME or NAME=VALUE on one line, not '{}'", define);
  return fmt::format("#define {} {}\n", define.substr(0, equals),
                     equals == define.size() ? "1" : define.substr(equals + 1));
}

struct Signature {
  std::string name;
  std::vector<std::string> types;
};

Signature signature_of(std::string_view mangled) {
  std::string const whole = demangled(mangled);
  if (!whole.ends_with(')')) return {whole, {}};
  std::string_view text = whole;
  if (text.starts_with("void ")) text.remove_prefix(5);
  Signature found;
  std::size_t end = text.size() - 1;
  for (std::size_t at = end, depth = 0; at-- > 0;) {
    if (text[at] == ')' || text[at] == '>') ++depth;
    if (depth > 0 || (text[at] != ',' && text[at] != '(')) {
      depth -= text[at] == '(' || text[at] == '<' ? 1 : 0;
      continue;
    }
    std::size_t const start = at + (text[at] == ',' ? 2 : 1);
    if (start < end) found.types.emplace(found.types.begin(), text.substr(start, end - start));
    end = at;
    if (text[at] == '(') break;
  }
  found.name = text.substr(0, end);
  return found;
}

int number_before(std::string_view log, std::string_view what) {
  std::size_t const end = log.find(what);
  if (end == log.npos) return 0;
  return static_cast<int>(std::strtol(&log[log.find_last_not_of("0123456789", end - 1) + 1], nullptr, 10));
}

class Compilation {
 public:
  Compilation(Source const& source, hardware::Architecture const& gpu)
      : source_(source),
        is_amd_(gpu.vendor == hardware::Vendor::amd),
        toolchain_(find_toolchain(folder_.path)) {
    std::vector const known = toolchain_->targets();
    target_ = std::ranges::min(known);
    for (int const target : known)
      target_ = target <= (is_amd_ ? 80 : gpu.version) ? std::max(target, target_) : target_;

    for (gpu::EmbeddedHeader const& header : embedded_headers())
      write_file(folder_.path / "headers" / header.name, header.text);
    options_.push_back("-I" + (folder_.path / "headers").string());
    for (std::filesystem::path const& folder : source.folders) {
      if (!is_directory(folder)) fail(ErrorCode::invalid_argument, "-I: {} is not a folder", folder.string());
      std::filesystem::path const link = folder_.path / fmt::format("folder{}", options_.size());
      std::filesystem::create_directory_symlink(absolute(folder), link);
      options_.push_back("-I" + link.string());
    }
    for (std::string const& define : source.defines) preamble_ += definition_of(define);
    if (is_amd_) preamble_ += fmt::format("#define TRANSOM_WAVE_SIZE {}\n", gpu.warp_size);
    if (!toolchain_->takes_host_code()) preamble_ += "#include <without_nvcc.cuh>\n";
    if (source.file.extension() == ".hip") preamble_ += "#include <hip/hip_runtime.h>\n";
    without_host_code_ = copy_without_host_code(source.file);
  }

  Compiled result() {
    bool const is_plain_name = source_.kernel.find('<') == std::string::npos;
    Compiled compiled = translated(!is_plain_name);
    std::vector<std::string> names;
    std::vector<ptx::Function const*> matches;
    for (ptx::Function const& function : compiled.module.functions) {
      if (!function.is_kernel || !function.has_body) continue;
      std::string const name = names.emplace_back(signature_of(function.name).name);
      std::string const bare = "::" + name.substr(0, name.find('<'));
      if (bare.ends_with("::" + source_.kernel) || function.name == source_.kernel)
        matches.push_back(&function);
    }
    if (is_plain_name && matches.size() == 1) {
      compiled.entry = matches[0];
    } else if (is_plain_name && matches.size() > 1) {
      std::string choices;
      for (ptx::Function const* const match : matches)
        choices += fmt::format("\n  {}, which is {}", signature_of(match->name).name, match->name);
      fail(ErrorCode::invalid_argument, "'{}' could be any of these, so name one:{}", source_.kernel,
           choices);
    } else {
      // A static kernel that nothing launches, or a template with defaults, is only made when it is asked
      // for.
      if (is_plain_name) compiled = translated(true, &names);
      compiled.entry = pointed_to(compiled.module);
    }
    auto [name, types] = signature_of(compiled.entry->name);
    compiled.name = std::move(name);
    compiled.parameter_types = std::move(types);
    compiled.compiler = fmt::format("{} for sm_{}", toolchain_->name(), target_);
    keep_own_files(compiled.module.files);
    if (!is_amd_) assemble(compiled);
    return compiled;
  }

 private:
  /// Gives the copy's name, in quotes. Its includes lead to such copies too.
  std::string copy_without_host_code(std::filesystem::path const& file) {
    std::string text = read_source(file);
    std::filesystem::path const real = canonical(file);
    auto const [found, is_new] = own_.try_emplace(real, file.lexically_normal(), own_.size());
    std::filesystem::path const copy = folder_.path / fmt::format("copy{}.h", found->second.second);
    if (!is_new) return in_quotes(copy);
    auto const include = [&](std::string_view named) {
      std::vector<std::filesystem::path> folders = source_.folders;
      if (named[0] == '"') folders.insert(folders.begin(), file.parent_path());
      for (std::filesystem::path const& folder : folders) {
        std::filesystem::path const header = folder / named.substr(1, named.size() - 2);
        if (gpu::is_file(header)) return copy_without_host_code(header);
      }
      std::filesystem::path const optional = folder_.path / fmt::format("optional{}.h", optional_headers_++);
      bool const is_for_devices =
          std::ranges::any_of(std::array{"curand_kernel", "cuda_fp", "cuda_bf", "cuda_pipeline",
                                         "cooperative_groups", "cuda/", "cub/", "mma.h", "hip/"},
                              [&](char const* start) { return named.substr(1).starts_with(start); });
      write_file(optional, toolchain_->takes_host_code() || is_for_devices
                               ? fmt::format("#if __has_include({0})\n#include {0}\n#endif\n", named)
                               : "");
      return in_quotes(optional);
    };
    write_file(copy,
               fmt::format("#line 1 {}\n{}\n", in_quotes(real), remover_.removed(std::move(text), include)));
    return in_quotes(copy);
  }

  Compiled translated(bool points, std::vector<std::string> const* known = nullptr) {
    std::string const pointer =
        points
            ? fmt::format(
                  "#line 1 \"KERNEL\"\nextern \"C\" __global__ void {}(void** out) {{ *out = (void*){}; }}\n",
                  pointer_name, source_.kernel)
            : "";
    auto const attempt = [&](std::string const& file) {
      write_file(unit_, fmt::format("{}#include {}\n{}", preamble_, file, pointer));
      return toolchain_->ptx(unit_, options_, target_);
    };
    Output output;
    if (toolchain_->takes_host_code()) output = attempt(in_quotes(absolute(source_.file)));
    if (!output.code) {
      std::istringstream first_log(output.log);
      output = attempt(without_host_code_);
      for (std::string line; std::getline(first_log, line);) {
        if (line.find("fatal error") != line.npos)
          output.log = line + "\nWithout that header and the host code:\n" + output.log;
      }
    }
    if (output.code) return Compiled(std::move(*output.code));
    if (known != nullptr) {
      fail(ErrorCode::invalid_argument,
           "{} has no kernel '{}'. {}A template needs its arguments, as in '{}<float,32>'",
           source_.file.string(), source_.kernel,
           known->empty() ? "" : fmt::format("It has {}. ", fmt::join(*known, ", ")), source_.kernel);
    }
    fail(ErrorCode::invalid_argument, "{} could not compile {}{}:\n{}", toolchain_->name(),
         source_.file.string(),
         toolchain_->takes_host_code() ? ""
                                       : " (nvcc, which `pip install 'transom[check]'` installs, takes more)",
         output.log.substr(0, std::min<std::size_t>(output.log.find_last_not_of('\n') + 1, 8000)));
  }

  [[nodiscard]] ptx::Function const* pointed_to(ptx::Module const& module) const {
    auto const named = [&](std::string_view name) {
      return std::ranges::find_if(module.functions, [&](ptx::Function const& one) {
        return one.name == name && one.is_kernel && one.has_body;
      });
    };
    if (auto const pointer = named(pointer_name); pointer != module.functions.end()) {
      for (ptx::Statement const& statement : pointer->statements) {
        auto const found = named(statement.operands.empty() ? "" : statement.operands.back().name);
        if (found != module.functions.end()) return &*found;
      }
    }
    fail(ErrorCode::invalid_argument, "'{}' is not a __global__ function", source_.kernel);
  }

  void keep_own_files(std::map<int, std::string>& files) const {
    for (auto file = files.begin(); file != files.end();) {
      std::error_code absent;
      auto const own = own_.find(std::filesystem::canonical(file->second, absent));
      if (own != own_.end()) file->second = own->second.first;
      file = own != own_.end() ? std::next(file) : files.erase(file);
    }
  }

  void assemble(Compiled& compiled) const {
    Output output =
        toolchain_->cubin(unit_, options_, target_, *compiled.ptx, std::string(compiled.entry->name));
    if (!output.code)
      fail(ErrorCode::invalid_argument, "{} could not assemble {}:\n{}", toolchain_->name(), compiled.name,
           output.log);
    compiled.cubin = std::move(*output.code);
    compiled.registers = number_before(output.log, " registers");
    compiled.shared_bytes = number_before(output.log, " bytes smem");
    compiled.spilled_bytes = number_before(output.log, " bytes spill stores");
    if (target_ >= 70) compiled.machine_accesses = machine_accesses_in(compiled.cubin);
  }

  Source const& source_;
  bool is_amd_;
  TemporaryFolder folder_;
  std::filesystem::path unit_ = folder_.path / "unit.cu";
  std::unique_ptr<Toolchain> toolchain_;
  int target_ = 0;
  std::vector<std::string> options_ = {"-std=c++20", "-lineinfo"};
  std::string preamble_;
  HostCodeRemover remover_;
  std::string without_host_code_;
  int optional_headers_ = 0;
  /// By its real path, each file's name for the user, and the number of its copy.
  std::map<std::filesystem::path, std::pair<std::string, std::size_t>> own_;
};

}  // namespace

std::string demangled(std::string_view name) {
  std::unique_ptr<char, decltype(&std::free)> const made(
      abi::__cxa_demangle(std::string(name).c_str(), nullptr, nullptr, nullptr), std::free);
  return std::string(made && name.starts_with("_Z") ? made.get() : name);
}

std::string read_source(std::filesystem::path const& file) {
  constexpr std::size_t most_bytes = 256 << 20;
  os::InputFile input(file);
  std::string_view text = input.first(most_bytes);
  if (text.size() >= most_bytes) fail(ErrorCode::io_failure, "{} has over 256 MiB", file.string());
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
    fail(ErrorCode::io_failure, "{} is in UTF-16, which the compiler does not read; save it as UTF-8",
         file.string());
  return std::string(text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0));
}

Compiled compile(Source const& source, hardware::Architecture const& gpu) {
  if (source.kernel.empty() || source.kernel.find_first_of("\n\r;{}#\\\"") != std::string::npos)
    fail(ErrorCode::invalid_argument, "'{}' is neither a kernel's name nor an instantiation", source.kernel);
  return Compilation(source, gpu).result();
}

}  // namespace transom::check
