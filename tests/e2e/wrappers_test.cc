// With no flag, a signal goes down a job as if every wrapper had used `exec`.
#include <sys/syscall.h>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "tests/support/foster_test.h"

namespace foster {
namespace {

// It needs 0.2 s to drain, and says how many signals it has had by then.
constexpr char kDrainingServer[] =
    "victim count TERM count INT count QUIT say up await sleep 200 report "
    "server";

struct Shape {
  const char* shell;
  const char* script;  // In which SERVER stands for the server.
  int signal;
  const char* says = "server got 1";
  size_t ups = 1;
};

const Shape kShapes[] = {
    {"dash", "SERVER; echo over", SIGTERM},
    {"dash", "SERVER; echo over", SIGQUIT},
    {"bash", "SERVER; echo over", SIGINT},
    {"dash", "SERVER | cat", SIGTERM},
    {"dash", "bash -c 'SERVER; :'; :", SIGTERM},
    {"dash", "exec victim fork [ @ ] reap", SIGTERM},
    {"dash", "trap 'echo bye' TERM; SERVER; :", SIGTERM, "server got 1\nbye"},
    {"bash", "trap 'echo bye' TERM; SERVER; :", SIGTERM, "server got 1\nbye"},
    {"bash", "trap 'kill $!; wait' TERM; SERVER & wait", SIGTERM},
    {"dash",
     "trap 'kill $!; wait' TERM; dash -c \"trap : TERM; SERVER; :\" & wait",
     SIGTERM},
    {"dash", "victim count TERM say up await say cache & SERVER; :", SIGTERM,
     "server got 1\ncache", 2},
    {"dash", "(setsid victim count TERM say up await say cache &); SERVER; :",
     SIGTERM, "server got 1\ncache", 2},
    // The server's end is the job's, though the shell would go on.
    {"bash", "SERVER & sleep 600", SIGQUIT},
};

class Wrappers : public EveryWay {
 protected:
  Wrappers() { options_.needs_pidfds = true; }

  static std::string CommandOf(const Shape& shape) {
    const absl::string_view server = kDrainingServer;
    return absl::StrCat(
        shape.shell, " -c ",
        QuoteWord(absl::StrReplaceAll(
            shape.script,
            {{"SERVER", server}, {"@", server.substr(server.find(' ') + 1)}})));
  }

  // The shapes run side by side, since each mostly waits.
  void ExpectEveryShapeDrains(const std::string& foster) {
    std::vector<Sandbox*> runs;
    for (const Shape& shape : kShapes) {
      UseAnotherFifo();
      runs.push_back(&Launch(foster + " -- " + CommandOf(shape)));
      ASSERT_TRUE(runs.back()->AwaitOut("up", shape.ups)) << shape.script;
      ASSERT_TRUE(runs.back()->Await([&] { return IsAtRest(*runs.back()); }));
      runs.back()->Signal(shape.signal);
    }
    for (size_t at = 0; at < runs.size(); ++at) {
      SCOPED_TRACE(kShapes[at].script);
      EXPECT_NE(runs[at]->Wait(), -1);
      EXPECT_THAT(absl::StrReplaceAll(runs[at]->out(), {{"\r", ""}}),
                  HasSubstr(kShapes[at].says));
    }
  }

  static bool IsAtRest(const Sandbox& foster) {
    return absl::c_all_of(foster.Processes(), [](const SeenProcess& process) {
      return process.state == 'S';
    });
  }

  // Starts it, and sends TERM once it is up and at rest.
  Sandbox& Term(const std::string& arguments, size_t ups = 1) {
    UseAnotherFifo();
    Sandbox& foster = Start(arguments);
    EXPECT_TRUE(foster.AwaitOut("up", ups));
    EXPECT_TRUE(foster.Await([&] { return IsAtRest(foster); }));
    foster.Signal(SIGTERM);
    return foster;
  }

 private:
  void UseAnotherFifo() {
    if (GetParam().with_keeper)
      options_.environment = {absl::StrCat("FOSTER_CONTROL=c", ++fifos_)};
  }

