// The exit code, the answers that wait for jobs, and the queue of commands.
#include <gmock/gmock.h>

#include "init/control/server/waiters.h"
#include "init/supervisor/verdict.h"
#include "reaper/keeper/command_queue.h"
#include "reaper/os/wire.h"
#include "tests/support/json.h"

namespace foster {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Job EndedJob(int64_t id, JobEnd end) {
  return {.id = id,
          .name = "j" + std::to_string(id),
          .state = JobState::kEnded,
          .end = end};
}

TEST(Verdicts, FirstCauseDecidesWhoeverEndsFirst) {
  Verdict verdict({});
  EXPECT_FALSE(verdict.has_cause());
  verdict.BlameJob(2);
  verdict.BlameJob(1);
  verdict.BlameEarlySignal(SIGTERM);
  verdict.OnJobEnded(EndedJob(1, {.outcome = Outcome::kExited, .status = 3}));
  verdict.OnJobEnded(EndedJob(2, {.outcome = Outcome::kExited, .status = 4}));
  EXPECT_EQ(verdict.ExitCode(), 4);
  EXPECT_THAT(verdict.Reason(),
              HasSubstr("job j2 ended as exited with status 4"));
}

TEST(Verdicts, LeadersEndIsToldOnlyWhereItAddsToTheStatus) {
  const auto told = [](ExitStatus leader, int status) {
    return DescribeEnd(EndedJob(
        1, {.outcome = Outcome::kExited, .leader = leader, .status = status}));
  };
  EXPECT_EQ(told({.code = 137}, 137), "job j1 ended as exited with status 137");
  EXPECT_THAT(told({.code = 3}, 0), HasSubstr("0; it exited with 3"));
  EXPECT_THAT(told({.signal = SIGKILL}, 137), HasSubstr("; it died of KILL"));
}

TEST(Verdicts, DyingOfTheStopSignalNeedsNoReasonButAnotherDeathDoes) {
  for (const int status : {143, 130}) {
    Verdict verdict({});
    verdict.NoteStopSignal(SIGTERM);
    verdict.BlameJob(1);
    verdict.OnJobEnded(
        EndedJob(1, {.outcome = Outcome::kStopped, .status = status}));
    EXPECT_EQ(verdict.ExitCode(), status);
    EXPECT_EQ(verdict.Reason().empty(), status == 143);
  }
}

TEST(Verdicts, StrictTurnsOnlyAnUntidySuccessInto123) {
  const auto code = [](const InitSettings& settings, int status, JobEnd other) {
    Verdict verdict(settings);
    verdict.OnJobEnded(EndedJob(2, other));
    verdict.BlameJob(1);
    verdict.OnJobEnded(
        EndedJob(1, {.outcome = Outcome::kExited, .status = status}));
    EXPECT_EQ(verdict.Reason().empty(), verdict.ExitCode() == 0);
    return verdict.ExitCode();
  };
  EXPECT_EQ(code({.strict = true}, 0, {.leaked = 1}), 123);
  EXPECT_EQ(code({.strict = true}, 0, {.last_step = SignalStep(SIGKILL)}), 123);
  EXPECT_EQ(code({.strict = true}, 0, {.status = 9}), 0);
  EXPECT_EQ(code({.strict = true}, 5, {.leaked = 1}), 5);
  EXPECT_EQ(code({}, 0, {.leaked = 1}), 0);
}

TEST(Verdicts, EssentialJobsCleanEndGivesTheMainJobsStatusWhoeverEndsFirst) {
  for (const int status : {0, 125, 143}) {
    for (const bool main_first : {false, true}) {
      Verdict verdict({});
      Job side = EndedJob(1, {.outcome = Outcome::kExited});
      side.role = JobRole::kFile;
      const Job main =
          EndedJob(2, {.outcome = Outcome::kStopped, .status = status});
      verdict.BlameJob(1);
      verdict.OnJobEnded(main_first ? main : side);
      verdict.OnJobEnded(main_first ? side : main);
      EXPECT_EQ(verdict.ExitCode(), status);
      EXPECT_EQ(verdict.Reason().empty(), status == 0);
    }
  }
}

TEST(Verdicts, LaterCauseDoesNotReplaceTheFirstCode) {
  Verdict verdict({});
  verdict.BlameEarlySignal(SIGINT);
  verdict.BlameNobody();
  EXPECT_EQ(verdict.ExitCode(), 130);
}

TEST(Verdicts, FailedStartIsNeverASuccess) {
  for (const auto& [status, code] : {std::pair(0, 125), {9, 9}}) {
    Verdict verdict({});
    EXPECT_THAT(verdict.BlameFailedStart(EndedJob(1, {.status = status})),
                HasSubstr("before it was ready"));
    EXPECT_EQ(verdict.ExitCode(), code);
  }
}

class Waiting : public testing::Test {
 protected:
  // The answers since the last call, as "CLIENT ok" or "CLIENT refused".
  Words Answered() { return std::exchange(answered_, {}); }

