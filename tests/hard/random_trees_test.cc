// Random process trees under random requests and signals. Each seed gives the
// same trees and requests; set FOSTER_TEST_SEEDS for more of them.
#include <map>
#include <random>
#include <set>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "tests/support/foster_test.h"

namespace foster {
namespace {

class RandomTrees : public FosterTest, public testing::WithParamInterface<int> {
 protected:
  size_t Below(size_t bound) { return random_() % bound; }

  const char* Any(std::initializer_list<const char*> choices) {
    return choices.begin()[Below(choices.size())];
  }

  // NOLINTNEXTLINE(misc-no-recursion): `depth` bounds it.
  std::string Tree(int depth) {
    std::string script = Any({"", "", "setsid ", "setpgid ",
                              "ignore TERM ignore HUP ", "block TERM "});
    for (size_t children = depth == 0 ? 0 : Below(4); children > 0;
         --children) {
      absl::StrAppend(&script, Any({"fork", "fork", "daemon"}), " [ ",
                      Tree(depth - 1), " ] ");
    }
    return script + Any({"pause", "pause", "reap", "exit 3", "sleep 15",
                         "raise STOP pause", "orphans 10 pause",
                         "count TERM await orphans 5",
                         "count TERM await daemon [ pause ]"});
  }

  void ActOnce(Sandbox& foster) {
    const std::string name = Any({"a", "b", "c", "d"});
    switch (Below(8)) {
      case 0:
        return void(Ask("close " + name));
      case 1:
        return ExpectEmptyAfterClose(foster, name);
      case 2:
        return void(Ask(
            absl::StrCat("signal ", name, " ",
                         Any({"TERM", "STOP", "CONT", "KILL", "HUP", "INT"}))));
      case 3:
        foster.Signal(SIGWINCH);
        return void(Do(Any({"list", "explain", "ready"})));
      default:
        Ask(absl::StrCat(
            "spawn ", name,
            Any({"", " --pty", " --kill-mode leader", " --runtime-max 20ms"}),
            " --linger ", Any({"0", "10ms", "infinity"}), " -- victim name j",
            ++spawns_, " ", Tree(3)));
    }
  }

  void ExpectEmptyAfterClose(Sandbox& foster, const std::string& name) {
    const Json::Value end = Ask("close " + name + " --wait");
    if (end["ok"] != true) return;
    EXPECT_EQ(end["empty"], true);
    EXPECT_TRUE(foster.Await([&] {
      for (const Json::Value& start : foster.Events("start")) {
        // Its processes are named by the word after `victim name`.
        if (start["id"] == end["id"]) {
          EXPECT_THAT(foster.Named(start["argv"][2].asString()), IsEmpty());
          return true;
        }
      }
      return false;
    }));
  }

  // Jobs that end soon and restart. Each run holds a lock for as long as any of
  // its processes lives, and says "overlap" if the last run still does.
  std::string RestartingJobs() {
    home_.Write("alone",
                "#!/bin/sh\nexec 9>$FOSTER_JOB.lock\n"
                "flock -n 9 || echo overlap\nexec \"$@\"\n",
                0755);
    std::string file;
    for (const char* name : {"a", "b", "c", "d"}) {
      absl::StrAppend(&file, "[Job ", name, "]\nExecStart=./alone victim ",
                      "fork [ ", Tree(2), " ] ",
                      Any({"exit 0", "exit 3", "sleep 20 exit 1", "pause"}));
      absl::StrAppend(&file, "\nRestart=", Any({"always", "on-failure"}));
      absl::StrAppend(&file, "\nRestartSec=", Any({"0", "1ms", "20ms"}));
      absl::StrAppend(&file, "\nLingerSec=5ms\nTimeoutStopSec=20ms\n",
                      Any({"", "StopWith=main\n"}));
    }
    return file;
  }

  // A command that runs scripts within scripts, down to some victims.
  // NOLINTNEXTLINE(misc-no-recursion): `depth` bounds it.
  std::string Shells(int depth) {
    if (depth == 0 || (depth < 3 && Below(3) == 0)) {
      ++victims_;
      return absl::StrCat("victim ",
                          Any({"once TERM", "once TERM", "once TERM count HUP",
                               "ignore TERM", ""}),
                          " say up ", Any({"pause", "await", "await sleep 20"}),
                          " >&4");
    }
    std::string script = absl::StrCat(
        "#!/bin/", Any({"dash", "bash"}), "\n", depth == 3 ? "exec 4>&1\n" : "",
        Any({"", "", "trap : TERM HUP", "trap 'kill $!; wait' TERM",
             "trap 'kill -HUP $!' HUP", "trap exit TERM", "trap wait TERM",
             "trap '' TERM", "trap 'sleep 0.01; kill $!' TERM HUP"}),
        "\n");
    for (const char letter : absl::string_view(
             Any({"@; :", "@ & wait", "@ & @; :", "@ | @",
                  "(setsid @ &); @; :", "@ & while sleep 9; do :; done"}))) {
      script += letter == '@' ? Shells(depth - 1) : std::string(1, letter);
    }
    return home_.Write(absl::StrCat("script", ++spawns_), script + "\n", 0755);
  }

  static bool NobodyIsStopped(const Sandbox& foster) {
    return absl::c_none_of(foster.Processes(), [](const SeenProcess& process) {
      return process.state == 'T';
    });
  }

