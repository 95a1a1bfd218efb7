#include "init/explain/proc/task_files.h"

#include <linux/capability.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>

#include "reaper/os/files.h"
#include "reaper/os/privileges.h"
#include "reaper/proc/proc_fs.h"

namespace foster {
namespace {

bool WasRefused() { return errno == EPERM || errno == EACCES; }

void SwitchFilesystemIds(uid_t user, gid_t group) {
  const pid_t parent = getppid();
  int death_signal = 0;
  prctl(PR_GET_PDEATHSIG, &death_signal, 0, 0, 0);
  const Privileges privileges = Privileges::Current();
  setfsgid(group);
  setfsuid(user);
  // The kernel has dropped some capabilities, and reset these two settings.
  privileges.Apply();
  prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
  prctl(PR_SET_PDEATHSIG, death_signal, 0, 0, 0);
  if (getppid() != parent) kill(getpid(), death_signal);
}

}  // namespace

std::optional<TaskStat> ReadTaskStat(pid_t id) {
  return ParseTaskStat(
      ReadProcFile(id, absl::StrCat("task/", id, "/stat")).value_or(""));
}

std::optional<TaskStatus> ReadTaskStatus(pid_t id) {
  return ParseTaskStatus(ReadProcFile(id, "status").value_or(""));
}

std::string ReadStartOf(const std::string& path, size_t limit) {
  std::string text;
  if (const Fd file = Open(path, O_RDONLY)) ReadAll(file.get(), limit, text);
  return text;
}

std::optional<std::string> ReadCallText(pid_t id, EngineLink* engine) {
  std::string text;
  const Fd file = Open(ProcPath(id, "syscall"), O_RDONLY);
  if (file && ReadAll(file.get(), SIZE_MAX, text)) return text;
  if (errno == ENOENT || errno == ESRCH) return "";
  if (engine != nullptr && WasRefused()) text = engine->ReadSystemCall(id);
  if (text.empty()) return std::nullopt;
  return text;
}

std::string ReadMemory(pid_t pid, uint64_t address, size_t size,
                       EngineLink* engine) {
  Fd memory = Open(ProcPath(pid, "mem"), O_RDONLY);
  if (!memory && engine != nullptr && WasRefused()) {
    memory = engine->OpenMemory(pid);
  }
  std::string bytes(size, '\0');
  const ssize_t count =
      pread(memory.get(), bytes.data(), size, static_cast<off_t>(address));
  bytes.resize(std::max<ssize_t>(count, 0));
  return bytes;
}

bool KernelHasOtherCallNumbers() {
  // The file shows the very call that reads it.
  static const int own_read =
      ParseSystemCall(ReadStartOf("/proc/self/syscall", SIZE_MAX))
          .value_or(SystemCall{SYS_read})
          .number;
  return own_read != SYS_read;
}

// An id of -1 changes nothing, and so reads the current one.
AsOwner::AsOwner(const TaskStatus& status)
    : user_(setfsuid(-1)), group_(setfsgid(-1)) {
  if (status.euid == user_ && status.egid == group_) return;
  const Privileges own = Privileges::Current();
  switched_ = own.Has(CAP_SETUID) && !own.Has(CAP_SYS_PTRACE);
  if (switched_) SwitchFilesystemIds(status.euid, status.egid);
}

AsOwner::~AsOwner() {
  if (switched_) SwitchFilesystemIds(user_, group_);
}

}  // namespace foster
