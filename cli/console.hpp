// Standard output and standard error, unbuffered, so that a write that fails is an error at once and not
// something lost at exit.
#pragma once

#include <string_view>

namespace transom::cli {

/// If the parent closed a standard stream, the next file opened would take its number, and notes would be
/// written into that file. This holds the number with a descriptor on which every use fails.
void hold_closed_streams();

/// To standard output. Throws `io_failure` on a full disk or a closed pipe.
void print(std::string_view text);

/// Whether that has failed because its reader wanted no more, as `head` does.
bool has_reader_gone();

/// To standard error. A failure is ignored, since there is nowhere left to report it.
void print_aside(std::string_view text) noexcept;

/// A line on standard error that the next replaces. It is erased before a note, and for good once there is
/// output to a terminal.
void show_status(std::string_view line);
void erase_status();

/// "transom: MESSAGE", as a line on standard error.
void note(std::string_view message);

}  // namespace transom::cli
