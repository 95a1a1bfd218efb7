// Requests, replies and refusals.
#include <fcntl.h>
#include <sys/stat.h>

#include <set>

#include "absl/strings/str_cat.h"
#include "reaper/os/files.h"
#include "tests/support/foster_test.h"

namespace foster {
namespace {

using testing::StartsWith;

IN_BOTH_MODES(Requests);
using Fifo = FosterTest;

TEST_P(Requests, EchoFromTheMainJobSpawns) {
  Sandbox& foster = Start(
      R"(--control ctl -- sh -c "echo 'spawn web -- sh -c \"echo $FOSTER_JOB; pwd; readlink /proc/self/fd/0\"' > $FOSTER_CONTROL; exec sleep 600")");
  EXPECT_TRUE(foster.AwaitOut("web\n" + home_.path() + "\n/dev/null\n"));
}

TEST_P(Requests, CloseEndsEscapedDescendantsAndNobodyElses) {
  Sandbox& foster = Serve("-- victim name main daemon [ say up pause ] pause");
  Do("spawn a -- env -i " +
     home_ /
         "bin/victim name a daemon [ daemon [ say up pause ] pause ] pause");
  Do("spawn b -- victim name b daemon [ say up pause ] pause");
  ASSERT_TRUE(foster.AwaitOut("up", 3));
  EXPECT_EQ(Do("close a --wait")["outcome"], "stopped");
  EXPECT_THAT(foster.Named("a"), IsEmpty());
  EXPECT_TRUE(foster.AwaitState("b", 'S', 2));
  EXPECT_TRUE(foster.AwaitState("main", 'S', 2));
  ExpectCleanStop(foster, 143);
}

TEST_P(Requests, ListShowsLiveJobsAndThoseThatEndedByThemselves) {
  Sandbox& foster = Serve("-- sleep 600");
  const Json::Value spawned = Do("spawn live -- sleep 601");
  EXPECT_EQ(Do("spawn over --wait -- sh -c 'exit 3'")["status"], 3);
  Do("spawn closed -- sleep 602");
  Do("close closed");
  SendRaw(control(), "spawn waiting --ready-path never -- sleep 603\n");
  EXPECT_THAT(ListedJobs(), ElementsAre("main running", "live running",
                                        "over ended", "waiting starting"));
  const Json::Value entry = Do("list")["jobs"][1];
  EXPECT_EQ(entry["pid"], spawned["pid"]);
  EXPECT_EQ(entry["id"], spawned["id"]);
  EXPECT_THAT(Strings(entry["argv"]), ElementsAre("sleep", "601"));
  EXPECT_EQ(Do("ready waiting")["ready"], false);
  EXPECT_EQ(Do("ready live")["ready"], true);
  EXPECT_EQ(Do("close over --wait")["outcome"], "exited");
  Do("close waiting --wait");
  EXPECT_THAT(foster.Events("refused"), IsEmpty());
  EXPECT_THAT(ListedJobs(), ElementsAre("main running", "live running"));
  EXPECT_EQ(Do("ready")["ready"], true);
}

TEST_P(Requests, CloseFreesTheNameAndAnIdStillFindsTheOldJob) {
  Sandbox& foster = Serve("--pause --max-jobs 2");
  const std::string old_id =
      "%" + Do("spawn a --timeout-stop 1h -- " + kDeaf)["id"].asString();
  ASSERT_TRUE(foster.AwaitOut("up"));
  EXPECT_THAT(Refusal("spawn a -- true"), StartsWith("exists"));
  Do("close a");
  Do("spawn a -- sleep 600");
  Do("spawn b -- sleep 600");
  EXPECT_THAT(Refusal("spawn c -- true"), StartsWith("budget: MaxJobs is 2"));
  EXPECT_EQ(Do("close " + old_id + " --wait --kill-signal KILL")["outcome"],
            "killed");
  EXPECT_EQ(Do("close a --wait --kill-signal INT")["signal"], "INT");
}

TEST_P(Requests, JobsThatAreStillClosingHaveABudgetToo) {
  Sandbox& foster = Serve("--pause --max-jobs 1 --timeout-stop 1h");
  Do("spawn a -- " + kDeaf);
  ASSERT_TRUE(foster.AwaitOut("up"));
  Do("close a");
  EXPECT_THAT(Refusal("spawn b -- true"), HasSubstr("still closing"));
}

TEST_P(Requests, SpawnRepliesWhenTheJobIsReady) {
  Sandbox& foster = Serve();
  Do("spawn socket --ready-path sock -- victim listen sock pause");
  EXPECT_TRUE(foster.AwaitOut("listening"));
  home_.Write("flag", "stale");
  Do("spawn file --ready-path flag -- victim sleep 100 append flag pause");
  EXPECT_EQ(Slurp(home_ / "flag"), "stalerecord\n");
  Do("spawn once --type oneshot -- victim sleep 100 append done");
  EXPECT_EQ(Slurp(home_ / "done"), "record\n");
  EXPECT_THAT(Refusal("spawn bad --type oneshot -- false"),
              StartsWith("failed"));
  EXPECT_THAT(
      Refusal(
          "spawn late --ready-path never --timeout-start 50ms -- sleep 600"),
      HasSubstr("TimeoutStartSec"));
  EXPECT_THAT(Refusal("spawn gone -- no-such"), HasSubstr("not found in PATH"));
  EXPECT_EQ(Do("wait gone")["outcome"], "failed");
}

TEST_P(Requests, EightClientsAtOnceEachGetTheirOwnReply) {
  Sandbox& foster = Serve();
  home_.Write("client", R"sh(for i in $(seq 20); do
      foster ctl --control ctl spawn "c$1-$i" --wait -- sh -c "exit $(($1 * 20 + i))" > "reply$1"
      [ $? = $(($1 * 20 + i)) ] && grep -q "^c$1-$i:" "reply$1" && echo right
    done)sh");
  Sandbox& clients =
      Launch("sh -c 'for c in 0 1 2 3 4 5 6 7; do sh client $c & done; wait'");
  for (size_t replies = 1; replies <= 160; ++replies) {
    ASSERT_TRUE(clients.AwaitOut("right", replies));
  }
  EXPECT_EQ(clients.Wait(), 0);
  ExpectCleanStop(foster, 0);
  EXPECT_THAT(foster.Events("start"), SizeIs(160));
  ExpectEachStartHasOneEnd(foster);
  EXPECT_THAT(ListDirectory(Open(home_ / "ctl.d", O_RDONLY)), IsEmpty());
}

TEST_P(Requests, StopEndsEverythingAndRefusesNewJobs) {
  Sandbox& foster =
      Serve("-- victim ignore TERM count USR1 say up await exit 8");
  ASSERT_TRUE(foster.AwaitOut("up"));
  Do("spawn a -- sleep 600");
  Do("stop");
  EXPECT_THAT(Refusal("spawn b -- true"), StartsWith("stopping"));
  EXPECT_EQ(Do("ready")["ready"], false);
  EXPECT_THAT(ListedJobs(), ElementsAre("main stopping", "a running"));
  Do("signal main USR1");
  EXPECT_EQ(foster.Wait(), 8);
  EXPECT_THAT(foster.Processes(), IsEmpty());
}

TEST_P(Requests, CloseMainStopsEverything) {
  Sandbox& foster = Serve("-- sleep 600");
  EXPECT_EQ(Do("close main --wait")["signal"], "TERM");
  EXPECT_EQ(foster.Wait(), 143);
  Sandbox& paused = Serve();
  Do("close main");
  EXPECT_EQ(paused.Wait(), 0);
}

TEST_P(Requests, WithNoMainJobSignalsGoToEveryJob) {
  Sandbox& foster = Serve();
  for (const char* name : {"a", "b"})
    Do(absl::StrCat("spawn ", name,
                    " -- victim count HUP say up await say woken"));
  ASSERT_TRUE(foster.AwaitOut("up", 2));
  foster.Signal(SIGHUP);
  EXPECT_TRUE(foster.AwaitOut("woken", 2));
}

TEST_F(Fifo, BadRequestGetsANamedRefusalAndChangesNothing) {
  Sandbox& foster =
      Serve("--pause --control-allow spawn,close,wait,list,ready");
  const std::pair<std::string, const char*> cases[] = {
      {"", "syntax"},
      {"spwan a -- true", "syntax: the verb 'spwan'"},
      {"spawn a/b -- true", "syntax"},
      {"spawn a", "syntax"},
      {"spawn a --linger soon -- true", "syntax"},
      {"spawn a --max-jobs 9 -- true", "syntax"},
      {"spawn a -- echo 'open", "syntax"},
      {std::string("list\0x", 6), "syntax"},
      {"list all", "syntax"},
      {"spawn a -- echo " + std::string(5000, 'x'), "too-long"},
      {"close nobody", "unknown-job"},
      {"wait %99999999999999999999", "unknown-job"},
      {"spawn main -- true", "exists"},
      {"spawn a --user root -- true", "denied"},
      {"stop", "denied"},
      {"close main", "denied"},
  };
  for (const auto& [request, refusal] : cases)
    EXPECT_THAT(Refusal(request), StartsWith(refusal));
  EXPECT_THAT(ListedJobs(), IsEmpty());
  ExpectCleanStop(foster, 0);
  EXPECT_THAT(foster.Events("refused"), SizeIs(std::size(cases)));
  EXPECT_THAT(foster.Events("start"), IsEmpty());
  EXPECT_EQ(CountOf(foster.err(), "refused"), std::size(cases));
}

TEST_F(Fifo, WordsOfABadRequestReachOnlyItsClient) {
  Sandbox& foster = Serve();
  for (const char* request :
       {"PW=hunter2 spawn a -- true", "spawn 'db -phunter2' -- true",
        "signal a hunter2", "spawn a --linger \"it's hunter2\" -- true"}) {
    EXPECT_THAT(Refusal(request), HasSubstr("hunter2"));
  }
  ExpectCleanStop(foster, 0);
  EXPECT_THAT(foster.err(), HasSubstr("(syntax): the verb '...' is not"));
  EXPECT_THAT(foster.err(), Not(HasSubstr("hunter2")));
  for (const Json::Value& event : foster.Events("refused"))
    EXPECT_THAT(event["message"].asString(), Not(HasSubstr("hunter2")));
}

TEST_F(Fifo, FragmentIsRefusedAndNeverRun) {
  Sandbox& foster = Serve();
  ReplyFifo torn(control());
  SendRaw(control(), "@" + torn.name() + " spawn a -- sleep 600");
  EXPECT_EQ(Complete("foster ctl --control ctl ready").out(), "ready\n");
  EXPECT_EQ(torn.Await(foster)["error"], "syntax");
  ReplyFifo unended(control());
  SendRaw(control(), "@" + unended.name() + " spawn a -- sleep 600");
  EXPECT_THAT(unended.Await(foster)["message"].asString(),
              HasSubstr("newline"));
  EXPECT_THAT(ListedJobs(), IsEmpty());
}

TEST_F(Fifo, RequestWhoseReplyCannotBeOpenedIsNotRun) {
  Sandbox& foster = Serve();
  home_.Write("ctl.d/plain", "");
  mkfifo((home_ / "ctl.d/unread").c_str(), 0600);
  mkfifo((home_ / "outside").c_str(), 0600);
  const Fd outside = Open(home_ / "outside", O_RDONLY | O_NONBLOCK);
  ASSERT_EQ(symlink("../outside", (home_ / "ctl.d/soft").c_str()), 0);
  ASSERT_EQ(link((home_ / "outside").c_str(), (home_ / "ctl.d/hard").c_str()),
            0);
  for (const char* name :
       {"missing", "plain", "unread", "soft", "hard", "../outside"}) {
    SendRaw(control(), absl::StrCat("@", name, " spawn a -- sleep 600\n"));
  }
  EXPECT_THAT(ListedJobs(), IsEmpty());
  EXPECT_THAT(foster.Events("refused"), SizeIs(6));
  std::string leaked = Slurp(home_ / "ctl.d/plain");
  ReadAll(outside.get(), SIZE_MAX, leaked);
  EXPECT_EQ(leaked, "");
}

TEST_F(Fifo, WaitingClientsAreBoundedAndDeadOnesCostNothing) {
  Sandbox& foster = Serve("-- sleep 600");
  Refusal("nonsense");  // The first log line opens a descriptor for good.
  const size_t descriptors = foster.DescriptorCount();
  {
    std::list<ReplyFifo> clients;
    for (int i = 0; i < 256; ++i)
      clients.emplace_back(control()).Send("wait main");
    EXPECT_THAT(Refusal("wait main"), StartsWith("budget: 256"));
    EXPECT_THAT(ListedJobs(), SizeIs(1));
  }
  EXPECT_TRUE(
      Eventually([&] { return foster.DescriptorCount() <= descriptors; }));
  Do("spawn a --wait -- true");
}

TEST_F(Fifo, ListIsNeverRefusedAndASilentReaderIsLetGo) {
  Sandbox& foster = Serve();
  // Each control character takes six bytes in JSON.
  const std::string bulky = " -- victim pause " + std::string(4000, '\x01');
  int jobs = 0;
  while (jobs < 100 && Ask(absl::StrCat("spawn j", jobs, bulky))["ok"] == true)
    ++jobs;
  EXPECT_THAT(Refusal("spawn last" + bulky), HasSubstr("1048576"));
  ReplyFifo list(control());
  list.Send("list");
  EXPECT_EQ(list.Await(foster)["jobs"].size(), jobs);
  EXPECT_THAT(list.reply_bytes(),
              testing::AllOf(testing::Gt(1'020'000), testing::Le(1 << 20)));

  Do("ready");
  const size_t descriptors = foster.DescriptorCount();
  ReplyFifo silent(control());
  silent.Send("list");
  Do("signal j0 KILL");
  Do("wait j0");
  Do("spawn last" + bulky);
  EXPECT_THAT(ListedJobs(), Not(Contains("j0 ended")));
  EXPECT_TRUE(
      Eventually([&] { return foster.DescriptorCount() <= descriptors; }));
}

TEST_F(Fifo, FilesStayAndAreReusedAndABusyPathIsAnError) {
  Sandbox& first = Serve();
  EXPECT_THAT(Complete("foster --control ctl -- echo started", 125).err(),
              testing::ContainsRegex("busy.*FOSTER_CONNECT"));
  ExpectCleanStop(first, 0);
  struct stat fifo {};
  ASSERT_EQ(stat(control().c_str(), &fifo), 0);
  EXPECT_TRUE(S_ISFIFO(fifo.st_mode));
  Serve();
  Do("list");
}

TEST_F(Fifo, FosterThatFindsThePathBusyChangesNothingThere) {
  Serve();
  const Sandbox& second = Complete(
      "foster --control ctl --control-mode 0666 --control-allow all -- true",
      125);
  EXPECT_THAT(second.err(), HasSubstr("is busy"));
  EXPECT_EQ(Shell("stat -c %a " + control() + " " + control() + ".d").output,
            "600\n700\n");
}

TEST_F(Fifo, WhatStopsEverythingNeedsStopAllowed) {
  home_.Write("conf",
              "[Job up]\nExecStart=sleep 600\n[Job slow]\nReadyPath=never\n"
              "ExecStart=sleep 600\n[Job later]\nExecStart=sleep 600\n");
  Sandbox& foster =
      Start("--control ctl --config conf --pause --control-allow spawn,close");
  Adopt(foster);
  foster.AwaitEvent("start", "slow");
  for (const char* request :
       {"spawn x --essential -- true", "close slow", "close later"}) {
    EXPECT_THAT(Refusal(request), testing::ContainsRegex("^denied.* stop"));
  }
  Do("close up --wait");
  Do("spawn x --wait -- true");
  ExpectCleanStop(foster, 0);
}

TEST_F(Fifo, SpawnedTaskDoesNotCountForABareReady) {
  Sandbox& foster = Serve("-- sleep 600");
  SendRaw(control(), "spawn task --type oneshot -- sleep 600\n");
  foster.AwaitEvent("start", "task");
  EXPECT_EQ(Do("ready")["ready"], true);
  EXPECT_EQ(Do("ready main")["ready"], true);
  EXPECT_EQ(Do("ready task")["ready"], false);
}

TEST_F(Fifo, ListGivesAnEndedJobsOutcomeAndStatus) {
  Serve("-- sleep 600");
  Do("spawn over --wait -- sh -c 'exit 3'");
  const Json::Value jobs = Do("list")["jobs"];
  EXPECT_FALSE(jobs[0].isMember("outcome") || jobs[0].isMember("status"));
  EXPECT_EQ(jobs[1]["outcome"], "exited");
  EXPECT_EQ(jobs[1]["status"], 3);
  EXPECT_THAT(Complete("foster ctl --control ctl list").out(),
              HasSubstr("ended (exited, status 3)"));
}

TEST_F(Fifo, SpawnedSettingWithNoEffectGetsAWarningOnBothSides) {
  Sandbox& foster = Serve();
  EXPECT_THAT(
      Complete("foster ctl --control ctl spawn a --timeout-start 5s -- true")
          .err(),
      HasSubstr("--timeout-start has no effect"));
  EXPECT_TRUE(foster.AwaitErr("job a: --timeout-start has no effect"));
}

TEST_F(Fifo, CtlTakesItsOptionsAfterTheVerbButNotFromTheJobs) {
  Sandbox& foster = Serve();
  EXPECT_EQ(
      ReadJson(Complete("foster ctl list --json --control=ctl").out())["ok"],
      true);
  EXPECT_EQ(ReadJson(Complete("foster ctl spawn --control ctl a --error-output "
                              "--retry --json --wait echo --json --control x")
                         .out())["status"],
            0);
  EXPECT_TRUE(foster.AwaitOut("--json --control x\n"));
  EXPECT_EQ(access((home_ / "--retry").c_str(), F_OK), 0);
  EXPECT_THAT(Complete("foster ctl run --help").out(), StartsWith("Usage"));
  EXPECT_THAT(Complete("foster ctl list --retry", 125).err(),
              HasSubstr("needs a value"));
}

TEST_F(Fifo, FilesKeepTheGroupOfASetgidDirectory) {
  SKIP_UNLESS(IsRoot(), "changing the user needs root");
  const std::string volume = home_ / "volume";
  mkdir(volume.c_str(), 0700);
  ASSERT_EQ(chown(volume.c_str(), 0, 2000), 0);
  chmod(volume.c_str(), 02775);
  Start(
      "--user 77:88 --control volume/new/ctl --control-mode 0660 "
      "--control-allow all --pause");
  options_.mode = Mode::kSubreaper;
  EXPECT_EQ(Complete("setpriv --reuid 99 --regid 99 --groups 2000 foster ctl "
                     "--retry 20s --control volume/new/ctl run -- id -u")
                .out(),
            "77\n");
}

TEST_F(Fifo, MendingIsTriedUntilItWorks) {
  Sandbox& foster = Serve();
  ASSERT_EQ(rename(home_.Write("plain", "").c_str(), control().c_str()), 0);
  ASSERT_TRUE(foster.AwaitErr("requests are lost"));
  // It stays past the tries that the old FIFO's last inotify events cause.
  Complete("sleep 1");
  unlink(control().c_str());
  ASSERT_TRUE(foster.AwaitErr("made it again"));
  EXPECT_EQ(CountOf(foster.err(), "requests are lost"), 1);
  Do("list");
}

TEST_F(Fifo, StartRemovesOnlyOldOneShotFifos) {
  mkdir((home_ / "ctl.d").c_str(), 0700);
  Complete(
      "sh -c 'cd ctl.d; mkfifo once.old once.new mine; touch -d yesterday "
      "once.old mine once.plain'");
  Serve();
  EXPECT_THAT(ListDirectory(Open(home_ / "ctl.d", O_RDONLY)),
              testing::UnorderedElementsAre("once.new", "mine", "once.plain"));
}

TEST_F(Fifo, NestedFosterDoesNotServeTheInheritedPath) {
  EXPECT_EQ(Complete("foster --control ctl -- foster -- echo inner").out(),
            "inner\n");
}

TEST_F(Fifo, CtlPrintsForPeopleAndExitsAsTheJobDid) {
  Sandbox& foster = Serve();
  options_.environment = {"FOSTER_CONTROL=" + control()};
  EXPECT_THAT(
      Complete("foster ctl spawn a --timeout-stop 50ms -- " + kDeaf).out(),
      StartsWith("a: ready"));
  ASSERT_TRUE(foster.AwaitOut("up"));
  EXPECT_THAT(Complete("foster ctl list").out(),
              testing::ContainsRegex("a +1 +[0-9]+ +running +0 +victim name"));
  EXPECT_THAT(Complete("foster ctl close a --wait", 137).out(),
              HasSubstr("killed"));
  EXPECT_EQ(
      ReadJson(Complete("foster ctl --json wait a", 137).out())["outcome"],
      "killed");
  Complete("foster ctl ready a", 1);
  Complete("foster ctl spawn b -- sleep 600");
  Complete("foster ctl close b --wait", 0);
  Complete("foster ctl spawn c --wait -- no-such", 127);
  EXPECT_EQ(ReadJson(Complete("foster ctl --json wait d", 125).out())["error"],
            "unknown-job");
  EXPECT_THAT(
      Complete("foster ctl spawn e -- echo " + std::string(4096, 'x'), 125)
          .err(),
      HasSubstr("too-long"));
  Complete(
      R"(foster ctl spawn f --wait -- printf "[%s]" "a b" "" "q\"\\\n\x1e\xff$HOME;")");
  EXPECT_TRUE(foster.AwaitOut("[a b][][q\"\\\n\x1e\xff$HOME;]"));
}

TEST_F(Fifo, CtlNeverHangsOnADeadInitAndRetryWaitsForANewOne) {
  EXPECT_THAT(Complete("foster ctl --control ctl list", 125).err(),
              HasSubstr("nobody listens"));
  Sandbox& early =
      Launch("foster ctl --control ctl --retry 1h spawn a --wait -- sleep 600");
  options_.mode = Mode::kSubreaper;
  Sandbox& foster = Serve();
  foster.AwaitEvent("ready", "a");
  foster.Signal(SIGKILL);
  EXPECT_EQ(early.Wait(), 125);
  // A keeper whose parent has died stops its job.
  EXPECT_TRUE(foster.Await([&] { return foster.Processes().empty(); }));
  Complete("foster ctl --control ctl list", 125);
}

}  // namespace
}  // namespace foster
