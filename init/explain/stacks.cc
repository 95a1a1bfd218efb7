#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "absl/algorithm/container.h"
#include "absl/strings/str_join.h"
#include "config/text/printable.h"
#include "init/explain/answer.h"
#include "init/explain/causes/explanation.h"
#include "init/explain/causes/holdup.h"
#include "reaper/identity/identity.h"
#include "reaper/os/files.h"
#include "reaper/os/privileges.h"
#include "reaper/proc/proc_fs.h"

namespace foster {
namespace {

constexpr size_t kMostAsked = 4;
constexpr size_t kMostStackBytes = 1 << 20;
constexpr absl::Duration kTimeToFindTargets = absl::Seconds(2);
constexpr absl::Duration kTimeForJcmd = absl::Seconds(8);
constexpr absl::Duration kTimeToPrint = absl::Seconds(3);
// A runner such as `go test` prints a child's output when the child has ended.
constexpr absl::Duration kTimeToPassOn = absl::Seconds(1);

struct StackTarget {
  enum class Place { kEndOfChain, kOnChain, kOffChain };
  const Finding* finding;
  Place place;
  size_t lookalikes;
};

// The end of the chain comes first, and then those who wait for it.
std::vector<StackTarget> ChooseTargets(const Explanation& explanation) {
  using Place = StackTarget::Place;
  const WaitGraph graph(explanation);
  const Holdup holdup = FindHoldup(graph, explanation.signal);
  std::vector<Place> places(graph.size(), Place::kOffChain);
  std::vector<size_t> ends = holdup.ends;
  ends.push_back(holdup.node.value_or(holdup.last_waiter));
  for (const size_t end : ends) {
    for (auto above = graph.parent(end); above; above = graph.parent(*above))
      places[*above] = Place::kOnChain;
  }
  for (const size_t end : ends) {
    if (places[end] == Place::kOffChain) places[end] = Place::kEndOfChain;
  }
  // A worker that is in a test differs from the idle ones, if only in that its
  // output is being captured.
  std::vector<std::string> kinds;
  std::vector<StackTarget> targets;
  for (size_t node = 0; node < graph.size(); ++node) {
    const Finding& one = graph[node];
    // `go test` catches QUIT, and prints nothing.
    const bool has_stacks =
        one.runtime == Runtime::kPython || one.runtime == Runtime::kJvm ||
        (one.runtime == Runtime::kGo && one.process.comm != "go");
    // A server beside the tests is owed an orderly stop.
    const bool is_spared = places[node] == Place::kOffChain &&
                           one.runtime != Runtime::kJvm &&
                           absl::c_any_of(one.waits, [&one](const Wait& wait) {
                             return wait.endpoint != Endpoint::kNone ||
                                    wait.IsHeldBy(one.process.ppid);
                           });
    if (!has_stacks || is_spared) continue;
    const AsOwner owner(ReadTaskStatus(one.process.pid).value_or(TaskStatus()));
    kinds.push_back(absl::StrCat(one.process.ppid, " ", one.process.threads,
                                 " ", one.causes.bits(),
                                 ReadLink(ProcPath(one.process.pid, "fd/2"))));
    targets.push_back({&one, places[node]});
  }
  for (size_t i = 0; i < targets.size(); ++i)
    targets[i].lookalikes = absl::c_count(kinds, kinds[i]);
  return targets;
}

bool StillLives(const Process& process) {
  const std::optional<Process> now = ReadProcess(process.pid);
  return now && now->start_ticks == process.start_ticks && !now->IsZombie();
}

class StackRequests {
 public:
  explicit StackRequests(const Question& question) : question_(question) {}

  void Run(const Explanation& explanation) {
    std::vector<StackTarget> targets = ChooseTargets(explanation);
    const Process& first = explanation.findings[0].process;
    size_t asked = 0;
    while (asked < kMostAsked && !targets.empty() &&
           Now() < question_.deadline) {
      // Of equals, the one that is deepest in the tree is first.
      const auto next = absl::c_min_element(
          targets, [](const StackTarget& a, const StackTarget& b) {
            return std::tie(a.place, a.lookalikes, b.finding) <
                   std::tie(b.place, b.lookalikes, a.finding);
          });
      asked += Ask(*next) ? 1 : 0;
      targets.erase(next);
    }
    if (!targets.empty())
      Say(absl::StrCat("not asking ", targets.size(), " more"));
    Await([&] { return !StillLives(first); }, passed_on_by_);
  }

