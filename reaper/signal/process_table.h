// The few calls that signalling makes to the kernel. Tests replace them with a
// made-up table of processes.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "reaper/proc/process_tree.h"

namespace foster {

// What /proc shows only to a process's own user. What cannot be read is unset.
struct Conduct {
  bool is_shell = false;  // Or make.
  bool waits_for_child = false;
  bool waits_for_signal = false;
  std::string input_pipe;  // The name of its stdin, if that is a pipe.
};

class ProcessTable {
 public:
  virtual ~ProcessTable() = default;

  // As kill(2), but returns the errno, or 0. A number is safe to signal only
  // while an unreaped child pins it: the child's own pid, and its group.
  virtual int Kill(pid_t target, int signal) = 0;
  // For any other process. It fails if the pid has come to mean another.
  virtual int KillDescendant(const Process& process, int signal) = 0;
  virtual bool CanKillDescendants() = 0;
  // As getpgid and getsid.
  virtual pid_t GroupOf(pid_t pid) = 0;
  virtual pid_t SessionOf(pid_t pid) = 0;
  virtual bool IsInitOfNamespace() = 0;
  // The time, in the unit of Process::start_ticks.
  virtual uint64_t Ticks() = 0;

  // The children that belong to the job. Without /proc there is no list, and
  // only the slow and incomplete ProbeChildren.
  virtual std::optional<std::vector<pid_t>> ListChildren() = 0;
  virtual std::vector<pid_t> ProbeChildren() = 0;
  // Whether a quick look shows that it has no child.
  virtual bool IsChildless(pid_t pid) = 0;
  // The oldest comes first.
  virtual std::vector<pid_t> ChildrenOf(const Process& parent) = 0;
  // Nothing if a few milliseconds do not show them all.
  virtual std::optional<std::vector<pid_t>> MembersOf(pid_t group) = 0;

  virtual std::optional<Process> Read(pid_t pid) = 0;
  virtual std::optional<Disposition> ReadDisposition(pid_t pid) = 0;
  virtual Conduct ReadConduct(const Process& process,
                              const Disposition& disposition) = 0;
  // How many writes it has made, as text.
  virtual std::string CountWrites(pid_t pid,
                                  const Disposition& disposition) = 0;
  virtual std::string OwnInputPipe() = 0;

  int KillProcess(const Process& process, bool is_child, int signal) {
    return is_child ? Kill(process.pid, signal)
                    : KillDescendant(process, signal);
  }
  // As Read, but nothing if `known` has ended, whoever has its pid now.
  std::optional<Process> ReadAgain(const Process& known);
};

class KernelProcessTable : public ProcessTable {
 public:
  using ChildLister = std::function<std::vector<pid_t>()>;

  // With no `lister`, every child of this process belongs to the job.
  // `job_user` is set if the job is known to run as another user.
  explicit KernelProcessTable(ChildLister lister,
                              std::optional<uid_t> job_user = std::nullopt)
      : lister_(std::move(lister)), job_user_(job_user) {}

  bool has_all_children() const { return lister_ == nullptr; }
  // Opens the files that a signal begins with, so that it need not wait for
  // that.
  void WatchLeader(pid_t pid);

  int Kill(pid_t target, int signal) override;
  int KillDescendant(const Process& process, int signal) override;
  bool CanKillDescendants() override;
  pid_t GroupOf(pid_t pid) override { return getpgid(pid); }
  pid_t SessionOf(pid_t pid) override { return getsid(pid); }
  bool IsInitOfNamespace() override { return getpid() == 1; }
  uint64_t Ticks() override { return BootTicks(); }
  std::optional<std::vector<pid_t>> ListChildren() override;
  std::vector<pid_t> ProbeChildren() override { return OwnChildren::Probe(); }
  bool IsChildless(pid_t pid) override;
  std::vector<pid_t> ChildrenOf(const Process& parent) override;
  std::optional<std::vector<pid_t>> MembersOf(pid_t group) override;
  std::optional<Process> Read(pid_t pid) override;
  std::optional<Disposition> ReadDisposition(pid_t pid) override;
  Conduct ReadConduct(const Process& process,
                      const Disposition& disposition) override;
  std::string CountWrites(pid_t pid, const Disposition& disposition) override;
  std::string OwnInputPipe() override;

 private:
  ChildLister lister_;
  std::optional<uid_t> job_user_;
  OwnChildren own_children_;
  pid_t leader_ = 0;
  Fd leaders_threads_;
  Fd leaders_children_;
};

}  // namespace foster
