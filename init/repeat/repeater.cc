#include "init/repeat/repeater.h"

#include <sys/socket.h>
#include <unistd.h>

#include "init/repeat/run_files.h"
#include "reaper/os/wire.h"

namespace foster {

Repeater::Repeater(const RepeatSettings& repeat, JobSpec spec,
                   std::string scratch, const Load& load, Tally& tally)
    : repeat_(repeat),
      spec_(std::move(spec)),
      scratch_(std::move(scratch)),
      load_(load),
      tally_(tally),
      reports_(
          [this](int64_t id, const Report& report) { OnReport(id, report); }),
      keepers_(reports_, LoggedReaps::kCrashes, nullptr,
               [this](const JobSpec& job, Fd socket) {
                 KeepRuns(repeat_, job, std::move(socket),
                          std::move(next_keepers_socket_));
               }),
      signals_(keepers_,
               [this](int signal, pid_t /*sender*/) { OnSignal(signal); }),
      files_(repeat.after_file),
      next_start_([this] { FillSlot(); }),
      start_no_later_(Now() +
                      repeat.duration.value_or(absl::InfiniteDuration())) {}

void Repeater::RunAll() {
  if (const absl::Status status = signals_.Open(); !status.ok()) {
    return Fail({.message = std::string(status.message())});
  }
  progress_.emplace(tally_, repeat_.runs);
  RunUntilNoneIsWanted();
  // Runs may go wrong only because they share a file or a port. That is tested
  // if it takes few runs, or no longer than all the others took.
  const int64_t affordable = std::max<int64_t>(30, started_ / repeat_.parallel);
  if (repeat_.parallel > 1 && tally_.runs() > 1 &&
      tally_.ChanceOfPassing(affordable) < Tally::kUnlikely) {
    alone_ = true;
    start_no_later_ =
        Now() + repeat_.duration.value_or(absl::InfiniteDuration()) / 4;
    RunUntilNoneIsWanted();
  }
  progress_.reset();
}

void Repeater::RunUntilNoneIsWanted() {
  FillSlot();
  RunLoopUntil([this] { return slots_.empty(); });
}

// One at a time, so that the runs that have begun are served in between.
void Repeater::FillSlot() {
  if (std::ssize(slots_) >= (alone_ ? 1 : repeat_.parallel) || !WantsMoreRuns())
    return;
  if (const absl::Status status = StartKeeper(); !status.ok())
    return Fail({.message = std::string(status.message())});
  next_start_.Set(Now());
}

bool Repeater::WantsMoreRuns() const {
  if (abandon_by_ || (started_ > 0 && Now() >= start_no_later_)) return false;
  if (alone_) return !tally_.bad_alone() && !tally_.IsBadOnlyInParallel();
  return !(repeat_.runs && started_ >= *repeat_.runs) &&
         !(repeat_.until_failure && tally_.bad() > 0);
}

absl::Status Repeater::StartKeeper() {
  const int64_t id = ++spec_.id;
  ASSIGN_OR_RETURN(FdPair sockets, MakeSocketPair(SOCK_STREAM));
  next_keepers_socket_ = std::move(sockets.theirs);
  const absl::Status started = keepers_.Start(spec_);
  next_keepers_socket_.Close();
  RETURN_IF_ERROR(started);
  slots_[id].link.emplace(
      std::move(sockets.ours),
      Link::Listener{.on_frame = [this, id](absl::string_view frame) {
        OnRecord(id, Unpack<RunRecord>(frame));
      }});
  GiveWork(id);
  return absl::OkStatus();
}

void Repeater::GiveWork(int64_t id) {
  if (!WantsMoreRuns()) return keepers_.Send(id, command::Kill{});
  if (const absl::Status status = StartRun(slots_[id]); !status.ok())
    Fail({.message = std::string(status.message())});
}

absl::Status Repeater::StartRun(Slot& slot) {
  const std::string directory = absl::StrCat(scratch_, "/", ++started_);
  RETURN_IF_ERROR(
      MakeRunDirectory(directory, slot.order.directory, spec_.identity));
  if (!repeat_.after_file.empty()) {
    ASSIGN_OR_RETURN(slot.trigger, files_.Await(directory, [&slot] {
      slot.link->Send(Pack<ToRunKeeper>(FileAppeared{}));
    }));
  }
  slot.order = {
      .number = alone_ ? tally_.groups()[0].example().number : started_,
      .directory = directory,
      .alone = alone_};
  slot.busy = true;
  slot.began = Now();
  slot.link->Send(Pack<ToRunKeeper>(slot.order));
  return absl::OkStatus();
}

// If the keeper ends, its last report tells whether the run could even start.
void Repeater::OnRecord(int64_t id, RunRecord record) {
  Slot& slot = slots_[id];
  slot.record = std::move(record);
  if (!slot.record->keeper_goes_on) return;
  Count(slot);
  GiveWork(id);
}

void Repeater::OnReport(int64_t id, const Report& report) {
  if (const auto* ended = std::get_if<report::Ended>(&report))
    return OnKeeperEnded(id, *ended);
  const auto* explained = std::get_if<report::Explained>(&report);
  if (explained != nullptr && abandon_by_ &&
      std::exchange(slots_[id].being_explained, false)) {
    progress_->TellOfStuck(slots_[id].order.number, explained->text);
    if (auto* stop = std::get_if<command::Stop>(&*abandon_by_))
      stop->asked_at = Now();
    keepers_.Send(id, *abandon_by_);
  }
}

void Repeater::OnKeeperEnded(int64_t id, const report::Ended& ended) {
  Slot& slot = slots_[id];
  slot.link->Drain();
  if (ended.end.outcome == Outcome::kFailed) {
    files_.Cancel(slot.trigger);
    Fail({ended.end.status, ended.trouble});
  } else if (slot.busy) {
    if (!slot.record) slot.record = RecordLoss(slot.order, ended);
    Count(slot);
  }
  rmdir(slot.order.directory.c_str());
  slots_.erase(id);
  FillSlot();
}

void Repeater::Count(Slot& slot) {
  const RunRecord record = *std::exchange(slot.record, std::nullopt);
  slot.busy = false;
  files_.Cancel(std::exchange(slot.trigger, -1));
  if (!record.warning.empty()) LogText(Level::kWarning, record.warning);
  if (!record.refusal.empty()) {
    Fail({.message = absl::StrCat("run ", record.number,
                                  " gave a cached result, which is no pass; ",
                                  record.refusal)});
  } else if (slot.order.alone) {
    tally_.AddAlone(record);
  } else if (tally_.Add(record)) {
    progress_->TellOf(record);
  }
}

// Its keeper was killed, and took the output with it.
RunRecord Repeater::RecordLoss(const RunOrder& order,
                               const report::Ended& ended) const {
  RunRecord record = {.number = order.number,
                      .result = Result::kFail,
                      .delay = DrawDelay(repeat_, order.number),
                      .causes = "lost",
                      .explanation = ended.trouble};
  if (abandon_by_)
    record = {.number = order.number, .result = Result::kUnfinished};
  TidyUp({.directory = order.directory}, repeat_.keep, record);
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
  for (auto& [id, slot] : slots_) {
    slot.being_explained =
        slot.busy && !alone_ && Now() - slot.began > far_longer;
    if (slot.being_explained) keepers_.Send(id, command::Explain{});
  }
}

// The runs get their ladders, and the second time KILL. Neither overtakes an
// explanation, since timeout(1) sends its one signal twice.
void Repeater::AbandonRuns() {
  abandon_by_ =
      abandon_by_ ? Command(command::Kill{}) : command::Stop{.asked_at = Now()};
  for (const auto& [id, slot] : slots_) {
    if (!slot.being_explained) keepers_.Send(id, *abandon_by_);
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

}  // namespace foster
