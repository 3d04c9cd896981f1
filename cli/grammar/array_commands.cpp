// The commands that read and write arrays.
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "arrays/commands.hpp"
#include "grammar/grammar.hpp"

namespace transom::cli {
namespace {

void add_output(CLI::App& command, std::string& output) {
  command
      .add_option("-o,--output", output,
                  "Write to this file, which may be an input: .npy, .npz[:NAME],\n"
                  ".safetensors[:NAME], .bin, .mtx, or else text; .gz compresses it.\n"
                  "With none, text goes to standard output")
      ->type_name("OUT");
}

void add_kernel_options(CLI::App& command, KernelArguments& kernel, std::string const& ladder) {
  command
      .add_option("--kernel", kernel.name,
                  "Use a rung of 'transom ladder " + ladder + "'; with no GPU, it is emulated")
      ->type_name("NAME");
  add_launch_options(command, kernel);
}

constexpr char const* text_group = "Reading text";

void add_layout_option(CLI::App& command, TextArguments& text) {
  command
      .add_option("--read", text.layout,
                  "Read sizes and arrays from one stream of numbers,\nsuch as 'm n A[m,n] B[n,m]'")
      ->type_name("LAYOUT")
      ->group(text_group);
}

void add_text_options(CLI::App& command, TextArguments& text,
                      char const* use_of_dtype = "are read as or cast to") {
  auto const add = [&](char const* name, auto& value, char const* type, std::string const& help) {
    return command.add_option(name, value, help)->type_name(type)->group(text_group);
  };
  add("--dtype", text.dtype, "T",
      std::string("The dtype that numbers ") + use_of_dtype +
          ".\nWith none, text is int64 if it is all integers, else float64");
  add("--delimiter", text.delimiter, "C",
      "What separates cells: one character, tab or blanks.\nWith none, the text must make it certain");
  add("--decimal", text.decimal, "C", "The decimal mark: . or ,");
  add("--thousands", text.thousands, "C", "What parts the thousands of a number, such as , or .");
  add("--na", text.missing, "TEXT", "A cell that is a missing value, as NA is. May be repeated")
      ->allow_extra_args(false);
  add("--skip-rows", text.skip_rows, "N", "Skip the first N lines, and look for no title")
      ->transform(whole_number(0));
  add("--skip-columns", text.skip_columns, "N", "Skip the first N columns, and look for no labels of rows")
      ->transform(whole_number(0));
  add("--comment", text.comment, "TEXT",
      "Leave out the lines that begin with this.\nWith '', not even # begins a comment");
  add("--labels", text.labels, "WHICH",
      "Which margins of a table are labels: none, top, left or both.\nNAME=WHICH is for one operand")
      ->allow_extra_args(false);
  auto const flag = [&](char const* name, bool& value, char const* help) {
    command.add_flag(name, value, help)->group(text_group);
  };
  flag("--drop-labels", text.drop_labels, "Pair rows and columns by position, and write numbers only");
  flag("--row-names", text.row_names, "The header has no cell above the rows' names, as R writes it");
  flag("--quotes", text.quotes, "Honour double quotes between tabs, as between other separators");
  flag("--trim", text.trim, "Leave out empty rows, and empty columns at the end");
}

void add_memory_options(CLI::App& command, MemoryArguments& memory) {
  command
      .add_option("--memory", memory.memory,
                  "Use at most this much memory, such as 256M; larger data is streamed.\n"
                  "With none, half of what is available")
      ->type_name("SIZE");
  command
      .add_option("--temp-dir", memory.temporary_folder,
                  "Put temporary files here.\nWith none, beside the output, or else in $TMPDIR")
      ->type_name("DIR");
}

void add_transpose(Grammar& grammar) {
  auto const [command, arguments] =
      add_command(grammar, "transpose", "Transpose an array or a text table, of any size", run_transpose);
  command
      .add_option("IN", arguments.input,
                  "A .npy, .npz[:NAME], .safetensors[:NAME], .mtx or raw file, or a text\n"
                  "table; - is standard input. With none, a terminal is asked for a matrix")
      ->type_name("");
  add_output(command, arguments.output);
  command
      .add_option("--axes", arguments.axes,
                  "The input's axes in their new order, as in NumPy.\n"
                  "With none, they are reversed")
      ->type_name("2,0,1");
  command.add_option("--shape", arguments.shape, "Take the input as raw elements of --dtype, in C order")
      ->type_name("640x480");
  add_memory_options(command, arguments.memory);
  add_kernel_options(command, arguments.kernel, "transpose");
  add_layout_option(command, arguments.text);
  add_text_options(command, arguments.text, "in text or a raw file are read as");
  command.add_option("--fill", arguments.text.fill, "Lengthen short rows with this cell")
      ->type_name("TEXT")
      ->group(text_group);
  command.footer(
      "A table's cells may be separated by blanks, tabs, commas or semicolons,\n"
      "and stay as they were written. They are read as numbers for -o x.npy.\n\n"
      "Examples:\n"
      "  transom transpose table.csv\n"
      "  transom transpose genotypes.tsv.gz -o transposed.tsv.gz --memory 256M\n"
      "  transom transpose matrix.npy -o transposed.npy --device gpu --verify --time\n"
      "  transom transpose image.npy -o planes.npy --axes 2,0,1");
}

/// CLI11 takes "-A + B" for an option. So an expression that begins with a minus, and is no option of `eval`,
/// is swapped for one that does not, and returned.
std::optional<std::string> hide_leading_minus(std::vector<std::string>& words, CLI::App const& eval) {
  if (words.empty() || words[0] != eval.get_name()) return std::nullopt;
  for (std::size_t at = 1; at < words.size() && words[at].starts_with('-'); ++at) {
    std::string const name = words[at].substr(0, words[at].find('='));
    if (CLI::Option const* const option = eval.get_option_no_throw(name)) {
      at += name == words[at] && option->get_items_expected_max() > 0 ? 1 : 0;
    } else if (name.starts_with("--") && name.find_first_not_of("-abcdefghijklmnopqrstuvwxyz") == name.npos) {
      break;  // More likely a misspelt option than two negations.
    } else {
      return std::exchange(words[at], "0");
    }
  }
  return std::nullopt;
}

void add_eval(Grammar& grammar) {
  auto const [command, arguments] =
      add_command(grammar, "eval", "Evaluate an expression over arrays, in one pass", run_eval);
  command.add_option("EXPR", arguments.expression, "An expression as in NumPy")->type_name("")->required();
  command
      .add_option("OPERAND", arguments.operands,
                  "NAME=FILE, for a .npy, .npz[:NAME], .safetensors[:NAME] or .mtx file,\n"
                  "a table of numbers, - for standard input, or a number.\n"
                  "With --read, a FILE alone is the stream")
      ->type_name("");
  add_output(command, arguments.output);
  add_memory_options(command, arguments.memory);
  add_kernel_options(command, arguments.kernel, "fused");
  add_layout_option(command, arguments.text);
  add_text_options(command, arguments.text);
  command.footer(
      "Integers wrap, as in NumPy, in a dtype that a file, --dtype or astype gives\n"
      "them. In text with no --dtype, a value beyond int64 is an error.\n\n"
      "Examples:\n"
      "  transom eval '(A + B.T) * (B.T - A)' A=a.npy B=b.csv -o c.npy\n"
      "  transom eval '(A + B.T) * (B.T - A)' --read 'm n A[m,n] B[n,m]' < input.txt\n"
      "  transom eval 'sum((A - mean) ** 2, axis=0)' A=table.tsv mean=2.5");
  // A callback runs once the words are parsed, and before any command.
  grammar.rewrites.emplace_back(
      [&eval = command, &expression = arguments.expression](std::vector<std::string>& words) {
        if (auto const hidden = hide_leading_minus(words, eval))
          eval.callback([&, hidden] { expression = *hidden; });
      });
}

void add_matmul(Grammar& grammar) {
  auto const [command, arguments] =
      add_command(grammar, "matmul",
                  "Multiply two matrices; integers are never rounded, but wrap in their dtype", run_matmul);
  command
      .add_option("A", arguments.a,
                  "A .npy, .npz[:NAME], .safetensors[:NAME] or .mtx file,\nor a table of numbers; - is "
                  "standard input")
      ->type_name("")
      ->required();
  command.add_option("B", arguments.b, "Likewise")->type_name("")->required();
  add_output(command, arguments.output);
  command
      .add_option(
          "--memory", arguments.memory,
          "Use at most this much of a GPU's memory, such as 40G.\nLarger matrices go through it in panels")
      ->type_name("SIZE");
  command.add_option("--modulus", arguments.modulus, "Multiply integers exactly modulo this, from 2 to 2^64")
      ->type_name("N");
  add_kernel_options(command, arguments.kernel, "matmul");
  add_text_options(command, arguments.text);
  command.footer(
      "Vectors and stacks of matrices multiply as in NumPy. Integers wrap in the\n"
      "result's dtype, which --dtype can widen; in text with no --dtype, a value\n"
      "beyond int64 is an error. With --device auto, a large product goes to a GPU\n"
      "if there is one.\n\n"
      "Examples:\n"
      "  transom matmul a.csv b.csv\n"
      "  transom matmul a.npy b.npy -o c.npy --dtype int32 --memory 20G --verify --time");
}

}  // namespace

void add_array_commands(Grammar& grammar) {
  add_transpose(grammar);
  add_eval(grammar);
  add_matmul(grammar);
}

}  // namespace transom::cli
