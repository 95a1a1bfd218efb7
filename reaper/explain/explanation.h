// What a tree of processes is waiting for.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "reaper/proc/proc_text.h"

namespace foster {

// From the most telling to the least.
enum class Cause {
  kAfterSignal,
  kStopped,
  kUninterruptible,
  kNoPermission,
  kIgnored,
  kBlocked,
  kNotSignalled,
  kCaught,
  kBusy,
  kPipeRead,
  kPipeWrite,
  kWaitingForChild,
  kZombie,
};

absl::string_view CauseName(Cause cause);

class CauseSet {
 public:
  void AddIf(bool evidence, Cause cause) {
    if (evidence) bits_ |= 1U << static_cast<int>(cause);
  }
  bool Has(Cause cause) const {
    return ((bits_ >> static_cast<int>(cause)) & 1) != 0;
  }
  CauseSet& operator|=(CauseSet other) {
    bits_ |= other.bits_;
    return *this;
  }
  bool operator==(const CauseSet&) const = default;

  // The most telling first.
  std::vector<Cause> List() const;
  std::vector<std::string> Names() const;

 private:
  uint32_t bits_ = 0;
};

struct Peer {
  pid_t pid;
  std::string comm;
};

struct Finding {
  Process process;
  CauseSet causes;
  std::vector<Peer> peers;  // Who holds the other end of its pipe.
  bool unreadable = false;  // We may not see what it is blocked on.
};

struct Explanation {
  std::vector<Finding> findings;  // Parents before their children.
  int signal = 0;                 // The one that the causes speak of.
  bool complete = false;

  CauseSet AllCauses() const;
};

}  // namespace foster
