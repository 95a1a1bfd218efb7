#include "init/tools/repeat/run.h"

#include <fcntl.h>
#include <unistd.h>

#include "config/values/time_span.h"
#include "reaper/os/files.h"

namespace foster {

Run::Run(const RepeatSettings& repeat, KeeperPool& keepers, FileTrigger& files,
         int64_t number)
    : repeat_(repeat),
      keepers_(keepers),
      files_(files),
      number_(number),
      readable_([this] { ReadOutput(); }),
      output_(repeat.after_output),
      delay_([this] { Send(command::Provoke{*repeat_.send}); }),
      timeout_([this] { Send(command::Explain{}); }),
      saw_file_(repeat.after_file.empty()) {}

absl::Status Run::Start(JobSpec spec, const std::string& directory) {
  spec.id = number_;
  // First, so that --env can override them.
  Words& variables = spec.settings.environment;
  variables.insert(variables.begin(),
                   {absl::StrCat("FOSTER_RUN=", number_),
                    "FOSTER_RUN_DIR=" + directory, "TMPDIR=" + directory});
  if (!saw_file_) {
    RETURN_IF_ERROR(Store(files_.Await(directory,
                                       [this] {
                                         saw_file_ = true;
                                         SendIfDue();
                                       }),
                          file_handle_));
  }
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return SystemError("cannot make a pipe");
  pipe_ = Fd(ends[0]);
  const Fd write_end(ends[1]);
  fcntl(pipe_.get(), F_SETFL, O_NONBLOCK);
  readable_.Start(pipe_.get(), Watch::kReadable);
  return keepers_.StartWithOutput(spec, write_end.get());
}

void Run::Abandon() {
  delay_.Cancel();
  timeout_.Cancel();
  triggered_ = true;
  Send(std::exchange(abandoned_, true) ? Command(command::Kill{})
                                       : command::Stop{.asked_at = Now()});
}

void Run::OnReport(const Report& report) {
  if (std::holds_alternative<report::Started>(report)) {
    if (!triggered_) timeout_.Set(Now() + repeat_.timeout);
  } else if (std::holds_alternative<report::Ready>(report)) {
    ready_ = true;
    SendIfDue();
  } else if (const auto* provoked = std::get_if<report::Provoked>(&report)) {
    sent_ = provoked->when;
    timeout_.Set(*sent_ + repeat_.timeout);
  } else if (std::holds_alternative<report::Ending>(report)) {
    ending_ = true;
  } else if (const auto* explained = std::get_if<report::Explained>(&report)) {
    if (ending_) return;  // The leader was gone in time after all.
    timed_out_ = *explained;
    Send(command::Kill{});
  } else if (const auto* ended = std::get_if<report::Ended>(&report)) {
    // Bounded, since what KILL could not end may still be writing.
    for (int reads = 0; reads < 64 && ReadOutput();) ++reads;
    end_ = *ended;
  }
}

bool Run::ReadOutput() {
  char buffer[16 << 10];
  const ssize_t size = read(pipe_.get(), buffer, sizeof buffer);
  if (size == 0) readable_.Stop();
  if (size <= 0) return false;
  output_.Add(absl::string_view(buffer, size));
  SendIfDue();
  return true;
}

void Run::SendIfDue() {
  // A trigger shows that the command has begun, so it need not wait for ready.
  const bool has_trigger =
      !repeat_.after_file.empty() || !repeat_.after_output.empty();
  if (!repeat_.send || triggered_ || timed_out_ || !saw_file_ ||
      !output_.saw_wanted() || !(ready_ || has_trigger)) {
    return;
  }
  triggered_ = true;
  timeout_.Cancel();
  delay_.Set(Now() + DrawDelay(repeat_, number_));
}

void Run::Send(const Command& command) { keepers_.Send(number_, command); }

int Run::SentSignal() const {
  return repeat_.send->kind == Step::Kind::kHangup ? SIGHUP
                                                   : repeat_.send->signal;
}

RunRecord Run::Record() const {
  RunRecord record = {.number = number_, .delay = DrawDelay(repeat_, number_)};
  Classify(record);
  if (sent_ && !timed_out_) record.signal_to_empty = end_->end.when - *sent_;
  if (record.result != Result::kPass) record.last_output = output_.LastLines();
  return record;
}

void Run::Classify(RunRecord& record) const {
  const JobEnd& end = end_->end;
  const auto set = [&record](Result result, Words causes,
                             std::string explanation) {
    record.result = result;
    record.causes = std::move(causes);
    record.explanation = std::move(explanation);
  };
  if (end.outcome == Outcome::kLost)
    return set(Result::kFail, {"lost"}, end_->trouble);
  if (repeat_.send && !sent_) {
    return set(Result::kFail, {"not-sent"},
               timed_out_ ? absl::StrCat("The trigger had not come after ",
                                         FormatTimeSpan(repeat_.timeout), ".\n",
                                         timed_out_->text)
                          : absl::StrCat("It ", end.leader.Describe(),
                                         " before the signal was due.\n"));
  }
  if (timed_out_)
    return set(Result::kHang, timed_out_->causes.Names(), timed_out_->text);
  if (end.status != 0 &&
      !(sent_ && end.status == ExitCodeForSignal(SentSignal()))) {
    const bool by_signal =
        end.leader.signal != 0 && end.status == end.leader.AsExitCode();
    return set(
        Result::kFail,
        {by_signal ? "signal-" + SignalName(end.leader.signal)
                   : absl::StrCat("exit-", end.status)},
        absl::StrCat("It ", end.leader.Describe(), ".\n", end_->trouble));
  }
  if (end.leaked > 0)
    set(Result::kLeak, end_->leak_causes.Names(), end_->trouble);
}

}  // namespace foster
