// Each cause of a hang, and a control in which it must not be reported.
#include <sys/syscall.h>

#include "absl/strings/str_cat.h"
#include "tests/support/foster_test.h"

namespace foster {
namespace {

class Explaining : public FosterTest {
 protected:
  // Runs `script` as the main job until `sleeps` of `sleep` are asleep.
  Sandbox& Hang(const std::string& script, const std::string& flags = "",
                size_t sleeps = 1) {
    if (foster_ != nullptr) {
      foster_->Signal(SIGKILL);
      foster_->Wait();
    }
    foster_ = &Serve("-g " + flags + " -- bash -c " + QuoteWord(script));
    EXPECT_TRUE(foster_->AwaitState("sleep", 'S', sleeps));
    return *foster_;
  }

  // The explanation once everything has settled.
  Json::Value Settled() {
    Json::Value reply;
    std::string before;
    EXPECT_TRUE(Eventually([&] {
      reply = Do("explain main");
      const std::string now = reply["processes"].toStyledString();
      return std::exchange(before, now) == now &&
             CountOf(now, "\"R\"") + CountOf(now, "\"D\"") == 0;
    }));
    return reply;
  }

  Words Causes(const std::string& comm) {
    return Strings(ProcessNamed(Settled(), comm)["causes"]);
  }

