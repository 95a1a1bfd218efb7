// Where events and the log go, and what a reader that lags loses.
#include "tests/support/foster_test.h"

namespace foster {
namespace {

IN_BOTH_MODES(EventStream);
using EventReaders = FosterTest;

TEST_P(EventStream, LaggingEventReaderLosesOnlyTheLeastImportant) {
  Sandbox& foster = Serve("-- sleep 600");
  foster.Stall(Sandbox::kEvents);
  // Each refusal is an event of about 200 bytes.
  std::string nonsense;
  for (int i = 0; i < 8000; ++i) nonsense += "x\n";
  SendRaw(control(), nonsense);
  Do("spawn late --wait -- true");
  foster.Signal(SIGTERM);
  foster.Stall(Sandbox::kEvents, false);
  EXPECT_EQ(foster.Wait(), 143);
  ExpectEachStartHasOneEnd(foster);
  size_t dropped = 0;
  for (const Json::Value& event : foster.Events("dropped"))
    dropped += event["count"].asUInt();
  EXPECT_GT(dropped, 0);
  EXPECT_EQ(
      foster.Events("refused").size() + foster.Events("reap").size() + dropped,
      8002);
  EXPECT_EQ(foster.Events().back()["code"], 143);
}

TEST_P(EventStream, EventsAreValidJsonWhateverAProcessIsCalled) {
  Sandbox& foster = Start(R"(-- victim name "\xff\"\n\x1b[2J)"
                          "\" exit 2");
  EXPECT_EQ(foster.Wait(), 2);
  EXPECT_EQ(foster.AwaitEvent("reap")["comm"], "\xef\xbf\xbd\"\n\x1b[2J");
  for (const Json::Value& event : foster.Events()) {
    EXPECT_EQ(event["v"], 1);
    EXPECT_THAT(event["time"].asString(),
                testing::MatchesRegex("20[0-9-]{8}T[0-9:.]{15}Z"));
  }
}

TEST_P(EventStream, EventsAppendToAFileRelativeToTheStart) {
  Complete("foster --events log -- true");
  Complete("foster --events log -- true");
  EXPECT_EQ(CountOf(Slurp(home_ / "log"), "\"event\":\"exit\""), 2);
}

TEST_F(EventReaders, EventsGoToStdioAndToAFifoWhoseReaderComesLater) {
  EXPECT_THAT(Complete("foster --events /dev/stdout -- true").out(),
              HasSubstr("\"exit\""));
  EXPECT_THAT(Complete("foster --events /dev/stderr -- true").err(),
              HasSubstr("\"exit\""));
  EXPECT_THAT(
      Complete("sh -c 'mkfifo ev; foster --events ev -- head -n 1 ev'").out(),
      HasSubstr("\"start\""));
}

TEST_F(EventReaders, OwnLinkToADirectoryIsFollowed) {
  Complete(
      "sh -c 'mkdir real; ln -s real link; foster --events link/ev -- true'");
  EXPECT_THAT(Slurp(home_ / "real/ev"), HasSubstr("\"exit\""));
}

TEST_F(EventReaders, KeeperCountsTheEventsThatFosterDidNotTake) {
  Sandbox& foster =
      Serve("-- victim count USR1 say up await orphans 9000 say done pause");
  ASSERT_TRUE(foster.AwaitOut("up"));
  foster.Signal(SIGSTOP);
  kill(foster.Named("victim").at(0).pid, SIGUSR1);
  foster.set_patience(absl::Minutes(3));
  const bool done = foster.AwaitOut("done");
  foster.Signal(SIGCONT);
  ASSERT_TRUE(done);
  EXPECT_EQ(foster.Stop(), 143);
  int counted = static_cast<int>(foster.Events("reap").size());
  for (const Json::Value& event : foster.Events("dropped"))
    counted += event["count"].asInt();
  EXPECT_THAT(foster.Events("dropped"), Not(IsEmpty()));
  EXPECT_EQ(counted, 9001);
}

TEST_F(EventReaders, LogSaysHowManyLinesALaggingReaderLost) {
  Sandbox& foster = Launch(
      "foster -w -- victim count USR1 say up await orphans 4000 say done "
      "pause");
  foster.Stall(Sandbox::kErr);
  ASSERT_TRUE(foster.AwaitOut("up"));
  foster.Signal(SIGUSR1);
  foster.set_patience(absl::Minutes(3));
  ASSERT_TRUE(foster.AwaitOut("done"));
  foster.Stall(Sandbox::kErr, false);
  EXPECT_TRUE(foster.AwaitErr("messages that stderr did not take"));
}

}  // namespace
}  // namespace foster
