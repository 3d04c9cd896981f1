// `printf`. The kernel's format never reaches the host's: each conversion is checked and rebuilt.
#include <cstdio>

#include "learn/check/run/block.hpp"
#include "math/arithmetic.hpp"

namespace transom::check {
namespace {

constexpr std::size_t most_printed = 1 << 20;  // As a GPU's buffer.
constexpr std::size_t longest_string = 1 << 12;

template <class Value>
std::string formatted(std::string const& conversion, Value value) {
  std::array<char, 2 * longest_string> text{};
  std::snprintf(text.data(), text.size(), conversion.c_str(), value);
  return text.data();
}

/// Takes up to `most` characters of those given from the start of the text.
std::string take_any(std::string_view& text, std::string_view wanted, std::size_t most) {
  std::string taken(text.substr(0, std::min(text.find_first_not_of(wanted), most)));
  text.remove_prefix(taken.size());
  return taken;
}

}  // namespace

std::optional<Word> Block::peek(int lane, Word address, int bytes) {
  Object* const object = memory_.near(address);
  if (object == nullptr || address % bytes != 0) return std::nullopt;
  bool const is_stack = object->space == Space::local;
  Word const size = is_stack ? frame_->end - object->base : object->bytes;
  if (address - object->base > size || address - object->base + bytes > size) return std::nullopt;
  Page const& page = is_stack ? memory_.stack_page(thread_of(lane), address) : memory_.page(*object, address);
  return page.read(static_cast<int>(address % Page::bytes), bytes);
}

std::string Block::string_at(int lane, Word address) {
  std::string text;
  for (Word letter = 0; text.size() < longest_string && (letter = peek(lane, address++, 1).value_or(0)) != 0;)
    text += static_cast<char>(letter);
  steps_ += std::ssize(text) / 4;
  return text;
}

Word Block::passed(int lane, std::size_t which) {
  return peek(lane, frame_->start + now().passed[which].offset, 8).value_or(0);
}

void Block::print(Mask lanes) {
  std::string& out = record_.printed;
  for_each_lane(lanes, [&](int lane) {
    if (out.size() >= most_printed) return;
    std::string const format = string_at(lane, passed(lane, 0));
    Word arguments = passed(lane, 1);
    auto const next = [&](int bytes) {
      arguments = math::round_up<Word>(arguments, bytes) + bytes;
      return peek(lane, arguments - bytes, bytes).value_or(0);
    };
    for (std::string_view rest = format; !rest.empty() && out.size() < most_printed;) {
      std::string_view const whole = rest;
      std::string conversion = take_any(rest, "%", 1);
      if (conversion.empty() || !take_any(rest, "%", 1).empty()) {
        out += whole[0];
        rest.remove_prefix(conversion.empty() ? 1 : 0);
        continue;
      }
      auto const count = [&](int least) {
        if (take_any(rest, "*", 1).empty()) return take_any(rest, "0123456789", 3);
        return std::to_string(std::clamp(static_cast<int>(next(4)), least, 999));
      };
      conversion += take_any(rest, "-+ #0", 5);
      conversion += count(-999);
      if (!take_any(rest, ".", 1).empty()) conversion += '.' + count(0);
      std::string const length = take_any(rest, "hlzjt", 2);
      std::string const letter = take_any(rest, "diuoxXcspfFeEgGaA", 1);
      if (letter.empty()) {
        out += whole.substr(0, whole.size() - rest.size());
      } else if (letter == "s") {
        out += formatted(conversion + letter, string_at(lane, next(8)).c_str());
      } else if (letter == "p") {
        out += formatted(conversion.insert(1, "#") + "lx", next(8));
      } else if (letter.find_first_of("fFeEgGaA") == 0) {
        out += formatted(conversion + letter, std::bit_cast<double>(next(8)));
      } else if (length.empty() || length[0] == 'h' || letter == "c") {
        out += formatted(conversion.append(length == "h" || length == "hh" ? length : "") + letter,
                         static_cast<int>(next(4)));
      } else {
        out += formatted(conversion.append("l") + letter, next(8));
      }
    }
  });
}

}  // namespace transom::check
