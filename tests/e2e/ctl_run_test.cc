// `foster ctl run`, and the attached jobs that it is made of. Each client is in
// another PID namespace than its foster, as one in another container is.
#include <sys/stat.h>

#include "absl/strings/str_cat.h"
#include "reaper/os/files.h"
#include "tests/support/foster_test.h"

namespace foster {
namespace {

class CtlRun : public FosterTest {
 protected:
  Sandbox& ServeClients(const std::string& arguments = "--pause") {
    Sandbox& foster = Serve(arguments);
    options_.mode = Mode::kSubreaper;
    options_.environment = {"FOSTER_CONNECT=" + control()};
    return foster;
  }

  Sandbox& Script(const std::string& text) {
    home_.Write("script", text);
    return Complete("bash script");
  }

  Words Fifos() const { return ListDirectory(Open(home_ / "ctl.d", O_RDONLY)); }
};

TEST_F(CtlRun, RelaysAHundredMegabytesIntactInBoundedMemory) {
  Sandbox& foster = ServeClients();
  Sandbox& client = Script(R"sh(
      head -c 1000000 /dev/urandom > part
      hundred() { for i in $(seq 100); do cat part; done; }
      hundred | /usr/bin/time -qf %M -o peak \
          foster ctl run -- sh -c 'cat; echo oops >&2; exit 7' | cmp - <(hundred)
      echo "${PIPESTATUS[*]}"
      /usr/bin/time -f %M -o base foster ctl run -- true)sh");
  EXPECT_EQ(client.out(), "0 7 0\n");
  EXPECT_EQ(client.err(), "oops\n");
  EXPECT_LT(std::stoi(Slurp(home_ / "peak")),
            std::stoi(Slurp(home_ / "base")) + 10'000);
  EXPECT_THAT(Fifos(), IsEmpty());
  EXPECT_THAT(ListedJobs(), IsEmpty());
  ExpectCleanStop(foster, 0);
  EXPECT_EQ(foster.out() + foster.err(), "");
}

TEST_F(CtlRun, CheckThatCrossesWithAnEndIsNotLogged) {
  Sandbox& foster = ServeClients();
  Sandbox& client = Launch(
      "foster ctl run -- sh -c 'echo up; until test -e go; do sleep 0.05; "
      "done; exec sleep 600 2>&-'");
  ASSERT_TRUE(client.AwaitOut("up"));
  foster.Signal(SIGSTOP);
  home_.Write("go", "");
  EXPECT_TRUE(Eventually([&] {
    return testing::Value(Fifos(), Contains(testing::EndsWith(".lives")));
  }));
  client.Signal(SIGKILL);
  client.Wait();
  foster.Signal(SIGCONT);
  SendRaw(control(), "@once.7.began ready ended\n@mine.lives ready ended\n");
  Do("list");
  ExpectCleanStop(foster, 0);
  EXPECT_THAT(foster.err(), HasSubstr("mine.lives"));
  EXPECT_EQ(CountOf(foster.err(), "\n"), 1);
}

TEST_F(CtlRun, GivesWhatALocalCommandWould) {
  ServeClients();
  home_.Write("lines", "one\ntwo");
  const std::string cases[] = {
      "$run cat < lines",
      "$run cat < /dev/null",
      "$run sh -c 'cat; sleep 0.05; cat /dev/stdin' < <(echo hello)",
      "$run sh -c 'echo 1; echo 2 >&2; echo 3; echo 4 > /dev/stderr' 2>&1",
      "$run seq 300000 > file; cksum file",
      "$run yes | head -1; echo ${PIPESTATUS[*]}",
      "yes | $run head -1; echo ${PIPESTATUS[*]}",
      "$run sh -c 'while echo y > /dev/stdout; do :; done' | head -1",
      "$run sh -c 'kill $$' 2> /dev/null",
      "$run printf '[%s]' 'a b' '' '\\s' '$HOME' --json",
      "$run no-such 2> /dev/null",
      "$run ./lines 2> /dev/null",
  };
  for (const std::string& line : cases) {
    const std::string rest = line + "; echo status $?";
    const std::string local = Script("run=\n" + rest).out();
    EXPECT_EQ(Script("run='foster ctl run --'\n" + rest).out(), local) << line;
  }
  EXPECT_THAT(Fifos(), IsEmpty());
}

TEST_F(CtlRun, SaysWhatWentWrong) {
  ServeClients();
  const std::tuple<const char*, int, const char*> cases[] = {
      {"-- no-such", 127, "foster: cannot run 'no-such': not found"},
      {"--runtime-max 20ms -- sleep 600", 124, "foster: still running after"},
      {"--linger 0 -- victim daemon [ pause ]", 0, "leaked"},
      {"--timeout-start 5s -- true", 0, "--timeout-start has no effect"},
      {"--user root -- true", 125, "refused (denied)"},
      {"--json -- true", 125, "spawn --attached"},
      {"--wait -- true", 125, "unknown option '--wait'"},
      {"", 125, "COMMAND"},
  };
  for (const auto& [words, code, message] : cases) {
    EXPECT_THAT(Complete(absl::StrCat("foster ctl run ", words), code).err(),
                HasSubstr(message));
  }
  EXPECT_THAT(
      Complete("sh -c 'foster ctl run -- echo x > /dev/full'", 125).err(),
      HasSubstr("cannot write to stdout: No space"));
  EXPECT_THAT(Fifos(), IsEmpty());
}

TEST_F(CtlRun, SlowReaderHoldsTheJobBackAndLosesNothing) {
  Sandbox& foster = ServeClients();
  Sandbox& client = Launch("foster ctl run -- head -c 3000000 /dev/zero");
  client.Stall(Sandbox::kOut);
  ASSERT_TRUE(foster.AwaitState("head", 'S'));
  EXPECT_THAT(ListedJobs(), SizeIs(1));
  client.Stall(Sandbox::kOut, false);
  EXPECT_EQ(client.Wait(), 0);
  EXPECT_EQ(client.out().size(), 3'000'000);
}

TEST_F(CtlRun, SignalsPassAStalledReaderAndNeedOnlySpawnAllowed) {
  Sandbox& foster = ServeClients("--pause --control-allow spawn,ready");
  Sandbox& client = Launch("foster ctl run -- yes");
  client.Stall(Sandbox::kOut);
  ASSERT_TRUE(foster.AwaitState("yes", 'S'));
  client.Signal(SIGUSR1);
  EXPECT_EQ(foster.AwaitEvent("end")["signal"], "USR1");
  client.Stall(Sandbox::kOut, false);
  EXPECT_EQ(client.Wait(), 128 + SIGUSR1);
  Do("spawn other -- sleep 600");
  EXPECT_THAT(Refusal("signal other TERM"), HasSubstr("denied"));
}

TEST_F(CtlRun, CtrlCReachesTheJobAndEndsTheClientOnlyIfItEndsTheJob) {
  ServeClients();
  options_.terminal = true;
  Sandbox& handles =
      Launch("foster ctl run -- victim count INT say up await say bye exit 3");
  ASSERT_TRUE(handles.AwaitOut("up"));
  handles.Type("\x03");
  EXPECT_EQ(handles.Wait(), 3);
  EXPECT_THAT(handles.out(), HasSubstr("bye"));
  Sandbox& dies = Launch("foster ctl run -- victim say up pause");
  ASSERT_TRUE(dies.AwaitOut("up"));
  dies.Type("\x03");
  EXPECT_EQ(dies.Wait(), 1000 + SIGINT);
  EXPECT_THAT(Fifos(), IsEmpty());
}

TEST_F(CtlRun, CtrlZSuspendsTheJobUntilFg) {
  Sandbox& foster = ServeClients();
  options_.terminal = true;
  Sandbox& shell = Launch("bash --norc -i");
  shell.Type("foster ctl run -- sed -u s/ping/pong/\n");
  ASSERT_TRUE(foster.AwaitState("sed", 'S'));
  shell.Type("\x1a");
  ASSERT_TRUE(foster.AwaitState("sed", 'T'));
  ASSERT_TRUE(shell.AwaitOut("Stopped"));
  shell.Type("fg\n");
  ASSERT_TRUE(foster.AwaitState("sed", 'S'));
  shell.Type("ping!\n");
  EXPECT_TRUE(shell.AwaitOut("pong!"));
}

TEST_F(CtlRun, SignalThatTheClientInheritedAsIgnoredIsNotPassedOn) {
  ServeClients();
  Sandbox& client = Launch("nohup foster ctl run -- victim say up pause");
  ASSERT_TRUE(client.AwaitOut("up"));
  client.Signal(SIGHUP);
  EXPECT_EQ(client.Stop(), 128 + SIGTERM);
}

TEST_F(CtlRun, KilledClientLeavesNoProcessAndNoFifo) {
  Sandbox& foster = ServeClients();
  Sandbox& client = Launch(
      "foster ctl run --exec-stop 'victim append stopped' -- victim daemon [ "
      "say up pause ] pause");
  ASSERT_TRUE(client.AwaitOut("up"));
  EXPECT_THAT(Fifos(), SizeIs(3));
  client.Signal(SIGKILL);
  EXPECT_EQ(foster.AwaitEvent("end")["outcome"], "stopped");
  EXPECT_THAT(ListedJobs(), IsEmpty());
  EXPECT_THAT(foster.Named("victim"), IsEmpty());
  EXPECT_THAT(Fifos(), IsEmpty());
  EXPECT_EQ(Slurp(home_ / "stopped"), "record\n");
}

TEST_F(CtlRun, ClientsKilledWhileFosterIsPausedLeaveNoFifo) {
  Sandbox& foster = ServeClients();
  foster.Signal(SIGSTOP);
  Sandbox& clients = Launch(
      "bash -c 'for i in $(seq 10); do foster ctl list & foster ctl run -- "
      "sleep 600 & done; trap \"kill -KILL $(echo $(jobs -p))\" USR1; echo up; "
      "wait; wait'");
  ASSERT_TRUE(clients.AwaitOut("up"));
  ASSERT_TRUE(Eventually([this] { return Fifos().size() == 50; }));
  ASSERT_TRUE(clients.AwaitState("foster", 'S', 20));
  clients.Signal(SIGUSR1);
  clients.Wait();
  ASSERT_TRUE(Eventually([&] { return clients.Named("foster").empty(); }));
  foster.Signal(SIGCONT);
  EXPECT_THAT(ListedJobs(), IsEmpty());
  EXPECT_THAT(Fifos(), IsEmpty());
}

TEST_F(CtlRun, ClientEndsWhenFosterIsKilled) {
  options_.mode = Mode::kSubreaper;
  Sandbox& foster = ServeClients();
  Sandbox& client = Launch("foster ctl run -- victim say up pause");
  ASSERT_TRUE(client.AwaitOut("up"));
  foster.Signal(SIGKILL);
  EXPECT_EQ(client.Wait(), 125);
  EXPECT_THAT(client.err(), HasSubstr("went away"));
  EXPECT_THAT(Fifos(), IsEmpty());
}

TEST_F(CtlRun, TwentyClientsAtOnceEachGetTheirOwnOutput) {
  ServeClients();
  // Each job waits until all twenty have started.
  EXPECT_EQ(CountOf(Script(R"sh(for i in $(seq 20); do (
      seq $i 30000 | foster ctl run -- sh -c "touch up.$i
          until set -- up.*; [ \$# = 20 ]; do sleep 0.05; done
          cat; echo $i >&2; exit $i" > out$i 2> err$i
      [ $? = $i ] && [ "$(cat err$i)" = $i ] && seq $i 30000 | cmp - out$i &&
          echo right) &
    done; wait)sh")
                        .out(),
                    "right"),
            20);
  EXPECT_THAT(Fifos(), IsEmpty());
}

TEST_F(CtlRun, WorksWhereTheClientSeesTheFifoAtAnotherPath) {
  ServeClients();
  EXPECT_EQ(Script("mkdir other; mount --bind . other\n"
                   "echo hi | foster ctl run --control other/ctl -- sh -c "
                   "'cat; ls other'")
                .out(),
            "hi\n");
}

TEST_F(CtlRun, WorksBetweenTwoUsersAndWithNoProc) {
  SKIP_UNLESS(IsRoot(), "changing the user needs root");
  ServeClients("--pause --user 77:88 --control-mode 0666 --control-allow all");
  EXPECT_EQ(Script("echo hi | setpriv --reuid 99 --regid 99 --clear-groups "
                   "foster ctl run -- sh -c 'cat; id -u > /dev/stdout'")
                .out(),
            "hi\n77\n");
  options_.proc = ProcMount::kNone;
  EXPECT_EQ(Script("seq 100000 | foster ctl run -- cat | wc -l").out(),
            "100000\n");
}

TEST_F(CtlRun, FlagsOfItsOwnTakeThePlaceOfARelay) {
  ServeClients();
  home_.Write("in", "from the file\n");
  Sandbox& client = Complete(
      "foster ctl run --input in --error-output err -- sh -c 'cat; echo e "
      ">&2'");
  EXPECT_EQ(client.out(), "from the file\n");
  EXPECT_EQ(client.err(), "");
  EXPECT_EQ(Slurp(home_ / "err"), "e\n");
}

TEST_F(CtlRun, PtyJobGetsTheEndOfInputAndAHangupWhenTheReaderLeaves) {
  ServeClients();
  EXPECT_EQ(Script("printf abc | foster ctl run --pty -- wc -c").out(),
            "abc3\r\n");
  EXPECT_EQ(
      Script("foster ctl run --pty -- yes | head -1; echo ${PIPESTATUS[0]}")
          .out(),
      "y\r\n129\n");
}

TEST_F(CtlRun, PtyJobGetsTheKeysAndTheSizeOfTheClientsTerminal) {
  ServeClients();
  options_.terminal = true;
  home_.Write("script", R"sh(stty cols 99 rows 33; before=$(stty -g)
      foster ctl run --pty -- sh -c 'stty size; exec victim count INT say up await'
      [ "$(stty -g)" = "$before" ] && echo restored)sh");
  Sandbox& client = Launch("sh script");
  ASSERT_TRUE(client.AwaitOut("33 99\r\nup"));
  client.Type("\x03");
  EXPECT_TRUE(client.AwaitOut("restored"));
}

TEST_F(CtlRun, OnlyAnAttachedJobIsClosedWhenItsClientLeaves) {
  Sandbox& foster = Serve();
  {
    const ReplyFifo waits(control());
    const ReplyFifo attached(control());
    waits.Send("spawn stays --wait -- sleep 600");
    attached.Send("spawn goes --attached -- sleep 600");
    foster.AwaitEvent("ready", "stays");
    foster.AwaitEvent("ready", "goes");
  }
  foster.AwaitEvent("end", "goes");
  SendRaw(control(), "spawn nobodys --attached -- sleep 600\n");
  EXPECT_THAT(ListedJobs(), ElementsAre("stays running"));
  EXPECT_TRUE(foster.AwaitErr("--attached needs a client"));
  EXPECT_THAT(Refusal("spawn a --attached --output @../x -- true"),
              HasSubstr("plain name"));
  EXPECT_EQ(Do("spawn a --attached --output @none -- true")["outcome"],
            "failed");
  EXPECT_THAT(Fifos(), IsEmpty());
}

// In each case the job waits for something that its driver does only once it
// has seen the close.
TEST_F(CtlRun, CloseOfAStreamIsPassedOnWhileTheJobRuns) {
  Sandbox& foster = ServeClients("--pause --control-allow spawn,ready");
  const std::string cases[] = {
      "$run sh -c 'echo q; exec >&-; sh wait' | { cat; : > go; }",
      "$run sh -c 'echo q >&2; exec 2>&-; sh wait' 2>&1 > out | { cat; : > go; "
      "}",
      "$run sh -c 'echo q; exec >&- 2>&-; sh wait' 2>&1 | { cat; : > go; }",
      "{ yes; echo q >&3; : > go; } | $run sh -c 'exec <&-; sh wait'",
  };
  home_.Write("wait", "until [ -e go ]; do sleep 0.01; done; rm go");
  for (const std::string& line : cases) {
    EXPECT_EQ(Script("exec 3>&1; run='foster ctl run --'\n" + line).out(),
              "q\n")
        << line;
  }
  // After a warning too, for which the log had its own copy of stderr.
  EXPECT_THAT(
      Script("run='foster ctl run --timeout-start 1h --'\n" + cases[2]).out(),
      HasSubstr("no effect"));
  EXPECT_THAT(Fifos(), IsEmpty());
  EXPECT_THAT(foster.Events("refused"), IsEmpty());
}

TEST_F(CtlRun, CloseOfStdinNeedsOnlySpawnAllowed) {
  Sandbox& foster = Start("--control ctl --pause --control-allow spawn");
  options_.mode = Mode::kSubreaper;
  Script(
      "{ yes; : > go; } | foster ctl --control ctl --retry 1m run -- sh -c "
      "'exec <&-; until [ -e go ]; do sleep 0.01; done'");
  EXPECT_THAT(Complete("foster ctl --control ctl ready", 125).err(),
              HasSubstr("denied"));
  ExpectCleanStop(foster, 0);
}

TEST_F(CtlRun, StderrStaysOpenForAMessageAboutWhatTheJobLeft) {
  ServeClients();
  EXPECT_THAT(Complete("foster ctl run --linger 1s -- sh -c "
                       "'sleep 600 > /dev/null 2>&1 &'")
                  .err(),
              HasSubstr("sleep["));
}

TEST_F(CtlRun, DroppedOutputNeverEndsInStatusZero) {
  Sandbox& foster = ServeClients();
  Sandbox& client = Launch(
      "foster ctl run --pty --kill-signal TERM --timeout-stop 1h -- victim "
      "count TERM say up await spew 3000000");
  ASSERT_TRUE(client.AwaitOut("up"));
  client.Stall(Sandbox::kOut);
  ExpectCleanStop(foster, 0);
  EXPECT_EQ(foster.AwaitEvent("end")["code"], 0);
  client.Stall(Sandbox::kOut, false);
  EXPECT_EQ(client.Wait(), 125);
  EXPECT_THAT(client.err(), HasSubstr("dropped"));
}

TEST_F(CtlRun, PtyJobGetsTheClientsTermAndFollowsAResize) {
  ServeClients();
  EXPECT_EQ(Script("export TERM=vt52; foster ctl run --pty -- printenv TERM\n"
                   "foster ctl run --pty --env TERM=own -- printenv TERM\n"
                   "foster ctl run -- printenv TERM | grep -c vt52; true")
                .out(),
            "vt52\r\nown\r\n0\n");
  options_.terminal = true;
  home_.Write("script", R"sh(stty cols 99 rows 33
      (until [ -e up ]; do sleep 0.01; done; stty cols 120 < /dev/tty) &
      foster ctl run --pty -- sh -c 'trap "stty size; exit" WINCH; : > up
          while :; do sleep 0.01; done')sh");
  EXPECT_THAT(Complete("sh script").out(), HasSubstr("33 120"));
}

TEST_F(CtlRun, ResizeBeforeFosterHasTakenTheRequestIsNotLost) {
  options_.terminal = true;
  home_.Write("script", R"sh(stty cols 99 rows 33
      foster --control ctl --pause < /dev/null > /dev/null & server=$!
      foster ctl --control ctl --retry 20s ready
      kill -STOP $server
      (until [ -e ctl.d/once.*.out ]; do sleep 0.01; done
       stty cols 120 < /dev/tty; sleep 0.1; kill -CONT $server) &
      foster ctl --control ctl run --pty -- sh -c '
          until stty size | grep 120; do sleep 0.01; done'
      kill $server)sh");
  EXPECT_THAT(Complete("bash script").out(), HasSubstr("33 120"));
}

TEST_F(CtlRun, ResizeNeedsAPtyAndWinch) {
  const std::string script =
      " -- sh -c 'trap \"stty size\" WINCH; echo up; while :; do sleep 0.01; "
      "done'";
  Sandbox& foster = Serve("--pty" + script);
  Do("spawn a --pty" + script);
  Do("spawn plain -- sleep 600");
  ASSERT_TRUE(foster.AwaitOut("up", 2));
  Do("signal main WINCH --pty-size 100x30");
  Do("signal a WINCH --pty-size=101x31");
  EXPECT_TRUE(foster.AwaitOut("30 100") && foster.AwaitOut("31 101"));
  EXPECT_THAT(Refusal("signal plain WINCH --pty-size 9x9"),
              HasSubstr("has none"));
  EXPECT_THAT(Refusal("signal a TERM --pty-size 9x9"), HasSubstr("WINCH"));
  EXPECT_THAT(Refusal("signal a WINCH --pty-size 9"), HasSubstr("--pty-size"));
  EXPECT_THAT(ListedJobs(),
              ElementsAre("main running", "a running", "plain running"));
}

TEST_F(CtlRun, EnvWithNoValueTakesTheClients) {
  ServeClients();
  Sandbox& client = Script(R"sh(export A='a b=c' EMPTY=
      foster ctl run --env A --env=EMPTY --env NONE sh -c \
          'echo "$A|${EMPTY-unset}|${NONE-unset}|$*"' sh --env A
      foster ctl spawn j --env A --wait --output out -- printenv A > /dev/null
      cat out)sh");
  EXPECT_EQ(client.out(), "a b=c||unset|--env A\na b=c\n");
  EXPECT_THAT(client.err(), HasSubstr("--env NONE has no effect"));
  EXPECT_THAT(Refusal("spawn raw --env A -- true"), HasSubstr("NAME=VALUE"));
}

TEST_F(CtlRun, DashCSignalsOnlyTheLeader) {
  ServeClients();
  Sandbox& client = Launch(
      "foster ctl run -c --retry 1s -- sh -c 'trap \"kill -USR2 \\$!\" USR1; "
      "victim count USR2 say up await say spared & wait; wait'");
  ASSERT_TRUE(client.AwaitOut("up"));
  client.Signal(SIGUSR1);
  EXPECT_TRUE(client.AwaitOut("spared"));
  EXPECT_THAT(Complete("foster ctl spawn a -c --json -- true").out(),
              HasSubstr("\"ok\":true"));
}

TEST_F(CtlRun, WarningComesBeforeAReplyThatMayNeverCome) {
  ServeClients();
  EXPECT_TRUE(Launch("foster ctl spawn web --ready-path 127.0.0.1:8400 "
                     "--timeout-start 1h -- sleep 600")
                  .AwaitErr("never a network address"));
}

}  // namespace
}  // namespace foster
