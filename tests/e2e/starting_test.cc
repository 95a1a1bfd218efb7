// Failed starts name their true cause, and bad settings start nothing.
#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "reaper/os/files.h"
#include "tests/support/foster_test.h"

namespace foster {
namespace {

IN_BOTH_MODES(Starting);

TEST_P(Starting, FailedStartNamesTheFileAndTheCause) {
  std::string foreign = Slurp("/bin/true");
  foreign[offsetof(Elf64_Ehdr, e_machine)] = static_cast<char>(EM_S390);
  std::string orphaned = Slurp("/bin/true");
  orphaned.replace(orphaned.find("/ld-"), 4, "/no-");
  const struct {
    std::string content;
    int mode;
    const char* cause;
  } cases[] = {
      {"#!/bin/sh\r\necho hi\r\n", 0755, "CRLF"},
      {"#!/usr/bin/env sh\r\necho hi\r\n", 0755, "CRLF"},
      {"#!/no/python\n", 0755, "interpreter '/no/python' is missing"},
      {"#!/etc/passwd\n", 0755,
       "interpreter '/etc/passwd' cannot run: it has no execute bit"},
      {"\xef\xbb\xbf#!/bin/sh\n", 0755, "byte order mark"},
      {"#!/bin/sh\n", 0644, "no execute bit"},
      {foreign, 0755, "built for s390x"},
      {orphaned, 0755, "ELF loader"},
  };
  for (const auto& [content, mode, cause] : cases) {
    home_.Write("program", content, mode);
    Sandbox& foster = Start("-q -- ./program");
    EXPECT_EQ(foster.Wait(), 126) << cause;
    EXPECT_THAT(foster.err(),
                testing::AllOf(HasSubstr("'./program'"), HasSubstr(cause)));
    EXPECT_EQ(foster.AwaitEvent("end")["outcome"], "failed");
    ExpectEachStartHasOneEnd(foster);
  }
  EXPECT_THAT(Complete("foster -- /etc", 126).err(),
              HasSubstr("it is a directory"));
}

TEST_P(Starting, MissingCommandGives127) {
  EXPECT_THAT(Complete("foster -- no-such", 127).err(),
              HasSubstr("not found in PATH"));
  EXPECT_THAT(Complete("foster -- 'echo hi'", 127).err(),
              HasSubstr("separate words"));
  EXPECT_THAT(Complete("foster -- ./no-such", 127).err(),
              HasSubstr("no such file"));
  Complete("foster -- ''", 127);
}

TEST_P(Starting, ScriptWithNoInterpreterLineRunsInTheShell) {
  home_.Write("plain", "echo ran $1\n", 0755);
  EXPECT_EQ(Complete("foster -- ./plain well").out(), "ran well\n");
}

TEST_P(Starting, CommandWithALeadingDashMayFail) {
  home_.Write(
      "conf",
      "[Job fails]\nType=oneshot\nExecStart=-false\n"
      "[Main]\nExecStart=victim say up pause\n"
      "ExecStop=-sh -c 'echo stopping; exit 1'\nStopLadder=exec,TERM\n");
  Sandbox& foster = Start("--config conf");
  ASSERT_TRUE(foster.AwaitOut("up"));
  ExpectCleanStop(foster, 143);
  EXPECT_EQ(foster.out() + foster.err(), "up\nstopping\n");
  home_.Write("conf", "[Main]\nExecStart=-sh -c 'exit 3'\n");
  Complete("foster --config conf", 0);
}

TEST_P(Starting, VariablesThatNameFosterAreNotPassedOnStale) {
  home_.Write("show",
              "echo $((LISTEN_PID == $$)) $((WATCHDOG_PID == $$)) "
              "${LISTEN_PIDFDID-unset}\n");
  EXPECT_EQ(Complete("sh -c 'LISTEN_PID=$$ WATCHDOG_PID=$$ LISTEN_PIDFDID=7 "
                     "exec foster -- sh show'")
                .out(),
            "1 1 unset\n");
}

TEST_P(Starting, StartThatBlocksCanStillBeStopped) {
  mkfifo((home_ / "unread").c_str(), 0600);
  Sandbox& foster = Start("--output unread -- true");
  foster.AwaitEvent("start");
  ExpectCleanStop(foster, 143);
  EXPECT_THAT(foster.Events("ready"), IsEmpty());
}

// A lease makes the program's file block whoever opens it, as a stalled network
// filesystem would.
TEST_P(Starting, ExecThatBlocksCanStillBeStopped) {
  const Fd program = Open(home_.Write("program", "exit 0\n", 0755), O_RDONLY);
  SKIP_UNLESS(fcntl(program.get(), F_SETLEASE, F_WRLCK) == 0,
              "it needs a /tmp with file leases");
  fcntl(program.get(), F_SETOWN, 0);  // Or the attempt would send us SIGIO.
  Sandbox& foster = Start("-- ./program");
  ASSERT_TRUE(foster.Await(
      [&] { return fcntl(program.get(), F_GETLEASE) != F_WRLCK; }));
  ExpectCleanStop(foster, 143);
}

TEST_P(Starting, BadSettingGives125WithValueAndRemedyAndStartsNothing) {
  const std::pair<const char*, const char*> cases[] = {
      {"--timeout-stop 0", "StopLadder=KILL"},
      {"--timeout-stop 5x", "'5x': not a time; write 90"},
      {"--timout-stop 5", "did you mean --timeout-stop?"},
      {"--kill-signal TREM", "did you mean TERM?"},
      {"--stop-ladder hangup", "needs --pty"},
      {"--user no-such-user", "'no-such-user' in /etc/passwd"},
      {"--user 54321", "write 54321:GROUP"},
      {"--capabilities net_bind_servise", "did you mean CAP_NET_BIND_SERVICE?"},
      {"--workdir /no/such", "working directory '/no/such'"},
      {"--output /no/such/log", "output '/no/such/log'"},
      {"--events /no/such/log", "--events: cannot open '/no/such/log'"},
      {"--events fd:9", "descriptor 9"},
      {"--config /no/such.conf", "'/no/such.conf'"},
      {"--control /etc/passwd", "not a FIFO"},
      {"--control ctl --control-mode 666", "--control-allow"},
      {"--pause", "no main job"},
      {"--type forking", "LingerSec=infinity"},
  };
  for (const auto& [flags, message] : cases) {
    Sandbox& foster = Complete(absl::StrCat("foster --termination-log why ",
                                            flags, " -- echo started"),
                               125);
    EXPECT_THAT(foster.err(), HasSubstr(message));
    EXPECT_EQ(foster.out(), "");
    if (message != cases[2].second) {
      EXPECT_THAT(Slurp(home_ / "why"), HasSubstr(message));
    }
  }
  EXPECT_THAT(Complete("foster", 125).err(), HasSubstr("no command"));
}

using Commands = FosterTest;

TEST_F(Commands, CheckPrintsLaddersAndTheWorstCaseAndStartsNothing) {
  home_.Write("conf",
              "[Job db]\nExecStart=touch ran\nStopLadder=INT:20s,TERM:5s\n");
  const std::string report = Complete(
                                 "foster check --config conf --stop-delay 3s "
                                 "--timeout-stop 7s -r TERM:QUIT -- touch ran")
                                 .out();
  EXPECT_THAT(report, HasSubstr("wait:3s,QUIT:7s,KILL"));
  EXPECT_THAT(report, HasSubstr("INT:20s,TERM:5s,KILL"));
  EXPECT_THAT(report, HasSubstr("stop time: 35s"));
  EXPECT_NE(access((home_ / "ran").c_str(), F_OK), 0);
  Complete("foster check --linger soon -- true", 125);
}

TEST_F(Commands, WarningIsLoggedAtTheStartAndByCheckAndStopsNothing) {
  options_.environment = {"FOSTER_STOP_TIMEOUT=8s", "TINI_VERBOSITY=loud"};
  for (const std::string command : {"foster", "foster check"}) {
    Sandbox& foster = Complete(command + " --max-jobs 5 -- echo started");
    EXPECT_THAT(foster.out(), HasSubstr("started"));
    EXPECT_THAT(Words(absl::StrSplit(foster.err(), '\n', absl::SkipEmpty())),
                testing::UnorderedElementsAre(
                    HasSubstr("did you mean FOSTER_TIMEOUT_STOP?"),
                    HasSubstr("TINI_VERBOSITY has no effect"),
                    HasSubstr("--max-jobs has no effect")));
  }
  EXPECT_EQ(Complete("foster -q -- true").err(), "");
}

TEST_F(Commands, LastOfSeveralVariablesWithOneNameCounts) {
  options_.environment = {"A=inherited", "AB=kept"};
  EXPECT_EQ(
      Complete("foster --env A=1 --env B=2 --env A=3 -- printenv A AB B").out(),
      "3\nkept\n2\n");
}

TEST_F(Commands, InitPassesConnectOnAndServesNothingForIt) {
  options_.environment = {"FOSTER_CONNECT=theirs"};
  Sandbox& foster = Complete("foster -- printenv FOSTER_CONNECT");
  EXPECT_EQ(foster.out() + foster.err(), "theirs\n");
  EXPECT_NE(access((home_ / "theirs").c_str(), F_OK), 0);
}

TEST_F(Commands, HelpFitsTwoScreens) {
  for (const char* subcommand : {"", "ctl", "check", "explain", "repeat"}) {
    const Words lines = absl::StrSplit(
        Complete(absl::StrCat("foster ", subcommand, " --help")).out(), '\n');
    EXPECT_THAT(lines[0], HasSubstr("Usage: foster"));
    EXPECT_LE(lines.size(), 64);
    for (const std::string& line : lines) EXPECT_LE(line.size(), 80) << line;
  }
  EXPECT_THAT(Complete("foster -V").out(),
              testing::MatchesRegex("foster [0-9.]+\n"));
}

TEST_F(Commands, FlagsOfTiniAndDumbInitKeepTheirMeaning) {
  const std::string job =
      " -- victim count USR1 fork [ say up await say child ] say up await "
      "sleep 100 say parent";
  const auto signalled = [this](const std::string& command) {
    Sandbox& foster = Launch(command);
    EXPECT_TRUE(foster.AwaitOut("up", 2));
    foster.Signal(SIGUSR1);
    EXPECT_EQ(foster.Wait(), 0);
    return foster.out();
  };
  EXPECT_THAT(signalled("foster -sg" + job), HasSubstr("child"));
  EXPECT_THAT(signalled("foster -c --linger 0" + job), Not(HasSubstr("child")));
  options_.environment = {"DUMB_INIT_SETSID=0", "TINI_SUBREAPER=1",
                          "TINI_VERBOSITY=3"};
  EXPECT_THAT(signalled("foster --linger 0" + job), Not(HasSubstr("child")));
  EXPECT_THAT(Complete("foster true").err(), HasSubstr("started"));
}

TEST_F(Commands, ParentDeathSignalStopsFoster) {
  Sandbox& shell = Launch("sh -c 'timeout 600 foster -p TERM -- " + kSlow +
                          "; exec sleep 600'");
  ASSERT_TRUE(shell.AwaitOut("up"));
  kill(shell.Named("timeout").at(0).pid, SIGKILL);
  EXPECT_TRUE(shell.AwaitOut("slow got 1"));
}

TEST_P(Starting, SystemdsVariablesThatNameFosterNameTheJob) {
  const std::string show =
      " exec foster -- sh -c \"echo \\$(( WATCHDOG_PID - \\$\\$ )) "
      "\\$LISTEN_PIDFDID\"'";
  EXPECT_EQ(
      Complete("sh -c 'WATCHDOG_PID=$$ LISTEN_PID=$$ LISTEN_PIDFDID=9" + show)
          .out(),
      "0\n");
  EXPECT_THAT(
      Complete("sh -c 'WATCHDOG_PID=999 LISTEN_PID=999 LISTEN_PIDFDID=9" + show)
          .out(),
      testing::MatchesRegex("99[0-9] 9\n"));
}

}  // namespace
}  // namespace foster
