// Times, signals, words and ladders.
#include <gmock/gmock.h>

#include "absl/strings/str_cat.h"
#include "config/stop_plan.h"
#include "config/text/printable.h"
#include "config/values/command_line.h"
#include "config/values/time_span.h"
#include "tests/support/host.h"

namespace foster {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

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
  EXPECT_THAT(ParseCommandLine(R"(a ";" '#' b#)")->words,
              ElementsAre("a", ";", "#", "b#"));
  for (const char* line : {"a ; b", "a # note"})
    EXPECT_FALSE(ParseCommandLine(line).ok()) << line;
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
         .exec_stop = {{.words = {"stop"}}},
         .stop_input = "q",
         .pty = true};
  EXPECT_EQ(FormatSteps(PlanStop(job, {.by_signal = true})),
            "wait:3s,exec:90s,wait:2s,input:90s,HUP:2s,TERM:90s,KILL");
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
