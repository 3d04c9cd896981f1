#include "learn/check/ptx/syntax.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <charconv>
#include <utility>

#include "learn/check/ptx/opcode.hpp"
#include "os/fail.hpp"

namespace transom::check::ptx {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

/// A token is a name with its dots, a directive, a number, a string or one other character.
class Tokens {
 public:
  explicit Tokens(std::string_view text) : rest_(text) { take(); }

  /// Empty at the end.
  [[nodiscard]] std::string_view next() const { return next_; }
  [[nodiscard]] int line() const { return line_; }

  std::string_view take() {
    skip_space();
    std::size_t const size = rest_.empty() ? 0 : std::min(token_size(), rest_.size());
    std::string_view const found = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return std::exchange(next_, found);
  }

  bool take_if(std::string_view wanted) { return next_ == wanted && !take().empty(); }

  void expect(std::string_view wanted) {
    if (!take_if(wanted)) refuse(fmt::format("'{}'", wanted));
  }

  [[noreturn]] void refuse(std::string_view wanted) const {
    fail(ErrorCode::invalid_argument, "line {} of the PTX: expected {}, not '{}'", line_, wanted,
         next_.substr(0, 40));
  }

 private:
  void skip_space() {
    while (!rest_.empty()) {
      std::size_t size = static_cast<unsigned char>(rest_[0]) <= ' ' ? 1 : 0;
      if (rest_.starts_with("//")) size = std::min(rest_.find('\n'), rest_.size());
      if (rest_.starts_with("/*")) size = std::min(rest_.find("*/", 2), rest_.size() - 2) + 2;
      if (size == 0) return;
      line_ += static_cast<int>(std::ranges::count(rest_.substr(0, size), '\n'));
      rest_.remove_prefix(size);
    }
  }

  [[nodiscard]] std::size_t token_size() const {
    std::size_t end = 1;
    if (rest_[0] == '"') {
      while (end < rest_.size() && rest_[end] != '"') end += rest_[end] == '\\' ? 2 : 1;
      return end + 1;
    }
    auto const is_word = [](char letter) {
      return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '$';
    };
    if (!is_word(rest_[0]) && rest_[0] != '%' && rest_[0] != '.') return 1;
    for (; end < rest_.size(); ++end) {
      bool const is_exponent = is_digit(rest_[0]) && rest_.substr(0, end).find('.') != rest_.npos &&
                               (rest_[end - 1] | 0x20) == 'e' && (rest_[end] == '-' || rest_[end] == '+');
      if (rest_.substr(end).starts_with("::")) {
        ++end;
      } else if (!is_word(rest_[end]) && !is_exponent && (rest_[end] != '.' || rest_[0] == '.')) {
        break;
      }
    }
    return end;
  }

  std::string_view rest_;
  std::string_view next_;
  int line_ = 1;
};

std::optional<Space> space_of(std::string_view directive) {
  if (directive == ".reg") return Space::registers;
  return directive.starts_with('.') ? space_named(directive.substr(1)) : std::nullopt;
}

std::string unquoted(std::string_view token) {
  std::string text;
  for (std::size_t at = 1; at + 1 < token.size(); ++at) {
    unsigned code = 0;
    bool const is_escape = token[at] == '\\';
    if (is_escape && at + 4 < token.size() &&
        std::from_chars(&token[at + 1], &token[at + 4], code, 8).ptr == &token[at + 4]) {
      text += static_cast<char>(code);
      at += 3;
    } else {
      text += token[is_escape ? ++at : at];
    }
  }
  return text;
}

class Reader {
 public:
  explicit Reader(std::string_view text) : tokens_(text) {}

  Module module() && {
    while (!tokens_.next().empty()) top_level();
    return std::move(module_);
  }

 private:
  void top_level() {
    bool is_extern = false;
    while (tokens_.take_if(".visible") || tokens_.take_if(".weak") || tokens_.take_if(".common") ||
           (tokens_.take_if(".extern") && (is_extern = true))) {
    }
    if (tokens_.next() == ".entry" || tokens_.next() == ".func") return function();
    if (space_of(tokens_.next())) return declaration(module_.variables, 0, is_extern);
    if (!tokens_.next().starts_with('.')) tokens_.refuse("a directive");
    if (tokens_.take_if(".section")) return skip_past("}");
    int const line = tokens_.line();
    if (tokens_.take_if(".file")) {
      int const number = small_number();
      module_.files[number] = unquoted(tokens_.take());
    }
    skip_line(line);
  }

