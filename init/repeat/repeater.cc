#include "init/repeat/repeater.h"

#include <sys/socket.h>

#include "init/repeat/evidence.h"
#include "init/repeat/run.h"
#include "init/repeat/scratch.h"
#include "reaper/os/wire.h"

namespace foster {

Repeater::Repeater(const RepeatSettings& repeat, JobSpec spec,
                   std::string scratch, const Load& load, Tally& tally)
    : repeat_(repeat),
      spec_(std::move(spec)),
      scratch_(std::move(scratch)),
      load_(load),
      tally_(tally),
      reports_([this](int64_t number, const Report& report) {
        OnReport(number, report);
      }),
      keepers_(reports_, LoggedReaps::kCrashes, nullptr,
               [this](const JobSpec& job, Fd socket) {
                 Run::Main(repeat_, Directory(job.id), job, std::move(socket),
                           std::move(next_runs_socket_));
               }),
      inbox_(keepers_,
             [this](int signal, pid_t /*sender*/) { OnSignal(signal); }),
      files_(repeat.after_file),
      next_start_([this] { FillSlot(); }),
      start_no_later_(Now() +
                      repeat.duration.value_or(absl::InfiniteDuration())) {}

void Repeater::RunAll() {
  if (const absl::Status status = inbox_.Open(); !status.ok()) {
    return Fail({.message = std::string(status.message())});
  }
  progress_.emplace(tally_, repeat_.runs);
  MakeNextDirectory();
  FillSlot();
  RunLoopUntil([this] { return running_.empty(); });
  progress_.reset();
}

// One at a time, so that the runs that have begun are served in between.
void Repeater::FillSlot() {
  if (std::ssize(running_) == repeat_.parallel || !WantsMoreRuns()) return;
  if (const absl::Status status = StartRun(); !status.ok())
    return Fail({.message = std::string(status.message())});
  if (std::ssize(running_) < repeat_.parallel) next_start_.Set(Now());
}

bool Repeater::WantsMoreRuns() const {
  return !abandon_by_ && !(repeat_.runs && started_ >= *repeat_.runs) &&
         !(repeat_.until_failure && tally_.bad() > 0) &&
         (started_ == 0 || Now() < start_no_later_);
}

absl::Status Repeater::StartRun() {
  const int64_t number = spec_.id = ++started_;
  RETURN_IF_ERROR(next_directory_);
  ASSIGN_OR_RETURN(FdPair sockets, MakeSocketPair(SOCK_STREAM));
  int trigger = -1;
  if (!repeat_.after_file.empty()) {
    ASSIGN_OR_RETURN(trigger, files_.Await(Directory(number), [this, number] {
      running_[number].link->Send(Pack(FileAppeared{}));
    }));
  }
  next_runs_socket_ = std::move(sockets.theirs);
  const absl::Status started = keepers_.Start(spec_);
  next_runs_socket_.Close();
  if (!started.ok()) files_.Cancel(trigger);
  RETURN_IF_ERROR(started);
  Running& run = running_[number];
  run.trigger = trigger;
  run.began = Now();
  run.link.emplace(std::move(sockets.ours),
                   Link::Listener{.on_frame = [&run](absl::string_view frame) {
                     run.record = Unpack<RunRecord>(frame);
                   }});
  MakeNextDirectory();
  return absl::OkStatus();
}

// On a disk this takes a tenth as long as a short run, so it is done while the
// run before is under way.
void Repeater::MakeNextDirectory() {
  next_directory_ = MakeRunDirectory(Directory(started_ + 1), spec_.identity);
}

// The other reports are the business of the Run, in the keeper.
void Repeater::OnReport(int64_t number, const Report& report) {
  if (const auto* ended = std::get_if<report::Ended>(&report))
    return Finish(number, *ended);
  const auto* explained = std::get_if<report::Explained>(&report);
  if (explained != nullptr && abandon_by_ &&
      std::exchange(running_[number].being_explained, false)) {
    progress_->TellOfStuck(number, explained->text);
    if (auto* stop = std::get_if<command::Stop>(&*abandon_by_))
      stop->asked_at = Now();
    keepers_.Send(number, *abandon_by_);
  }
}

void Repeater::Finish(int64_t number, const report::Ended& ended) {
  Running& run = running_[number];
  files_.Cancel(run.trigger);
  run.link->Drain();
  const RunRecord record =
      run.record ? *std::move(run.record) : RecordLoss(number, ended);
  running_.erase(number);
  if (!record.warning.empty()) LogText(Level::kWarning, record.warning);
  if (ended.end.outcome == Outcome::kFailed) {
    Fail({ended.end.status, ended.trouble});
  } else if (tally_.Add(record)) {
    progress_->TellOf(record);
  }
  FillSlot();
}

// Its keeper was killed, and took the output with it.
RunRecord Repeater::RecordLoss(int64_t number,
                               const report::Ended& ended) const {
  RunRecord record = {.number = number,
                      .result = Result::kFail,
                      .delay = DrawDelay(repeat_, number),
                      .causes = "lost",
                      .explanation = ended.trouble};
  if (abandon_by_) record = {.number = number, .result = Result::kUnfinished};
  TidyUp({.directory = Directory(number)}, repeat_.keep, record);
  return record;
}

void Repeater::Fail(StartFailure failure) {
  if (failure_) return;
  failure_ = std::move(failure);
  if (!abandon_by_) AbandonRuns();
}

// While no run has passed, any run may be stuck.
void Repeater::ExplainStuckRuns() {
  const absl::Duration far_longer =
      2 * tally_.passing_time().longest() + absl::Milliseconds(100);
  for (auto& [number, run] : running_) {
    run.being_explained = Now() - run.began > far_longer;
    if (run.being_explained) keepers_.Send(number, command::Explain{});
  }
}

// The runs get their ladders, and the second time KILL. Neither overtakes an
// explanation, since timeout(1) sends its one signal twice.
void Repeater::AbandonRuns() {
  abandon_by_ =
      abandon_by_ ? Command(command::Kill{}) : command::Stop{.asked_at = Now()};
  for (const auto& [number, run] : running_) {
    if (!run.being_explained) keepers_.Send(number, *abandon_by_);
  }
}

void Repeater::OnSignal(int signal) {
  if (EndsByDefault(signal)) {
    if (interrupted_by_ == 0) interrupted_by_ = signal;
    if (!abandon_by_) ExplainStuckRuns();
    return AbandonRuns();
  }
  // The terminal's Ctrl-Z does not reach the load.
  if (signal == SIGTSTP) load_.Signal(SIGSTOP);
  RaiseWithDefaultAction(signal);
  if (signal == SIGTSTP) load_.Signal(SIGCONT);
}

std::string Repeater::Directory(int64_t number) const {
  return absl::StrCat(scratch_, "/", number);
}

}  // namespace foster
