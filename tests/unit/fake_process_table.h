// A made-up kernel with very few pids, so that they are reused all the time.
#pragma once

#include <csignal>
#include <map>
#include <random>

#include "absl/algorithm/container.h"
#include "reaper/signal/process_table.h"

namespace foster {

class FakeProcessTable : public ProcessTable {
 public:
  static constexpr pid_t kFoster = 100;
  static constexpr pid_t kShell = 99;  // Leads foster's session.

  struct Entry {
    pid_t parent = kShell;
    pid_t group = kShell;
    pid_t session = kShell;
    uint64_t start = 0;
    bool stranger = true;
    bool zombie = false;
    std::map<int, int> got;  // How often, for each signal.
    bool is_shell = false;
    bool has_handlers = true;
    bool stopped = false;
  };

  explicit FakeProcessTable(unsigned seed) : random_(seed) {
    all_[kShell] = {};
  }

  pid_t StartLeader() {
    const pid_t pid = FreePid();
    all_[pid] = {
        .parent = kFoster, .group = pid, .start = now_, .stranger = false};
    DrawKind(all_[pid]);
    return pid;
  }

  // Returns the child, or 0.
  pid_t Fork(pid_t parent) {
    const pid_t pid = FreePid();
    if (pid == 0) return 0;
    const Entry& from = all_[parent];
    all_[pid] = {parent, from.group, from.session, now_, from.stranger};
    DrawKind(all_[pid]);
    return pid;
  }

  // From now on it is as if descriptors had run out.
  void FailReads() { reads_fail_ = true; }

  // One process forks, exits, or changes its group or session.
  void Stir() {
    now_ += random_() % 2;
    const pid_t pid = std::next(all_.begin(), random_() % all_.size())->first;
    Entry& process = all_[pid];
    const auto choice = pid == kShell ? 0 : random_() % 9;
    if (process.zombie || process.stopped) return;
    if (choice < 4) return void(Fork(pid));
    if (choice < 6) return Exit(pid);
    if (choice == 6 && !HasGroup(pid)) process.session = process.group = pid;
    if (choice == 7 && process.session != pid) process.group = pid;
    if (choice == 8 && process.session != pid) JoinAnyGroup(process);
  }

  void PassTime() { now_ += 2; }

  void Exit(pid_t pid) {
    ++now_;
    const bool stranger = all_[pid].stranger;
    for (auto& [other, entry] : all_) {
      if (entry.parent == pid) entry.parent = stranger ? kShell : kFoster;
    }
    all_[pid].zombie = true;
    if (all_[pid].parent != kFoster) all_.erase(pid);
  }

  // Returns the pids that it has freed.
  std::vector<pid_t> ReapZombies() {
    std::vector<pid_t> zombies = *ListChildren();
    std::erase_if(zombies, [this](pid_t pid) { return !all_[pid].zombie; });
    for (const pid_t pid : zombies) all_.erase(pid);
    return zombies;
  }

  std::map<pid_t, Entry>& all() { return all_; }
  int strangers_signalled() const { return strangers_signalled_; }
  int most_copies(int signal) { return most_copies_[signal]; }
  void ForgetCopies(int signal) {
    for (auto& [pid, entry] : all_) entry.got.erase(signal);
  }

  int Kill(pid_t target, int signal) override {
    int error = ESRCH;
    for (auto& [pid, entry] : all_) {
      if (target != -1 && pid != target && entry.group != -target) continue;
      error = 0;
      if (entry.zombie || signal == 0) continue;
      if (signal == SIGSTOP || signal == SIGCONT)
        entry.stopped = signal == SIGSTOP;
      strangers_signalled_ += entry.stranger ? 1 : 0;
      most_copies_[signal] =
          std::max(most_copies_[signal], ++entry.got[signal]);
    }
    return error;
  }
  int KillDescendant(const Process& process, int signal) override {
    return ReadAgain(process) ? Kill(process.pid, signal) : ESRCH;
  }
  bool CanKillDescendants() override { return true; }
  pid_t GroupOf(pid_t pid) override {
    return all_.contains(pid) ? all_[pid].group : -1;
  }
  pid_t SessionOf(pid_t pid) override {
    return pid == 0 ? kShell : all_.contains(pid) ? all_[pid].session : -1;
  }
  bool IsInitOfNamespace() override { return false; }
  uint64_t Ticks() override { return now_; }

