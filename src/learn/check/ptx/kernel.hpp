// A kernel that is ready to interpret: it and the functions that it calls, as one list of instructions.
#pragma once

#include <compare>
#include <functional>
#include <map>
#include <string>

#include "learn/check/ptx/arithmetic.hpp"

namespace transom::check {

/// A line of the user's own source.
struct Line {
  int file = 0;  ///< Among the kernel's.
  int number = 0;

  friend auto operator<=>(Line const&, Line const&) = default;
};

/// Every space has addresses of its own, so a generic address is the same number. All but those of global
/// memory fit in 32 bits.
inline constexpr Word first_local_address = 1 << 22;
inline constexpr Word first_shared_address = 2 << 22;
inline constexpr Word first_constant_address = Word{1} << 31;
inline constexpr Word first_global_address = Word{1} << 44;

constexpr Space space_at(Word address) {
  return address >> 32 != 0 || address < first_local_address ? Space::global
         : address < first_shared_address                    ? Space::local
         : address < first_constant_address                  ? Space::shared
                                                             : Space::constant;
}

/// Where an operand's row is.
struct Slot {
  enum class Bank {
    frame,    ///< A register of the function.
    uniform,  ///< A number, or a special register that all threads of a block share.
    thread,   ///< Any other special register.
  };

  Bank bank = Bank::uniform;
  int index = 0;
  bool is_negated = false;
};

// The first rows of each bank. The three axes of an index follow each other.
enum FrameRow { frame_address_row, discarded_row, carry_row, first_register_row };
enum UniformRow {
  zero_row,
  block_index_row,
  block_size_row = block_index_row + 3,
  grid_size_row = block_size_row + 3,
  clock_row = grid_size_row + 3,
  dynamic_shared_row,
  first_number_row
};
enum ThreadRow {
  thread_index_row,
  lane_row = 3,
  warp_row,
  first_lane_mask_row,
  thread_rows = first_lane_mask_row + 5
};

/// The lanes of a warp that have gone apart run in the order of their ranks, and so meet again as early as
/// they can. Lanes that go round a loop wait for the others at a rank after all of its body.
struct Edge {
  int to = 0;
  int rank = 0;
  bool goes_back = false;
};

enum class Action {
  compute,
  load,
  store,
  atomic,
  copy_async,  ///< From its second address to its first, of as many bytes as its third source says.
  commit,
  wait,   ///< For all but so many groups of copies.
  fence,  ///< The last of those that concern memory.
  barrier,
  arrive,
  sync_warp,  ///< This and the next four take the mask of lanes last.
  shuffle,
  vote,
  match,
  reduce,
  active_mask,
  branch,
  call,
  print,
  assertion,
  leave,  ///< The function.
  exit,
  trap,
  nothing,
  unsupported,
};

// The choices of some actions, in the order in which their modifiers are looked for.
enum class Shuffle { up, down, butterfly, index };
enum class Vote { all, any, uniform, ballot };
enum class Combine {
  add,
  min,
  max,
  bit_and,
  bit_or,
  bit_xor,
  increment,
  decrement,
  exchange,
  compare_and_swap
};

/// Which lanes of a result are uninitialised.
enum class Spread {
  any,          ///< Those that are in any source.
  all,          ///< Only those that are in every one of the first two, from which it picks bytes.
  selected,     ///< Those of the one that the third selects.
  unless_zero,  ///< As `any`, but a known 0 decides the result.
  unless_true,  ///< Likewise for a predicate that holds.
};

/// Bytes of a function's frame in local memory.
struct FramePart {
  int offset;
  int bytes;
};

struct Instruction {
  Action action = Action::unsupported;
  std::optional<Slot> guard = {};
  std::vector<Slot> results = {};
  std::vector<Slot> sources = {};  ///< An access has its addresses first.
  Compute compute = {};
  Spread spread = Spread::any;

  Format type = {};
  int choice = 0;
  Space space = Space::generic;
  std::array<Word, 2> offsets = {};  ///< From each address.
  int bytes = 0;                     ///< Of a lane's access.
  /// Of the machine instruction that stands for an access. It is 0 where another has taken over its work.
  int machine_bytes = 0;
  double machine_share = 1;   ///< Less if the machine instruction serves several rounds of a loop.
  bool counts_lanes = false;  ///< As in `MachineAccesses`.
  bool is_atomic = false;     ///< Even as a load or a store.
  bool is_volatile = false;
  bool releases = false;
  bool is_aligned = false;  ///< A barrier that all threads must reach at this very instruction.

  Edge next = {};
  std::vector<Edge> targets = {};
  std::vector<FramePart> passed = {};  ///< By a call.
  std::vector<FramePart> returned = {};

  std::string text = {};  ///< Its opcode, or the function that it calls.
  int ptx_line = 0;
  Line line = {};

  /// Whether any lane can take the edge `next`.
  [[nodiscard]] bool goes_on() const {
    return guard || (action != Action::branch && action != Action::leave && action != Action::exit &&
                     action != Action::trap);
  }
};

struct Function {
  int first = 0;
  int end = 0;
  int registers = first_register_row;
  int frame_bytes = 0;
  std::vector<FramePart> parameters = {};
  std::vector<FramePart> results = {};
};

struct Kernel {
  std::vector<Instruction> instructions;
  std::vector<Function> functions;  ///< The kernel's own is first. A function's address is its place here.
  std::vector<Word> numbers;        ///< From `first_number_row` on.
  std::vector<std::string> files;   ///< At least one.
};

/// The loads or stores that one line of the PTX became.
struct MachineAccesses {
  int count = 0;
  int bytes = 0;
  int widest = 0;
  bool counts_lanes = false;  ///< An atomic increment that serves all the lanes on one address at once.
};

struct Linking {
  /// Places a variable that is not in a frame, and gives its address. It is asked once for each.
  std::function<Word(ptx::Variable const&)> place;
  /// Writes a number of a variable's initial value.
  std::function<void(Word address, Word bits, int bytes)> initialise;
  std::map<int, MachineAccesses> machine_accesses = {};  ///< By line. Empty if they are unknown.
  int warp_size = 32;
};

/// What is not supported is an error only if it is executed.
[[nodiscard]] Kernel link(ptx::Module const& module, ptx::Function const& entry, Linking const& linking);

/// Gives each edge of a function its rank.
void rank_edges(std::vector<Instruction>& instructions, Function const& function);

}  // namespace transom::check