  Sandbox* foster_ = nullptr;
};

TEST_F(Explaining, Ignored) {
  Hang("trap '' INT; sleep 300; :").Signal(SIGINT);
  foster_->AwaitEvent("step");
  EXPECT_THAT(Causes("sleep"), ElementsAre("ignored", "sleeping"));
  EXPECT_THAT(Causes("bash"), ElementsAre("ignored", "waiting-for-child"));
  EXPECT_THAT(Settled()["text"].asString(),
              testing::ContainsRegex(
                  "sleep.[0-9]+. holds up bash.[0-9]+.: it ignores INT"));

  Hang("trap '' INT; sleep 300; :");
  EXPECT_THAT(Causes("sleep"), ElementsAre("sleeping"));
}

TEST_F(Explaining, CaughtWaitingForChildAndNotSignalled) {
  Hang("trap 'exit 0' TERM; sleep 300; :", "--kill-mode leader")
      .Signal(SIGTERM);
  foster_->AwaitEvent("step");
  EXPECT_THAT(Causes("bash"), ElementsAre("caught", "waiting-for-child"));
  EXPECT_THAT(Causes("sleep"), ElementsAre("not-signalled", "sleeping"));

  // A handler for another signal, a child that it does not wait for, and a
  // signal that went to all.
  Hang("trap 'exit 0' USR1; trap '' TERM; sleep 300 & exec victim pause");
  ASSERT_TRUE(foster_->AwaitState("victim", 'S'));
  foster_->Signal(SIGTERM);
  foster_->AwaitEvent("step");
  EXPECT_THAT(Causes("victim"), ElementsAre("ignored"));
  EXPECT_THAT(Causes("sleep"), ElementsAre("ignored", "sleeping"));
}

TEST_F(Explaining, StartedAfterTheSignal) {
  const pid_t first =
      Hang("trap 'sleep 300' TERM; sleep 301; :").Named("sleep").at(0).pid;
  foster_->Signal(SIGTERM);
  ASSERT_TRUE(foster_->Await([&] {
    const auto sleeps = foster_->Named("sleep");
    return sleeps.size() == 1 && sleeps[0].pid != first;
  }));
  EXPECT_THAT(Causes("sleep"), ElementsAre("after-signal", "sleeping"));
  EXPECT_THAT(Causes("bash"), Not(Contains("after-signal")));
  EXPECT_THAT(Settled()["text"].asString(), HasSubstr("handler started it"));
}

TEST_F(Explaining, ExecAfterTheSignalCountsButARenameDoesNot) {
  Sandbox& foster =
      Hang("trap 'exec tail -f /dev/null' TERM; sleep 300 & wait", "-g");
  foster.Signal(SIGTERM);
  ASSERT_TRUE(foster.AwaitState("tail", 'S'));
  EXPECT_THAT(Causes("tail"), Contains("after-signal"));

  Hang("sleep 300 & exec victim count TERM say up await name renamed pause",
       "--kill-mode auto");
  ASSERT_TRUE(foster_->AwaitOut("up"));
  foster_->Signal(SIGTERM);
  ASSERT_TRUE(foster_->AwaitState("renamed", 'S'));
  EXPECT_THAT(Causes("renamed"), ElementsAre("caught"));
}

TEST_F(Explaining, PipeReadNamesTheWriter) {
  Hang("x=$(sleep 300 & echo $!); :");
  const Json::Value reply = Settled();
  EXPECT_THAT(Strings(ProcessNamed(reply, "bash")["causes"]),
              ElementsAre("pipe-read"));
  EXPECT_THAT(Strings(ProcessNamed(reply, "bash")["peers"]),
              ElementsAre(ProcessNamed(reply, "sleep")["pid"].asString()));

  // A read, but not of a pipe.
  Hang("sleep 300 & exec victim read", "--pty");
  ASSERT_TRUE(foster_->AwaitState("victim", 'S'));
  EXPECT_THAT(Causes("victim"), ElementsAre("terminal"));
}

TEST_F(Explaining, PipeWriteNamesTheReader) {
  ASSERT_TRUE(
      Hang("head -c 200000 /dev/zero | sleep 300").AwaitState("head", 'S'));
  const Json::Value reply = Settled();
  EXPECT_THAT(Strings(ProcessNamed(reply, "head")["causes"]),
              ElementsAre("pipe-write"));
  EXPECT_THAT(Strings(ProcessNamed(reply, "head")["peers"]),
              ElementsAre(ProcessNamed(reply, "sleep")["pid"].asString()));

  // It holds a pipe, and is not blocked on it.
  ASSERT_TRUE(
      Hang("victim spew 10 pause | sleep 300").AwaitState("victim", 'S'));
  EXPECT_THAT(Causes("victim"), IsEmpty());
}

TEST_F(Explaining, Zombie) {
  // The child outlives the shell, which would reap it.
  ASSERT_TRUE(Hang("(until grep -q sleep /proc/$$/comm; do :; done; exec sleep "
                   "0) & exec sleep 300")
                  .AwaitState("sleep", 'Z'));
  const Json::Value processes = Settled()["processes"];
  ASSERT_EQ(processes.size(), 2);
  EXPECT_THAT(Strings(processes[0]["causes"]), ElementsAre("sleeping"));
  EXPECT_THAT(Strings(processes[1]["causes"]), ElementsAre("zombie"));
}

TEST_F(Explaining, StatesOfTheKernelAndOfThreads) {
  Sandbox& foster = Serve(
      "-g -- victim ignore USR1 fork [ name halted raise STOP ] fork [ name "
      "blocker block USR1 pause ] "
      "fork [ name stuck vfork ] fork [ name threaded fork [ name idle pause ] "
      "thread-wait say up pause ] name spinner spin");
  ASSERT_TRUE(foster.AwaitState("halted", 'T') &&
              foster.AwaitState("blocker", 'S') &&
              foster.AwaitState("stuck", 'D') &&
              foster.AwaitState("idle", 'S') && foster.AwaitOut("up"));
  Do("signal main USR1");
  Json::Value reply;
  const auto causes = [&reply](const char* comm) {
    return Strings(ProcessNamed(reply, comm)["causes"]);
  };
  EXPECT_TRUE(Eventually([&] {
    reply = Do("explain");
    // Only a side thread waits for its child.
    return causes("threaded") == Words{"ignored"};
  }));
  EXPECT_THAT(causes("halted"), ElementsAre("stopped", "ignored"));
  EXPECT_THAT(causes("blocker"), ElementsAre("ignored", "blocked"));
  EXPECT_THAT(causes("stuck"),
              ElementsAre("vfork", "uninterruptible", "ignored"));
  // Which of the two it is depends on what else wants the processor.
  EXPECT_THAT(causes("spinner"),
              ElementsAre("ignored", testing::AnyOf("busy", "starved")));
  EXPECT_THAT(causes("idle"), ElementsAre("ignored"));
}

TEST_F(Explaining, AnyTreeWithAPeerOutsideIt) {
  const std::string script =
      "bash -c 'trap \"\" HUP; x=$(sleep 300 & echo $!); :' & "
      "until foster explain $! > text && grep -q 'sleep.*outside' text; do :; "
      "done; "
      "foster explain --json --signal HUP $!";
  const Json::Value found =
      ReadJson(Complete("bash -c " + QuoteWord(script)).out());
  EXPECT_THAT(Strings(ProcessNamed(found, "bash")["causes"]),
              ElementsAre("ignored", "pipe-read"));
  EXPECT_THAT(
      Slurp(home_ / "text"),
      testing::ContainsRegex(
          "^bash.* waits on a pipe that sleep.* keeps open as its stdout"));
  EXPECT_THAT(Complete("foster explain 99999", 125).err(),
              HasSubstr("no process 99999"));
  EXPECT_THAT(Complete("foster explain me", 125).err(),
              HasSubstr("'me' is not a pid"));
}

// As under Yama, where only an ancestor may read a process's system call.
TEST_F(Explaining, WchanStandsInForAnUnreadableSyscall) {
  const std::string script =
      "sleep 300 | cat & mount --bind /proc/1/clear_refs /proc/$!/syscall; "
      "printf pipe_read > name; mount --bind name /proc/$!/wchan; "
      "until foster explain $! | grep 'pipe held open by sleep'; do :; done";
  Complete("bash -c " + QuoteWord(script));
}

TEST_F(Explaining, HostileNamesAreShownAsTextAndAHugeTreeStaysShort) {
  std::string script = R"(victim ignore TERM name "\x1b[2J\nfoster:")";
  for (int i = 0; i < 1500; ++i) script += " fork [ pause ]";
  Sandbox& foster = Start("--timeout-stop 200ms -- " + script + " say up reap");
  ASSERT_TRUE(foster.AwaitOut("up"));
  ExpectCleanStop(foster, 137);
  EXPECT_THAT(foster.err(), HasSubstr("\\x1b[2J\\nfoster:"));
  EXPECT_THAT(foster.err(), Not(HasSubstr("\x1b")));
  EXPECT_LE(CountOf(foster.err(), "\n"), 30);
}

}  // namespace
}  // namespace foster
