#include "reaper/signal/process_table.h"

#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "reaper/identity/borrowed_identity.h"
#include "reaper/os/files.h"
#include "reaper/proc/proc_fs.h"

namespace foster {
namespace {

// Docker's root lacks CAP_SYS_PTRACE, so it reads some files of another user's
// process only with that user's ids.
Identity OwnerOf(const Disposition& process) {
  if (process.uid == geteuid() && process.gid == getegid()) return {};
  return {.account = Account{.uid = process.uid, .gid = process.gid}};
}

// Without CAP_KILL, only a process's own user may signal it. foster's real uid
// stays, so one call reaches both users' members of a group.
int SendAs(uid_t user, absl::FunctionRef<int()> send) {
  const BorrowedIdentity borrowed(
      {.account = Account{.uid = user, .gid = getegid()}},
      BorrowedIdentity::Extent::kSocketPeers);
  return send();
}

int SendAsOwnerIfRefused(pid_t pid, absl::FunctionRef<int()> send) {
  if (const int error = send(); error != EPERM) return error;
  const std::optional<Disposition> target = ReadStatus(pid);
  return target ? SendAs(target->uid, send) : EPERM;
}

bool IsNameOfShell(absl::string_view name) {
  constexpr absl::string_view kShells[] = {"sh",    "dash", "bash", "ash",
                                           "zsh",   "mksh", "lksh", "ksh",
                                           "ksh93", "make", "gmake"};
  return absl::c_linear_search(kShells, name);
}

// The name of a shell that runs a script is the script's. `cmdline` would tell,
// but to read it can block, so the program's file does.
bool IsShell(const Process& process, const Disposition& disposition) {
  if (IsNameOfShell(process.comm)) return true;
  const std::string path = ReadLink(ProcPath(process.pid, "exe"));
  const absl::string_view program = absl::StripSuffix(
      absl::string_view(path).substr(path.rfind('/') + 1), " (deleted)");
  // BusyBox is many programs, and its shell always catches CHLD.
  return program == "busybox" ? disposition.caught.Has(SIGCHLD)
                              : IsNameOfShell(program);
}

// A privileged job can mount a FIFO over a file of its own in /proc.
std::string ReadAtOnce(pid_t pid, absl::string_view name) {
  const Fd file = Open(ProcPath(pid, name), O_RDONLY | O_NONBLOCK);
  std::string text;
  ReadAll(file.get(), 1024, text);
  return text;
}

void ReadWait(pid_t pid, Conduct& conduct) {
  const std::string place = ReadAtOnce(pid, "wchan");
  conduct.waits_for_child = place == "do_wait";
  conduct.waits_for_signal = absl::StrContains(place, "sigtimedwait");
  if (place.size() > 1) return;
  // Some kernels, such as 5.10 on x86-64, show only the system call.
  const std::string call = ReadAtOnce(pid, "syscall");
  int number = -1;
  ReadNumber(absl::string_view(call).substr(0, call.find(' ')), number);
  conduct.waits_for_child = number == SYS_wait4 || number == SYS_waitid;
  conduct.waits_for_signal = number == SYS_rt_sigtimedwait;
}

std::string InputPipeOf(pid_t pid) {
  std::string input = ReadLink(ProcPath(pid, "fd/0"));
  return absl::StartsWith(input, "pipe:") ? input : "";
}

}  // namespace

std::optional<Process> ProcessTable::ReadAgain(const Process& known) {
  std::optional<Process> now = Read(known.pid);
  if (now && (now->IsZombie() || now->start_ticks > known.start_ticks))
    now.reset();
  return now;
}

int KernelProcessTable::Kill(pid_t target, int signal) {
  const auto send = [=] { return kill(target, signal) == 0 ? 0 : errno; };
  // A signal to a group does not fail if only some members are refused.
  const bool as_job = job_user_ && !Privileges::Current().Has(CAP_KILL);
  return SendAsOwnerIfRefused(std::abs(target), [&] {
    return as_job && geteuid() == getuid() ? SendAs(*job_user_, send) : send();
  });
}

// An open /proc/PID stands for one process, whatever becomes of its number.
int KernelProcessTable::KillDescendant(const Process& process, int signal) {
  const Fd handle = Open(ProcPath(process.pid, ""), O_RDONLY | O_DIRECTORY);
  if (!ReadAgain(process)) return ESRCH;
  return SendAsOwnerIfRefused(process.pid, [&] {
    return syscall(SYS_pidfd_send_signal, handle.get(), signal, nullptr, 0) == 0
               ? 0
               : errno;
  });
}

bool KernelProcessTable::CanKillDescendants() {
  return syscall(SYS_pidfd_send_signal, -1, 0, nullptr, 0) != 0 &&
         errno == EBADF;
}

std::optional<std::vector<pid_t>> KernelProcessTable::ListChildren() {
  if (lister_) return lister_();
  return own_children_.List();
}

void KernelProcessTable::WatchLeader(pid_t pid) {
  if (!ListChildren()) return;
  leader_ = pid;
  leaders_threads_ = Open(ProcPath(pid, "task"), O_PATH);
  leaders_children_ = OpenAt(leaders_threads_, absl::StrCat(pid, "/children"),
                             O_RDONLY | O_NONBLOCK);
}

// Each thread has its own list, and adds a link to the two of any directory.
bool KernelProcessTable::IsChildless(pid_t pid) {
  char digit = 0;
  return pid == leader_ && FactsOf(leaders_threads_).st_nlink == 3 &&
         pread(leaders_children_.get(), &digit, 1, 0) == 0;
}

std::vector<pid_t> KernelProcessTable::ChildrenOf(const Process& parent) {
  return ListChildrenOf(parent, TimeLimit::Short());
}

std::optional<std::vector<pid_t>> KernelProcessTable::MembersOf(pid_t group) {
  std::vector<pid_t> pids = {group};
  if (IsChildless(group) && ListChildren() == pids && getpgid(group) == group)
    return pids;
  pids.clear();
  const TimeLimit limit = TimeLimit::Short();
  // To list /proc costs less than a walk, unless it shows a whole machine.
  if (IsInitOfNamespace() && ProcIsOurs()) {
    pids = ListFirstNumbers("/proc", SIZE_MAX, limit);
    if (pids.empty() || !limit.Allows()) return std::nullopt;
  } else {
    const std::optional<std::vector<pid_t>> children = ListChildren();
    if (!children) return std::nullopt;
    const Snapshot job = TakeSnapshot(*children, limit);
    if (!job.complete) return std::nullopt;
    for (const Process& process : job.processes) pids.push_back(process.pid);
  }
  std::erase_if(pids, [group](pid_t pid) { return getpgid(pid) != group; });
  return pids;
}

std::optional<Process> KernelProcessTable::Read(pid_t pid) {
  return ReadProcess(pid);
}

std::optional<Disposition> KernelProcessTable::ReadDisposition(pid_t pid) {
  const std::string text = ReadProcFile(pid, "status").value_or("");
  // gVisor shows no signal masks, which must not read as "no handlers".
  return FindField(text, "SigCgt:") ? ParseStatus(text) : std::nullopt;
}

Conduct KernelProcessTable::ReadConduct(const Process& process,
                                        const Disposition& disposition) {
  const BorrowedIdentity borrowed(OwnerOf(disposition));
  Conduct conduct = {.is_shell = IsShell(process, disposition),
                     .input_pipe = InputPipeOf(process.pid)};
  if (!conduct.is_shell && process.threads == 1 && process.state == 'S')
    ReadWait(process.pid, conduct);
  return conduct;
}

std::string KernelProcessTable::CountWrites(pid_t pid,
                                            const Disposition& disposition) {
  const BorrowedIdentity borrowed(OwnerOf(disposition));
  const std::string counts = ReadAtOnce(pid, "io");
  return std::string(FindField(counts, "syscw:").value_or(""));
}

std::string KernelProcessTable::OwnInputPipe() { return InputPipeOf(getpid()); }

}  // namespace foster
