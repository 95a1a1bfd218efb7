#include "init/repeat/run.h"

#include <fcntl.h>
#include <unistd.h>

#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "config/values/time_span.h"
#include "init/repeat/conditions.h"
#include "init/repeat/result_caches.h"
#include "init/repeat/run_files.h"
#include "reaper/keeper/keeper.h"
#include "reaper/os/files.h"
#include "reaper/os/wire.h"

namespace foster {
namespace {

bool HasStopSetting(const JobSettings& job) {
  return job.kill_signal || job.timeout_stop || !job.stop_ladder.empty() ||
         !job.exec_stop.empty() || !job.stop_input.empty() ||
         job.origins.contains("KillMode");
}

// The report's command to try run 7 again has `--env FOSTER_RUN=7`. Each of its
// runs must then draw the pauses that run 7 had.
int64_t NumberAsTheRunSeesIt(const JobSpec& spec, int64_t number) {
  for (absl::string_view entry : spec.settings.environment) {
    if (int given = 0; absl::ConsumePrefix(&entry, "FOSTER_RUN=") &&
                       absl::SimpleAtoi(entry, &given)) {
      number = given;
    }
  }
  return number;
}

JobSpec WithRunVariables(JobSpec spec, const RunOrder& order) {
  // They come first, so that --env can override them.
  Words& variables = spec.settings.environment;
  variables.insert(
      variables.begin(),
      {absl::StrCat("FOSTER_RUN=", order.number),
       "FOSTER_RUN_DIR=" + order.directory, "TMPDIR=" + order.directory});
  return spec;
}

}  // namespace

// A fork for each run would cost half as much again as a short run does.
void KeepRuns(const RepeatSettings& repeat, const JobSpec& spec, Fd to_pool,
              Fd to_repeater) {
  BecomeKeeper(spec, {to_pool.get(), to_repeater.get()});
  SetLogVerbosity(kSilent);  // The report tells all; the output is the run's.
  std::optional<Run> run;
  bool dismissed = false;
  OwnerLink pool(std::move(to_pool), [&](const Command& command) {
    dismissed = true;
    if (run) run->OnCommand(command);
  });
  Link repeater(
      std::move(to_repeater), {.on_frame = [&](absl::string_view frame) {
        const auto message = Unpack<ToRunKeeper>(frame);
        if (const auto* order = std::get_if<RunOrder>(&message);
            order && !dismissed) {
          run.emplace(repeat, spec, *order,
                      [&pool](Report report) { pool.Send(std::move(report)); })
              .Start();
        } else if (run) {
          run->OnFileAppeared();
        }
      }});
  report::Ended last = {.end = {.outcome = Outcome::kExited}};
  for (bool goes_on = true; goes_on; run.reset()) {
    RunLoopUntil([&] { return run ? run->ended().has_value() : dismissed; });
    if (!run) break;
    last = *run->ended();
    RunRecord record = run->Finish();
    goes_on = record.keeper_goes_on &= !dismissed;
    repeater.Send(Pack(std::move(record)));
  }
  dismissed = true;
  pool.Send(last);
  pool.RunToEnd();
  RunLoopUntil([&repeater] { return repeater.settled(); });
  _exit(0);
}

Run::Run(const RepeatSettings& repeat, const JobSpec& spec, RunOrder order,
         ReportSink sink)
    : repeat_(repeat),
      spec_(spec),
      order_(std::move(order)),
      sink_(std::move(sink)),
      reports_(
          [this](int64_t /*id*/, const Report& report) { OnReport(report); }),
      engine_(WithRunVariables(spec, order_),
              [this](Report report) { reports_.Post(0, std::move(report)); }),
      signals_(engine_, [](int /*signal*/, pid_t /*sender*/) {}),
      readable_([this] { ReadOutput(); }),
      output_(repeat.after_output),
      delay_([this] { SendSignal(); }),
      timeout_([this] { OnTimeout(); }),
      saw_file_(repeat.after_file.empty()),
      record_{.number = order_.number,
              .delay = DrawDelay(repeat, order_.number)} {}

void Run::Start() {
  const absl::Status status = Prepare();
  status.ok() ? engine_.Start() : engine_.FailToStart(status);
}

absl::Status Run::Prepare() {
  RETURN_IF_ERROR(signals_.Open());
  // The job inherits this process's stdout and stderr.
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return SystemError("cannot make a pipe");
  pipe_ = Fd(ends[0]);
  const Fd write_end(ends[1]);
  dup2(write_end.get(), STDOUT_FILENO);
  dup2(write_end.get(), STDERR_FILENO);
  fcntl(pipe_.get(), F_SETFL, O_NONBLOCK);
  readable_.Start(pipe_.get(), Watch::kReadable);
  RETURN_IF_ERROR(timeout_.Open());
  if (repeat_.private_network) RETURN_IF_ERROR(EnterOwnNetwork());
  if (repeat_.chaos)
    chaos_.emplace(repeat_, spec_.identity,
                   NumberAsTheRunSeesIt(spec_, order_.number));
  // The clock is read before the fork, after which this process may not run for
  // a long time.
  began_ = Now();
  timeout_.Set(began_ + repeat_.timeout);
  return absl::OkStatus();
}

void Run::OnCommand(const Command& command) {
  // One that has timed out is a hang, however it is ended.
  cut_short_ = !timed_out_;
  CancelTimers();
  engine_.Send(command);
}

void Run::OnFileAppeared() {
  saw_file_ = true;
  SendIfDue();
}

void Run::OnReport(const Report& report) {
  if (std::holds_alternative<report::Started>(report)) {
    SetDeadline(began_ + repeat_.timeout);
  } else if (std::holds_alternative<report::Ready>(report)) {
    ready_ = true;
    SendIfDue();
  } else if (std::holds_alternative<report::Ending>(report)) {
    if (!ending_) ending_ = Now();
    CancelTimers();
  } else if (const auto* explained = std::get_if<report::Explained>(&report)) {
    OnExplained(*explained);
  } else if (const auto* ended = std::get_if<report::Ended>(&report)) {
    CancelTimers();
    ended_ = *ended;
  }
}

void Run::OnExplained(const report::Explained& explained) {
  sink_(explained);
  if (explained_) return;
  explained_ = explained;
  // What it printed before the signal tells more than the end of a stack dump.
  DrainOutput();
  record_.last_output = output_.LastLines();
  message_.NoteHang();
  if (!timed_out_) return;
  StopOrder order = {.dumps_first = true};
  if (!HasStopSetting(spec_.settings)) order.kill_signal = SIGKILL;
  engine_.Send(command::Stop{order, Now()});
}

RunRecord Run::Finish() {
  const JobEnd& end = ended_->end;
  DrainOutput();
  Classify(*ended_);
  record_.time = ending_.value_or(end.when) - began_;
  if (sent_ && !timed_out_) record_.signal_to_empty = end.when - *sent_;
  RunRemains remains = {.directory = order_.directory,
                        .output = output_.Text()};
  if (record_.IsWorthTelling()) {
    record_.symptoms = message_.Finish(order_.directory, remains.output);
    if (record_.last_output.empty()) record_.last_output = output_.LastLines();
    if (chaos_) remains.pauses = chaos_->log();
    if (timed_out_) remains.stop_log = ended_->trouble;
  } else if (record_.result == Result::kPass) {
    record_.refusal =
        std::string(MakeDidNothing(spec_.settings.command.words, remains.output)
                        ? "make the target .PHONY"
                        : message_.cache_remedy());
  }
  TidyUp(remains, order_.alone ? "" : repeat_.keep, record_);
  // A namespace cannot be left, and a bad end may leave a helper behind.
  record_.keeper_goes_on =
      !repeat_.private_network && !timed_out_ && end.empty &&
      record_.warning.empty() &&
      (record_.result == Result::kPass || record_.result == Result::kFail);
  return std::move(record_);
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
                   : command::Forward{repeat_.send->signal});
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
  const bool hung_up = sent_ && repeat_.send->kind == Step::Kind::kHangup;
  if (end.status != 0 &&
      !(sent_ && end.status == ExitCodeForSignal(
                                   hung_up ? SIGHUP : repeat_.send->signal))) {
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
