// The few calls that signalling makes to the kernel. Tests replace them with a
// made-up table of processes.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "reaper/proc/process_tree.h"

namespace foster {

class ProcessTable {
 public:
  virtual ~ProcessTable() = default;

  // As kill(2), but returns the errno, or 0.
  virtual int Kill(pid_t target, int signal) = 0;
  // The same for a process that is no child, and so is not pinned: it fails if
  // the pid has come to mean another.
  virtual int KillDescendant(const Process& process, int signal) = 0;
  // As getpgid and getsid.
  virtual pid_t GroupOf(pid_t pid) = 0;
  virtual pid_t SessionOf(pid_t pid) = 0;
  virtual bool IsInitOfNamespace() = 0;
  virtual bool HasProc() = 0;
  // The time, in the unit of Process::start_ticks.
  virtual uint64_t Ticks() = 0;
  // The pid that was given out last, or 0 if that is unknown.
  virtual pid_t NewestPid() = 0;

  // The children that belong to the job. Without /proc there is no list, and
  // only the slow and incomplete ProbeChildren.
  virtual std::optional<std::vector<pid_t>> ListChildren() = 0;
  virtual std::vector<pid_t> ProbeChildren() = 0;
  virtual std::optional<Process> Read(pid_t pid) = 0;
  virtual std::optional<Disposition> Status(pid_t pid) = 0;
  // As much of the job as a few milliseconds show.
  virtual Snapshot FullSnapshot() = 0;
  // The same, but it may know less: see SnapshotOfNamespace.
  virtual Snapshot QuickSnapshot() = 0;
};

class KernelProcessTable : public ProcessTable {
 public:
  using ChildLister = std::function<std::vector<pid_t>()>;

  // With no `lister`, every child of this process belongs to the job.
  explicit KernelProcessTable(ChildLister lister)
      : lister_(std::move(lister)) {}

  bool has_all_children() const { return lister_ == nullptr; }

  int Kill(pid_t target, int signal) override;
  int KillDescendant(const Process& process, int signal) override;
  pid_t GroupOf(pid_t pid) override;
  pid_t SessionOf(pid_t pid) override;
  bool IsInitOfNamespace() override;
  bool HasProc() override;
  uint64_t Ticks() override;
  pid_t NewestPid() override;
  std::optional<std::vector<pid_t>> ListChildren() override;
  std::vector<pid_t> ProbeChildren() override;
  std::optional<Process> Read(pid_t pid) override;
  std::optional<Disposition> Status(pid_t pid) override;
  Snapshot FullSnapshot() override;
  Snapshot QuickSnapshot() override;

 private:
  ChildLister lister_;
  OwnChildren own_children_;
};

}  // namespace foster
