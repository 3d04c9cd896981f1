// The process: its signals and its exit statuses. The command line is in grammar/.
#include <algorithm>
#include <exception>
#include <new>

#include "console.hpp"
#include "grammar/command_line.hpp"
#include "interruption.hpp"
#include "shared_options.hpp"

namespace {

constexpr int status_failure = 1;
constexpr int status_bad_usage = 2;

}  // namespace

int main(int argc, char** argv) {
  using namespace transom::cli;
  hold_closed_streams();
  handle_signals();
  try {
    run_command_line({argv + std::min(argc, 1), argv + argc});
    return 0;
  } catch (UsageError const& error) {
    note(error.what());
    print_aside("Run with --help for the usage.\n");
    return status_bad_usage;
  } catch (std::bad_alloc const&) {
    print_aside("transom: out of memory\n");
  } catch (std::exception const& error) {
    if (!has_reader_gone()) note(error.what());
  }
  return status_failure;
}
