// Random process trees under random requests and signals. Each seed gives the
// same trees and requests; set FOSTER_TEST_SEEDS for more of them.
#include <map>
#include <random>
#include <set>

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

  std::mt19937 random_{static_cast<unsigned>(GetParam())};
  int spawns_ = 0;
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
