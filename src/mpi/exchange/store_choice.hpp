// Whether a rank packs its messages with streaming stores.
//
// Ordinary stores leave a message in the cache, which is best if its reader shares that. But if it is on
// another chiplet or socket, each line of a slot must first be taken back from there, and packing takes two
// to three times as long. Only a clock can tell, and a virtual machine's cores move, so both ways are tried
// now and then.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

namespace transom::exchange {

class StoreChoice {
 public:
  /// For the next message.
  [[nodiscard]] bool streams() const { return is_trial() ? number_ >= trial_messages : streams_; }

  /// How long the next message took.
  void record(std::int64_t bytes, double seconds) {
    if (is_trial()) paces_[number_] = seconds / static_cast<double>(bytes);
    number_ = (number_ + 1) % period_messages;
    if (number_ == 2 * trial_messages) streams_ = median_from(0) > margin * median_from(trial_messages);
  }

 private:
  static constexpr int trial_messages = 5;
  static constexpr int period_messages = 256;
  /// Streaming also makes the reader go to memory, which this rank's clock does not see.
  static constexpr double margin = 1.7;

  [[nodiscard]] bool is_trial() const { return number_ < 2 * trial_messages; }

  double median_from(int first) {
    double* const paces = &paces_[first];
    std::nth_element(paces, paces + trial_messages / 2, paces + trial_messages);
    return paces[trial_messages / 2];
  }

  std::array<double, std::size_t{2} * trial_messages> paces_{};  ///< In seconds a byte.
  int number_ = 0;
  bool streams_ = false;
};

}  // namespace transom::exchange
