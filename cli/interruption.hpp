// Ending the process from outside its flow of control: on a signal, or when the time limit passes. A hung
// kernel or a blocked read never returns to be unwound, so these paths run no destructors. All that there is
// to undo is a temporary file, on file systems that cannot keep one nameless.
#pragma once

#include <string_view>

namespace transom::cli {

/// Makes Ctrl-C, SIGTERM and SIGHUP clean up first, and turns the signals for a closed pipe and for the file
/// size limit into errors from `write`.
void handle_signals();

/// Ends the process with status 1 after `seconds`, whatever it is doing by then.
void limit_time(double seconds);

/// Names the file that an interruption removes; empty for none. Call it from the main thread.
void remove_if_interrupted(std::string_view path);

/// While one lives, an interruption waits, so that a file is not caught between its two names.
class Uninterrupted {
 public:
  Uninterrupted();
  ~Uninterrupted();
  Uninterrupted(Uninterrupted const&) = delete;
  Uninterrupted& operator=(Uninterrupted const&) = delete;
};

}  // namespace transom::cli
