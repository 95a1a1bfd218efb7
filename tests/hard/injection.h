// Faults that are put into a running foster from outside.
#pragma once

#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "absl/strings/str_cat.h"
#include "reaper/proc/proc_fs.h"
#include "tests/support/foster_test.h"

namespace foster {

// Makes one kind of system call fail or stall in a running process, for a
// scope.
class Injection {
 public:
  Injection(pid_t target, const std::string& calls, const std::string& effect)
      : target_(target) {
    const std::string inject = absl::StrCat("inject=", calls, ":", effect);
    const std::string pid = std::to_string(target);
    tracer_ = fork();
    if (tracer_ == 0) {
      execlp("strace", "strace", "-qq", "-o", "/dev/null", "-e", inject.c_str(),
             "-p", pid.c_str(), nullptr);
      _exit(127);
    }
    // The two hand over at every system call. On a busy machine each of those
    // would wait its turn, and make the target late.
    for (const pid_t process : {target, tracer_})
      setpriority(PRIO_PROCESS, process, PRIO_MIN);
    // Once strace waits, it has the target's next call in hand.
    EXPECT_TRUE(Eventually([this] {
      return Tracer() == std::to_string(tracer_) &&
             Slurp(ProcPath(tracer_, "wchan")) == "do_wait" &&
             ReadProcess(target_).value_or(Process()).state == 'S';
    }));
  }
  ~Injection() {
    kill(tracer_, SIGKILL);
    waitpid(tracer_, nullptr, 0);
  }

 private:
  std::string Tracer() const {
    return std::string(
        FindField(Slurp(ProcPath(target_, "status")), "TracerPid:")
            .value_or(""));
  }

  pid_t target_;
  pid_t tracer_;
};

#define SKIP_UNLESS_STRACE() \
  SKIP_UNLESS(IsRoot() && HasProgram("strace"), "it needs root and strace")

// Holds a process where it is, for a scope. Its parent does not see that, and
// cannot reap it meanwhile.
class Hold {
 public:
  explicit Hold(pid_t pid) : pid_(pid) {
    EXPECT_EQ(ptrace(PTRACE_SEIZE, pid, 0, 0), 0);
    ptrace(PTRACE_INTERRUPT, pid, 0, 0);
    waitpid(pid, nullptr, __WALL);
  }
  ~Hold() {
    if (ptrace(PTRACE_DETACH, pid_, 0, 0) != 0) waitpid(pid_, nullptr, __WALL);
  }

 private:
  pid_t pid_;
};

}  // namespace foster