  std::mt19937 random_{static_cast<unsigned>(GetParam())};
  int spawns_ = 0;
  size_t victims_ = 0;
};

int Seeds() {
  const char* seeds = getenv("FOSTER_TEST_SEEDS");
  return seeds != nullptr ? std::stoi(seeds) : 16;
}
INSTANTIATE_TEST_SUITE_P(, RandomTrees, testing::Range(0, Seeds()));

TEST_P(RandomTrees, NothingSurvivesNobodyElseIsSignalledAndAllIsReportedOnce) {
  options_.mode = GetParam() % 2 == 0 ? Mode::kPid1 : Mode::kSubreaper;
  Sandbox& foster = Serve(
      "--timeout-stop 30ms -- victim count HUP count INT count TERM count CONT "
      "count USR1 say up await report bystander pause");
  ASSERT_TRUE(foster.AwaitOut("up"));
  for (int action = 0; action < 60 && !HasFailure(); ++action) ActOnce(foster);
  Do("signal main USR1");
  EXPECT_TRUE(foster.AwaitOut("bystander got 1"));
  EXPECT_EQ(CountOf(foster.out(), "bystander"), 1);
  ExpectCleanStop(foster, 137);

  ExpectEachStartHasOneEnd(foster);
  std::set<int> reaped;
  for (const Json::Value& reap : foster.Events("reap")) {
    EXPECT_TRUE(reaped.insert(reap["pid"].asInt()).second) << "reported twice";
    EXPECT_TRUE(reap["job"].isString()) << "it escaped its keeper";
  }
  for (const Json::Value& start : foster.Events("start"))
    EXPECT_THAT(reaped, Contains(start["pid"].asInt()));
  for (const Json::Value& end : foster.Events("end"))
    EXPECT_EQ(end["empty"], true);
}

TEST_P(RandomTrees, AmongShellsNobodyGetsAStepTwiceOrStaysStopped) {
  options_.mode = GetParam() % 2 == 0 ? Mode::kPid1 : Mode::kSubreaper;
  options_.needs_pidfds = true;
  const std::string flags = Any({"", "", "", "-c", "-g", "--pty"});
  const std::string keeper = Any({"", " --control ctl"});
  Sandbox& foster = Start(absl::StrCat(
      flags, keeper, " --stop-ladder TERM:100ms,wait:1h -- ", Shells(3)));
  // Some trees are still growing when the signal comes.
  ASSERT_TRUE(
      foster.AwaitOut("up", flags.empty() ? 1 + Below(victims_) : victims_));
  foster.Signal(SIGTERM);
  foster.AwaitEvent("step");
  // It may come during a pause. The job may have ended, too.
  if (Below(2) == 0 && !foster.HasEnded()) foster.Signal(SIGHUP);
  // By the next step, the late pass and the last call have been made.
  ASSERT_TRUE(foster.Await([&] {
    return absl::c_linear_search(StepsTaken(foster), "wait") ||
           !foster.Events("end").empty();
  }));
  EXPECT_TRUE(foster.Await([&] { return NobodyIsStopped(foster); }));
  EXPECT_THAT(foster.out(), Not(HasSubstr("twice")));
}

TEST_P(RandomTrees, RestartsNeverOverlapAndNeverFollowACloseOrTheStop) {
  options_.mode = GetParam() % 2 == 0 ? Mode::kPid1 : Mode::kSubreaper;
  home_.Write("conf", RestartingJobs());
  Sandbox& foster = Start("-v --control ctl --config conf -- sleep 600");
  foster.AwaitEvent("ready", "main");
  const auto ask = [&](const std::string& request) {
    ReplyFifo reply(control());
    reply.Send(request);
    return reply.Await(foster);
  };
  std::map<std::string, int> last_id;  // Of each job that was closed.
  for (int action = 0; action < 40; ++action) {
    const std::string name = Any({"a", "b", "c", "d"});
    if (Below(20) == 0) {
      last_id.emplace(name, ask("close " + name)["id"].asInt());
    } else if (Below(6) == 0) {
      last_id.erase(name);
      // The next request crosses with the restart, unless this awaits it.
      Below(2) == 0 ? void(ask("restart " + name))
                    : SendRaw(control(), "restart " + name + "\n");
    } else if (Below(4) == 0) {
      ask("explain");  // This takes a while, in which runs come and go.
    } else {
      ask(absl::StrCat("signal ", name, " ",
                       Any({"KILL", "KILL", "TERM", "STOP", "HUP"})));
    }
  }
  SendRaw(control(), "restart a\nrestart b\n");
  last_id.erase("a");
  last_id.erase("b");
  ExpectCleanStop(foster, 143);

  EXPECT_THAT(foster.out(), Not(HasSubstr("overlap")));
  ExpectEachStartHasOneEnd(foster);
  for (const Json::Value& start : foster.Events("start")) {
    const auto closed = last_id.find(start["job"].asString());
    if (closed == last_id.end()) continue;
    EXPECT_LE(start["id"].asInt(), closed->second);
  }
  const std::string& log = foster.err();
  EXPECT_THAT(log.substr(log.find("got TERM: stop")),
              Not(HasSubstr("; restart ")));
}

}  // namespace
}  // namespace foster