  void skip_line(int line) {
    while (tokens_.line() == line && !tokens_.next().empty()) tokens_.take();
  }

  void skip_past(std::string_view end) {
    while (!tokens_.take_if(end)) {
      if (tokens_.take().empty()) tokens_.expect(end);
    }
  }

  void function() {
    Function made{.name = {}, .is_kernel = tokens_.take() == ".entry"};
    if (tokens_.next() == "(") parameters(made.results);
    made.name = name();
    if (tokens_.next() == "(") parameters(made.parameters);
    while (tokens_.next() != "{" && !tokens_.take_if(";")) {
      if (tokens_.take_if(".pragma")) {
        skip_past(";");
      } else if (tokens_.take_if(".maxntid") || tokens_.take_if(".reqntid")) {
        made.most_threads = small_number();
        for (int axis = 1; axis < 3 && tokens_.take_if(","); ++axis)
          made.most_threads = std::min<std::int64_t>(made.most_threads * small_number(), INT32_MAX);
      } else if (tokens_.take().empty()) {
        tokens_.expect("{");
      }
    }
    if (tokens_.take_if("{")) body(made);
    module_.functions.push_back(std::move(made));
  }

  void parameters(std::vector<Variable>& all) {
    tokens_.expect("(");
    while (!tokens_.take_if(")")) {
      all.push_back(named(attributes()));
      tokens_.take_if(",");
    }
  }

  void body(Function& made) {
    made.has_body = true;
    location_ = -1;
    for (int scope = 0; scope >= 0;) {
      if (tokens_.take_if("{")) {
        made.outer_scopes.push_back(scope);
        scope = static_cast<int>(made.outer_scopes.size()) - 1;
      } else if (tokens_.take_if("}")) {
        scope = made.outer_scopes[scope];
      } else if (tokens_.next() == ".loc") {
        location();
      } else if (space_of(tokens_.next())) {
        declaration(made.variables, scope, false);
      } else if (tokens_.next().starts_with('.') || tokens_.next() == ";") {
        skip_past(";");
      } else {
        statement(made, scope);
      }
    }
  }

  void location() {
    int const line = tokens_.line();
    tokens_.take();
    auto const place = [&] { return std::array{small_number(), small_number(), small_number()}; };
    std::array const own = place();
    int inlined_at = -1;
    while (tokens_.line() == line && !tokens_.next().empty()) {
      if (tokens_.take() != "inlined_at") continue;
      std::array const outer = place();
      inlined_at = places_.contains(outer) ? places_.at(outer) : add_location(outer, -1);
    }
    if (own[1] != 0) location_ = add_location(own, inlined_at);  // Line 0 is code that the compiler made up.
  }

  int add_location(std::array<int, 3> const& place, int inlined_at) {
    module_.locations.push_back({place[0], place[1], inlined_at});
    return places_[place] = static_cast<int>(module_.locations.size()) - 1;
  }

  void statement(Function& made, int scope) {
    Statement found{.opcode = {}, .location = location_, .scope = scope};
    if (tokens_.take_if("@")) found.guard = operand(0);
    found.line = tokens_.line();
    found.opcode = name();
    if (!found.guard && tokens_.take_if(":")) {
      Label& label = made.labels[{scope, found.opcode}] = {made.statements.size()};
      if (tokens_.take_if(".branchtargets")) label.targets = operands(";", 0);
      return;
    }
    found.operands = operands(";", 0);
    made.statements.push_back(std::move(found));
  }

  std::vector<Operand> operands(std::string_view end, int depth) {
    std::vector<Operand> all;
    while (!tokens_.take_if(end)) {
      if (!all.empty()) tokens_.expect(",");
      all.push_back(operand(depth));
      if (tokens_.take_if("|"))
        all.back() = {.kind = Operand::Kind::list, .items = {all.back(), operand(depth)}};
    }
    return all;
  }

  Operand operand(int depth) {
    if (depth == 8) tokens_.refuse("fewer brackets");
    for (auto const& [open, close] : {std::pair("{", "}"), std::pair("(", ")")}) {
      if (tokens_.take_if(open)) return {.kind = Operand::Kind::list, .items = operands(close, depth + 1)};
    }
    if (tokens_.take_if("[")) {
      std::vector<Operand> inside = operands("]", depth + 1);
      Operand address =
          inside.size() == 1 ? inside[0] : Operand{.kind = Operand::Kind::list, .items = inside};
      address.is_address = true;
      return address;
    }
    if (tokens_.next() == "-" || (!tokens_.next().empty() && is_digit(tokens_.next()[0]))) return number();
    Operand found{.kind = Operand::Kind::name, .is_negated = tokens_.take_if("!")};
    found.name = name();
    if (found.name == "generic" && tokens_.take_if("(")) {
      found.name = name();
      tokens_.expect(")");
    }
    while (tokens_.take_if("+") || tokens_.next() == "-") found.bits += number().bits;
    return found;
  }

