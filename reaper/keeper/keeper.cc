#include "reaper/keeper/keeper.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <tuple>

#include "reaper/job/engine.h"
#include "reaper/keeper/command_queue.h"
#include "reaper/keeper/inbox.h"
#include "reaper/keeper/link.h"
#include "reaper/keeper/wire.h"

namespace foster {
namespace {

void LeaveParentBehind(const JobSpec& spec, const Fd& socket, int output) {
  ResetLoopAfterFork();
  ResetLogAfterFork();
  if (output >= 0) {
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    SetLogVerbosity(kSilent);  // The owner reports; the output stays the job's.
  }
  CloseOwnedDescriptorsExcept(socket);
  if (!spec.traits.inherits_descriptors) CloseInheritedDescriptors();
  // A KILL of foster's group must leave the keeper to clean up.
  setpgid(0, 0);
  prctl(PR_SET_NAME, "foster-keeper", 0, 0, 0);
}

// A job can cause these without end, so a full link drops them first.
Priority PriorityOf(const Report& report) {
  if (const auto* event = std::get_if<report::Event>(&report))
    return event->priority;
  return std::holds_alternative<report::Suspended>(report) ||
                 std::holds_alternative<report::ParentSignalled>(report)
             ? Priority::kLow
             : Priority::kHigh;
}

class Keeper {
 public:
  Keeper(const JobSpec& spec, Fd socket)
      : spec_(spec),
        link_(
            std::move(socket),
            {.on_frame =
                 [this](absl::string_view frame) {
                   Obey(DecodeCommand(frame));
                 },
             .on_closed =
                 [this] { engine_.Handle(command::Stop{.asked_at = Now()}); }}),
        engine_(spec, [this](Report report) { Relay(std::move(report)); }),
        inbox_(engine_,
               [this](int signal, pid_t sender) { OnSignal(signal, sender); }) {
  }

  void Run() {
    BecomeSubreaper().IgnoreError();  // foster has tried it too, and warned.
    if (const absl::Status status = inbox_.Open(); status.ok()) {
      engine_.Start();
    } else {
      engine_.FailToStart(status);
    }
    if (spec_.traits.inherits_descriptors) CloseInheritedDescriptors();
    std::ignore = chdir("/");
    RunLoopUntil([this] { return ended_ && link_.settled(); });
    CloseLog();
  }

 private:
  void Obey(const Command& command) {
    engine_.Handle(command);
    if (!CommandQueue::IsUrgent(command)) link_.Send("");
  }

  // Anybody else who signals a keeper has signalled foster too, as pkill does,
  // and foster passes that on as a command.
  void OnSignal(int signal, pid_t sender) {
    if (spec_.traits.parent_is_init && !ended_ && !IsKnownOutsider(sender))
      Relay(report::ParentSignalled{signal, sender});
  }

  void Relay(Report report) {
    if (std::holds_alternative<report::Ended>(report)) {
      ended_ = true;
      // Otherwise the last two messages could push out events after the last
      // count of those that were dropped.
      link_.Unbound();
    }
    if (ended_ || link_.settled()) {
      if (const int64_t dropped = link_.TakeDropped(); dropped > 0) {
        link_.Send(Encode(report::EventsDropped{dropped}));
      }
    }
    const Priority priority = PriorityOf(report);
    link_.Send(Encode(std::move(report)), priority);
  }

  const JobSpec& spec_;
  Link link_;
  Engine engine_;
  Inbox inbox_;
  bool ended_ = false;
};

}  // namespace

void RunKeeper(const JobSpec& spec, Fd socket, int output) {
  LeaveParentBehind(spec, socket, output);
  Keeper keeper(spec, std::move(socket));
  keeper.Run();
  _exit(0);
}

}  // namespace foster
