// Limits how many helpers run at once in all keepers together. Hundreds would
// take the processors from the engines that must send KILL.
#pragma once

#include <atomic>
#include <cstdint>

#include "absl/time/time.h"

namespace foster {

class HelperSlot {
 public:
  // Call it before the first keeper is forked. Until then there is no limit.
  static void ShareWithForks();

  HelperSlot() = default;
  HelperSlot(const HelperSlot&) = delete;
  HelperSlot& operator=(const HelperSlot&) = delete;
  ~HelperSlot() { Release(); }

  // False if none is free. A slot frees itself at `until`, so a keeper that is
  // killed loses none.
  bool Take(absl::Time until);
  void Release();

 private:
  std::atomic<int64_t>* held_ = nullptr;
  int64_t until_ = 0;
};

}  // namespace foster
