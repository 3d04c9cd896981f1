#include "learn/check/compile/host_code.hpp"

#include <algorithm>
#include <cctype>
#include <vector>

namespace transom::check {
namespace {

using Words = std::vector<std::string_view>;
using Marks = std::set<std::string, std::less<>>;

bool is_letter(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_'; }

/// A word is a name, a number or one other character. Comments and literals are left out. A directive is one
/// word.
Words words_of(std::string_view text) {
  Words words;
  while (!text.empty()) {
    auto const past = [&](std::string_view end, std::size_t from) {
      return std::min(text.find(end, from), text.size() - end.size()) + end.size();
    };
    auto const up_to = [&](char end) {
      std::size_t at = 1;
      for (; at < text.size() && text[at] != end && text[at] != '\n'; ++at) {
        if (text[at] == '\\') at += text.substr(at + 1).starts_with("\r\n") ? 2 : 1;
        if (text[0] == '#' && text.substr(std::min(at, text.size())).starts_with("/*"))
          at = past("*/", at) - 1;
      }
      return std::min(at + (end == '\n' ? 0 : 1), text.size());
    };
    std::size_t size = 1;
    if (text.starts_with("//")) {
      size = up_to('\n');
    } else if (text.starts_with("/*") || text.starts_with("R\"(")) {
      size = past(text[0] == '/' ? "*/" : ")\"", 2);
    } else if (text[0] == '"' || text[0] == '\'') {
      size = up_to(text[0]);
    } else if (static_cast<unsigned char>(text[0]) > ' ' && text[0] != '\\') {
      if (text[0] == '#') size = up_to('\n');
      bool const is_number = std::isdigit(static_cast<unsigned char>(text[0])) != 0;
      while (is_letter(text[0]) && size < text.size() &&
             (is_letter(text[size]) || (is_number && text[size] == '\'')))
        ++size;
      words.push_back(text.substr(0, size));
    }
    text.remove_prefix(size);
  }
  return words;
}

bool has_any(Words const& words, Marks const& wanted) {
  return std::ranges::any_of(words, [&](std::string_view word) { return wanted.contains(word); });
}

/// Finds the declarations that are the host's.
class Declarations {
 public:
  Declarations(Words words, Marks const& marks) : words_(std::move(words)), marks_(marks) {
    while (at_ < words_.size()) scope(false, 0);
  }

  /// Each from its first word to its last.
  std::vector<std::string_view> hosts;

 private:
  void scope(bool is_class, int depth) {
    while (at_ < words_.size() && words_[at_] != "}") declaration(is_class, depth);
    ++at_;
  }

  /// From just after an opening bracket.
  void skip(std::string_view open, std::string_view close) {
    for (int depth = 1; at_ < words_.size() && depth > 0; ++at_)
      depth += words_[at_] == open ? 1 : words_[at_] == close ? -1 : 0;
  }

  void declaration(bool in_class, int depth) {
    static Marks const classes{"struct", "class", "union"};
    static Marks const types{"struct", "class", "union", "enum", "typedef", "using", "namespace"};
    std::size_t const first = at_;
    Words head;  // Outside all brackets, and before any `=`.
    bool has_value = false;
    auto const is_function = [&] { return std::ranges::count(head, "(") != 0; };
    while (at_ < words_.size() && words_[at_] != "}") {
      std::string_view const word = words_[at_++];
      std::string_view const last = head.empty() ? "" : head.back();
      if (word == ":" && (last == "public" || last == "private" || last == "protected")) return;
      if (word == ";") {
        bool const is_needed =
            in_class || has_any(head, types) || (!is_function() && std::ranges::count(head, "const") != 0);
        static Marks const host_libraries{"torch", "at", "c10", "pybind11", "cv"};
        return is_needed && !has_any(head, host_libraries) ? void() : remove_unless_marked(first, head);
      }
      if (word == "{" && depth < 64 && (last == "extern" || std::ranges::count(head, "namespace") != 0))
        return scope(false, depth + 1);
      if (word == "{" && depth < 64 && !has_value && !is_function() && has_any(head, classes)) {
        scope(true, depth + 1);
      } else if (word == "{") {
        skip("{", "}");
        // A constructor's initialisers can have braces too.
        bool const goes_on = at_ < words_.size() && (words_[at_] == "{" || words_[at_] == ",");
        if (!has_value && is_function() && !goes_on) return remove_unless_marked(first, head);
      } else if (word == "<" && last == "template") {
        skip("<", ">");
      } else {
        if (word == "(") skip("(", ")");
        has_value |= word == "=" && std::ranges::count(head, "operator") == 0;
        bool const is_attribute =
            word == "(" && (last == "__align__" || last == "alignas" || last == "__attribute__");
        if (!has_value && !is_attribute) head.push_back(word);
      }
    }
  }

  void remove_unless_marked(std::size_t first, Words const& head) {
    if (!has_any(head, marks_)) hosts.emplace_back(words_[first].begin(), words_[at_ - 1].end());
  }

  Words words_;
  Marks const& marks_;
  std::size_t at_ = 0;
};

}  // namespace

std::string HostCodeRemover::removed(std::string text,
                                     std::function<std::string(std::string_view)> const& include) {
  Words code;
  std::vector<std::pair<std::string_view, std::string>> directives;
  for (std::string_view const word : words_of(text)) {
    if (word[0] != '#') {
      code.push_back(word);
      continue;
    }
    std::string& kept = directives.emplace_back(word, word).second;
    Words const parts = words_of(word.substr(1));
    if (parts.size() > 2 && parts[0] == "define" &&
        (has_any(parts, marks_) || word.find("__global__") != word.npos))
      marks_.emplace(parts[1]);
    std::size_t const open = word.find_first_of("<\"");
    std::size_t const close = word.find_first_of(">\"", open + 1);
    if (!parts.empty() && parts[0] == "include" && open != word.npos && close != word.npos)
      kept.replace(open, close + 1 - open, include(word.substr(open, close + 1 - open)));
  }
  for (std::string_view const host : Declarations(code, marks_).hosts) {
    auto const start = text.begin() + (host.data() - text.data());
    std::replace_if(start, start + std::ssize(host), [](char letter) { return letter != '\n'; }, ' ');
  }
  std::string made;
  std::size_t done = 0;
  for (auto const& [directive, kept] : directives) {
    made.append(text, done, directive.data() - text.data() - done).append(kept);
    done = directive.data() - text.data() + directive.size();
  }
  return made.append(text, done);
}

}  // namespace transom::check
