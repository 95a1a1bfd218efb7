#include "reaper/streams/job_streams.h"

#include "config/text/status.h"

namespace foster {

absl::Status JobStreams::Open() {
  if (!spec_.settings.pty) return absl::OkStatus();
  return Store(Pty::Create(spec_), pty_);
}

Launch JobStreams::LaunchFor(Launch::Purpose purpose) const {
  const bool on_pty = pty_ && purpose == Launch::Purpose::kLeader;
  return {.spec = spec_,
          .purpose = purpose,
          .pty_slave = on_pty ? pty_->slave() : -1};
}

void JobStreams::OnStartMessage(StartMessage& message) {
  if (!pty_) return;
  if (message.input) pty_input_ = std::move(message.input);
  if (message.output || message.closed)
    pty_->StartOutput(std::move(message.output));
  // A Ctrl-C in the input is meant for the command, so typing waits for it.
  if (message.closed && pty_input_) pty_->StartInput(std::move(pty_input_));
}

void JobStreams::BeginStop() {
  if (pty_) pty_->BeginStop();
}

void JobStreams::DropOutput() {
  if (pty_) pty_->DropOutput();
}

void JobStreams::Finish(Callback done) {
  pty_ ? pty_->Finish(std::move(done)) : done();
}

}  // namespace foster
