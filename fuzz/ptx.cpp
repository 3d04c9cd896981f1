// Any text is refused, or else its first kernel runs to an end, whatever it does.
#include "arch/architectures.hpp"
#include "learn/check/check.hpp"
#include "targets.hpp"

void transom::fuzz::ptx(std::string_view input) {
  check::Compiled compiled{std::string(input)};
  for (check::ptx::Function const& function : compiled.module.functions) {
    if (function.is_kernel && function.has_body && compiled.entry == nullptr) compiled.entry = &function;
  }
  if (compiled.entry == nullptr) return;
  check::Arguments arguments{{{"an array", uint8, {1000}, 1000, check::filled_with("\1\2\3\4")}}, {}, {}};
  for (check::ptx::Variable const& parameter : compiled.entry->parameters) {
    arguments.parameters.push_back({std::string(8, '\3')});
    if (parameter.bytes == 8) arguments.parameters.back() = {std::string(8, '\0'), {{0, 0}}};
  }
  check::Check check(compiled, arguments, {arch::h100(), {2}, {40}, 64, 2000}, 64 << 20);
  require(!check.run(true).advice.empty(), "a run ends in advice");
}
