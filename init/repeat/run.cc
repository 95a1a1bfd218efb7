#include "init/repeat/run.h"

#include <fcntl.h>
#include <unistd.h>

#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "config/values/time_span.h"
#include "init/repeat/evidence.h"
#include "init/repeat/network.h"
#include "reaper/keeper/keeper.h"
#include "reaper/os/files.h"
#include "reaper/os/wire.h"

namespace foster {
namespace {

bool HasStopSetting(const JobSettings& job) {
  return job.kill_signal || job.timeout_stop || !job.stop_ladder.empty() ||
         !job.exec_stop.empty() || !job.stop_input.empty() ||
         job.kill_mode != KillMode::kAuto;
}

// The report's command to try run 7 again has `--env FOSTER_RUN=7`. Each of its
// runs must then draw the pauses that run 7 had.
int64_t NumberAsTheRunSeesIt(const JobSpec& spec) {
  int64_t number = spec.id;
  for (absl::string_view entry : spec.settings.environment) {
    if (int given = 0; absl::ConsumePrefix(&entry, "FOSTER_RUN=") &&
                       absl::SimpleAtoi(entry, &given)) {
      number = given;
    }
  }
  return number;
}

JobSpec WithRunVariables(JobSpec spec, const std::string& directory) {
  // They come first, so that --env can override them.
  Words& variables = spec.settings.environment;
  variables.insert(variables.begin(),
                   {absl::StrCat("FOSTER_RUN=", spec.id),
                    "FOSTER_RUN_DIR=" + directory, "TMPDIR=" + directory});
  return spec;
}

}  // namespace

void Run::Main(const RepeatSettings& repeat, std::string directory,
               const JobSpec& spec, Fd to_pool, Fd to_repeater) {
  BecomeKeeper(spec, {to_pool.get(), to_repeater.get()});
  Run run(repeat, std::move(directory), spec, std::move(to_pool),
          std::move(to_repeater));
  const absl::Status status = run.Prepare();
  status.ok() ? run.engine_.Start() : run.engine_.FailToStart(status);
  run.pool_.RunToEnd();
  RunLoopUntil([&run] { return run.repeater_.settled(); });
  _exit(0);
}

Run::Run(const RepeatSettings& repeat, std::string directory,
         const JobSpec& spec, Fd to_pool, Fd to_repeater)
    : repeat_(repeat),
      directory_(std::move(directory)),
      identity_(spec.identity),
      hang_gets_ladder_(HasStopSetting(spec.settings)),
      chaos_number_(NumberAsTheRunSeesIt(spec)),
      pool_(std::move(to_pool),
            [this](const Command& command) { OnCommand(command); }),
      repeater_(std::move(to_repeater),
                {.on_frame =
                     [this](absl::string_view /*file_appeared*/) {
                       saw_file_ = true;
                       SendIfDue();
                     }}),
      reports_(
          [this](int64_t /*id*/, const Report& report) { OnReport(report); }),
      engine_(WithRunVariables(spec, directory_),
              [this](Report report) { reports_.Post(0, std::move(report)); }),
      inbox_(engine_, [](int /*signal*/, pid_t /*sender*/) {}),
      readable_([this] { ReadOutput(); }),
      output_(repeat.after_output),
      delay_([this] { SendSignal(); }),
      timeout_([this] { OnTimeout(); }),
      saw_file_(repeat.after_file.empty()),
      record_{.number = spec.id, .delay = DrawDelay(repeat, spec.id)} {}

absl::Status Run::Prepare() {
  SetLogVerbosity(kSilent);  // The report tells all; the output is the run's.
  RETURN_IF_ERROR(inbox_.Open());
  RETURN_IF_ERROR(CaptureOutput());
  RETURN_IF_ERROR(timeout_.Open());
  if (repeat_.private_network) RETURN_IF_ERROR(EnterOwnNetwork());
  if (repeat_.chaos) chaos_.emplace(repeat_, identity_, chaos_number_);
  // The clock is read before the fork, after which this process may not run for
  // a long time.
  began_ = Now();
  timeout_.Set(began_ + repeat_.timeout);
  return absl::OkStatus();
}

// The job inherits this process's stdout and stderr.
absl::Status Run::CaptureOutput() {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return SystemError("cannot make a pipe");
  pipe_ = Fd(ends[0]);
  const Fd write_end(ends[1]);
  dup2(write_end.get(), STDOUT_FILENO);
  dup2(write_end.get(), STDERR_FILENO);
  fcntl(pipe_.get(), F_SETFL, O_NONBLOCK);
  readable_.Start(pipe_.get(), Watch::kReadable);
  return absl::OkStatus();
}

void Run::OnCommand(const Command& command) {
  // One that has timed out is a hang, however it is ended.
  cut_short_ = !timed_out_;
  CancelTimers();
  engine_.Send(command);
}

void Run::OnReport(const Report& report) {
  std::visit([this](const auto& one) { Handle(one); }, report);
  pool_.Send(report);
}

void Run::Handle(const report::Started& /*started*/) {
  SetDeadline(began_ + repeat_.timeout);
}

void Run::Handle(const report::Ready& /*ready*/) {
  ready_ = true;
  SendIfDue();
}

void Run::Handle(const report::Ending& /*ending*/) {
  if (!ending_) ending_ = Now();
  CancelTimers();
}

void Run::Handle(const report::Explained& explained) {
  if (explained_) return;
  explained_ = explained;
  // What it printed before the signal tells more than the end of a stack dump.
  DrainOutput();
  record_.last_output = output_.LastLines();
  message_.NoteHang();
  if (!timed_out_) return;
  engine_.Send(hang_gets_ladder_ ? Command(command::Stop{.asked_at = Now()})
                                 : command::Kill{});
}

void Run::Handle(const report::Ended& ended) {
  CancelTimers();
  DrainOutput();
  readable_.Stop();
  Classify(ended);
  record_.time = ending_.value_or(ended.end.when) - began_;
  if (sent_ && !timed_out_) record_.signal_to_empty = ended.end.when - *sent_;
  RunRemains remains = {.directory = directory_};
  if (record_.IsWorthTelling()) {
    record_.message = message_.Finish(directory_);
    if (record_.last_output.empty()) record_.last_output = output_.LastLines();
    remains.output = output_.Text();
    if (chaos_) remains.pauses = chaos_->log();
  }
  TidyUp(remains, repeat_.keep, record_);
  repeater_.Send(Pack(record_));
}

bool Run::ReadOutput() {
  char buffer[16 << 10];
  const ssize_t size = read(pipe_.get(), buffer, sizeof buffer);
  if (size <= 0) return false;
  output_.Add(absl::string_view(buffer, size));
  message_.Add(absl::string_view(buffer, size));
  SendIfDue();
  return true;
}

// Bounded, since a process may still be writing.
void Run::DrainOutput() {
  for (int reads = 0; reads < 64 && ReadOutput();) ++reads;
}

void Run::SendIfDue() {
  // A trigger shows that the command has begun, so it need not wait for ready.
  const bool has_trigger =
      !repeat_.after_file.empty() || !repeat_.after_output.empty();
  if (!repeat_.send || triggered_ || !saw_file_ || !output_.saw_wanted() ||
      !(ready_ || has_trigger)) {
    return;
  }
  triggered_ = true;
  SetDeadline(absl::InfiniteFuture());
  delay_.Set(Now() + record_.delay);
}

void Run::SendSignal() {
  sent_ = Now();
  engine_.Send(repeat_.send->kind == Step::Kind::kHangup
                   ? Command(command::HangUp{})
                   : command::Signal{repeat_.send->signal});
  SetDeadline(*sent_ + repeat_.timeout);
}

void Run::SetDeadline(absl::Time deadline) {
  // An explanation must find the processes back in their waits.
  const absl::Duration calm =
      std::min(repeat_.timeout / 4, absl::Milliseconds(200));
  if (chaos_) chaos_->RunUntil(deadline - calm);
  timeout_.Set(deadline);
}

void Run::CancelTimers() {
  triggered_ = true;
  delay_.Cancel();
  timeout_.Cancel();
  if (chaos_) chaos_->Stop();
}

void Run::OnTimeout() {
  CancelTimers();
  timed_out_ = true;
  engine_.Send(command::Explain{});
}

int Run::SentSignal() const {
  return repeat_.send->kind == Step::Kind::kHangup ? SIGHUP
                                                   : repeat_.send->signal;
}

void Run::Classify(const report::Ended& ended) {
  const JobEnd& end = ended.end;
  const auto set = [this](Result result, std::string causes,
                          std::string explanation) {
    record_.result = result;
    record_.causes = std::move(causes);
    record_.explanation = std::move(explanation);
  };
  if (end.outcome == Outcome::kFailed || (cut_short_ && !explained_))
    return set(Result::kUnfinished, "", "");
  const report::Explained stuck = explained_.value_or(
      report::Explained{.text = "It ended before it could be explained.\n"});
  if (cut_short_) return set(Result::kUnfinished, stuck.causes, stuck.text);
  if (repeat_.send && !sent_) {
    return set(Result::kFail, "not-sent",
               timed_out_ ? absl::StrCat("The trigger had not come after ",
                                         FormatTimeSpan(repeat_.timeout), ".\n",
                                         stuck.text)
                          : absl::StrCat("It ", end.leader.Describe(),
                                         " before the signal was due.\n"));
  }
  if (timed_out_) return set(Result::kHang, stuck.causes, stuck.text);
  if (end.status != 0 &&
      !(sent_ && end.status == ExitCodeForSignal(SentSignal()))) {
    const bool by_signal =
        end.leader.signal != 0 && end.status == end.leader.AsExitCode();
    return set(
        Result::kFail,
        by_signal ? "signal-" + SignalName(end.leader.signal)
                  : absl::StrCat("exit-", end.status),
        absl::StrCat("It ", end.leader.Describe(), ".\n", ended.trouble));
  }
  if (end.leaked > 0) set(Result::kLeak, ended.leak_causes, ended.trouble);
}

}  // namespace foster
