// Reads the descriptors of another process.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "reaper/proc/time_limit.h"

namespace foster {

struct Descriptor {
  pid_t pid = 0;
  int fd = -1;
  std::string link;  // "pipe:[123]", "socket:[123]" or a path; "" if unknown.

  static Descriptor Read(pid_t pid, int fd);

  bool IsPipe() const { return link.starts_with("pipe:"); }  // Not a FIFO.
  bool IsSocket() const { return link.starts_with("socket:"); }
  bool IsTerminal() const;
  bool IsFile() const;  // It has a path outside /dev. A FIFO is one too.

  // Each of these asks the kernel.
  bool Reads() const;
  bool Writes() const;
  std::string Info() const;
  pid_t ProcessOfPidfd() const;  // 0 if it is no pidfd.
  bool IsFifo() const;           // This follows the link, which can block.
};

bool IsFifoAt(const std::string& path);

struct Descriptors {
  std::vector<Descriptor> list;  // By rising number.
  bool complete = false;
};

Descriptors ReadDescriptors(pid_t pid, const TimeLimit& limit);

}  // namespace foster
