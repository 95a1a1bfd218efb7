// Hands stdio to a job's user. Opening /dev/stdout checks the owner of the
// pipe or terminal behind it, and the container runtime made that as root.
#pragma once

#include <sys/types.h>

#include <vector>

namespace foster {

// These change only anonymous pipes and terminals, and only where it may.
void HandStreamTo(int fd, uid_t user);
void HandStdioTo(uid_t user);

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
