// What a tree of processes is waiting for.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "config/settings.h"
#include "reaper/proc/proc_text.h"

namespace foster {

// From the most telling to the least.
enum class Cause {
  kDeadlock,
  kAfterSignal,
  kFrozen,
  kTraced,
  kStopped,
  kVfork,
  kUninterruptible,
  kNoPermission,
  kIgnored,
  kBlocked,
  kNotSignalled,
  kPending,
  kCaught,
  kBusy,
  kLock,
  kFifoOpen,
  kTerminal,
  kPipeRead,
  kPipeWrite,
  kSocket,
  kWatching,
  kThreads,
  kWaitingForChild,
  kSleeping,
  kZombie,
};

absl::string_view CauseName(Cause cause);

class CauseSet {
 public:
  template <typename... Causes>
  static constexpr CauseSet Of(Causes... causes) {
    CauseSet set;
    (set.Add(causes), ...);
    return set;
  }

  constexpr void Add(Cause cause) { bits_ |= 1U << static_cast<int>(cause); }
  void AddIf(bool evidence, Cause cause) {
    if (evidence) Add(cause);
  }
  void Remove(Cause cause) { bits_ &= ~Of(cause).bits_; }
  bool Has(Cause cause) const { return HasAny(Of(cause)); }
  bool HasAny(CauseSet others) const { return (bits_ & others.bits_) != 0; }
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

inline constexpr size_t kMostPeers = 16;

struct Peer {
  pid_t pid = 0;
  std::string comm;
  int fd = -1;  // Its descriptor for the pipe, socket or lock.
};

// What a process must have open to be the peer of a wait.
enum class Holding : char { kNothing, kReadEnd, kWriteEnd, kSocket, kLock };

// A socket with an address, which the process may be serving.
enum class Endpoint : char { kNone, kListener, kConnection };

// One thing that a process waits for. Its texts are safe to print.
struct Wait {
  Cause cause = Cause::kSleeping;
  const char* verb = "";  // "waits to read from"
  std::string object;     // "a pipe"
  std::string of_peer;    // "has not read 5 bytes"
  std::string link;       // The peers are those who hold this, ...
  Holding holding = Holding::kNothing;  // ... in this way.
  Endpoint endpoint = Endpoint::kNone;
  std::vector<Peer> peers;
  bool decisive = true;  // It is up to the peers whether the process goes on.
  bool guessed = false;  // It is one of several that fit what can be seen.
};

enum class Runtime { kOther, kShell, kPython, kNode, kGo, kJvm };

struct Finding {
  Process process;
  CauseSet causes;
  std::vector<Wait> waits;
  size_t unlisted_waits = 0;
  Runtime runtime = Runtime::kOther;
  std::string
      channel;  // Where its first thread sleeps in the kernel, if known.
  bool unreadable = false;  // We may not see what it is blocked on.
  // No timer or other thread can wake it: only the peers of its waits can.
  bool only_peers_wake_it = false;
  // It is in no wait call, but has nothing else to wait for than its children.
  bool may_await_children = false;
  // It ignores INT and QUIT, as what a shell starts with `&` does.
  bool like_background_job = false;
  // foster did not signal it, but its parent may have, as a server's master
  // does.
  bool may_have_been_relayed = false;

  // Whether the signal is known to have had no effect on it.
  bool MissedTheSignal() const;
};

struct Explanation {
  std::vector<Finding> findings;  // Parents before their children.
  int signal = 0;                 // The one that the causes speak of.
  bool complete = false;
  std::optional<KillMode> kill_mode;  // Unset if the tree is no job of ours.

  CauseSet AllCauses() const;
};

}  // namespace foster
