#include "reaper/keeper/keeper_pool.h"

#include <sys/socket.h>
#include <unistd.h>

#include <csignal>

#include "reaper/keeper/keeper.h"
#include "reaper/os/files.h"
#include "reaper/os/wire.h"
#include "reaper/report/helper.h"

namespace foster {

[[gnu::noinline]] KeeperPool::KeeperPool(
    ReportQueue& reports, LoggedReaps logged_reaps,
    std::function<void(std::string)> on_stray_event, Program program)
    : reports_(reports),
      program_(std::move(program)),
      on_stray_event_(std::move(on_stray_event)),
      stray_log_(logged_reaps),
      sweep_(reports, [this](pid_t pid) {
        return by_pid_.contains(pid) || bystanders_.contains(pid);
      }) {
  HelperSlot::ShareWithForks();
  stray_log_.BeginWatchingMemory();
  if (!HasChildren()) return;
  const std::vector<pid_t> children = OwnChildren().ListOrProbe();
  bystanders_.insert(children.begin(), children.end());
  // The SIGCHLD of one that died before foster began may be lost.
  kill(getpid(), SIGCHLD);
}

absl::Status KeeperPool::Start(const JobSpec& spec) {
  const uint64_t start_ticks = BootTicks();
  ASSIGN_OR_RETURN(FdPair sockets, MakeSocketPair(SOCK_STREAM));
  const pid_t pid = fork();
  if (pid < 0) return SystemError("cannot fork");
  if (pid == 0) program_(spec, std::move(sockets.theirs));

  Kept* const kept = (by_pid_[pid] = std::make_unique<Kept>()).get();
  by_id_[spec.id] = kept;
  kept->job = {.id = spec.id,
               .name = spec.settings.name,
               .log_prefix = spec.traits.log_prefix,
               .timeout_stop = StopTimeout(spec.settings),
               .origin = spec.origin,
               .wants_events = spec.wants_events,
               .start_ticks = start_ticks};
  kept->link.emplace(
      std::move(sockets.ours),
      Link::Listener{
          .on_frame =
              [this, kept](absl::string_view frame) { OnFrame(*kept, frame); },
          .on_room = [kept] { kept->deliver.Post(); }});
  return absl::OkStatus();
}

void KeeperPool::Send(int64_t id, const Command& command) {
  const auto found = by_id_.find(id);
  if (found == by_id_.end()) return sweep_.Send(id, command);
  Kept& kept = *found->second;
  kept.job.Note(command);
  kept.commands.Push(command);
  kept.deliver.Post();
}

bool KeeperPool::WantsDetails(ExitStatus status) const {
  return on_stray_event_ != nullptr || stray_log_.WantsDetails(status);
}

void KeeperPool::OnChildEnded(const ChildEnd& child) {
  if (const auto keeper = by_pid_.extract(child.pid))
    return OnKeeperEnded(*keeper.mapped());
  const bool bystander = bystanders_.erase(child.pid) > 0;
  if (!bystander && sweep_.active()) return sweep_.OnChildEnded(child);
  // On a starved machine a killed helper can outlive its keeper, whose name it
  // has until it first runs.
  if (child.comm == kHelperName || child.comm == kKeeperName) return;
  stray_log_.OnOrphan("", child, Killer::kOther);
  if (on_stray_event_) {
    on_stray_event_(ReapEvent(
        "", child, bystander ? Parentage::kOwnChild : Parentage::kOrphan));
  }
}

void KeeperPool::OnChildStopped(pid_t pid, int /*signal*/) {
  // A stopped keeper would miss its job's deadlines.
  if (by_pid_.contains(pid)) kill(pid, SIGCONT);
}

void KeeperPool::OnDrained(Children /*left*/) {
  if (sweep_.active()) sweep_.OnDrained();
}

void KeeperPool::Kept::Deliver() {
  while (link->settled()) {
    std::optional<Command> next = commands.PopUrgent();
    if (!next && !busy) {
      next = commands.PopOrdinary();
      busy = next.has_value();
    }
    if (!next) return;
    link->Send(Pack(*next));
  }
}

void KeeperPool::OnFrame(Kept& kept, absl::string_view frame) {
  auto message = Unpack<FromKeeper>(frame);
  Report* const report = std::get_if<Report>(&message);
  if (report == nullptr) {
    kept.busy = false;
    return kept.deliver.Post();
  }
  kept.job.Note(*report);
  if (std::holds_alternative<report::Ended>(*report)) {
    kept.end = std::move(*report);
  } else {
    reports_.Post(kept.job.id, std::move(*report));
  }
}

void KeeperPool::OnKeeperEnded(Kept& kept) {
  const int64_t id = kept.job.id;
  by_id_.erase(id);
  kept.link->Drain();
  if (kept.end) return reports_.Post(id, *std::move(kept.end));
  sweep_.Add(std::move(kept.job));
}

}  // namespace foster
