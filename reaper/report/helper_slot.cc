#include "reaper/report/helper_slot.h"

#include <sys/mman.h>

#include <utility>

#include "absl/types/span.h"
#include "reaper/os/clock.h"

namespace foster {
namespace {

constexpr size_t kHelperSlots = 8;

// Each holds the time until which it is taken.
absl::Span<std::atomic<int64_t>> helper_slots;

}  // namespace

void HelperSlot::ShareWithForks() {
  void* const page =
      mmap(nullptr, kHelperSlots * sizeof(int64_t), PROT_READ | PROT_WRITE,
           MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (page != MAP_FAILED)
    helper_slots = {static_cast<std::atomic<int64_t>*>(page), kHelperSlots};
}

bool HelperSlot::Take(absl::Time until) {
  until_ = absl::ToUnixNanos(until);
  const int64_t now = absl::ToUnixNanos(Now());
  for (std::atomic<int64_t>& slot : helper_slots) {
    if (int64_t seen = slot;
        seen < now && slot.compare_exchange_strong(seen, until_)) {
      held_ = &slot;
      return true;
    }
  }
  return helper_slots.empty();
}

void HelperSlot::Release() {
  // It may have run out, and be another's by now.
  if (held_ != nullptr)
    std::exchange(held_, nullptr)->compare_exchange_strong(until_, 0);
}

}  // namespace foster
