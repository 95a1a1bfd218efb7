// How jobs share foster's stdout and stderr without spoiling them for another.
#pragma once

#include <string>
#include <vector>

#include "reaper/job_spec.h"
#include "reaper/os/fd.h"

namespace foster {

// 1 or 2 if `path` is that stream of the process `foster`, and otherwise 0.
int StreamNamedBy(const std::string& path, pid_t foster);

// A new, blocking open file for the pipe or terminal `fd`, if it can have one.
Fd OpenAgain(int fd);

// Whether the job can write straight to the stream `fd` beside other jobs.
bool CanShare(int fd, const JobSpec& spec);

// Opening /dev/stdout checks the owner of what is behind it, which the runtime
// made as root. This changes only anonymous pipes and terminals, where it may.
void LetUserOpen(int fd, uid_t user);

// Gives foster's terminal back to its owner at the end of the scope.
class TerminalOwnerGuard {
 public:
  TerminalOwnerGuard();
  TerminalOwnerGuard(const TerminalOwnerGuard&) = delete;
  TerminalOwnerGuard& operator=(const TerminalOwnerGuard&) = delete;
  ~TerminalOwnerGuard();

 private:
  struct Owner {
    int fd;
    uid_t user;
  };
  std::vector<Owner> owners_;
};

}  // namespace foster
