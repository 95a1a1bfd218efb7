#include "init/supervisor/verdict.h"

#include "absl/strings/str_cat.h"

namespace foster {
namespace {

std::string DescribeWithTrouble(const Job& job) {
  return absl::StrCat(DescribeEnd(job), "\n", job.trouble);
}

}  // namespace

std::string DescribeEnd(const Job& job) {
  const JobEnd& end = job.end;
  // A leader's exit code is news only where the job's status differs from it.
  const std::string leader = end.leader.known() && end.leader.code != end.status
                                 ? "; it " + end.leader.Describe()
                                 : "";
  return absl::StrCat("job ", job.name, " ended as ", OutcomeName(end.outcome),
                      " with status ", end.status, leader);
}

void Verdict::BlameJob(int64_t id) {
  if (!has_cause()) blamed_ = id;
}

std::string Verdict::BlameFailedStart(const Job& job) {
  std::string line =
      absl::StrCat("job ", job.name, " ended with status ", job.end.status,
                   " before it was ready; nothing more is started\n");
  Fix(job.end.status != 0 ? job.end.status : kExitFosterError,
      line + job.trouble);
  return line;
}

void Verdict::BlameEarlySignal(int signal) {
  Fix(ExitCodeForSignal(signal), "stopped before the main job began\n");
}

void Verdict::Fix(int code, std::string reason) {
  if (has_cause()) return;
  code_ = code;
  reason_ = std::move(reason);
}

void Verdict::OnJobEnded(const Job& job) {
  const JobEnd& end = job.end;
  const bool untidy = end.NeededKill() || end.leaked > 0;
  if (untidy && first_untidy_end_.empty())
    first_untidy_end_ = DescribeWithTrouble(job);
  if (job.role == JobRole::kMain && end.status != 0) {
    main_status_ = end.status;
    main_end_ = DescribeWithTrouble(job);
  }
  if (job.id != blamed_) return;
  if (end.status == 0 && job.role != JobRole::kMain)
    clean_end_ = DescribeEnd(job) + ", and is essential\n";
  code_ = end.status;
  const bool as_asked = stop_signal_ != 0 && end.outcome == Outcome::kStopped &&
                        end.status == ExitCodeForSignal(stop_signal_);
  if (end.status != 0 && !as_asked) reason_ = DescribeWithTrouble(job);
}

int Verdict::ExitCode() const {
  // That another job ended well does not say that the main job's work was done.
  const int code = clean_end_.empty() ? code_.value_or(0) : main_status_;
  return code == 0 && strict_ && !first_untidy_end_.empty() ? kExitStrict
                                                            : code;
}

std::string Verdict::Reason() const {
  if (!reason_.empty() || ExitCode() == 0) return reason_;
  return clean_end_.empty() || main_status_ == 0 ? first_untidy_end_
                                                 : clean_end_ + main_end_;
}

}  // namespace foster
