// Several jobs on one stdout, with and without LogPrefix.
#include <sys/socket.h>
#include <sys/un.h>

#include <filesystem>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "reaper/os/clock.h"
#include "reaper/os/files.h"
#include "tests/support/foster_test.h"

namespace foster {
namespace {

std::string Sequence(int last, const std::string& prefix = "") {
  std::string lines;
  for (int line = 1; line <= last; ++line)
    absl::StrAppend(&lines, prefix, line, "\n");
  return lines;
}

// The lines of `log` that start with `prefix`, without it.
std::string LinesBehind(const std::string& log, const std::string& prefix) {
  std::string lines;
  for (absl::string_view line : absl::StrSplit(log, '\n')) {
    if (absl::ConsumePrefix(&line, prefix)) absl::StrAppend(&lines, line, "\n");
  }
  return lines;
}

// foster's stdout and stderr are one stream, of the kind that is the parameter.
class SharedStreams : public FosterTest,
                      public testing::WithParamInterface<std::string> {
 protected:
  // Nobody reads until Log is called.
  Sandbox& Run(const std::string& config, const std::string& flags = "") {
    home_.Write("app.conf", config);
    sockaddr_un address = {.sun_family = AF_UNIX};
    (home_ / "socket").copy(address.sun_path, sizeof address.sun_path - 1);
    const auto* name = reinterpret_cast<const sockaddr*>(&address);
    listener_ = Fd(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
    EXPECT_EQ(bind(listener_.get(), name, sizeof address), 0);
    listen(listener_.get(), 1);
    options_.terminal = GetParam() == "terminal";
    options_.before_exec = [&] {
      if (GetParam() == "file") dup2(creat("log", 0600), STDOUT_FILENO);
      if (GetParam() == "socket") {
        dup2(socket(AF_UNIX, SOCK_STREAM, 0), STDOUT_FILENO);
        if (connect(STDOUT_FILENO, name, sizeof address) != 0) abort();
      }
      dup2(STDOUT_FILENO, STDERR_FILENO);
    };
    foster_ = &Start("--config app.conf " + flags);
    foster_->Stall(Sandbox::kOut);
    if (GetParam() == "socket")
      socket_ = Fd(accept4(listener_.get(), nullptr, nullptr, SOCK_NONBLOCK));
    return *foster_;
  }

  void AwaitHeldBack(const std::string& comm, size_t count = 1) {
    if (GetParam() == "file") return;
    EXPECT_TRUE(foster_->AwaitState(comm, 'S', count));
  }

  // All that foster writes until it exits, which must be with `code`.
  std::string Log(int code = 0) {
    std::string sent;
    foster_->Stall(Sandbox::kOut, false);
    foster_->Await([&] {
      const bool ended = foster_->HasEnded();
      char buffer[65536];
      for (ssize_t n = 0; (n = read(socket_.get(), buffer, sizeof buffer)) > 0;)
        sent.append(buffer, n);
      return ended;
    });
    EXPECT_EQ(foster_->Wait(), code);
    return absl::StrReplaceAll(sent + Slurp(home_ / "log") + foster_->out(),
                               {{"\r\n", "\n"}});
  }

 private:
  Sandbox* foster_ = nullptr;
  Fd listener_;
  Fd socket_;
};

INSTANTIATE_TEST_SUITE_P(, SharedStreams,
                         testing::Values("pipe", "file", "socket", "terminal"),
                         [](const auto& kind) { return kind.param; });

// As Node does with its stdout.
const std::string kUnblock = "dd oflag=nonblock count=0 status=none";

TEST_P(SharedStreams, NonBlockingModeOfAnEarlierJobCostsTheMainJobNoLine) {
  Run("[Job side]\nType=oneshot\nExecStart=" + kUnblock +
      "\n[Main]\nExecStart=seq 100000\n");
  AwaitHeldBack("seq");
  EXPECT_TRUE(Log() == Sequence(100000));
}

TEST_P(SharedStreams, NonBlockingModeOfTheMainJobCostsASpawnedJobNoLine) {
  Run("[Main]\nExecStart=sh -c '" + kUnblock +
          "; foster ctl spawn a --wait -- seq 100000 > /dev/null'\n",
      "--control ctl");
  AwaitHeldBack("seq");
  EXPECT_TRUE(Log() == Sequence(100000));
}

TEST_P(SharedStreams, EachUserOpensThemByNameAfterAnotherHasRestarted) {
  SKIP_UNLESS(IsRoot(), "changing the user needs root");
  std::filesystem::permissions(home_.path(), std::filesystem::perms::all);
  home_.Write("say", R"(echo $FOSTER_JOB $1 1
      echo $FOSTER_JOB $1 2 > /dev/stdout
      echo $FOSTER_JOB $1 3 1<> /dev/stderr)");
  Run(R"([Job a]
      User=33:33
      Restart=on-failure
      RestartSec=0
      ExecStart=sh -c 'until [ -e up ]; do sleep .01; done; mkdir once 2>&- && exit 1; sh say x; : > said'
      [Main]
      User=101:101
      ExecStart=sh -c 'sh say x; : > up; until [ -e said ]; do sleep .01; done; sh say y')");
  const std::string log = Log();
  for (const char* prefix : {"main x ", "a x ", "main y "})
    EXPECT_EQ(LinesBehind(log, prefix), Sequence(3)) << log;
}

TEST_P(SharedStreams, TwoUsersLoseNothingBehindASlowReader) {
  SKIP_UNLESS(IsRoot(), "changing the user needs root");
  std::filesystem::permissions(home_.path(), std::filesystem::perms::all);
  home_.Write("say", kUnblock + "; head -c 1000000 /dev/zero | tr -c x $1 " +
                         "> /dev/stdout && : > said$1");
  Run(R"([Job a]
      User=33:33
      ExecStart=sh say A
      [Main]
      User=101:101
      ExecStart=sh -c 'sh say B; until [ -e saidA ]; do sleep .01; done')");
  AwaitHeldBack("tr", 2);
  const std::string log = Log();
  EXPECT_EQ(absl::c_count(log, 'A'), 1000000);
  EXPECT_EQ(absl::c_count(log, 'B'), 1000000);
}

TEST_P(SharedStreams, JobThatChangesItsUserByItselfOpensThemByName) {
  SKIP_UNLESS(IsRoot(), "changing the user needs root");
  // A terminal has one owner, and foster cannot know this one.
  const bool on_terminal = GetParam() == "terminal";
  Run(R"([Job a]
      Type=oneshot
      ExecStart=setpriv --reuid 33 sh -c 'echo said > /dev/stdout'
      [Main]
      ExecStart=true)",
      on_terminal ? "--log-prefix" : "");
  EXPECT_EQ(Log(), on_terminal ? "a | said\n" : "said\n");
}

TEST_P(SharedStreams, JobOfAnotherUserSeesATerminalOnlyIfFosterHasOne) {
  SKIP_UNLESS(IsRoot(), "changing the user needs root");
  Run("[Job a]\nType=oneshot\nUser=33:33\nExecStart=test -t 1\n"
      "[Main]\nExecStart=true\n");
  Log(GetParam() == "terminal" ? 0 : 1);
}

TEST_P(SharedStreams, EveryNameOfFostersStreamIsThatStream) {
  ASSERT_EQ(symlink("/dev/stdout", (home_ / "link").c_str()), 0);
  std::string config;
  int line = 0;
  for (const char* output :
       {"/dev/stdout", "/dev/stderr", "/dev/fd/1", "/proc/1/fd/2", "link",
        "/dev/stderr\nPTY=yes", "/dev/null\nErrorOutput=/dev/stdout"}) {
    ++line;
    absl::StrAppend(&config, "[Job j", line, "]\nType=oneshot\nOutput=", output,
                    "\nExecStart=sh -c 'printf ", line, ", >&2'\n");
  }
  Run(config + "[Main]\nExecStart=echo end\n");
  EXPECT_EQ(Log(), "1,2,3,4,5,6,7,end\n");
}

TEST_P(SharedStreams, OnlyJobsOutputMayNameFostersStreamToo) {
  Run("[Main]\nOutput=/dev/stdout\nExecStart=sh -c 'echo last; exit 3'\n",
      "-v");
  EXPECT_THAT(Log(3), testing::ContainsRegex("last\n.*ended as"));
}

TEST_P(SharedStreams, PrefixedLinesOfBusyJobsStayWholeBehindASlowReader) {
  const std::string busy = "ExecStart=seq 60000\n";
  Run("[Job a]\n" + busy + "[Job b]\n" + busy +
          "[Main]\nExecStart=sh -c 'seq 60000; for job in a b; do foster ctl "
          "wait $$job > /dev/null; done'\n",
      "--log-prefix --control ctl");
  AwaitHeldBack("seq", 3);
  const std::string log = Log();
  for (const char* prefix : {"a | ", "b | ", "main | "})
    EXPECT_TRUE(LinesBehind(log, prefix) == Sequence(60000)) << prefix;
}

IN_EVERY_WAY(LogPrefix);
using SharedStreamGuards = FosterTest;

TEST_P(LogPrefix, EachStreamKeepsItsLinesAndTheLastOneIsEnded) {
  Sandbox& foster = Complete(
      "foster --log-prefix -- sh -c 'printf a; echo b >&2; echo c; echo; "
      "echo d > /dev/stderr; printf e; exit 3'",
      3);
  EXPECT_EQ(foster.out(), "main | ac\nmain | \nmain | e\n");
  EXPECT_EQ(foster.err(), "main | b\nmain | d\n");
}

TEST_P(LogPrefix, LongLineIsSplitBetweenCharacters) {
  const std::string fits(4096 - strlen("main | \n"), 'x');
  home_.Write("text", absl::StrCat(fits, "\n", fits, "y\n", fits.substr(1),
                                   "\u20ac\n"));
  EXPECT_EQ(Complete("foster --log-prefix -- cat text").out(),
            absl::StrCat("main | ", fits, "\nmain | ", fits, "\nmain | y\n",
                         "main | ", fits.substr(1), "\nmain | \u20ac\n"));
}

TEST_P(LogPrefix, OnlyWhatReachesFostersStreamsGetsIt) {
  Sandbox& foster = Complete(
      "foster --log-prefix --output out --error-output /dev/stdout -- sh -c "
      "'echo 1; echo 2 >&2'");
  EXPECT_EQ(Slurp(home_ / "out"), "1\n");
  EXPECT_EQ(foster.out(), "main | 2\n");
  EXPECT_EQ(Complete("foster --log-prefix --pty -- echo 3").out(),
            "main | 3\r\n");
  Complete("foster --log-prefix --pty --output screen -- echo 4");
  EXPECT_EQ(Slurp(home_ / "screen"), "4\r\n");
}

TEST_P(LogPrefix, DrainAndExecStopAreInTheLog) {
  Sandbox& foster =
      Start("--log-prefix --exec-stop 'echo bye' --stop-ladder exec,TERM -- " +
            kSlow);
  ASSERT_TRUE(foster.AwaitOut("up"));
  ExpectCleanStop(foster, 0);
  EXPECT_EQ(foster.out(), "main | up\nmain | bye\nmain | slow got 1\n");
}

TEST_P(LogPrefix, ExitWaitsForTheLastLines) {
  // Once prefixed, this is more than foster's stdout holds.
  Sandbox& foster = Start("--log-prefix -- seq 12000");
  foster.Stall(Sandbox::kOut);
  foster.AwaitEvent("reap");
  foster.Stall(Sandbox::kOut, false);
  EXPECT_EQ(foster.Wait(), 0);
  EXPECT_TRUE(foster.out() == Sequence(12000, "main | "));
}

TEST_P(LogPrefix, StalledReaderDelaysNoDeadline) {
  Sandbox& foster =
      Start("--log-prefix --timeout-stop 300ms -- env --ignore-signal yes");
  foster.Stall(Sandbox::kOut);
  ASSERT_TRUE(foster.AwaitState("yes", 'S'));
  const absl::Time asked = Now();
  ExpectCleanStop(foster, 137);
  EXPECT_LT(Now() - asked, absl::Milliseconds(300) + kLateness);
  EXPECT_THAT(foster.err(), HasSubstr("bytes of output that its reader"));
}

TEST_P(LogPrefix, ReaderThatLeavesEndsTheJobAsAPipeWould) {
  Sandbox& foster = Start("--log-prefix -- yes");
  ASSERT_TRUE(foster.AwaitOut("y"));
  foster.Close(Sandbox::kOut);
  EXPECT_EQ(foster.Wait(), 128 + SIGPIPE);
  EXPECT_THAT(foster.err(), Not(HasSubstr("dropped")));
}

TEST_F(SharedStreamGuards, StopGivesUpOnAReaderThatNeverComesBack) {
  Sandbox& foster = Start("--log-prefix --timeout-stop 1h -- yes");
  foster.Stall(Sandbox::kOut);
  ASSERT_TRUE(foster.AwaitState("yes", 'S'));
  ExpectCleanStop(foster, 143);
}

TEST_F(SharedStreamGuards, EndOfTheMainJobCostsASidecarNoLineAfterALongStall) {
  home_.Write("app.conf", R"([Job side]
      ExecStart=sh -c 'seq 12000; : > said; exec sleep 600'
      ReadyPath=said
      [Main]
      ExecStart=true)");
  Sandbox& foster = Start("--log-prefix --config app.conf");
  foster.Stall(Sandbox::kOut);
  foster.AwaitEvent("end", "main");
  absl::SleepFor(absl::Seconds(5));  // More than a timed stop would allow.
  foster.Stall(Sandbox::kOut, false);
  EXPECT_EQ(foster.Wait(), 0);
  EXPECT_TRUE(foster.out() == Sequence(12000, "side | "));
}

TEST_F(SharedStreamGuards, OutputThatCannotBeWrittenIsNoSuccess) {
  EXPECT_THAT(
      Complete("sh -c 'exec foster --log-prefix -- echo x > /dev/full'", 125)
          .err(),
      HasSubstr("dropped 9 bytes"));
}

TEST_F(SharedStreamGuards, ClientOfRunGetsItsBytesAsTheyAre) {
  Sandbox& foster = Serve("--pause --log-prefix");
  EXPECT_EQ(Complete("foster ctl --control ctl run -- printf x").out(), "x");
  Do("spawn web --wait -- echo y");
  ExpectCleanStop(foster, 0);
  EXPECT_EQ(foster.out(), "web | y\n");
}

TEST_F(SharedStreamGuards, JobsOpenThemByNameThoughFostersOwnUserCannot) {
  SKIP_UNLESS(IsRoot(), "changing the user needs root");
  std::filesystem::permissions(home_.path(), std::filesystem::perms::all);
  const std::string say = "ExecStart=sh -c 'echo $FOSTER_JOB > /dev/stdout'\n";
  home_.Write("app.conf", "[Job a]\nType=oneshot\n" + say + "[Main]\n" + say);
  EXPECT_EQ(Complete("setpriv --reuid 33 foster --config app.conf").out(),
            "a\nmain\n");
}

TEST_F(SharedStreamGuards, PlainCommandWritesStraightToFostersOpenFile) {
  Complete("sh -c 'exec foster -- test -f /dev/stdout > log'");
}

}  // namespace
}  // namespace foster