  void Explain(const Job& job, int64_t token) {
    waiters_.OnReport(
        job,
        report::Explained{.token = token,
                          .processes_json = "[" + std::to_string(job.id) + "]",
                          .text = "why\n"});
  }

  Words answered_;
  Json::Value last_;
  Waiters waiters_{[this](int64_t client, const Waiters::Reply& reply) {
    answered_.push_back(std::to_string(client) +
                        (reply.ok() ? " ok" : " refused"));
    if (reply.ok()) last_ = ReadJson(*reply);
  }};
  const Job one_ = {.id = 1, .name = "j1"};
  const Job two_ = {.id = 2, .name = "j2"};
};

TEST_F(Waiting, EachClientIsAnsweredOnceAndOnlyByItsJob) {
  waiters_.AwaitReady(7, one_);
  waiters_.AwaitEnd(8, one_);
  waiters_.AwaitReady(9, two_);
  waiters_.OnReport(one_, report::Ready{});
  EXPECT_THAT(Answered(), ElementsAre("7 ok"));
  waiters_.OnReport(EndedJob(1, {.status = 3}), report::Ended{});
  EXPECT_THAT(Answered(), ElementsAre("8 ok"));
  EXPECT_EQ(last_["status"], 3);
  waiters_.OnReport(EndedJob(2, {}), report::Ended{});
  EXPECT_THAT(Answered(), ElementsAre("9 refused"));
}

TEST_F(Waiting, RestartIsAnsweredByTheNextRunOrRefusedIfThereIsNone) {
  Job old = one_;
  old.asked_to_restart = true;
  waiters_.AwaitReady(7, old);
  waiters_.OnReport(old, report::Ready{});
  old.next_run = 2;
  waiters_.OnReport(old, report::Ended{});
  EXPECT_THAT(Answered(), IsEmpty());
  waiters_.OnReport(two_, report::Ready{});
  EXPECT_THAT(Answered(), ElementsAre("7 ok"));
  EXPECT_EQ(last_["id"], 2);
  old.next_run = 0;
  waiters_.AwaitReady(8, old);
  waiters_.OnReport(old, report::Ended{});
  EXPECT_THAT(Answered(), ElementsAre("8 refused"));
}

TEST_F(Waiting, FailedStartThatNobodyAwaitsIsStillARefusal) {
  waiters_.AwaitReady(0, one_);
  waiters_.AwaitReady(0, two_);
  waiters_.OnReport(two_, report::Ready{});
  waiters_.OnReport(EndedJob(1, {}), report::Ended{});
  waiters_.OnReport(EndedJob(2, {}), report::Ended{});
  EXPECT_THAT(Answered(), ElementsAre("0 refused"));
}

TEST_F(Waiting, FailedRestartThatNobodyAwaitsIsStillARefusal) {
  Job old = one_;
  old.asked_to_restart = true;
  waiters_.AwaitReady(0, old);
  old.next_run = 2;
  waiters_.OnReport(old, report::Ended{});
  EXPECT_THAT(Answered(), IsEmpty());
  waiters_.OnReport(EndedJob(2, {}), report::Ended{});
  EXPECT_THAT(Answered(), ElementsAre("0 refused"));
}

TEST_F(Waiting, ExplanationServesEarlierClientsButNoLaterOne) {
  for (const int64_t client : {7, 8, 9})
    waiters_.AwaitExplanations(client, {1});
  Explain(one_, 8);
  EXPECT_THAT(Answered(), ElementsAre("7 ok", "8 ok"));
  waiters_.Forget(9);
  Explain(one_, 9);
  EXPECT_THAT(Answered(), IsEmpty());
}

TEST_F(Waiting, ExplanationsOfSeveralJobsAreJoinedAndAnEndCountsAsOne) {
  waiters_.AwaitExplanations(7, {1, 2, 3});
  Explain(two_, 7);
  Explain(one_, 7);
  EXPECT_THAT(Answered(), IsEmpty());
  waiters_.OnReport(EndedJob(3, {}), report::Ended{});
  EXPECT_THAT(Strings(last_["processes"]), ElementsAre("2", "1"));
}

std::vector<int> SignalsOf(CommandQueue& queue) {
  std::vector<int> signals;
  while (const auto next = queue.PopOrdinary())
    signals.push_back(std::get<command::Forward>(*next).signal);
  return signals;
}

TEST(CommandQueues, SignalsMergeAsInTheKernel) {
  CommandQueue queue;
  for (const int signal : {SIGHUP, 34, SIGHUP, 34, SIGSTOP, SIGCONT, SIGSTOP})
    queue.Push(command::Forward{signal});
  EXPECT_THAT(SignalsOf(queue), ElementsAre(SIGHUP, 34, 34, SIGSTOP));
  for (int i = 0; i < 10'000; ++i) queue.Push(command::Forward{34});
  queue.Push(command::Forward{SIGHUP});
  EXPECT_EQ(SignalsOf(queue).size(), CommandQueue::kMostWaitingSignals + 1);
}

TEST(CommandQueues, FloodOfStopsKeepsTheFirstAndTheMostUrgent) {
  CommandQueue queue;
  queue.Push(command::Stop{{.kill_signal = SIGINT}});
  for (int i = 0; i < 10'000; ++i)
    queue.Push(command::Stop{{.timeout = absl::Seconds(i == 5000 ? 1 : 9)}});
  EXPECT_EQ(std::get<command::Stop>(*queue.PopUrgent()).order.kill_signal,
            SIGINT);
  std::vector<std::optional<absl::Duration>> timeouts;
  while (const auto next = queue.PopUrgent())
    timeouts.push_back(std::get<command::Stop>(*next).order.timeout);
  EXPECT_THAT(timeouts, testing::AllOf(testing::SizeIs(2),
                                       testing::Contains(absl::Seconds(1))));
}

TEST(CommandQueues, OneExplanationServesAll) {
  CommandQueue queue;
  for (const int64_t token : {1, 2, 3}) queue.Push(command::Explain{token});
  EXPECT_EQ(std::get<command::Explain>(*queue.PopOrdinary()).token, 3);
  EXPECT_FALSE(queue.PopOrdinary());
}

TEST(Wire, ReportWithTextArrivesWhole) {
  const std::string text("a\0b", 3);
  const auto arrived = std::get<report::Explained>(Unpack<Report>(Pack<Report>(
      report::Explained{.token = 7, .processes_json = "[]", .text = text})));
  EXPECT_EQ(arrived.token, 7);
  EXPECT_EQ(arrived.processes_json, "[]");
  EXPECT_EQ(arrived.text, text);
}

TEST(Wire, LengthPastTheMessageIsCutToItsSize) {
  const std::string bytes = Pack(size_t{1} << 40);
  EXPECT_LE(Unpack<std::string>(bytes).size(), bytes.size());
  EXPECT_LE(Unpack<Words>(bytes).size(), bytes.size());
}

TEST(CommandQueues, KillAmongMergedStopsIsKept) {
  CommandQueue queue;
  for (int i = 0; i < 9; ++i)
    queue.Push(command::Stop{{.kill_signal = i == 5 ? SIGKILL : SIGTERM}});
  Command last;
  while (const auto next = queue.PopUrgent()) last = *next;
  EXPECT_EQ(std::get<command::Stop>(last).order.kill_signal, SIGKILL);
}

}  // namespace
}  // namespace foster
