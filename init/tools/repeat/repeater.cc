#include "init/tools/repeat/repeater.h"

#include <sys/stat.h>

#include "absl/strings/str_join.h"
#include "config/text/printable.h"
#include "config/values/time_span.h"
#include "init/tools/repeat/scratch.h"
#include "reaper/os/files.h"

namespace foster {

Repeater::Repeater(const RepeatSettings& repeat, const JobSpec& spec,
                   std::string scratch, Tally& tally)
    : repeat_(repeat),
      spec_(spec),
      scratch_(std::move(scratch)),
      tally_(tally),
      reports_([this](int64_t number, const Report& report) {
        OnReport(number, report);
      }),
      keepers_(reports_, LoggedReaps::kCrashes, nullptr),
      inbox_(keepers_,
             [this](int signal, pid_t /*sender*/) { OnSignal(signal); }),
      files_(repeat.after_file),
      start_no_later_(Now() +
                      repeat.duration.value_or(absl::InfiniteDuration())) {}

void Repeater::RunAll() {
  if (const absl::Status status = inbox_.Open(); !status.ok()) {
    return Fail({.message = std::string(status.message())});
  }
  BecomeSubreaper().IgnoreError();
  StartRuns();
  RunLoopUntil([this] { return runs_.empty(); });
}

void Repeater::OnReport(int64_t number, const Report& report) {
  const auto entry = runs_.find(number);
  entry->second.OnReport(report);
  if (!entry->second.ended()) return;
  Finish(number, entry->second);
  runs_.erase(entry);
  StartRuns();
}

void Repeater::StartRuns() {
  while (std::ssize(runs_) < repeat_.parallel && WantsMoreRuns()) {
    if (const absl::Status status = StartRun(); !status.ok()) {
      runs_.erase(started_);
      Fail({.message = std::string(status.message())});
    }
  }
}

bool Repeater::WantsMoreRuns() const {
  return interrupted_by_ == 0 && !failure_ &&
         !(repeat_.runs && started_ >= *repeat_.runs) &&
         !(repeat_.until_failure && tally_.bad() > 0) &&
         (started_ == 0 || Now() < start_no_later_);
}

absl::Status Repeater::StartRun() {
  const int64_t number = ++started_;
  RETURN_IF_ERROR(MakeRunDirectory(Directory(number), spec_.identity));
  Run& run = runs_.try_emplace(number, repeat_, keepers_, files_, number)
                 .first->second;
  return run.Start(spec_, Directory(number));
}

void Repeater::Finish(int64_t number, const Run& run) {
  absl::Status tidy = RemoveTree(Directory(number));
  const JobEnd& end = run.end().end;
  if (end.outcome == Outcome::kFailed) {
    Fail({end.status, run.end().trouble});
  } else if (!run.abandoned()) {
    const RunRecord record = run.Record();
    tally_.Add(record);
    if (record.result != Result::kPass && !repeat_.keep.empty())
      tidy.Update(Keep(record, run));
  }
  if (!tidy.ok()) LogText(Level::kWarning, tidy.message());
}

absl::Status Repeater::Keep(const RunRecord& record, const Run& run) const {
  // The evidence of an earlier `repeat` may be the only one of its kind.
  const std::string first = absl::StrCat(repeat_.keep, "/run-", record.number);
  std::string path = first;
  for (int copy = 2; mkdir(path.c_str(), 0777) != 0; ++copy) {
    if (errno != EEXIST) return SystemError("cannot make ", Quoted(path));
    path = absl::StrCat(first, ".", copy);
  }
  RETURN_IF_ERROR(WriteFile(path + "/output.txt", run.output().Text()));
  return WriteFile(path + "/explanation.txt",
                   absl::StrCat("run ", record.number, ", delay ",
                                FormatTimeSpan(record.delay), ": ",
                                ResultName(record.result), " (",
                                absl::StrJoin(record.causes, ", "), ")\n",
                                record.explanation));
}

void Repeater::Fail(StartFailure failure) {
  if (failure_) return;
  failure_ = std::move(failure);
  for (auto& [number, run] : runs_) run.Abandon();
}

void Repeater::OnSignal(int signal) {
  if (!EndsByDefault(signal)) return RaiseWithDefaultAction(signal);
  if (interrupted_by_ == 0) interrupted_by_ = signal;
  for (auto& [number, run] : runs_) {
    if (!run.ended()) run.Abandon();
  }
}

std::string Repeater::Directory(int64_t number) const {
  return absl::StrCat(scratch_, "/", number);
}

}  // namespace foster
