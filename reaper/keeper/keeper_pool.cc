#include "reaper/keeper/keeper_pool.h"

#include <sys/socket.h>
#include <unistd.h>

#include "reaper/keeper/keeper.h"
#include "reaper/os/files.h"

namespace foster {

KeeperPool::KeeperPool(bool log_reaps,
                       std::function<void(std::string)> on_stray_event)
    : on_stray_event_(std::move(on_stray_event)),
      stray_log_(log_reaps),
      sweep_([this](pid_t pid) {
        return by_pid_.contains(pid) || bystanders_.contains(pid);
      }) {
  stray_log_.BeginWatchingMemory();
  if (!HasChildren()) return;
  const std::vector<pid_t> children = OwnChildren().ListOrProbe();
  bystanders_.insert(children.begin(), children.end());
  // The SIGCHLD of one that died before foster began may be lost.
  kill(getpid(), SIGCHLD);
}

absl::Status KeeperPool::StartWithOutput(const JobSpec& spec, ReportSink sink,
                                         int output) {
  absl::StatusOr<FdPair> sockets = MakeSocketPair(SOCK_STREAM);
  if (!sockets.ok()) return sockets.status();
  const uint64_t start_ticks = BootTicks();
  const pid_t pid = fork();
  if (pid < 0) return SystemError("cannot fork");
  if (pid == 0) RunKeeper(spec, std::move(sockets->theirs), output);

  auto kept = std::make_unique<Kept>();
  kept->job = {.id = spec.id,
               .name = spec.settings.name,
               .role = spec.settings.role,
               .timeout_stop = spec.settings.timeout_stop,
               .wants_events = spec.wants_events,
               .sink = std::move(sink),
               .start_ticks = start_ticks};
  kept->link.emplace(
      std::move(sockets->ours),
      [&kept = *kept](absl::string_view frame) {
        OnReport(kept, Link::DecodeReport(frame));
      },
      nullptr);
  by_id_[spec.id] = kept.get();
  by_pid_[pid] = std::move(kept);
  return absl::OkStatus();
}

void KeeperPool::Send(int64_t id, const Command& command) {
  if (const auto found = by_id_.find(id); found != by_id_.end()) {
    found->second->link->Send(command);
  } else {
    sweep_.Send(id, command);
  }
}

bool KeeperPool::WantsDetails(ExitStatus status) const {
  return on_stray_event_ != nullptr || stray_log_.WantsDetails(status);
}

void KeeperPool::OnChildEnded(const ChildEnd& child) {
  if (auto keeper = by_pid_.extract(child.pid)) {
    return OnKeeperEnded(std::move(keeper.mapped()));
  }
  const bool bystander = bystanders_.erase(child.pid) > 0;
  if (!bystander && sweep_.active()) return sweep_.OnChildEnded(child);
  stray_log_.OnOrphan("", child, false);
  if (on_stray_event_) on_stray_event_(ReapEvent("", child, !bystander));
}

void KeeperPool::OnChildStopped(pid_t pid, int /*signal*/) {
  // A stopped keeper would miss its job's deadlines.
  if (by_pid_.contains(pid)) kill(pid, SIGCONT);
}

void KeeperPool::OnDrained(bool /*any_left*/) {
  if (sweep_.active()) sweep_.OnDrained();
}

void KeeperPool::OnReport(Kept& kept, Report report) {
  const Report::Head& head = report.head;
  if (head.kind == Report::Kind::kEnded) {
    kept.end = std::move(report);
    return;
  }
  if (head.kind == Report::Kind::kStarted) {
    kept.job.leader = static_cast<pid_t>(head.number);
  } else if (head.kind == Report::Kind::kLeaderEnded) {
    kept.job.leader = 0;
    kept.job.leader_status = head.end.leader;
  } else if (head.kind == Report::Kind::kEnding) {
    kept.job.kill_time = head.time;
  }
  kept.job.sink(report);
}

void KeeperPool::OnKeeperEnded(std::unique_ptr<Kept> kept) {
  by_id_.erase(kept->job.id);
  kept->link->Drain();
  kept->link.reset();
  if (kept->end) {
    kept->job.sink(*kept->end);
  } else {
    sweep_.Add(std::move(kept->job));
  }
}

}  // namespace foster
