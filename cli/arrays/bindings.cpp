#include "arrays/bindings.hpp"

#include <algorithm>

#include "console.hpp"
#include "io/numbers/number_reader.hpp"
#include "shared_options.hpp"

namespace transom::cli {
namespace {

std::optional<Scalar> scalar_in(std::string const& name, std::string const& text) {
  if (text == "True" || text == "False") return Scalar(text == "True");
  try {
    return io::is_number(text, '.') ? io::read_scalar(text, {}) : std::nullopt;
  } catch (io::Malformed const& error) {
    throw UsageError(fmt::format("{}: {}", name, error.what()));
  }
}

void bind_name(Bindings& bindings, std::string const& name, std::string const& value) {
  if (auto const scalar = scalar_in(name, value)) {
    bindings.scalars.emplace_back(name, *scalar);
    return;
  }
  auto file = std::ranges::find(bindings.files, value, &Bindings::File::path);
  if (file == bindings.files.end()) file = bindings.files.insert(file, {.path = value, .names = {}});
  file->names.push_back(name);
}

}  // namespace

Bindings bind_names(Expression const& expression, std::vector<std::string> const& words,
                    std::optional<io::StreamLayout> const& layout) {
  Bindings bindings;
  std::vector<std::string> given;
  for (io::StreamItem const& item : layout.value_or(io::StreamLayout{})) given.push_back(item.name);
  std::vector<std::string> unused;
  for (std::string const& word : words) {
    std::string const name = word.substr(0, io::length_of_name(word));
    bool const is_binding = !name.empty() && word[name.size()] == '=';
    if (!is_binding && layout && !bindings.stream_path) {
      bindings.stream_path = word;
    } else if (!is_binding || word.size() == name.size() + 1) {
      throw UsageError(
          fmt::format("'{}' is not NAME=FILE or NAME=NUMBER{}", word,
                      is_binding ? "" : "; if it is part of the expression, put that in quotes"));
    } else if (std::ranges::count(given, name) != 0) {
      throw UsageError(fmt::format("{} is given twice", name));
    } else {
      given.push_back(name);
      if (std::ranges::count(expression.names(), name) != 0) {
        bind_name(bindings, name, word.substr(name.size() + 1));
      } else {
        unused.push_back(name);
      }
    }
  }

  for (std::string const& name : expression.names()) {
    if (std::ranges::count(given, name) != 0) continue;
    throw UsageError(
        fmt::format("the expression names {0}, which has no value; give {0}=FILE or {0}=NUMBER{1}", name,
                    layout ? ", or name it in --read" : ""));
  }
  if (layout && !bindings.stream_path) bindings.stream_path = "-";
  if (bindings.stream_path == "-" && std::ranges::count(bindings.files, "-", &Bindings::File::path) != 0) {
    throw UsageError("standard input cannot be both an operand and the stream of --read");
  }
  for (std::string const& name : unused) note(fmt::format("the expression does not use {}", name));
  return bindings;
}

}  // namespace transom::cli
