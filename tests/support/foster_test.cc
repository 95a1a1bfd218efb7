#include "tests/support/foster_test.h"

#include <sys/stat.h>

#include <map>

namespace foster {

void FosterTest::SetUp() { SKIP_UNLESS(CanMakeNamespaces(), kNamespacesNeed); }

Sandbox& FosterTest::Start(const std::string& arguments) {
  return Launch("foster --events fd:3 " + arguments);
}

Sandbox& FosterTest::Serve(const std::string& arguments) {
  Adopt(Start("--control ctl " + arguments));
  return *server_;
}

void FosterTest::Adopt(Sandbox& foster) {
  server_ = &foster;
  EXPECT_TRUE(Eventually([this] { return Ask("ready")["ready"] != false; }));
}

Sandbox& FosterTest::Launch(const std::string& command) {
  return sandboxes_.emplace_back(SplitWords(command).value(), options_, home_);
}

Sandbox& FosterTest::Complete(const std::string& command, int code) {
  Sandbox& sandbox = Launch(command);
  EXPECT_EQ(sandbox.Wait(), code) << command;
  return sandbox;
}

Json::Value FosterTest::Ask(const std::string& request) {
  ReplyFifo reply(control());
  reply.Send(request);
  return reply.Await(*server_);
}

Json::Value FosterTest::Do(const std::string& request) {
  Json::Value reply = Ask(request);
  EXPECT_EQ(reply["ok"], true)
      << request << ": " << reply["message"].asString();
  return reply;
}

std::string FosterTest::Refusal(const std::string& request) {
  const Json::Value reply = Ask(request);
  EXPECT_EQ(reply["ok"], false) << request;
  return reply["error"].asString() + ": " + reply["message"].asString();
}

Words FosterTest::ListedJobs() {
  Words jobs;
  const Json::Value reply = Do("list");
  for (const Json::Value& job : reply["jobs"]) {
    jobs.push_back(job["job"].asString() + " " + job["state"].asString());
  }
  return jobs;
}

Words FosterTest::StepsTaken(Sandbox& foster) {
  Words steps;
  for (const Json::Value& event : foster.Events("step"))
    steps.push_back(event["step"].asString());
  return steps;
}

void FosterTest::ExpectEachStartHasOneEnd(Sandbox& foster) {
  std::map<int, std::string> lives;
  for (const Json::Value& event : foster.Events()) {
    if (event["event"] == "start" || event["event"] == "end") {
      lives[event["id"].asInt()] += event["event"].asString();
    }
  }
  EXPECT_THAT(lives, Not(IsEmpty()));
  for (const auto& [id, life] : lives)
    EXPECT_EQ(life, "startend") << "job " << id;
}

void FosterTest::ExpectCleanStop(Sandbox& foster, int code) {
  EXPECT_EQ(foster.Stop(), code);
  EXPECT_TRUE(foster.saw_last_call());
  EXPECT_THAT(foster.Processes(), IsEmpty());
}

void FosterTest::ExpectKillAfter(Sandbox& foster, absl::Duration timeout) {
  const auto first = [&foster](const char* name, const char* key,
                               const char* value) {
    for (const Json::Value& event : foster.Events(name)) {
      if (event[key] == value) return TimeOf(event);
    }
    ADD_FAILURE() << "no " << name << " event with " << value;
    return absl::UnixEpoch();
  };
  EXPECT_LE(first("step", "step", "KILL") - first("signal", "action", "stop"),
            timeout + kLateness);
}

std::string WithJobOutOfReach(const TempDirectory& home,
                              const std::string& flags,
                              const std::string& job) {
  home.Write("become", Slurp("/usr/bin/setpriv"));
  chmod(home.path().c_str(), 01777);  // For a FIFO.
  chmod((home / "become").c_str(), 04755);
  return "setpriv --reuid 55 --regid 55 --clear-groups foster " + flags +
         " -- ./become --reuid 77 --regid 88 --clear-groups " + job;
}

absl::Time TimeOf(const Json::Value& event) {
  absl::Time time;
  EXPECT_TRUE(absl::ParseTime(absl::RFC3339_full, event["time"].asString(),
                              &time, nullptr));
  return time;
}

void PrintTo(Way way, std::ostream* out) {
  PrintTo(way.mode, out);
  *out << (way.with_keeper ? "Keeper" : "");
}

void PrintTo(Mode mode, std::ostream* out) {
  *out << (mode == Mode::kPid1 ? "Pid1" : "Subreaper");
}

}  // namespace foster
