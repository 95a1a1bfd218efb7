// Who has had a signal, by pid and start time. Pure.
#pragma once

#include <map>
#include <optional>

#include "reaper/proc/proc_text.h"

namespace foster {

class Recipients {
 public:
  struct Entry {
    // As it was then. If it was not read, this has only its pid, and in place
    // of its start a time by which it had started.
    Process process;
    std::optional<bool> heeded;  // Unset if it was not read.
    bool trusted = false;        // Its children are its own business.
    bool is_child = false;       // So it lives until it is forgotten.
    bool gone = false;
  };

  // `ticks` is when the signal set out, in the unit of Process::start_ticks.
  Recipients(int signal, uint64_t ticks) : signal_(signal), ticks_(ticks) {}

  int signal() const { return signal_; }

  void Add(Entry entry) { entries_[entry.process.pid] = std::move(entry); }
  // For a group whose members are not known one by one. -1 is everybody.
  void SetWholeGroup(pid_t group) { whole_group_ = group; }
  // Who was in that group just before. Only an explanation uses it.
  void NoteMember(const Process& process) { members_[process.pid] = process; }
  // The child has been reaped.
  void Forget(pid_t pid) { entries_.erase(pid); }

  pid_t whole_group() const { return whole_group_; }
  std::map<pid_t, Entry>& entries() { return entries_; }
  const Entry* Find(const Process& process) const;
  bool Reached(const Process& process) const;
  bool StartedAfter(const Process& process) const {
    return process.start_ticks > ticks_;
  }
  // An exec drops handlers, and with them a signal that one has caught. This is
  // also true of one that has joined the whole group since.
  bool ExecedAfter(const Process& process) const;

 private:
  int signal_;
  uint64_t ticks_;
  pid_t whole_group_ = 0;
  std::map<pid_t, Entry> entries_;
  std::map<pid_t, Process> members_;
};

}  // namespace foster
