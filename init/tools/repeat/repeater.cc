#include "init/tools/repeat/repeater.h"

#include <sys/socket.h>

#include "init/tools/repeat/evidence.h"
#include "init/tools/repeat/run.h"
#include "init/tools/repeat/scratch.h"
#include "reaper/os/wire.h"

namespace foster {

Repeater::Repeater(const RepeatSettings& repeat, JobSpec spec,
                   std::string scratch, const Load& load, Tally& tally)
    : repeat_(repeat),
      spec_(std::move(spec)),
      scratch_(std::move(scratch)),
      load_(load),
      tally_(tally),
      // The other reports are the business of the Run, in the keeper.
      reports_([this](int64_t number, const Report& report) {
        if (const auto* ended = std::get_if<report::Ended>(&report))
          Finish(number, *ended);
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
  MakeNextDirectory();
  FillSlot();
  RunLoopUntil([this] { return running_.empty(); });
}

// One at a time, so that the runs that have begun are served in between.
void Repeater::FillSlot() {
  if (std::ssize(running_) == repeat_.parallel || !WantsMoreRuns()) return;
  if (const absl::Status status = StartRun(); !status.ok())
    return Fail({.message = std::string(status.message())});
  if (std::ssize(running_) < repeat_.parallel) next_start_.Set(Now());
}

bool Repeater::WantsMoreRuns() const {
  return !abandoned_ && !(repeat_.runs && started_ >= *repeat_.runs) &&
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

void Repeater::Finish(int64_t number, const report::Ended& ended) {
  Running& run = running_[number];
  files_.Cancel(run.trigger);
  run.link->Drain();
  const RunRecord record =
      run.record ? *std::move(run.record) : RecordLoss(number, ended);
  running_.erase(number);
  if (!record.warning.empty()) LogText(Level::kWarning, record.warning);
  if (!record.abandoned) tally_.Add(record);
  if (ended.end.outcome == Outcome::kFailed)
    Fail({ended.end.status, ended.trouble});
  FillSlot();
}

// Its keeper was killed, and took the output with it.
RunRecord Repeater::RecordLoss(int64_t number,
                               const report::Ended& ended) const {
  RunRecord record = {.number = number,
                      .result = Result::kFail,
                      .abandoned = abandoned_,
                      .delay = DrawDelay(repeat_, number),
                      .causes = "lost",
                      .explanation = ended.trouble};
  TidyUp({.directory = Directory(number)}, repeat_.keep, record);
  return record;
}

void Repeater::Fail(StartFailure failure) {
  if (failure_) return;
  failure_ = std::move(failure);
  if (!abandoned_) AbandonRuns();
}

// By their ladders, and the second time by KILL.
void Repeater::AbandonRuns() {
  const Command command = std::exchange(abandoned_, true)
                              ? Command(command::Kill{})
                              : command::Stop{.asked_at = Now()};
  for (const auto& [number, run] : running_) keepers_.Send(number, command);
}

void Repeater::OnSignal(int signal) {
  if (EndsByDefault(signal)) {
    if (interrupted_by_ == 0) interrupted_by_ = signal;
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
