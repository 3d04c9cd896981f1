// PTX as it is written. Nothing here knows what an instruction means, so any file parses, whatever it uses.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace transom::check {

enum class Space { global, shared, local, constant, parameter, generic, registers };

namespace ptx {

struct Operand {
  enum class Kind { name, integer, float32, float64, list };

  Kind kind = Kind::integer;
  std::string_view name = {};
  std::uint64_t bits = 0;           ///< Of a number, or what is added to a name.
  bool is_negated = false;          ///< `!%p`.
  bool is_address = false;          ///< In square brackets.
  std::vector<Operand> items = {};  ///< In braces or parentheses, or with `|` between them.
};

struct Variable {
  Space space = Space::registers;
  std::string_view name = {};
  std::string_view type = {};  ///< Such as "f32".
  std::int64_t element_bytes = 1;
  std::int64_t bytes = 0;
  std::int64_t alignment = 1;
  bool is_extern = false;
  bool is_array = false;
  bool is_family = false;  ///< `%r<8>`, which declares `%r0` and so on.
  int scope = 0;
  std::vector<Operand> initial = {};
};

struct Statement {
  std::string_view opcode;  ///< With its modifiers.
  std::optional<Operand> guard = {};
  std::vector<Operand> operands = {};
  int line = 0;       ///< In the PTX.
  int location = -1;  ///< Among the module's.
  int scope = 0;
};

struct Label {
  std::size_t statement;
  std::vector<Operand> targets = {};  ///< If it names a table of labels instead.
};

struct Function {
  std::string_view name;
  bool is_kernel = false;
  bool has_body = false;
  std::int64_t most_threads = 0;  ///< From `__launch_bounds__`.
  std::vector<Variable> results = {};
  std::vector<Variable> parameters = {};
  std::vector<Variable> variables = {};
  std::vector<Statement> statements = {};
  std::vector<int> outer_scopes = {-1};  ///< For each pair of braces, the one around it.
  std::map<std::pair<int, std::string_view>, Label> labels = {};
};

struct Location {
  int file;
  int line;
  int inlined_at;  ///< An earlier one, or -1.
};

/// It points into the text.
struct Module {
  std::vector<Variable> variables;
  std::vector<Function> functions;
  std::map<int, std::string> files;
  std::vector<Location> locations;
};

/// Throws `invalid_argument`, with the line.
[[nodiscard]] Module parse(std::string_view text);

}  // namespace ptx
}  // namespace transom::check
