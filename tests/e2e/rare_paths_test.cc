// Decisions of the core that only an unusual job or setting reaches.
#include <sys/stat.h>

#include "absl/strings/str_cat.h"
#include "tests/support/foster_test.h"

namespace foster {
namespace {

IN_EVERY_WAY(RarePaths);
using RareStarts = FosterTest;

TEST_F(RareStarts, EachKindOfFileThatCannotRunIsNamed) {
  const std::string program = Slurp("/bin/true");
  const auto for_machine = [&program](char machine) {
    return program.substr(0, 16) + std::string{0, 0, machine, 0} +
           program.substr(20);
  };
  home_.Write("short", program.substr(0, 20), 0755);
  home_.Write("damaged", for_machine(program[18]), 0755);
  home_.Write("arm32", for_machine(40), 0755);
  home_.Write("unknown", for_machine(99), 0755);
  home_.Write("data", std::string("a\0b", 3), 0755);
  home_.Write("here", "true\n", 0755);
  home_.Write("plain", "true\n");
  mkfifo((home_ / "fifo").c_str(), 0755);
  ASSERT_EQ(symlink("gone", (home_ / "link").c_str()), 0);
  for (const auto& [command, cause] :
       std::initializer_list<std::pair<const char*, const char*>>{
           {"-- ./short", "cut short"},
           {"-- ./damaged", "damaged"},
           {"-- ./arm32", "wrong architecture"},
           {"-- ./unknown", "wrong architecture"},
           {"-- ./data", "not a Linux program"},
           {"-- ./fifo", "not a regular file"},
           {"-- ./link", "a link to 'gone'"},
           {"-- ./here/x", "no such file"},
           {"-- here", "write ./here"},
           {"--env PATH=:/bin -- plain", "no execute bit"},
           {"-- sh -c 'mkdir m; mount -t tmpfs -o noexec tmpfs m; cp here m; "
            "foster -- m/here'",
            "noexec"},
           {"--user 0:no-such-group -- true", "no-such-group"},
           {"--termination-log /dev/full -- false", "No space left"}}) {
    Sandbox& foster = Launch(absl::StrCat("foster ", command));
    EXPECT_NE(foster.Wait(), 0) << command;
    EXPECT_THAT(foster.err(), HasSubstr(cause)) << command;
  }
}

TEST_F(RareStarts, EventsGoToStdioAndToAFifoWhoseReaderComesLater) {
  EXPECT_THAT(Complete("foster --events /dev/stdout -- true").out(),
              HasSubstr("\"exit\""));
  EXPECT_THAT(Complete("foster --events /dev/stderr -- true").err(),
              HasSubstr("\"exit\""));
  EXPECT_THAT(
      Complete("sh -c 'mkfifo ev; foster --events ev -- head -n 1 ev'").out(),
      HasSubstr("\"start\""));
}

TEST_F(RareStarts, OwnLinkToADirectoryIsFollowed) {
  Complete(
      "sh -c 'mkdir real; ln -s real link; foster --events link/ev -- true'");
  EXPECT_THAT(Slurp(home_ / "real/ev"), HasSubstr("\"exit\""));
}

TEST_F(RareStarts, ReadyPathMayBeASocketWithTooLongAnAddress) {
  const std::string deep(120, 'd');
  Complete(absl::StrCat(
      "sh -c 'mkdir ", deep,
      "; exec foster --control ctl -- foster ctl spawn s --workdir ", deep,
      " --ready-path ", deep,
      "/s --timeout-start 9s -- victim listen s pause'"));
}

TEST_F(RareStarts, JobsOfTheFileMustFitTheReplyToList) {
  std::string word;
  while (word.size() < 800'000) word += "\\x01";
  home_.Write("conf", "[Job big]\nExecStart=true " + word + "\n");
  EXPECT_THAT(Complete("foster --config conf --control ctl -- true", 125).err(),
              HasSubstr("reply to list"));
}

TEST_F(RareStarts, KeeperCountsTheEventsThatFosterDidNotTake) {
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

TEST_F(RareStarts, LogSaysHowManyLinesALaggingReaderLost) {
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

TEST_F(RareStarts, SignalAfterTheMainJobsEndGoesOnlyToTheJobThatIsStopping) {
  home_.Write("conf", R"(
    [Job first]
    ExecStart=victim count USR1 count TERM say up await report first
    [Job second]
    ExecStart=victim ignore TERM count USR1 say up await report second
  )");
  Sandbox& foster = Start("--config conf -- victim say up pause");
  ASSERT_TRUE(foster.AwaitOut("up", 3));
  foster.Signal(SIGTERM);
  foster.AwaitEvent("step", "second");
  foster.Signal(SIGUSR1);
  EXPECT_EQ(foster.Wait(), 143);
  EXPECT_THAT(foster.out(), HasSubstr("second got 1\nfirst got 1\n"));
}

TEST_P(RarePaths, StopSignalReachesAJobThatIsStoppingAlready) {
  Sandbox& foster =
      Start("--runtime-max 100ms --stop-ladder wait:1min -- sleep 600");
  foster.AwaitEvent("step");
  EXPECT_EQ(foster.Stop(), 124);
  EXPECT_EQ(foster.AwaitEvent("end")["signal"], "TERM");
}

TEST_P(RarePaths, ExcusedExecStopMayBeMissing) {
  home_.Write("conf",
              "[Main]\nExecStart=victim say up "
              "pause\nExecStop=-/no/such\nStopLadder=exec,TERM\n");
  Sandbox& foster = Start("--config conf");
  ASSERT_TRUE(foster.AwaitOut("up"));
  EXPECT_EQ(foster.Stop(), 143);
  EXPECT_EQ(foster.err(), "");
}

TEST_P(RarePaths, StopInputThatDoesNotFitIsReported) {
  std::string lines;
  while (lines.size() < 300'000) lines += "quit\\n";
  home_.Write("conf", "[Main]\nPTY=yes\nStopLadder=input:1ms,TERM\nStopInput=" +
                          lines + "\n");
  Sandbox& foster = Start("--config conf -- victim say up pause");
  ASSERT_TRUE(foster.AwaitOut("up"));
  foster.Stop();
  EXPECT_THAT(foster.err(), HasSubstr("did not take all of StopInput"));
}

TEST_P(RarePaths, ThoseWhoGotTheFatalSignalDrainThoughAnotherCameAfterIt) {
  Sandbox& foster = Start(
      "-- sh -c 'victim count QUIT count TERM ignore USR1 say up await sleep "
      "1000 report server & "
      "trap \"trap - QUIT; kill -QUIT $$\" USR1; trap \"echo noted\" QUIT; "
      "echo up; while :; do wait; done'");
  ASSERT_TRUE(foster.AwaitOut("up", 2));
  foster.Signal(SIGQUIT);
  ASSERT_TRUE(foster.AwaitOut("noted"));
  foster.Signal(SIGUSR1);
  EXPECT_EQ(foster.Wait(), 131);
  EXPECT_THAT(foster.out(), HasSubstr("server got 1"));
}

TEST_F(RareStarts, AnotherJobsReadinessDoesNotLetTheNextOneStart) {
  home_.Write("conf", "[Job db]\nReadyPath=never\nExecStart=sleep 600\n");
  Sandbox& foster = Start("--config conf --control ctl -- sleep 600");
  foster.AwaitEvent("start", "db");
  ReplyFifo spawned(control());
  spawned.Send("spawn other --wait -- true");
  ASSERT_EQ(spawned.Await(foster)["ok"], true);
  foster.Stop();
  EXPECT_THAT(foster.Events("start"), SizeIs(2));
}

TEST_F(RareStarts, FollowingADaemonWithNoTerminalNeedsNoTick) {
  Sandbox& foster = Start(
      "--linger infinity -- victim daemon [ sleep 300 say begin sleep 1000 say "
      "end pause ]");
  ASSERT_TRUE(foster.AwaitOut("begin"));
  const int64_t before = foster.StatusField("voluntary_ctxt_switches");
  ASSERT_TRUE(foster.AwaitOut("end"));
  EXPECT_LE(foster.StatusField("voluntary_ctxt_switches"), before + 2);
}

}  // namespace
}  // namespace foster
