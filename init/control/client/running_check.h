// Finds out whether the job of `ctl run` has begun its command, and is not on
// its way out. The job's FIFOs cannot show that.
#pragma once

#include <string>

#include "init/control/client/conversation.h"

namespace foster {

class RunningCheck {
 public:
  // `conversation` must outlive this. `suffix` names the FIFO for the replies.
  RunningCheck(Conversation& conversation, std::string job, const char* suffix,
               Callback on_running);

  // It first waits a moment, so that foster knows of a job that is just ending,
  // and so that a short job costs no request. It asks until the answer is yes.
  void Begin();

 private:
  void Ask();
  void Read();

  Conversation& conversation_;
  const std::string job_;
  const char* const suffix_;
  Callback on_running_;
  absl::Duration pause_ = absl::Milliseconds(100);
  Timer next_;
  Fd replies_;
  Watch readable_;
};

}  // namespace foster
