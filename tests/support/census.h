// Who is in a PID namespace, found with none of foster's own code.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "reaper/os/fd.h"

namespace foster {

struct SeenProcess {
  pid_t pid = 0;        // As the test sees it.
  pid_t inner_pid = 0;  // As foster does.
  pid_t parent = 0;
  std::string comm;
  char state = '?';
};

void PrintTo(const SeenProcess& process, std::ostream* out);

// What follows `name` and its colon in /proc/PID/status, or "".
std::string StatusLine(pid_t pid, const std::string& name);

class Census {
 public:
  // Of the namespace that `member` is in.
  explicit Census(pid_t member);

  // It asks each process of the machine for its namespace, and so follows no
  // link from parent to child.
  std::vector<SeenProcess> Take() const;

 private:
  Fd namespace_;  // Held, so that no later namespace gets its number.
  std::string name_;
};

// When PID 1 exits, the kernel kills whoever is left, and just before that
// foster sends them TERM with kill(-1). Either would hide a process that it had
// missed. So a seccomp filter holds foster at that call until the test has
// looked.
class LastCallTrap {
 public:
  // In the process that is about to become foster.
  static void Set(int socket);

  // `socket` is the other end of that one.
  explicit LastCallTrap(Fd socket) : socket_(std::move(socket)) {}

  // The descriptor that is readable when Check has work to do.
  int fd() const { return listener_ ? listener_.get() : socket_.get(); }
  // If foster is being held, returns who else is there, and lets it go on.
  std::optional<std::vector<SeenProcess>> Check(const Census& census);

 private:
  Fd socket_;
  Fd listener_;
};

}  // namespace foster