 private:
  void Say(const std::string& text) const { question_.engine->Log(text); }

  absl::Time Within(absl::Duration time) const {
    return std::min(Now() + time, question_.deadline);
  }

  static bool Await(absl::FunctionRef<bool()> holds, absl::Time deadline) {
    while (!holds()) {
      if (Now() >= deadline) return false;
      usleep(5000);
    }
    return true;
  }

  // Returns false if there was nothing to ask.
  bool Ask(const StackTarget& target) {
    const Finding& finding = *target.finding;
    const Process& process = finding.process;
    const bool may_be_released = target.place == StackTarget::Place::kOnChain &&
                                 passed_on_by_ != absl::InfinitePast();
    if (may_be_released)
      Await([&] { return !StillLives(process); }, passed_on_by_);
    const Sample now =
        TakeSample({.pid = process.pid}, question_.engine, TimeLimit::Short());
    // One that has gone on to other work would show the wrong line.
    if (!StillLives(process) || now.threads.empty() ||
        (may_be_released && now.threads[0].activity() != finding.activity))
      return false;
    const std::string label =
        ProcessLabel({process.pid, process.comm, finding.title});
    if (finding.runtime == Runtime::kJvm &&
        AskThroughJcmd(process, now.status, label))
      return true;
    const int signal = finding.runtime == Runtime::kPython ? SIGABRT : SIGQUIT;
    if (!now.status.caught.Has(signal)) {
      Say(absl::StrCat(label, " has no handler for ", SignalName(signal),
                       ", so it cannot show its stacks"));
      return false;
    }
    Say(absl::StrCat("asking ", label, " for its stacks, with ",
                     SignalName(signal)));
    const Fd captured = OpenCapturedErrors(process.pid, now.status);
    if (!Signal(process, now.status, signal)) {
      Say(label + " could not be signalled");
    } else if (finding.runtime == Runtime::kJvm) {
      // It lives on, and nothing shows when it has finished.
      Await([] { return false; }, Within(kTimeToPassOn));
    } else if (Await([&] { return !StillLives(process); },
                     Within(kTimeToPrint))) {
      passed_on_by_ = Within(kTimeToPassOn);
    } else {
      Say(label + " has not answered in time");
    }
    LogRestOf(captured);
    return true;
  }

  // Runs `act` in a child that has the user of `target`, and no capability that
  // it lacks, and of the descriptors only `kept`. Returns whether that has
  // succeeded within `time`.
  bool RunAs(const TaskStatus& target, absl::Duration time, int kept,
             absl::FunctionRef<bool()> act) const {
    Identity identity = {
        .capabilities = target.capabilities & Privileges::Current().permitted,
        .no_new_privileges = true};
    if (target.euid != geteuid() || target.egid != getegid())
      identity.account = Account{.uid = target.euid, .gid = target.egid};
    const pid_t helper = getpid();
    const pid_t child = fork();
    if (child == 0) {
      CloseOwnedDescriptorsExcept({kept});
      const bool is_set_up = AssumeIdentity(identity).ok() &&
                             prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0) == 0 &&
                             getppid() == helper;
      _exit(is_set_up && act() ? 0 : 1);
    }
    int status = -1;
    const auto has_ended = [&] {
      return waitpid(child, &status, WNOHANG) != 0;
    };
    if (child > 0 && !Await(has_ended, Within(time))) {
      kill(child, SIGKILL);
      Await(has_ended, Now() + kTimeToPassOn);
    }
    return status == 0;
  }

  // Only its own user may lower its limit, unless foster has CAP_SYS_RESOURCE.
  bool Signal(const Process& process, const TaskStatus& status,
              int signal) const {
    return RunAs(status, kTimeToPrint, -1, [&] {
      // An open /proc/PID stands for one process, whatever becomes of its
      // number.
      const Fd handle = Open(ProcPath(process.pid, ""), O_RDONLY | O_DIRECTORY);
      if (!StillLives(process)) return false;
      // Unlike 0, a limit of 1 also keeps a core from a program in
      // core_pattern.
      constexpr rlimit kNoCore = {1, 1};
      prlimit(process.pid, RLIMIT_CORE, &kNoCore, nullptr);
      return syscall(SYS_pidfd_send_signal, handle.get(), signal, nullptr, 0) ==
             0;
    });
  }

