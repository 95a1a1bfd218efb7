// /proc's text, the history of a signal, and the wording of an explanation.
#include <gmock/gmock.h>
#include <sys/syscall.h>

#include "init/explain/causes/explanation.h"
#include "init/explain/causes/waits.h"
#include "init/explain/proc/sockets.h"
#include "init/explain/text/formats.h"
#include "tests/support/host.h"
#include "tests/support/json.h"

namespace foster {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

Finding Found(pid_t pid, pid_t parent, std::string comm,
              std::initializer_list<Cause> causes) {
  Finding finding = {
      .process = {
          .pid = pid, .ppid = parent, .comm = std::move(comm), .state = 'S'}};
  for (const Cause cause : causes) finding.causes.AddIf(true, cause);
  if (finding.causes.Has(Cause::kWaitingForChild)) {
    finding.waits.push_back({Cause::kWaitingForChild, "waits for"});
  }
  return finding;
}

TEST(ProcText, NameCannotForgeFields) {
  const auto process = ParseStat(
      "7 (a) Z 1 (\n) S 3 4 4 0 -1 64 0 0 0 0 0 0 0 0 20 0 2 0 900 0 0 0 0 0 "
      "1234 0");
  ASSERT_TRUE(process);
  EXPECT_EQ(process->comm, "a) Z 1 (\n");
  EXPECT_EQ(process->state, 'S');
  EXPECT_EQ(process->ppid, 3);
  EXPECT_EQ(process->start_ticks, 900);
  EXPECT_TRUE(process->forked_without_exec);
  EXPECT_FALSE(ParseStat("7 (cut) S 3"));
  EXPECT_FALSE(ParseSystemCall("running"));
  EXPECT_FALSE(ParseSystemCall("-1 0x1 0x2"));
}

TEST(SocketText, BothEndsOfADualStackConnectionReadAlike) {
  const auto socket =
      ParseInetSocket(SlurpSource("tests/fuzz/corpus/inet-socket/mapped"));
  ASSERT_TRUE(socket);
  EXPECT_EQ(socket->local, "127.0.0.1:7001");
  EXPECT_EQ(socket->state, TCP_ESTABLISHED);
  EXPECT_EQ(socket->inode, 0) << "it is not yet accepted";
}

TEST(SocketText, ListenerNamesTheClientInItsQueue) {
  std::vector<Socket> sockets;
  ParseUnixSockets(SlurpSource("tests/fuzz/corpus/unix-sockets/queued-client"),
                   sockets);
  const auto listener = std::ranges::find(sockets, "@api", &Socket::local);
  ASSERT_NE(listener, sockets.end());
  EXPECT_TRUE(listener->full);
  EXPECT_EQ(std::ranges::count(sockets, listener->inode, &Socket::peer), 1);
}

TEST(Activities, CallDecidesUnlessItsNumberIsFromAnotherTable) {
  const SystemCall wait = {.number = SYS_wait4};
  EXPECT_EQ(Classify("", wait).activity, Activity::kChild);
  EXPECT_EQ(Classify("futex_wait_queue_me", wait).activity, Activity::kChild);
  const SystemCall foreign = {.number = SYS_wait4, .is_foreign = true};
  EXPECT_EQ(Classify("", foreign).activity, Activity::kUnknown);
  EXPECT_EQ(Classify("futex_wait_queue_me", foreign).activity,
            Activity::kFutex);
}

TEST(Activities, SelectOnNothingIsASleep) {
  EXPECT_EQ(Classify("do_select", SystemCall{SYS_pselect6, {0}}).activity,
            Activity::kSleep);
  EXPECT_EQ(Classify("do_select", SystemCall{SYS_pselect6, {4}}).activity,
            Activity::kSelect);
}

// The process with pid N + 1 reads a pipe that `writers[N]` hold.
Explanation ReadersOf(const std::vector<std::vector<pid_t>>& writers) {
  Explanation explanation;
  for (const std::vector<pid_t>& pids : writers) {
    Finding finding =
        Found(static_cast<pid_t>(explanation.findings.size()) + 1, 0, "p", {});
    finding.only_peers_wake_it = true;
    Wait& wait = finding.waits.emplace_back();
    wait.cause = Cause::kPipeRead;
    for (const pid_t pid : pids) wait.peers.push_back({pid});
    explanation.findings.push_back(finding);
  }
  return explanation;
}

TEST(Deadlocks, AreCyclesWithNoWayOut) {
  EXPECT_THAT(FindDeadlocked(ReadersOf({{2}, {3}, {2}})), ElementsAre(1, 2))
      << "the first only waits for the cycle";
  EXPECT_THAT(FindDeadlocked(ReadersOf({{2}, {1, 3}, {}})), ElementsAre());
  EXPECT_THAT(FindDeadlocked(ReadersOf({{2}, {1, 99}})), ElementsAre());
  EXPECT_THAT(FindDeadlocked(ReadersOf({{1}})), ElementsAre());
}

TEST(Causes, ProcessWhoseFirstThreadEndedIsNoZombie) {
  EXPECT_THAT(FindCauses({.state = 'Z', .threads = 2}, {}, 0, nullptr).Names(),
              ElementsAre());
}

TEST(Causes, OldShellRetriesUnlessItsTrapIsCleaningUp) {
  const auto retries = [](absl::Duration pause,
                          std::initializer_list<Cause> causes) {
    Explanation explanation = {{Found(1, 0, "sh", {Cause::kWaitingForChild}),
                                Found(2, 1, "sleep", causes)}};
    explanation.findings[0].process.start_ticks = BootTicks() - 100'000;
    explanation.findings[1].process.start_ticks = BootTicks();
    explanation.findings[1].sleep_length = pause;
    AddShellRetries(WaitGraph(explanation), 0, /*sleeps=*/50,
                    explanation.findings[0]);
    return explanation.findings[0].causes.Has(Cause::kRetrying);
  };
  EXPECT_TRUE(retries(absl::Seconds(5), {}));
  EXPECT_FALSE(retries(absl::Seconds(300), {}));
  EXPECT_FALSE(retries(absl::Seconds(5), {Cause::kAfterSignal}));
  EXPECT_TRUE(retries(absl::Milliseconds(100), {Cause::kAfterSignal}));
}

TEST(Causes, ShellWhoseCommandHasJustEndedIsLookedAtAgain) {
  constexpr pid_t kNoProcess = INT32_MAX;
  Explanation explanation = {{Found(1, 0, "sh", {Cause::kWaitingForChild})}};
  explanation.findings[0].runtime = Runtime::kShell;
  EXPECT_TRUE(CaughtAShellBetweenCommands(explanation));
  explanation.findings.push_back(Found(kNoProcess, 1, "sleep", {}));
  EXPECT_TRUE(CaughtAShellBetweenCommands(explanation));
  explanation.findings[1].sleep_length = absl::Seconds(300);
  EXPECT_FALSE(CaughtAShellBetweenCommands(explanation));
}

TEST(Explanations, LeadWithTheProcessThatHoldsTheOthersUp) {
  const Explanation explanation = {
      {Found(1, 0, "make", {Cause::kWaitingForChild}),
       Found(2, 1, "wrapper", {Cause::kCaught, Cause::kWaitingForChild}),
       Found(3, 2, "daemon", {Cause::kAfterSignal, Cause::kIgnored}),
       Found(4, 2, "client", {Cause::kAfterSignal})},
      SIGINT,
      true};
  const std::string text = ExplanationText(explanation);
  EXPECT_THAT(
      text,
      StartsWith("client[4] holds up make[1]: it started after INT was sent"));
  EXPECT_THAT(text, HasSubstr("Try (after-signal)"));
}

TEST(Explanations, StayShortAndKeepTheHolderForWideAndDeepTrees) {
  for (const bool deep : {false, true}) {
    Explanation explanation = {
        {Found(1, 0, "top", {Cause::kWaitingForChild})}, SIGTERM, true};
    for (pid_t pid = 2; pid < 5000; ++pid) {
      explanation.findings.push_back(
          deep ? Found(pid, pid - 1, "sh", {Cause::kWaitingForChild})
               : Found(pid, 1, "w" + std::to_string(pid % 50),
                       {Cause::kCaught}));
    }
    explanation.findings.push_back(
        Found(5000, deep ? 4999 : 1, "culprit", {Cause::kStopped}));
    const std::string text = ExplanationText(explanation);
    EXPECT_THAT(text, StartsWith("culprit[5000] holds up top[1]"));
    EXPECT_LE(CountOf(text, "\n"), 30);
    const Json::Value listed = ReadJson(ProcessesJson(explanation, 10));
    ASSERT_EQ(listed.size(), 10);
    EXPECT_EQ(listed[9]["comm"], "culprit");
  }
}

}  // namespace
}  // namespace foster
