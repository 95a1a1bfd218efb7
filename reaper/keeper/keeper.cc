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

void LeaveParentBehind(const JobSpec& spec, const Fd& socket) {
  ResetLoopAfterFork();
  ResetLogAfterFork();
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
  Keeper(const JobSpec& spec, Fd socket, const HookMaker& make_hook)
      : spec_(spec),
        make_hook_(make_hook),
        link_(std::move(socket),
              {.on_frame = [this](absl::string_view frame) { OnFrame(frame); },
               .on_closed = [this] { OnOwnerGone(); }}) {}

  void Run() {
    BecomeSubreaper().IgnoreError();  // foster has tried it too, and warned.
    BeginJob(spec_.id);
    if (spec_.traits.inherits_descriptors) CloseInheritedDescriptors();
    // Later jobs need the directory, which may not be reachable by its name.
    if (!make_hook_) std::ignore = chdir("/");
    RunLoopUntil([this] { return ended_ && !stays_ && link_.settled(); });
    CloseLog();
  }

 private:
  void BeginJob(int64_t id) {
    ended_ = false;
    stays_ = make_hook_ != nullptr;
    JobSpec spec = spec_;
    spec.id = id;
    inbox_.reset();
    if (make_hook_) hook_ = make_hook_(spec);
    engine_.emplace(std::move(spec),
                    [this](Report report) { Relay(std::move(report)); });
    inbox_.emplace(*engine_, [this](int signal, pid_t sender) {
      OnSignal(signal, sender);
    });
    absl::Status status = inbox_->Open();
    if (hook_) status.Update(hook_->Prepare(*engine_));
    status.ok() ? engine_->Start() : engine_->FailToStart(status);
  }

  // A frame is a command, or the id of the next job.
  void OnFrame(absl::string_view frame) {
    static_assert(sizeof(Command) != sizeof(int64_t));
    if (frame.size() == sizeof(int64_t))
      return BeginJob(Unpack<int64_t>(frame));
    const auto command = Unpack<Command>(frame);
    Obey(command);
    if (!CommandQueue::IsUrgent(command)) link_.Send("");
  }

  void OnOwnerGone() {
    stays_ = false;
    Obey(command::Stop{.asked_at = Now()});
  }

  void Obey(const Command& command) {
    if (ended_) return;
    hook_ ? hook_->Obey(command) : engine_->Handle(command);
  }

  // Anybody else who signals a keeper has signalled foster too, as pkill does,
  // and foster passes that on as a command.
  void OnSignal(int signal, pid_t sender) {
    if (spec_.traits.parent_is_init && !ended_ && !IsKnownOutsider(sender))
      Relay(report::ParentSignalled{signal, sender});
  }

  void Relay(Report report) {
    if (hook_) hook_->OnReport(report);
    if (const auto* last = std::get_if<report::Ended>(&report)) {
      ended_ = true;
      stays_ &= last->end.empty;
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
  const HookMaker& make_hook_;
  Link link_;
  std::optional<Engine> engine_;
  std::unique_ptr<KeeperHook> hook_;
  std::optional<Inbox> inbox_;
  bool ended_ = false;
  bool stays_ = false;  // For another job.
};

}  // namespace

void RunKeeper(const JobSpec& spec, Fd socket, const HookMaker& make_hook) {
  LeaveParentBehind(spec, socket);
  Keeper keeper(spec, std::move(socket), make_hook);
  keeper.Run();
  _exit(0);
}

}  // namespace foster
