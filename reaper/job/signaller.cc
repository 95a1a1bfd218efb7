#include "reaper/job/signaller.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "reaper/os/clock.h"
#include "reaper/proc/proc_fs.h"

namespace foster {
namespace {

constexpr absl::Duration kSnapshotTime = absl::Milliseconds(5);

struct Child {
  pid_t pid;
  pid_t pgid;
  bool group_is_ours;
};

// A `docker exec` has its parent outside the namespace.
bool EnteredFromOutside(pid_t pid) {
  if (getpid() != 1) return false;
  const std::optional<Process> process = ReadProcess(pid);
  return process && process->ppid == 0;
}

bool WouldDieOf(int signal, pid_t pid) {
  const std::optional<ProcessStatus> status = ReadStatus(pid);
  return status && EndsByDefault(signal) && !status->caught.Has(signal) &&
         !status->ignored.Has(signal) && !status->blocked.Has(signal);
}

Child Locate(pid_t pid) {
  // The session first: read the other way round, a setsid in between would
  // make the group that it just left look like ours.
  const pid_t session = getsid(pid);
  const pid_t pgid = getpgid(pid);
  const bool session_began_in_job =
      session > 0 && session != getsid(0) && !EnteredFromOutside(session);
  return {pid, pgid, pgid > 1 && (pgid == pid || session_began_in_job)};
}

}  // namespace

Signaller::Signaller(KillMode mode, ChildLister list_children)
    : mode_(mode), list_children_(std::move(list_children)) {}

void Signaller::Forget(pid_t pid) {
  if (pid == leader_) leader_ = 0;
  children_done_.erase(pid);
}

void Signaller::Forward(int signal, bool with_snapshot) {
  // A step's account must outlive a forwarded signal, and any account must
  // outlive a signal that asks nothing, such as WINCH.
  if (stepping_ || !EndsByDefault(signal)) {
    Signaller once(mode_, list_children_);
    once.SetLeader(leader_);
    once.BeginRound(signal, false, false);
    once.Reach(mode_ == KillMode::kGroup || leader_ == 0);
    was_denied_ |= once.was_denied_;
    return;
  }
  BeginRound(signal, with_snapshot, false);
  Reach(mode_ == KillMode::kGroup || leader_ == 0);
}

void Signaller::BeginStep(int signal) { BeginRound(signal, true, true); }

void Signaller::ResumeStep(int signal) {
  signal_ = signal;
  stepping_ = true;
  // kill(-1) could not spare those that have had theirs.
  namespace_done_ = true;
}

void Signaller::AssumeSent(int signal, pid_t pgid) {
  if (history_.signal() == signal) return;
  BeginRound(signal, false, false);
  if (pgid != 0) history_.RecordGroup(pgid, BootTicks());
  history_.EndFirstRound();
}

void Signaller::NoteLeaderSignalled() {
  if (leader_ == 0) return;
  if (mode_ == KillMode::kGroup && !history_.WasAloneInGroup(leader_)) return;
  leader_done_ = true;
  history_.RecordProcess(leader_, BootTicks());
}

void Signaller::Reach(bool adopted_too) {
  const bool whole_groups = mode_ == KillMode::kGroup;
  // With no list of children, PID 1 can still reach each process just once.
  const bool by_namespace = adopted_too && (stepping_ || leader_ == 0) &&
                            getpid() == 1 && !ProcIsOurs() && !list_children_();
  if (by_namespace) {
    if (!std::exchange(namespace_done_, true)) Send(-1);
    return;
  }
  if (!std::exchange(leader_done_, true)) ReachLeader(whole_groups);
  if (adopted_too) ReachChildren(Children());
  history_.EndFirstRound();
}

void Signaller::KillAll() {
  signal_ = SIGKILL;
  stepping_ = true;
  if (leader_ != 0) Send(-leader_);
  if (getpid() == 1 && !list_children_()) Send(-1);
  absl::flat_hash_set<pid_t> groups;
  for (const pid_t pid : Children()) {
    const Child child = Locate(pid);
    if (child.group_is_ours && groups.insert(child.pgid).second)
      Send(-child.pgid);
    Send(pid);
  }
}

void Signaller::ContinueLeaderGroup() {
  if (leader_ != 0) kill(-leader_, SIGCONT);
}

std::vector<pid_t> Signaller::Children() const {
  if (std::optional<std::vector<pid_t>> children = list_children_()) {
    return *std::move(children);
  }
  return leader_ != 0 ? std::vector{leader_} : OwnChildren::Probe();
}

void Signaller::BeginRound(int signal, bool with_snapshot, bool stepping) {
  signal_ = signal;
  stepping_ = stepping;
  leader_done_ = namespace_done_ = false;
  children_done_.clear();
  split_groups_.clear();
  const uint64_t ticks = BootTicks();
  history_ = SignalHistory(
      signal, ticks,
      with_snapshot && ProcIsOurs()
          ? TakeSnapshot(Children(), Budget(Now() + kSnapshotTime))
          : Snapshot());
}

void Signaller::ReachLeader(bool whole_group) {
  if (leader_ == 0) return;
  // A leader that has not made its group yet, or has left it, is not in it.
  if (!whole_group || getpgid(leader_) != leader_) SendToProcess(leader_);
  if (whole_group) SendToGroup(leader_);
}

void Signaller::ReachChildren(const std::vector<pid_t>& children) {
  std::vector<Child> due;
  for (const pid_t pid : children) {
    if (pid != leader_ && children_done_.insert(pid).second &&
        !HasHadSignal(pid)) {
      due.push_back(Locate(pid));
    }
  }
  absl::flat_hash_set<pid_t> groups_now;
  // Leaders first, so that no member is signalled by itself and then again.
  std::partition(due.begin(), due.end(),
                 [](const Child& child) { return child.group_is_ours; });
  for (const Child& child : due) {
    if (groups_now.contains(child.pgid)) continue;
    const bool whole_group = mode_ == KillMode::kGroup && child.group_is_ours &&
                             !history_.SignalledGroup(child.pgid) &&
                             !split_groups_.contains(child.pgid);
    if (whole_group && SendToGroup(child.pgid)) {
      groups_now.insert(child.pgid);
    } else {
      split_groups_.insert(child.pgid);
      SendToProcess(child.pid);
    }
  }
}

bool Signaller::HasHadSignal(pid_t child) const {
  // A forwarded signal has one round, so the group is proof enough.
  const std::optional<Process> process =
      stepping_ ? ReadProcess(child) : std::nullopt;
  if (!process) return history_.SignalledGroup(getpgid(child));
  // It may have left its group between the snapshot and the signal. If the
  // signal would have ended it, that is what happened.
  if (history_.ChangedGroup(*process) && WouldDieOf(history_.signal(), child))
    return false;
  return history_.Reached(*process);
}

bool Signaller::Send(pid_t target) {
  if (kill(target, signal_) != 0) {
    was_denied_ |= errno == EPERM;
    return false;
  }
  // A stopped process cannot act on the signal.
  if (stepping_ && signal_ != SIGCONT && signal_ != SIGKILL)
    kill(target, SIGCONT);
  return true;
}

void Signaller::SendToProcess(pid_t pid) {
  if (Send(pid)) history_.RecordProcess(pid, BootTicks());
}

bool Signaller::SendToGroup(pid_t pgid) {
  const bool sent = Send(-pgid);
  if (sent) history_.RecordGroup(pgid, BootTicks());
  return sent;
}

}  // namespace foster
