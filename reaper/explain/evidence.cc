#include "reaper/explain/evidence.h"

#include <sys/syscall.h>

#include <algorithm>
#include <csignal>

#include "absl/strings/match.h"
#include "reaper/explain/pipe_ends.h"
#include "reaper/os/files.h"
#include "reaper/proc/proc_fs.h"

namespace foster {
namespace {

constexpr size_t kMostThreads = 64;

// Where the kernel sleeps. The names vary between versions, so this is the
// second source, after the number of the system call.
struct WaitChannel {
  explicit WaitChannel(const std::optional<std::string>& text)
      : name(text.value_or("")) {}

  bool Known() const { return !name.empty() && name != "0"; }
  bool OnPipe() const { return absl::StrContains(name, "pipe_"); }

  std::string name;
};

void ReadCall(pid_t thread, const SystemCall& call, const WaitChannel& channel,
              Evidence& evidence) {
  evidence.in_wait_call |=
      call.number == SYS_wait4 || call.number == SYS_waitid;
  const bool reads = call.number == SYS_read || call.number == SYS_readv;
  const bool writes = call.number == SYS_write || call.number == SYS_writev;
  if ((!reads && !writes) || !evidence.pipe.empty()) return;
  const std::string link =
      ReadLink(ProcPath(thread, absl::StrCat("fd/", call.first_argument)));
  if (!absl::StartsWith(link, "pipe:") && !channel.OnPipe()) return;
  (reads ? evidence.reading_pipe : evidence.writing_pipe) = true;
  evidence.pipe = link;
}

// Yama lets only an ancestor read `syscall`, but anyone of the user's `wchan`.
void ReadChannel(pid_t thread, const WaitChannel& channel, const Budget& budget,
                 Evidence& evidence) {
  evidence.unreadable |= !channel.Known();
  evidence.in_wait_call |= channel.name == "do_wait";
  const bool reads = absl::StrContains(channel.name, "pipe_read");
  const bool writes = absl::StrContains(channel.name, "pipe_write");
  if ((!reads && !writes) || !evidence.pipe.empty()) return;
  (reads ? evidence.reading_pipe : evidence.writing_pipe) = true;
  std::vector<std::string> candidates;
  for (const PipeEnd& end : PipeEndsOf(thread, "pipe:", budget)) {
    if (reads ? end.reads : end.writes) candidates.push_back(end.link);
  }
  if (!candidates.empty() &&
      std::count(candidates.begin(), candidates.end(), candidates[0]) ==
          std::ssize(candidates)) {
    evidence.pipe = candidates[0];
  }
}

void ReadThread(pid_t thread, char state, const Budget& budget,
                Evidence& evidence) {
  evidence.running |= state == 'R';
  evidence.uninterruptible |= state == 'D';
  if (state != 'S') return;
  const WaitChannel channel(ReadProcFile(thread, "wchan"));
  const std::optional<std::string> text = ReadProcFile(thread, "syscall");
  if (!text) return ReadChannel(thread, channel, budget, evidence);
  if (const auto call = ParseSystemCall(*text)) {
    ReadCall(thread, *call, channel, evidence);
  }
}

}  // namespace

Evidence GatherEvidence(const Process& process, const Budget& budget) {
  Evidence evidence;
  evidence.may_signal = kill(process.pid, 0) == 0 || errno != EPERM;
  const auto status = ReadStatus(process.pid);
  if (!status) {
    evidence.unreadable = true;
    return evidence;
  }
  evidence.ignored = status->ignored;
  evidence.caught = status->caught;
  evidence.blocked = status->blocked;
  const BorrowedIdentity owner(InspectorOf(*status));
  std::vector<pid_t> threads = {process.pid};
  if (process.threads > 1) {
    threads =
        ListFirstNumbers(ProcPath(process.pid, "task"), kMostThreads, budget);
  }
  if (std::ssize(threads) < process.threads) {
    evidence.blocked = {};  // One of the rest may take the signal.
  }
  for (const pid_t id : threads) {
    if (!budget.Allows()) {
      evidence.blocked = {};
      break;
    }
    if (id == process.pid) {
      ReadThread(id, process.state, budget, evidence);
    } else if (const std::optional<Process> thread = ReadProcess(id)) {
      evidence.blocked.bits &= ReadStatus(id).value_or(*status).blocked.bits;
      ReadThread(id, thread->state, budget, evidence);
    }
  }
  return evidence;
}

}  // namespace foster
