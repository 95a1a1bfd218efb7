// One of stdin, stdout and stderr of `ctl run`, and the FIFO that stands for it
// in the job.
#pragma once

#include <memory>
#include <string>

#include "init/control/client/conversation.h"
#include "init/control/client/relay.h"

namespace foster {

class Stream {
 public:
  // `local` is 0, 1 or 2.
  explicit Stream(int local);

  // It is called when the copying ends, while the FIFO is still open. If the
  // source has not ended, then the sink has closed or failed.
  using OnEnd = std::function<void(bool source_ended)>;

  // Makes the FIFO and starts to copy.
  absl::Status Open(Conversation& conversation, OnEnd on_end);

  // The job has opened its input. From now on, its close ends the copying.
  void LeaveInputToJob() { unread_input_.Close(); }

  // The job has ended: input stops, and output goes on until none is left.
  void Finish();

  // Types the terminal's end of input.
  void TypeEnd();

  bool active() const { return relay_ != nullptr; }
  absl::string_view suffix() const;
  const absl::Status& status() const { return status_; }

 private:
  bool is_input() const { return local_ == 0; }
  void OnRelayEnded();
  void Knock();

  int local_;
  std::string path_;
  Fd fifo_;
  Fd unread_input_;  // Keeps the bytes in a FIFO that the job has yet to open.
  std::unique_ptr<Relay> relay_;
  OnEnd on_end_;
  absl::Status status_;
  Timer knock_;
  absl::Duration knock_period_ = absl::Microseconds(100);
};

}  // namespace foster
