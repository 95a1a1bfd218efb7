#include "reaper/keeper/owner_link.h"

#include "reaper/keeper/command_queue.h"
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

}  // namespace foster
