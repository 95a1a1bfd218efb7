#include "reaper/keeper/keeper.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <tuple>

#include "reaper/job/engine.h"
#include "reaper/keeper/command_queue.h"
#include "reaper/keeper/signal_sorter.h"
#include "reaper/os/clock.h"
#include "reaper/os/wire.h"
#include "reaper/output/log.h"
#include "reaper/report/helper.h"

namespace foster {
namespace {

// A job can cause these without end, so a full link drops them first.
Priority PriorityOf(const Report& report) {
  if (const auto* event = std::get_if<report::Event>(&report))
    return event->priority;
  return std::holds_alternative<report::Suspended>(report) ||
                 std::holds_alternative<report::ParentSignalled>(report)
             ? Priority::kLow
             : Priority::kHigh;
}

}  // namespace

OwnerLink::OwnerLink(Fd socket, std::function<void(const Command&)> on_command)
    : on_command_(std::move(on_command)),
      link_(std::move(socket),
            {.on_frame = [this](absl::string_view frame) { OnFrame(frame); },
             .on_closed =
                 [this] { on_command_(command::Stop{.asked_at = Now()}); }}) {}

void OwnerLink::Send(Report report) {
  if (std::holds_alternative<report::Ended>(report)) {
    ended_ = true;
    // The last count of dropped events comes next, so none may be dropped after
    // it.
    link_.Unbound();
  }
  if (ended_ || link_.settled()) {
    if (const int64_t dropped = link_.TakeDropped(); dropped > 0)
      link_.Send(Pack<FromKeeper>(report::EventsDropped{dropped}));
  }
  const Priority priority = PriorityOf(report);
  link_.Send(Pack<FromKeeper>(std::move(report)), priority);
}

void OwnerLink::RunToEnd() {
  RunLoopUntil([this] { return ended_ && link_.settled(); });
  AwaitKilledHelpers();
  CloseLog(budget_end_);
}

void OwnerLink::OnFrame(absl::string_view frame) {
  const auto command = Unpack<Command>(frame);
  if (const auto* budget = std::get_if<command::StopWithin>(&command))
    budget_end_ = budget->kill_by;
  on_command_(command);
  if (!CommandQueue::IsUrgent(command))
    link_.Send(Pack<FromKeeper>(ReadyForCommand{}));
}

void BecomeKeeper(const JobSpec& spec, std::initializer_list<int> kept) {
  ResetLoopAfterFork();
  ResetLogAfterFork();
  UnreapedHelpers().clear();
  CloseOwnedDescriptorsExcept(kept);
  if (!spec.traits.inherits_descriptors) CloseInheritedDescriptors();
  // A KILL of foster's group must leave the keeper to clean up.
  setpgid(0, 0);
  prctl(PR_SET_NAME, kKeeperName, 0, 0, 0);
  BecomeSubreaper().IgnoreError();  // foster has tried it too, and warned.
}

void RunKeeper(const JobSpec& spec, Fd socket) {
  BecomeKeeper(spec, {socket.get()});
  std::optional<Engine> engine;
  OwnerLink owner(std::move(socket),
                  [&](const Command& command) { engine->OnCommand(command); });
  engine.emplace(spec, [&](Report report) { owner.Send(std::move(report)); });
  // A signal from the main job to its parent is meant for foster. One from an
  // outsider, such as pkill, has reached foster directly too, and is dropped.
  SignalSorter signals(*engine, [&](int signal, pid_t sender) {
    if (spec.traits.parent_is_init && !owner.ended() &&
        !IsKnownOutsider(sender))
      owner.Send(report::ParentSignalled{signal, sender});
  });
  const absl::Status status = signals.Open();
  status.ok() ? engine->Start() : engine->FailToStart(status);
  // Holding these would keep a pipe from its end and a volume from unmounting.
  if (spec.traits.inherits_descriptors) CloseInheritedDescriptors();
  std::ignore = chdir("/");
  owner.RunToEnd();
  _exit(0);
}

}  // namespace foster
