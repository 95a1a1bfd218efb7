// What a tree of processes is waiting for, and the explainer that finds it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "config/settings.h"
#include "init/explain/proc/sample.h"

namespace foster {

// From the most telling to the least.
enum class Cause {
  kDeadlock,
  kDumpingCore,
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
  kStarved,
  kBusy,
  kLock,
  kFifoOpen,
  kTerminal,
  kPipeRead,
  kPipeWrite,
  kSocket,
  kWatching,
  kThreads,
  kRetrying,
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
  void AddIf(bool holds, Cause cause) {
    if (holds) Add(cause);
  }
  void Remove(Cause cause) { bits_ &= ~Of(cause).bits_; }
  bool Has(Cause cause) const { return HasAny(Of(cause)); }
  bool HasAny(CauseSet others) const { return (bits_ & others.bits_) != 0; }
  CauseSet& operator|=(CauseSet other) {
    bits_ |= other.bits_;
    return *this;
  }
  uint32_t bits() const { return bits_; }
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
  std::string title;
  int fd = -1;                 // Its descriptor for the pipe, socket or lock.
  bool locks_all_out = false;  // Its lock is no mere read lock.
  uint64_t start_ticks = 0;
};

// "sleep[41]", or with a title "python3[41] (manage.py)".
std::string ProcessLabel(const Peer& process);

// What a title adds to a label: " (manage.py)", or "".
std::string TitleSuffix(const Peer& process);

// What a process must have open to be the peer of a wait.
enum class Holding : char { kNothing, kReadEnd, kWriteEnd, kSocket, kLock };

// A socket with an address, which the process may be serving.
enum class Endpoint : char { kNone, kListener, kConnection };

// Some waits count only if another process turns out to hold their link, and
// some only if no such wait does.
enum class Condition : char { kAlways, kIfShared, kUnlessShared };

// One thing that a process waits for. Its texts are safe to print.
struct Wait {
  Cause cause = Cause::kSleeping;
  const char* verb = "";  // "waits to read from"
  std::string object;     // "a pipe"
  std::string server;  // For a client's connection, the address that it called.
  std::string of_peer;  // "has not read 5 bytes"
  std::string link;     // The peers are those who hold this, ...
  Holding holding = Holding::kNothing;  // ... in this way.
  Endpoint endpoint = Endpoint::kNone;
  Condition condition = Condition::kAlways;
  int fd = -1;  // The waiter's descriptor for a pipe or a socket.
  std::vector<Peer> peers;
  bool in_loop = false;  // An event loop watches it, and may not need it.
  bool decisive = true;  // It is up to the peers whether the process goes on.
  // A healthy thread beside the main one may wait like this for ever. So it is
  // no cause, and at most a lead to another process.
  bool of_side_thread = false;
  bool connects = false;  // Its connection is not yet made.

  bool ReadsStdin() const;
  bool IsHeldBy(pid_t pid) const;
};

// Why the system calls of a process could not be read.
enum class Denial : char { kNone, kYama, kNoCapability, kOtherUser };

struct Finding {
  Process process;
  std::string title;
  CauseSet causes;
  std::vector<Wait> waits;
  size_t unlisted_waits = 0;
  Runtime runtime = Runtime::kOther;
  std::string channel;  // Where its first thread sleeps in the kernel, or "".
  std::optional<absl::Duration> sleep_length;  // If that thread is in a sleep.
  Denial denial = Denial::kNone;
  bool unreadable = false;                 // What it waits for cannot be seen.
  Activity activity = Activity::kUnknown;  // Of that thread.
  // Its only thread waits on a semaphore that other processes can release.
  bool on_shared_semaphore = false;
  // No timer or other thread can wake it: only the peers of its waits can.
  bool only_peers_wake_it = false;
  // It is in no wait call, but has nothing else to wait for than its children.
  bool may_await_children = false;
  // It ignores INT and QUIT, as what a shell starts with `&` does.
  bool like_background_job = false;
  // foster did not signal it, but its parent may have, as a server's master
  // does.
  bool may_have_been_relayed = false;

  bool Listens() const;
  // Whether the signal is known to have had no effect on it.
  bool MissedTheSignal() const;
};

// The wait with this cause that says the most. Null if there is none.
const Wait* MainWait(const Finding& finding, Cause cause);

struct Explanation {
  std::vector<Finding> findings;  // Parents before their children.
  int signal = 0;                 // The one that the causes speak of.
  bool complete = false;
  std::optional<KillMode> kill_mode;  // Unset if the tree is no job of ours.

  CauseSet AllCauses() const;
};

// The causes that need no descriptor. `signal` may be 0. `history` is null if
// the signal was not sent by foster.
CauseSet FindCauses(const Process& process, const Sample& sample, int signal,
                    const Recipients* history);

// Touches none of the processes. It can block, so an engine must not call it.
Explanation Explain(const Question& question);

}  // namespace foster