  int fifos_ = 0;
};
INSTANTIATE_TEST_SUITE_P(, Wrappers,
                         testing::Values(Way{Mode::kPid1, false},
                                         Way{Mode::kPid1, true},
                                         Way{Mode::kSubreaper, false},
                                         Way{Mode::kSubreaper, true}),
                         testing::PrintToStringParamName());

TEST_P(Wrappers, ServerGetsOneSignalAndDrains) {
  ExpectEveryShapeDrains("foster");
}

TEST_P(Wrappers, AlsoAsAnotherUserWithFewerCapabilitiesThanDockerGives) {
  SKIP_UNLESS(IsRoot(), "changing the user needs root");
  ExpectEveryShapeDrains(
      "setpriv --bounding-set -all,+setuid,+setgid,+chown,+dac_override,"
      "+fowner foster --user 77:88");
}

TEST_P(Wrappers, AlsoOnAPtyOfFostersOwn) {
  ExpectEveryShapeDrains("foster --pty --kill-signal TERM");
}

TEST_P(Wrappers, AlsoOnATerminal) {
  options_.terminal = true;
  ExpectEveryShapeDrains("foster");
}

TEST_P(Wrappers, GroupGetsTheSignalWhereThereAreNoPidfds) {
  options_.before_exec = [] {
    RefuseSystemCalls({SYS_pidfd_send_signal}, ENOSYS);
  };
  Sandbox& trap = Term("-- " + CommandOf({"dash", "trap : TERM; SERVER; :"}));
  EXPECT_EQ(trap.Wait(), 0);
  EXPECT_THAT(trap.out(), HasSubstr("server got 1"));
  EXPECT_EQ(trap.err(), "");
  // A leader that is no wrapper needs none.
  Sandbox& master = Term(
      "-- victim count TERM fork [ say up sleep 300 report worker ] say up "
      "await reap",
      2);
  EXPECT_EQ(master.Wait(), 0);
  EXPECT_THAT(master.out(), HasSubstr("worker got 0"));
}

TEST_P(Wrappers, ReloadPassesTheWrapperBy) {
  Sandbox& foster =
      Start("-- sh -c 'victim count HUP say up await say reloaded pause; :'");
  ASSERT_TRUE(foster.AwaitOut("up"));
  foster.Signal(SIGHUP);
  EXPECT_TRUE(foster.AwaitOut("reloaded"));
  EXPECT_TRUE(foster.AwaitState("sh", 'S'));
  ExpectCleanStop(foster, 143);
}

TEST_P(Wrappers, TrapThatRestartsItsServerOnAReloadBeginsNoStop) {
  Sandbox& foster = Start(
      "--linger 0 -- sh -c 'trap \"kill -HUP \\$!; wait\" HUP; victim count "
      "HUP "
      "say up await & wait; victim sleep 400 say again'");
  ASSERT_TRUE(foster.AwaitOut("up"));
  ASSERT_TRUE(foster.Await([&] { return IsAtRest(foster); }));
  foster.Signal(SIGHUP);
  EXPECT_EQ(foster.Wait(), 0);
  EXPECT_THAT(foster.out(), HasSubstr("again"));
}

TEST_P(Wrappers, LatePassEndsASleepButNoWork) {
  Sandbox& idle = Term(
      "--timeout-stop 2s -- sh -c 'trap \"echo bye; exit\" TERM; echo up; "
      "sleep 600'");
  Sandbox& busy = Term(
      "--timeout-stop 8s -- sh -c 'trap \"echo bye; exit\" TERM; victim say up "
      "sleep 4400 say finished'");
  idle.Wait();
  EXPECT_LT(idle.AwaitEvent("end")["stop_ms"].asInt(), 1500);
  EXPECT_EQ(busy.Wait(), 0);
  EXPECT_EQ(busy.out(), "up\nfinished\nbye\n");
}

TEST_P(Wrappers, ReaderOfAPipeGetsTheSignalLastAndAfterTheLinger) {
  Sandbox& foster = Term(
      "--linger 300ms -- bash -c 'exec 4> >(exec victim count TERM say up "
      "await "
      "say reader); exec victim say up pause'",
      2);
  EXPECT_EQ(foster.Wait(), 143);
  EXPECT_THAT(foster.out(), HasSubstr("reader"));
  EXPECT_GE(foster.AwaitEvent("end")["stop_ms"].asInt(), 300);
}

TEST_P(Wrappers, RaisedLingerSparesWorkButDelaysNoServer) {
  Sandbox& foster = Term(
      "-c --linger 1h -- victim fork [ say up sleep 700 say finished ] fork [ "
      "count TERM say up await say server ] pause",
      2);
  EXPECT_EQ(foster.Wait(), 143);
  EXPECT_THAT(foster.out(), HasSubstr("finished"));
  EXPECT_THAT(foster.out(), HasSubstr("server"));
}

TEST_P(Wrappers, TrapThatTurnsAReloadIntoTermAddsNoSecondTermToAStop) {
  home_.Write("inner",
              "trap : TERM; victim once TERM say up await say draining sleep "
              "500 report server; :");
  Sandbox& foster = Term(
      "-- sh -c 'trap \"kill \\$!\" TERM HUP; sh inner & while ! wait; do :; "
      "done'");
  ASSERT_TRUE(foster.AwaitOut("draining"));
  foster.Signal(SIGHUP);
  foster.Wait();
  EXPECT_THAT(foster.out(), HasSubstr("server got 1"));
}

TEST_P(Wrappers, InitInsideGetsAHarmlessStopSignalOnce) {
  Sandbox& foster = Start(
      "-c --stop-on WINCH -- foster --stop-on '' -- victim count WINCH count "
      "TERM say up await sleep 200 report server");
  ASSERT_TRUE(foster.AwaitOut("up"));
  ASSERT_TRUE(foster.Await([&] { return IsAtRest(foster); }));
  foster.Signal(SIGWINCH);
  EXPECT_EQ(foster.Wait(), 0);
  EXPECT_THAT(foster.out(), HasSubstr("server got 1"));
}

TEST_P(Wrappers, ChildIsContinuedIfTheTrapNeverSettles) {
  Sandbox& foster = Term(
      "-- sh -c 'trap \"until [ -e done ]; do :; done; exit\" TERM; victim say "
      "up sleep 300 append done pause & wait'");
  EXPECT_NE(foster.Wait(), -1);
  EXPECT_EQ(foster.AwaitEvent("end")["outcome"], "stopped");
}

TEST_P(Wrappers, ChildThatWasStoppedBeforeStaysSoAfterAReload) {
  Sandbox& foster = Start(
      "-- sh -c 'trap \"echo noted\" HUP; victim name halted raise STOP & "
      "while :; do wait; done'");
  ASSERT_TRUE(foster.AwaitState("halted", 'T'));
  foster.Signal(SIGHUP);
  ASSERT_TRUE(foster.AwaitOut("noted"));
  foster.Signal(SIGHUP);  // It goes out once the first pause has ended.
  ASSERT_TRUE(foster.AwaitOut("noted", 2));
  EXPECT_EQ(foster.Named("halted").at(0).state, 'T');
}

TEST_P(Wrappers, ServerOnAPtyDrainsOnTermAndSavesOnItsInput) {
  for (const std::string& job :
       {std::string(kDrainingServer), CommandOf({"dash", "SERVER; :"})}) {
    Sandbox& foster = Term("--pty -- " + job);
    foster.Wait();
    EXPECT_THAT(foster.out(), HasSubstr("server got 1")) << job;
    EXPECT_THAT(StepsTaken(foster), ElementsAre("TERM"));
  }
  Sandbox& console = Term(
      "--pty --stop-input 'stop\\n' -- victim say up read sleep 2300 say "
      "saved");
  EXPECT_EQ(console.Wait(), 0);
  EXPECT_THAT(console.out(), HasSubstr("saved"));
}

TEST_P(Wrappers, WhatAOneshotLeavesLivesUntilItsTurnInTheStop) {
  home_.Write("conf", R"(
    [Job db]
    Type=oneshot
    LingerSec=0
    RuntimeMaxSec=2s
    ExecStart=victim daemon [ count TERM await say db ]
    ExecStop=echo stopping
    StopLadder=exec,TERM
  )");
  Sandbox& foster = Term(
      "--config conf -- victim count TERM sleep 2200 say up await say main");
  EXPECT_EQ(foster.Wait(), 0);
  EXPECT_EQ(foster.out(), "up\nmain\nstopping\ndb\n");
}

}  // namespace
}  // namespace foster