  // Surefire swallows what QUIT makes a JVM print, so this comes first.
  bool AskThroughJcmd(const Process& process, const TaskStatus& status,
                      const std::string& label) const {
    const std::string jcmd = FindJcmd(process.pid, status);
    const Fd output(memfd_create("stacks", MFD_CLOEXEC));
    if (jcmd.empty() || !output) return false;
    Say(absl::StrCat("asking ", label, " for its stacks, with jcmd"));
    const std::string pid = absl::StrCat(process.pid);
    const bool has_answered = RunAs(status, kTimeForJcmd, output.get(), [&] {
      constexpr rlimit kOutputLimit = {kMostStackBytes, kMostStackBytes};
      setrlimit(RLIMIT_FSIZE, &kOutputLimit);
      for (const int fd : {STDOUT_FILENO, STDERR_FILENO})
        dup2(output.get(), fd);
      // The job's JAVA_TOOL_OPTIONS could load an agent, or take a port.
      const char* const no_variables[] = {nullptr};
      return StillLives(process) &&
             execle(jcmd.c_str(), "jcmd", pid.c_str(), "Thread.print", nullptr,
                    no_variables) == 0;
    });
    lseek(output.get(), 0, SEEK_SET);
    LogRestOf(output);
    if (!has_answered) Say("jcmd got no answer from " + label);
    return has_answered;
  }

  static std::string FindJcmd(pid_t pid, const TaskStatus& status) {
    const AsOwner owner(status);
    // From another root, the same path would mean another file.
    if (ReadLink(ProcPath(pid, "root")) != "/" ||
        ReadLink(ProcPath(pid, "ns/mnt")) != ReadLink("/proc/self/ns/mnt"))
      return "";
    const std::string java = ReadLink(ProcPath(pid, "exe"));
    // Java 8 runs from jre/bin.
    for (const char* place : {"/jcmd", "/../../bin/jcmd"}) {
      std::string path = java.substr(0, java.rfind('/')) + place;
      if (access(path.c_str(), X_OK) == 0) return path;
    }
    return "";
  }

  // Test runners capture stderr in a file with no name, where stacks would be
  // lost. This opens such a file at its end.
  static Fd OpenCapturedErrors(pid_t pid, const TaskStatus& status) {
    const AsOwner owner(status);
    const Fd place = Open(ProcPath(pid, "fd/2"), O_PATH);
    const struct stat facts = FactsOf(place);
    if (!S_ISREG(facts.st_mode) || facts.st_nlink > 0) return {};
    Fd file = Open(absl::StrCat("/proc/self/fd/", place.get()), O_RDONLY);
    lseek(file.get(), 0, SEEK_END);
    return file;
  }

  // In parts, each of which fits the queue of the log.
  void LogRestOf(const Fd& file) const {
    constexpr size_t kPartBytes = 8 << 10;
    std::string text;
    ReadAll(file.get(), kMostStackBytes, text);
    std::string part;
    for (const absl::string_view line : SplitAt(text, '\n')) {
      absl::StrAppend(
          &part,
          Printable(absl::StrJoin(SplitAt(line.substr(0, kPartBytes / 4), '\t'),
                                  "    ")),
          "\n");
      if (part.size() < kPartBytes) continue;
      Say(std::exchange(part, ""));
      usleep(5000);
    }
    if (part.size() > 1) Say(part);
  }

  const Question& question_;
  // Set once a target has ended.
  absl::Time passed_on_by_ = absl::InfinitePast();
};

}  // namespace

void AskForStacks(const Question& question) {
  Question look = question;
  look.deadline = std::min(question.deadline, Now() + kTimeToFindTargets);
  const Explanation explanation = Explain(look);
  if (!explanation.findings.empty()) StackRequests(question).Run(explanation);
}

}  // namespace foster
