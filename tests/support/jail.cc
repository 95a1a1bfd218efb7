#include "tests/support/jail.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "reaper/os/files.h"
#include "reaper/os/signal_inbox.h"
#include "tests/support/census.h"

namespace foster {
namespace {

void Must(bool worked, const char* what) {
  if (worked) return;
  perror(what);
  _exit(98);
}

pid_t ForkIntoNamespaces() {
  const uid_t uid = geteuid();
  const gid_t gid = getegid();
  const int flags =
      CLONE_NEWPID | CLONE_NEWNS | (uid == 0 ? 0 : CLONE_NEWUSER) | SIGCHLD;
  const auto pid = static_cast<pid_t>(syscall(SYS_clone, flags, 0, 0, 0, 0));
  if (pid != 0) return pid;
  if (uid != 0) {
    Must(
        WriteFile("/proc/self/setgroups", "deny").ok() &&
            WriteFile("/proc/self/uid_map", absl::StrCat("0 ", uid, " 1"))
                .ok() &&
            WriteFile("/proc/self/gid_map", absl::StrCat("0 ", gid, " 1")).ok(),
        "user namespace");
  }
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  Must(mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0,
       "private mounts");
  return 0;
}

void MountProc(ProcMount kind) {
  if (kind == ProcMount::kForeign) return;
  const char* type = kind == ProcMount::kOwn ? "proc" : "tmpfs";
  Must(mount(type, "/proc", type, 0, nullptr) == 0, "/proc");
}

void EnterPrivateNetwork() {
  Must(unshare(CLONE_NEWNET) == 0, "network namespace");
  ifreq loopback{};
  strcpy(loopback.ifr_name, "lo");
  loopback.ifr_flags = IFF_UP;
  const Fd any(socket(AF_INET, SOCK_DGRAM, 0));
  Must(ioctl(any.get(), SIOCSIFFLAGS, &loopback) == 0, "loopback");
}

// Other users may not be able to reach the build directory.
void Expose(const std::string& program, const std::string& path) {
  Open(path, O_RDONLY | O_CREAT);
  Must(mount(program.c_str(), path.c_str(), nullptr, MS_BIND, nullptr) == 0,
       "bind");
}

[[noreturn]] void StandInForInit(pid_t program, int status_fd) {
  dup2(status_fd, STDIN_FILENO);
  for (int fd = 1; fd < 1024; ++fd) close(fd);
  int status = 0;
  while (wait(&status) != program) {
  }
  Must(write(STDIN_FILENO, &status, sizeof status) == sizeof status, "status");
  signal(SIGCHLD, SIG_IGN);
  while (wait(nullptr) > 0 || errno != ECHILD) {
  }
  for (;;) pause();
}

// $FOSTER_TEST_SECCOMP turns the host into an old kernel, or an old Docker.
void ImitatePoorHost() {
  const absl::string_view error =
      absl::NullSafeStringView(getenv("FOSTER_TEST_SECCOMP"));
  if (error.empty()) return;
  RefuseSystemCalls({SYS_clone3, SYS_pidfd_open, SYS_pidfd_send_signal,
                     SYS_pidfd_getfd, SYS_close_range},
                    error == "EPERM" ? EPERM : ENOSYS);
}

[[noreturn]] void Become(const Words& argv, const JailOptions& options,
                         const TempDirectory& home,
                         const JailDescriptors& descriptors) {
  std::vector<int> lifted;
  for (const int fd : descriptors) lifted.push_back(fcntl(fd, F_DUPFD, 100));
  for (size_t fd = 0; fd < lifted.size(); ++fd) {
    lifted[fd] < 0 ? close(static_cast<int>(fd))
                   : dup2(lifted[fd], static_cast<int>(fd));
  }
  for (auto fd = static_cast<int>(lifted.size()); fd < 1024; ++fd) close(fd);
  setsid();
  if (options.terminal)
    Must(ioctl(STDIN_FILENO, TIOCSCTTY, 0) == 0, "terminal");
  Must(chdir(home.path().c_str()) == 0, "chdir");
  for (int signal = 1; signal <= kLastSignal; ++signal)
    RestoreDefaultAction(signal);
  SetSignalMask({});
  if (!options.needs_pidfds) ImitatePoorHost();

  clearenv();
  setenv("PATH", (home / "bin:/usr/bin:/bin:/usr/sbin").c_str(), 1);
  // The leak check needs to trace, and foster's exit is its clean-up.
  setenv("ASAN_OPTIONS", "detect_leaks=0", 1);
  for (const std::string& entry : options.environment)
    putenv(const_cast<char*>(entry.c_str()));
  if (options.before_exec) options.before_exec();
  const std::vector<char*> words = PointersTo(argv);
  execvp(words[0], words.data());
  Must(false, words[0]);
  abort();
}

}  // namespace

std::vector<char*> PointersTo(const Words& argv) {
  std::vector<char*> words;
  for (const std::string& word : argv)
    words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  return words;
}

bool CanMakeNamespaces() {
  static const bool can = [] {
    const pid_t pid = ForkIntoNamespaces();
    if (pid == 0) {
      MountProc(ProcMount::kOwn);
      _exit(0);
    }
    int status = -1;
    return pid > 0 && waitpid(pid, &status, 0) == pid && status == 0;
  }();
  return can;
}

pid_t StartInJail(const Words& argv, const JailOptions& options,
                  const TempDirectory& home, const JailDescriptors& descriptors,
                  int status_fd) {
  const pid_t first = ForkIntoNamespaces();
  if (first != 0) return first;
  MountProc(options.proc);
  if (options.private_network) EnterPrivateNetwork();
  mkdir((home / "bin").c_str(), 0755);
  Expose(FosterBinary(), home / "bin/foster");
  Expose(VICTIM_BINARY, home / "bin/victim");
  if (options.mode == Mode::kSubreaper) {
    prctl(PR_SET_NAME, "stand-in");
    if (const pid_t program = fork(); program != 0)
      StandInForInit(program, status_fd);
  } else if (status_fd >= 0) {
    LastCallTrap::Set(status_fd);
  }
  Become(argv, options, home, descriptors);
}

void RefuseSystemCalls(const std::vector<int>& numbers, int error) {
  std::vector<sock_filter> program = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr))};
  for (const uint32_t number : numbers) {
    program.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1));
    program.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error));
  }
  program.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
  const sock_fprog filter = {static_cast<uint16_t>(program.size()),
                             program.data()};
  Must(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0, "seccomp");
}

}  // namespace foster
