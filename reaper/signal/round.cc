#include "reaper/signal/round.h"

#include <algorithm>
#include <csignal>

#include "absl/algorithm/container.h"
#include "reaper/signal/heirs.h"

namespace foster {
namespace {

// A `docker exec` has its parent outside the namespace.
bool EnteredFromOutside(ProcessTable& table, pid_t pid) {
  if (!table.IsInitOfNamespace()) return false;
  const std::optional<Process> process = table.Read(pid);
  return process && process->ppid == 0;
}

bool WouldDieOf(int signal, const std::optional<Disposition>& status) {
  return status && EndsByDefault(signal) && !status->caught.Has(signal) &&
         !status->ignored.Has(signal) && !status->blocked.Has(signal);
}

// These ask the leader to reload or to reopen its logs, and would end a daemon
// that has no use for them.
bool IsMeantForHandlers(int signal) {
  return signal == SIGHUP || signal == SIGUSR1 || signal == SIGUSR2;
}

}  // namespace

ChildPlace LocateChild(ProcessTable& table, pid_t pid) {
  // The session is read first. The other way round, a setsid in between would
  // make the group that the child has just left look like ours.
  const pid_t session = table.SessionOf(pid);
  const pid_t pgid = table.GroupOf(pid);
  const bool session_began_in_job = session > 0 &&
                                    session != table.SessionOf(0) &&
                                    !EnteredFromOutside(table, session);
  return {pid, pgid, pgid > 1 && (pgid == pid || session_began_in_job)};
}

std::vector<pid_t> ChildrenOfJob(ProcessTable& table, pid_t leader) {
  if (std::optional<std::vector<pid_t>> children = table.ListChildren())
    return *std::move(children);
  return leader != 0 ? std::vector{leader} : table.ProbeChildren();
}

Round::Round(ProcessTable& table, KillMode mode, Kind kind, int signal)
    : table_(table), mode_(mode), kind_(kind), signal_(signal) {
  const uint64_t ticks = table.Ticks();
  Snapshot before = kind == Kind::kStep        ? table.QuickSnapshot()
                    : kind == Kind::kRequested ? table.FullSnapshot()
                                               : Snapshot();
  job_is_small_ = before.complete && before.processes.size() <= kSmallJob;
  if (kind == Kind::kStep) NoteHandlers(before);
  history_ = Recipients(signal, ticks, std::move(before));
}

std::unique_ptr<Round> Round::LeaderFirst(ProcessTable& table, int signal,
                                          pid_t leader) {
  auto round = std::make_unique<Round>(table, KillMode::kLeader,
                                       Kind::kForwarded, signal);
  round->kind_ = Kind::kStep;
  const uint64_t ticks = table.Ticks();
  const bool sent = round->Send(leader, signal);
  const pid_t newest_pid = table.NewestPid();
  Snapshot leader_alone;
  if (std::optional<Process> process = table.Read(leader))
    leader_alone.processes.push_back(*std::move(process));
  round->history_ =
      Recipients(signal, ticks, std::move(leader_alone), newest_pid);
  if (sent) round->history_.RecordProcess(leader, ticks);
  round->leader_done_ = true;
  if (signal != SIGTERM) round->NoteHandlers(table.QuickSnapshot());
  return round;
}

// A handler often begins by ignoring further copies of its signal, and must not
// be given TERM for that.
void Round::NoteHandlers(const Snapshot& snapshot) {
  if (signal_ == SIGTERM || snapshot.processes.size() > kSmallJob) return;
  for (const Process& process : snapshot.processes) {
    const std::optional<Disposition> status = table_.Status(process.pid);
    if (status && status->caught.Has(signal_))
      needs_no_term_.insert(process.pid);
  }
}

void Round::PassOverDeafLeader(pid_t leader) {
  if (CanHeed(table_, leader, signal_)) return;
  for (const auto& [process, signal] : FindHeirs(table_, leader, signal_)) {
    // The leader's group is about to get the step's own signal.
    if (signal == signal_ && mode_ == KillMode::kGroup &&
        process.pgid == leader)
      continue;
    if (process.pid == leader) {
      Send(leader, signal);
    } else if (table_.KillDescendant(process, signal) == 0) {
      table_.KillDescendant(process, SIGCONT);
      history_.RecordProcess(process.pid, table_.Ticks());
      needs_no_term_.insert(process.pid);
    }
  }
}

void Round::Reach(pid_t leader, Audience audience, const Round* spared) {
  if (ReachNamespace(leader, audience, spared)) return;
  const bool first_call = !std::exchange(leader_done_, true);
  if (first_call && leader != 0) ReachLeader(leader);
  // The first call signals the leader's group as a whole. Later calls look for
  // children that have joined it since.
  if (audience == Audience::kEveryone ||
      (audience == Audience::kLeadersGroup && !first_call)) {
    std::vector<ChildPlace> due = ChildrenDue(leader, audience, spared);
    if (kind_ != Kind::kStep && leader != 0 && IsMeantForHandlers(signal_)) {
      ReachHandlers(due);
    } else if (!due.empty()) {
      ReachChildren(std::move(due), spared);
    }
  }
  history_.Expire();
}

void Round::ReachAdoptedHandlers() {
  std::vector<ChildPlace> due;
  for (const pid_t pid : ChildrenOfJob(table_, 0)) {
    const std::optional<Process> process = table_.Read(pid);
    if (process && !history_.Reached(*process)) due.push_back({.pid = pid});
  }
  ReachHandlers(due);
}

void Round::TermIgnorers() {
  for (const pid_t pid : table_.ListChildren().value_or(std::vector<pid_t>())) {
    if (needs_no_term_.insert(pid).second && !CanHeed(table_, pid, signal_))
      Send(pid, SIGTERM);
  }
}

void Round::NoteLeaderSignalled(pid_t leader) {
  if (mode_ == KillMode::kGroup && !history_.WasAloneInGroup(leader)) return;
  leader_done_ = true;
  history_.RecordProcess(leader, table_.Ticks());
}

void Round::NoteGroupSignalled(pid_t pgid) {
  history_.RecordGroup(pgid, table_.Ticks());
}

void Round::Forget(pid_t pid) {
  children_done_.erase(pid);
  needs_no_term_.erase(pid);
}

// With no list of children, PID 1 can still reach each process just once.
bool Round::ReachNamespace(pid_t leader, Audience audience,
                           const Round* spared) {
  if (audience == Audience::kLeader || (kind_ != Kind::kStep && leader != 0) ||
      table_.HasProc() || !table_.IsInitOfNamespace() ||
      table_.ListChildren()) {
    return false;
  }
  // kill(-1) reaches everybody, so it must wait while some are left to drain.
  if (spared == nullptr && !std::exchange(namespace_done_, true))
    Send(-1, signal_);
  return true;
}

void Round::ReachLeader(pid_t leader) {
  const bool whole_group = mode_ == KillMode::kGroup;
  // A leader that has not made its group yet, or has left it, is not in it.
  if (const pid_t pgid = whole_group ? table_.GroupOf(leader) : 0;
      pgid != leader) {
    if (whole_group) split_groups_.insert(pgid);
    SendToProcess(leader);
  }
  if (whole_group) SendToGroup(leader);
}

std::vector<ChildPlace> Round::ChildrenDue(pid_t leader, Audience audience,
                                           const Round* spared) {
  std::vector<ChildPlace> due;
  const uint64_t ticks = table_.Ticks();
  for (const pid_t pid : ChildrenOfJob(table_, leader)) {
    // One that has just had the signal is most likely dying, and needs no
    // closer look before the next call.
    if (pid == leader || children_done_.contains(pid) ||
        (kind_ == Kind::kStep &&
         history_.JustSignalled(pid, table_.GroupOf(pid), ticks)) ||
        (audience == Audience::kLeadersGroup &&
         table_.GroupOf(pid) != leader) ||
        (spared != nullptr && spared->IsDraining(pid))) {
      continue;
    }
    children_done_.insert(pid);
    if (!HasHadSignal(pid)) due.push_back(LocateChild(table_, pid));
  }
  return due;
}

void Round::ReachChildren(std::vector<ChildPlace> due, const Round* spared) {
  const auto may_take_group = [&](const ChildPlace& child) {
    return mode_ == KillMode::kGroup && child.group_is_ours &&
           !history_.SignalledGroup(child.pgid) &&
           !split_groups_.contains(child.pgid) &&
           (spared == nullptr || !spared->history_.SignalledGroup(child.pgid));
  };
  if (absl::c_any_of(due, may_take_group)) NoteSplitGroups(spared);
  // Whole groups come first, so that no member is signalled alone and then
  // again.
  std::partition(due.begin(), due.end(), may_take_group);
  absl::flat_hash_set<pid_t> groups_now;
  for (const ChildPlace& child : due) {
    if (groups_now.contains(child.pgid)) continue;
    if (may_take_group(child) && SendToGroup(child.pgid)) {
      groups_now.insert(child.pgid);
    } else {
      split_groups_.insert(child.pgid);
      SendToProcess(child.pid);
    }
  }
}

void Round::ReachHandlers(const std::vector<ChildPlace>& due) {
  for (const ChildPlace& child : due) {
    const std::optional<Disposition> status = table_.Status(child.pid);
    if (status && status->caught.Has(signal_)) SendToProcess(child.pid);
  }
}

// A process that has had the signal may since have moved to another group.
void Round::NoteSplitGroups(const Round* spared) {
  if (job_is_small_ && !history_.fresh().complete) {
    const uint64_t ticks = table_.Ticks();
    history_.Refresh(ticks, table_.FullSnapshot());
    job_is_small_ = history_.fresh().complete &&
                    history_.fresh().processes.size() <= kSmallJob;
  }
  for (const Process& process : history_.fresh().processes) {
    const bool had_it = history_.Reached(process) && HasHadSignal(process.pid);
    if (had_it || (spared != nullptr && spared->IsDraining(process.pid)))
      split_groups_.insert(process.pgid);
  }
}

bool Round::HasHadSignal(pid_t child) const {
  // Only a step's round lasts long enough for a child to change its group.
  const std::optional<Process> process =
      kind_ == Kind::kStep ? table_.Read(child) : std::nullopt;
  if (!process) return history_.SignalledGroup(table_.GroupOf(child));
  // If it has left its group and still lives, though the signal would have
  // ended it, then it left just before the signal.
  if (history_.LeftSignalledGroup(*process) &&
      WouldDieOf(signal_, table_.Status(child)))
    return false;
  return history_.Reached(*process);
}

bool Round::IsDraining(pid_t pid) const {
  const std::optional<Process> process = table_.Read(pid);
  if (!process) return history_.SignalledGroup(table_.GroupOf(pid));
  return history_.Reached(*process) && !Ignores(pid);
}

bool Round::Ignores(pid_t pid) const {
  const std::optional<Disposition> status = table_.Status(pid);
  return status && status->ignored.Has(signal_);
}

bool Round::Send(pid_t target, int signal) {
  if (const int error = table_.Kill(target, signal); error != 0) {
    was_denied_ |= error == EPERM;
    return false;
  }
  // A stopped process cannot act on the signal.
  if (kind_ == Kind::kStep && signal != SIGCONT) table_.Kill(target, SIGCONT);
  return true;
}

void Round::SendToProcess(pid_t pid) {
  if (Send(pid, signal_)) history_.RecordProcess(pid, table_.Ticks());
}

bool Round::SendToGroup(pid_t pgid) {
  const bool sent = Send(-pgid, signal_);
  if (sent) NoteGroupSignalled(pgid);
  return sent;
}

}  // namespace foster
