#include "init/control/client/running_check.h"

#include "absl/strings/match.h"
#include "reaper/os/clock.h"
#include "reaper/os/files.h"

namespace foster {

RunningCheck::RunningCheck(Conversation& conversation, std::string job,
                           const char* suffix, Callback on_running)
    : conversation_(conversation),
      job_(std::move(job)),
      suffix_(suffix),
      on_running_(std::move(on_running)),
      next_([this] { Ask(); }),
      readable_([this] { Read(); }) {}

void RunningCheck::Begin() {
  next_.Set(Now() + pause_);
  pause_ += pause_ / 2;
}

void RunningCheck::Ask() {
  if (!conversation_.IsPending()) return Begin();
  replies_ = conversation_.MakeFifo(suffix_, O_RDONLY, S_IWGRP | S_IWOTH)
                 .value_or(Fd());
  if (replies_ && conversation_.Tell({"ready", job_}, suffix_))
    readable_.Start(replies_.get(), Watch::kReadable);
}

void RunningCheck::Read() {
  // The reply is short enough to come in one piece.
  std::string reply;
  ReadAll(replies_.get(), SIZE_MAX, reply);
  readable_.Stop();
  if (absl::StrContains(reply, R"("ready":true)")) on_running_();
  if (absl::StrContains(reply, R"("ready":false)")) Begin();
}

}  // namespace foster