  std::optional<std::vector<pid_t>> ListChildren() override {
    return ChildrenOf({.pid = kFoster});
  }
  std::vector<pid_t> ProbeChildren() override { return *ListChildren(); }
  bool IsChildless(pid_t pid) override {
    return ChildrenOf({.pid = pid}).empty();
  }
  std::vector<pid_t> ChildrenOf(const Process& parent) override {
    std::vector<pid_t> children;
    for (const auto& [pid, entry] : all_) {
      if (entry.parent == parent.pid) children.push_back(pid);
    }
    return children;
  }
  std::optional<std::vector<pid_t>> MembersOf(pid_t group) override {
    std::vector<pid_t> members;
    for (const auto& [pid, entry] : all_) {
      if (entry.group == group) members.push_back(pid);
    }
    return members;
  }
  std::optional<Process> Read(pid_t pid) override {
    if (reads_fail_ || !all_.contains(pid)) return std::nullopt;
    const Entry& entry = all_[pid];
    return Process{.pid = pid,
                   .ppid = entry.parent,
                   .pgid = entry.group,
                   .comm = "fake",
                   .state = entry.zombie    ? 'Z'
                            : entry.stopped ? 'T'
                                            : 'S',
                   .start_ticks = entry.start};
  }
  // Nobody dies of a signal, so everybody lives to be counted.
  std::optional<Disposition> ReadDisposition(pid_t pid) override {
    if (reads_fail_ || !all_.contains(pid)) return std::nullopt;
    return Disposition{.caught =
                           all_[pid].has_handlers ? kAllSignals : SignalSet()};
  }
  Conduct ReadConduct(const Process& process,
                      const Disposition& /*disposition*/) override {
    return {.is_shell = all_[process.pid].is_shell};
  }
  std::string CountWrites(pid_t /*pid*/,
                          const Disposition& /*disposition*/) override {
    return "";
  }
  std::string OwnInputPipe() override { return ""; }

 private:
  static constexpr pid_t kPids = 24;

  bool HasGroup(pid_t pgid) const {
    return absl::c_any_of(
        all_, [pgid](const auto& one) { return one.second.group == pgid; });
  }

  // As in the kernel, a number is taken while it names a process, a group or a
  // session. 0 if none is free.
  pid_t FreePid() {
    const auto first = static_cast<pid_t>(random_() % kPids);
    for (pid_t offset = 0; offset < kPids; ++offset) {
      const pid_t pid = 2 + (first + offset) % kPids;
      if (!all_.contains(pid) && !HasGroup(pid) &&
          absl::c_none_of(all_, [pid](const auto& one) {
            return one.second.session == pid;
          })) {
        return pid;
      }
    }
    return 0;
  }

  void DrawKind(Entry& process) {
    process.is_shell = random_() % 2 == 0;
    process.has_handlers = random_() % 3 != 0;
  }

  // The job's processes may join a stranger's group. A stranger that joined one
  // of theirs would be asking for their signals.
  void JoinAnyGroup(Entry& process) {
    const Entry& other =
        std::next(all_.begin(), random_() % all_.size())->second;
    if (!process.stranger && other.session == process.session)
      process.group = other.group;
  }

  std::mt19937 random_;
  bool reads_fail_ = false;
  std::map<pid_t, Entry> all_;
  uint64_t now_ = 1;
  int strangers_signalled_ = 0;
  std::map<int, int> most_copies_;
};

}  // namespace foster
