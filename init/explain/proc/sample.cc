#include "init/explain/proc/sample.h"

#include <csignal>

#include "absl/strings/match.h"
#include "init/explain/proc/task_text.h"
#include "reaper/os/files.h"
#include "reaper/proc/proc_fs.h"

namespace foster {
namespace {

// A thread that has only just gone to sleep shows no channel yet.
bool IsInPassingState(const Thread& thread) {
  return thread.state == 'R' || thread.state == 'D' || thread.state == 't' ||
         (thread.state == 'S' && thread.channel.empty() && !thread.call);
}

void ReadBlockedCall(Thread& thread, EngineLink* engine) {
  thread.channel = ReadProcFile(thread.id, "wchan").value_or("");
  if (thread.channel == "0") thread.channel.clear();
  // To read `syscall` waits for the end of an exec, which a dead disk or FUSE
  // server can hold up for ever. A parent in vfork is in state D too.
  const bool may_be_stuck_in_exec =
      (thread.state == 'D' && !FindVforkChild(thread.id)) ||
      thread.channel == "request_wait_answer";
  const std::optional<std::string> text =
      may_be_stuck_in_exec ? "" : ReadCallText(thread.id, engine);
  thread.call_is_denied = !text;
  if (text == "running\n") {
    thread.state = 'R';
    return;
  }
  thread.call = ParseSystemCall(text.value_or(""));
  if (thread.call) thread.call->is_foreign |= KernelHasOtherCallNumbers();
  thread.blocked_in = Classify(thread.channel, thread.call);
}

// A thread is starved if it has queued far longer than it has run: in all its
// life, or on the whole and also while it was watched.
void ReadStarvation(Thread& thread, const Thread& before) {
  constexpr uint64_t kFarLonger = 10;
  constexpr uint64_t kLeastQueued = 40'000'000;
  const RunTimes schedule =
      ParseSchedule(ReadProcFile(thread.id, "schedstat").value_or(""));
  const bool was_runnable = before.state == 'R';
  thread.runnable_since = was_runnable ? before.runnable_since : Now();
  thread.ran_before = was_runnable ? before.ran_before : schedule.ran;
  const uint64_t watched =
      absl::ToInt64Nanoseconds(Now() - thread.runnable_since);
  const bool is_starved_now =
      watched > kLeastQueued && schedule.ran == thread.ran_before;
  thread.is_starved =
      schedule.queued > kLeastQueued &&
      schedule.queued >
          schedule.ran * (is_starved_now ? kFarLonger / 2 : kFarLonger);
}

// The state is '?' if it has ended.
Thread SampleThread(const Thread& before, EngineLink* engine) {
  constexpr uint64_t kTraceOfWork = 2;  // Ticks.
  const TaskStat stat = ReadTaskStat(before.id).value_or(TaskStat());
  Thread thread = {.id = before.id,
                   .name = stat.comm,
                   .state = stat.state,
                   .has_worked = stat.user_ticks > kTraceOfWork};
  if (absl::StrContains("SDT", thread.state)) ReadBlockedCall(thread, engine);
  if (thread.state == 'R') ReadStarvation(thread, before);
  return thread;
}

}  // namespace

Sample TakeSample(const Process& process, EngineLink* engine,
                  const TimeLimit& limit) {
  Sample sample;
  sample.may_signal = kill(process.pid, 0) == 0 || errno != EPERM;
  const std::optional<TaskStatus> status = ReadTaskStatus(process.pid);
  if (!status) return sample;
  sample.status = *status;
  const AsOwner owner(*status);
  sample.threads.push_back(SampleThread({process.pid}, engine));
  uint64_t& blocked = sample.status.blocked.bits;
  sample.has_all_threads = process.threads <= 1;
  if (sample.has_all_threads) return sample;
  for (const pid_t id : ListNumbers(ProcPath(process.pid, "task"))) {
    if (!limit.Allows()) {
      blocked = 0;  // Another thread may take the signal.
      return sample;
    }
    if (id == process.pid) continue;
    sample.threads.push_back(SampleThread({id}, engine));
    if (blocked != 0) blocked &= ReadStatus(id).value_or(*status).blocked.bits;
  }
  sample.has_all_threads = true;
  return sample;
}

bool SampleAgain(Sample& sample, EngineLink* engine, const TimeLimit& limit) {
  bool any_left = false;
  for (Thread& thread : sample.threads) {
    if (!IsInPassingState(thread) || !limit.Allows()) continue;
    const AsOwner owner(sample.status);
    thread = SampleThread(thread, engine);
    any_left |= IsInPassingState(thread);
  }
  return any_left;
}

std::optional<uint64_t> CountSleeps(const Sample& sample, EngineLink* engine) {
  const AsOwner owner(sample.status);
  uint64_t sleeps = 0;
  for (const Thread& thread : sample.threads) {
    // A runtime's own threads wake by the clock.
    if (thread.activity() == Activity::kFutex) continue;
    // In this order, an unchanged count proves that it has slept throughout.
    const Thread now = SampleThread(thread, engine);
    const std::optional<TaskStatus> status = ReadTaskStatus(thread.id);
    if (!status || now.state != thread.state ||
        now.activity() != thread.activity()) {
      return std::nullopt;
    }
    sleeps += status->sleeps;
  }
  return sleeps;
}

std::optional<Process> FindVforkChild(pid_t thread) {
  const std::vector<pid_t> children =
      ParsePids(ReadProcFile(thread, absl::StrCat("task/", thread, "/children"))
                    .value_or(""));
  if (children.empty()) return std::nullopt;
  std::optional<Process> youngest = ReadProcess(children.back());
  if (!youngest || !youngest->forked_without_exec) return std::nullopt;
  return youngest;
}

std::string ReadTitle(const Process& process) {
  constexpr size_t kMostBytes = 256 << 10;  // A JVM's class path can be long.
  // The read needs a lock that a process in state D may hold for ever.
  if (process.state == 'D') return "";
  const auto kind_of = [&process](absl::string_view path) {
    const AsOwner owner(ReadTaskStatus(process.pid).value_or(TaskStatus()));
    const char* start = absl::StartsWith(path, "/") ? "root" : "cwd/";
    struct stat file {};
    stat(ProcPath(process.pid, absl::StrCat(start, path)).c_str(), &file);
    if (!S_ISREG(file.st_mode)) return FileKind::kNone;
    return (file.st_mode & S_IXUSR) != 0 ? FileKind::kExecutable
                                         : FileKind::kPlain;
  };
  return FindTitle(process.comm,
                   ReadStartOf(ProcPath(process.pid, "cmdline"), kMostBytes),
                   kind_of);
}

absl::Duration AgeOf(const Process& process) {
  return absl::Milliseconds(10) *
         static_cast<int64_t>(BootTicks() - process.start_ticks);
}

Runtime FindRuntime(pid_t pid, const Sample& sample) {
  const std::string path = ReadLink(ProcPath(pid, "exe"));
  const absl::string_view name = &path[path.rfind('/') + 1];
  if (name == "java") return Runtime::kJvm;
  if (IsOneOf(name, "node nodejs")) return Runtime::kNode;
  if (absl::StartsWith(name, "python") || absl::StartsWith(name, "pypy"))
    return Runtime::kPython;
  if (absl::StartsWith(name, "ruby")) return Runtime::kRuby;
  if (IsOneOf(name, "sh ash bash dash ksh mksh zsh busybox"))
    return Runtime::kShell;
  // Go installs handlers even for the signals that other programs leave alone.
  constexpr uint64_t kOnlyGoCatches =
      SignalSet().Add(SIGURG).Add(SIGTRAP).Add(SIGXCPU).Add(SIGIO).bits;
  return (sample.status.caught.bits & kOnlyGoCatches) == kOnlyGoCatches &&
                 sample.threads.size() > 2
             ? Runtime::kGo
             : Runtime::kOther;
}

}  // namespace foster
