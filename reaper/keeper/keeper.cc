#include "reaper/keeper/keeper.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <tuple>

#include "reaper/job/engine.h"
#include "reaper/keeper/inbox.h"
#include "reaper/keeper/link.h"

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
  if (!spec.is_main()) CloseInheritedDescriptors();
  // A KILL of foster's group must leave the keeper to clean up.
  setpgid(0, 0);
  prctl(PR_SET_NAME, "foster-keeper", 0, 0, 0);
}

class Keeper {
 public:
  Keeper(const JobSpec& spec, Fd socket)
      : link_(
            std::move(socket),
            [this](absl::string_view frame) {
              engine_.Handle(Link::DecodeCommand(frame));
            },
            [this] { engine_.Handle({.kind = Command::Kind::kStop}); }),
        engine_(spec, [this](const Report& report) { Relay(report); }),
        // Signals come from foster, as commands; a direct one would be a
        // second.
        inbox_(engine_, [](int /*signal*/) {}) {}

  void Run(const JobSpec& spec) {
    if (const absl::Status status = inbox_.Open(); status.ok()) {
      engine_.Start();
    } else {
      engine_.FailToStart(status);
    }
    if (spec.is_main()) CloseInheritedDescriptors();
    std::ignore = chdir("/");
    RunLoopUntil([this] { return ended_ && link_.settled(); });
    CloseLog();
  }

 private:
  void Relay(const Report& report) {
    if (report.head.kind == Report::Kind::kEnded) {
      ended_ = true;
      // Or the last two messages could push out events after the last count.
      link_.Unbound();
    }
    if (ended_ || link_.settled()) {
      if (const int64_t dropped = link_.TakeDropped(); dropped > 0) {
        link_.Send(Report{
            .head = {.kind = Report::Kind::kDropped, .number = dropped}});
      }
    }
    link_.Send(report);
  }

  Link link_;
  Engine engine_;
  Inbox inbox_;
  bool ended_ = false;
};

}  // namespace

void RunKeeper(const JobSpec& spec, Fd socket, int output) {
  LeaveParentBehind(spec, socket, output);
  Keeper keeper(spec, std::move(socket));
  keeper.Run(spec);
  _exit(0);
}

}  // namespace foster
