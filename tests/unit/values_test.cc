// Times, signals, words and ladders.
#include <gmock/gmock.h>

#include "absl/strings/str_cat.h"
#include "config/stop_plan.h"
#include "config/text/printable.h"
#include "config/values/time_span.h"
#include "tests/support/host.h"

namespace foster {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kSpellings[] = {
    "90", "0", "1min 30s", "1min30", "250ms", "infinity", " infinity ", "1.5",
    ".5s", "1 2", "1h2", "+5s", "5 s", "1M", "1m", "2 months", "1y 12month",
    "3w", "2 days", "1hr", "1µs", "1μs", "7usec", "55s500ms", "300ms20s 5day",
    "1s.5", "12.34 .56", "1.1234567s", "0.0000001", "0.5min", "007", "1s+2s",
    "584541y", "\t3\n",
    // Bad ones.
    "", " ", "5.", "3.s", "1.2.3", "-1", "-0", "1s -1", "+.5", "1+2", "+", ".",
    "s", "5S", "5x", "1ns", "1secs", "1 sec onds", "1e3", "0x10", "1,5s",
    "1:30", "Infinity", "inf", "infinity 1", "1 infinity", "600000y",
    "584541y 584541y", "9223372036854775808us", "18446744073709551615us"};

TEST(TimeSpans, AgreeWithSystemdAnalyze) {
  SKIP_UNLESS(HasProgram("systemd-analyze"),
              "systemd-analyze is not installed");
  for (const char* spelling : kSpellings) {
    const ShellResult theirs =
        Shell(absl::StrCat("set -o pipefail; systemd-analyze timespan -- '",
                           spelling, "' | sed -n 's/^ *[uμ]*s: //p'"));
    const absl::StatusOr<absl::Duration> ours = ParseTimeSpan(spelling);
    ASSERT_EQ(ours.ok(), theirs.status == 0) << spelling;
    if (!ours.ok()) continue;
    const uint64_t micros = std::stoull(theirs.output);
    EXPECT_EQ(*ours, micros == UINT64_MAX
                         ? absl::InfiniteDuration()
                         : absl::Seconds(micros / 1'000'000) +
                               absl::Microseconds(micros % 1'000'000))
        << spelling;
  }
}

TEST(TimeSpans, PrintAsTheyAreRead) {
  for (const char* text :
       {"0s", "0.001ms", "1.5ms", "250ms", "1.05s", "90s", "infinity"}) {
    EXPECT_EQ(FormatTimeSpan(*ParseTimeSpan(text)), text);
  }
  EXPECT_EQ(RoughTimeSpan(absl::Microseconds(301'700)), "300ms");
  EXPECT_EQ(RoughTimeSpan(absl::Milliseconds(125'400)), "125s");
}

TEST(Signals, ReadInEverySpelling) {
  for (const char* text : {"TERM", "SIGTERM", "term", "SigTerm", "15"})
    EXPECT_EQ(*ParseSignal(text), SIGTERM);
  EXPECT_EQ(*ParseSignal("RTMIN+3"), 37);
  EXPECT_EQ(*ParseSignal("SIGRTMAX-1"), 63);
  for (int signal = 1; signal <= kLastSignal; ++signal)
    EXPECT_EQ(*ParseSignal(SignalName(signal)), signal);
  for (const char* text :
       {"", "0", "65", "-15", "RTMIN+31", "RTMIN+", "RTMIN-1", "SIG", "15x"}) {
    EXPECT_FALSE(ParseSignal(text).ok()) << text;
  }
}

TEST(WordSplitting, FollowsSystemd) {
  EXPECT_THAT(*SplitWords(R"( a  "b c"	'd "e"' f"g h"i "" )"),
              ElementsAre("a", "b c", "d \"e\"", "fg hi", ""));
  EXPECT_THAT(*SplitWords(R"(\x41\101\u00e9\s '\n' a\.b \; > *)"),
              ElementsAre("AAé ", "\n", "a\\.b", ";", ">", "*"));
  for (const char* line : {"'open", "a \"b", "\\x00", "\\000"})
    EXPECT_FALSE(SplitWords(line).ok()) << line;
  EXPECT_THAT(*SplitCommand(R"(a ";" '#' b#)"),
              ElementsAre("a", ";", "#", "b#"));
  for (const char* line : {"a ; b", "a # note"})
    EXPECT_FALSE(SplitCommand(line).ok()) << line;
}

TEST(WordSplitting, ExpandsVariablesAsSystemdDoes) {
  const auto lookup = [](absl::string_view name) -> absl::string_view {
    return name == "TWO" ? "'two two' too" : name == "ONE" ? "one" : "";
  };
  EXPECT_THAT(ExpandVariables({"$TWO", "${TWO}", "$NONE", "${NONE}", "a${ONE}b",
                               "a$ONE", "$$ONE", "${X:-y}", "$"},
                              lookup),
              ElementsAre("two two", "too", "'two two' too", "", "aoneb",
                          "a$ONE", "$ONE", "${X:-y}", "$"));
}

TEST(Text, HostileBytesBecomeEscapes) {
  EXPECT_EQ(Printable("é\x1b[\n\xff\xc2\x9b\xed\xa0\x80"),
            R"(é\x1b[\n\xff\xc2\x9b\xed\xa0\x80)");
  EXPECT_EQ(*Unescape(R"(q\n\003\x00)"), std::string("q\n\x03\0", 4));
  EXPECT_FALSE(Unescape("\\q").ok());
}

TEST(Ladders, AreSpelledOutOrRefused) {
  EXPECT_EQ(FormatSteps(
                *ParseSteps("exec, Wait:1min 5s ,input,hangup,sigquit:20,15")),
            "exec,wait:65s,input,hangup,QUIT:20s,TERM");
  for (const char* text : {"", "TERM,", "KILL,TERM", "KILL:1s", "TERM:soon",
                           "hangup,input", "TERM KILL"}) {
    EXPECT_FALSE(ParseSteps(text).ok()) << text;
  }
  EXPECT_THAT(std::string(ParseSteps("hangpu").status().message()),
              HasSubstr("did you mean hangup?"));
}

TEST(Ladders, DefaultHasTheStepsThatApply) {
  JobSettings job;
  EXPECT_EQ(FormatSteps(PlanStop(job, {})), "TERM:90s,KILL");
  EXPECT_EQ(FormatSteps(PlanStop(job, {.signal = SIGINT})), "INT:90s,KILL");
  EXPECT_EQ(FormatSteps(PlanStop({.role = JobRole::kSpawned}, {})),
            "TERM:5s,KILL");
  job = {.stop_delay = absl::Seconds(3),
         .exec_stop = {{"stop"}},
         .stop_input = "q",
         .pty = true};
  EXPECT_EQ(FormatSteps(PlanStop(job, {.by_signal = true})),
            "wait:3s,exec:90s,wait:2s,input:2s,HUP:2s,TERM:90s,KILL");
  EXPECT_EQ(FormatSteps(PlanLeakStop(job)), "HUP:2s,TERM:5s,KILL");
  EXPECT_EQ(FormatSteps(PlanStopAfterSignal(job)), "TERM:90s,KILL");
  job.timeout_stop = absl::Seconds(1);
  job.kill_signal = SIGQUIT;
  EXPECT_EQ(FormatSteps(PlanStop(job, {.signal = SIGINT})),
            "exec:1s,wait:1s,input:1s,QUIT:1s,KILL");
  EXPECT_EQ(FormatSteps(PlanLeakStop(job)), "QUIT:1s,KILL");
}

TEST(Ladders, CloseOverridesTheSignalAndTheOpenTimes) {
  const JobSettings job = {.stop_ladder = *ParseSteps("INT:2s,TERM,KILL")};
  EXPECT_EQ(FormatSteps(PlanStop(
                job, {.kill_signal = SIGHUP, .timeout = absl::Seconds(7)})),
            "INT:2s,HUP:7s,KILL");
  EXPECT_EQ(FormatSteps(PlanStop({.kill_signal = SIGKILL}, {})), "KILL");
}

}  // namespace
}  // namespace foster