  Operand number() {
    bool const is_negative = tokens_.take_if("-");
    std::string_view digits = tokens_.next();
    char const form = digits.size() > 2 && digits[0] == '0' ? static_cast<char>(digits[1] | 0x20) : '\0';
    bool const has_prefix = form == 'x' || form == 'f' || form == 'd' || form == 'b';
    Operand found{.kind = form == 'f'   ? Operand::Kind::float32
                          : form == 'd' ? Operand::Kind::float64
                                        : Operand::Kind::integer};
    digits.remove_prefix(has_prefix ? 2 : 0);
    digits.remove_suffix(digits.ends_with('U') ? 1 : 0);
    int const base = form == 'b' ? 2 : has_prefix ? 16 : digits.starts_with('0') ? 8 : 10;
    std::from_chars_result read = std::from_chars(digits.begin(), digits.end(), found.bits, base);
    if (double real = 0; !has_prefix && digits.find('.') != digits.npos) {
      read = std::from_chars(digits.begin(), digits.end(), real);
      found = {.kind = Operand::Kind::float64, .bits = std::bit_cast<std::uint64_t>(real)};
    }
    if (read.ec != std::errc{} || read.ptr != digits.end()) tokens_.refuse("a number");
    tokens_.take();
    std::uint64_t const sign = std::uint64_t{1} << (found.kind == Operand::Kind::float32 ? 31 : 63);
    if (is_negative) found.bits = found.kind == Operand::Kind::integer ? -found.bits : found.bits ^ sign;
    return found;
  }

  int small_number() {
    Operand const found = number();
    if (found.bits > INT32_MAX) tokens_.refuse("a number below 2^31 before this");
    return static_cast<int>(found.bits);
  }

  std::string_view name() {
    std::string_view const found = tokens_.next();
    if (found.empty() ||
        (std::isalpha(static_cast<unsigned char>(found[0])) == 0 && found.find_first_of("_$%") != 0))
      tokens_.refuse("a name");
    return tokens_.take();
  }

  Variable attributes() {
    std::optional<Space> const space = space_of(tokens_.next());
    if (!space) tokens_.refuse("a declaration");
    tokens_.take();
    Variable made{.space = *space};
    int count = 1;
    for (bool is_pointer = false; tokens_.next().starts_with('.');) {
      std::string_view const word = tokens_.take().substr(1);
      is_pointer |= word == "ptr";
      if (word == "attribute") skip_past(")");
      if (word == "v2" || word == "v4") count = word[1] - '0';
      if (int const alignment = word == "align" ? small_number() : 0; alignment != 0 && !is_pointer)
        made.alignment = static_cast<std::int64_t>(std::bit_ceil<unsigned>(std::min(alignment, 1024)));
      if (std::optional<Format> const format = format_named(word)) {
        made.type = word;
        made.element_bytes = format->bytes();
      }
    }
    made.bytes = made.element_bytes * count;
    made.alignment = std::max(made.alignment, made.bytes);
    return made;
  }

  Variable named(Variable made) {
    made.name = name();
    if ((made.is_family = tokens_.take_if("<"))) skip_past(">");
    for (; tokens_.take_if("["); tokens_.expect("]")) {
      made.is_array = true;
      made.bytes *= tokens_.next() == "]" ? 0 : small_number();
      if (made.bytes > INT32_MAX) tokens_.refuse("a variable of under 2 GiB");
    }
    return made;
  }

  void declaration(std::vector<Variable>& all, int scope, bool is_extern) {
    Variable shared = attributes();
    shared.scope = scope;
    shared.is_extern = is_extern;
    do {
      all.push_back(named(shared));
      if (!tokens_.take_if("=")) continue;
      Operand value = operand(0);
      all.back().initial = value.kind == Operand::Kind::list ? std::move(value.items) : std::vector{value};
    } while (tokens_.take_if(","));
    tokens_.expect(";");
  }

  Tokens tokens_;
  Module module_;
  int location_ = -1;
  std::map<std::array<int, 3>, int> places_;  ///< The latest location for each file, line and column.
};

}  // namespace

Module parse(std::string_view text) { return Reader(text).module(); }

}  // namespace transom::check::ptx
