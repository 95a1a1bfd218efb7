#include "reaper/report/examination.h"

#include "absl/strings/str_cat.h"
#include "reaper/proc/proc_fs.h"
#include "reaper/report/brief.h"

namespace foster {
namespace {

constexpr absl::Duration kSlotRetryPeriod = absl::Milliseconds(100);
constexpr absl::Duration kReviewPeriod = absl::Milliseconds(20);

}  // namespace

Examination::Examination(Explainer explainer, std::function<Question()> ask,
                         Helper::Logger logger)
    : explainer_(explainer),
      ask_(std::move(ask)),
      logger_(std::move(logger)),
      retry_([this] { StartHelper(); }),
      review_([this] { KeepUpToDate(); }),
      done_([this] {
        if (on_done_) std::exchange(on_done_, nullptr)();
      }) {}

void Examination::Begin(absl::Time due, Callback on_done) {
  Cancel();
  begun_ = true;
  due_ = due;
  on_done_ = std::move(on_done);
  done_.Set(due);
  ProcIsOurs() ? StartHelper() : Settle("");
}

Answer Examination::End() {
  if (helper_) helper_->Poll();
  DropOutdatedAnswer();
  Answer answer =
      answer_
          ? *std::move(answer_)
          : Brief(ask_(), begun_ ? why_brief_ : "there was no time for more");
  Cancel();
  return answer;
}

void Examination::Cancel() {
  Settle("");
  begun_ = false;
  answer_.reset();
  done_.Cancel();
  review_.Cancel();
}

void Examination::StartHelper() {
  if (!slot_.Take(due_)) {
    why_brief_ = "too many jobs are being explained at once";
    return retry_.Set(Now() + kSlotRetryPeriod);
  }
  why_brief_ = "the helper that explains did not answer in time";
  helper_.emplace(
      [this](std::optional<Answer> answer) {
        answer_ = std::move(answer);
        review_.Set(Now() + kReviewPeriod);
        Settle("the helper that explains has died");
      },
      logger_);
  Question question = ask_();
  // The rest of the time is for its last steps, and for a busy machine.
  question.deadline = due_ - std::min((due_ - Now()) / 4, absl::Seconds(1));
  const absl::Status status = helper_->Start(explainer_, std::move(question));
  if (status.ok()) return;
  Settle(absl::StrCat("the helper that explains could not start (",
                      status.message(), ")"));
}

void Examination::DropOutdatedAnswer() {
  if (!answer_) return;
  for (const pid_t pid : std::array(answer_->premises)) {
    if (pid == 0 ||
        !ReadProcess(pid).value_or(Process{.state = 'X'}).IsZombie())
      continue;
    answer_.reset();
    why_brief_ = "a process has only just ended";
  }
}

// An answer is made ahead of its deadline, and the job can change meanwhile.
void Examination::KeepUpToDate() {
  if (!answer_ || Now() >= due_) return;
  DropOutdatedAnswer();
  answer_ ? review_.Set(Now() + kReviewPeriod) : StartHelper();
}

void Examination::Settle(std::string why_brief) {
  why_brief_ = std::move(why_brief);
  helper_.reset();
  slot_.Release();
  retry_.Cancel();
  done_.Set(Now());
}

}  // namespace foster
