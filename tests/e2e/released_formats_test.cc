// What earlier releases read is read the same, and each field that they wrote
// is still there.
#include <algorithm>
#include <filesystem>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "config/load.h"
#include "tests/support/foster_test.h"

namespace foster {
namespace {

using testing::IsSupersetOf;

const std::string kReleased = SOURCE_DIRECTORY "/tests/fixtures/0.1.0/";
const std::string kSecondRelease = SOURCE_DIRECTORY "/tests/fixtures/0.2.0/";

// Adds each field as its path and its type, such as "groups[].count: number".
// NOLINTNEXTLINE(misc-no-recursion): the formats are three levels deep.
void AddFields(const std::string& path, const Json::Value& value,
               std::set<std::string>& fields) {
  if (value.isObject()) {
    for (const std::string& name : value.getMemberNames()) {
      AddFields(absl::StrCat(path, ".", name), value[name], fields);
    }
  } else if (value.isArray()) {
    for (const Json::Value& item : value) AddFields(path + "[]", item, fields);
  } else {
    fields.insert(path + (value.isBool()      ? ": boolean"
                          : value.isNumeric() ? ": number"
                          : value.isString()  ? ": string"
                                              : ": null"));
  }
}

std::set<std::string> FieldsOfLines(const std::string& file) {
  std::set<std::string> fields;
  const Words lines = absl::StrSplit(Slurp(file), '\n', absl::SkipEmpty());
  for (const std::string& line : lines) {
    const Json::Value value = ReadJson(line);
    AddFields(value["event"].asString(), value, fields);
  }
  EXPECT_THAT(fields, Not(IsEmpty())) << file;
  return fields;
}

// The jobs' rows in the output of `check`, with single spaces.
Words LadderRows(const std::string& file) {
  Words rows;
  const Words lines = absl::StrSplit(Slurp(file), '\n');
  for (const std::string& line : lines) {
    if (CountOf(line, ",KILL ") == 0) continue;
    rows.push_back(
        absl::StrJoin(absl::StrSplit(line, ' ', absl::SkipEmpty()), " "));
  }
  EXPECT_THAT(rows, Not(IsEmpty())) << file;
  return rows;
}

using ReleasedFormats = FosterTest;

TEST_F(ReleasedFormats, SameFilesAndScenesGiveTheSameResultsAndFields) {
  options_.environment = {"NONE="};  // Since 0.4.0, ${NONE} must be set.
  for (const std::string& release : {kReleased, kSecondRelease}) {
    // On a loaded machine, a scene may leave no time to find the causes.
    EXPECT_TRUE(Eventually([&] {
      const Sandbox& scenes =
          Complete("sh -c 'rm -f *.json*; exec sh " + release + "record.sh'");
      return CountOf(scenes.out() + scenes.err(), "Only in brief") == 0;
    }));
    for (const auto& entry : std::filesystem::directory_iterator(release)) {
      const std::string then = entry.path();
      const std::string now = home_ / entry.path().filename();
      if (then.ends_with(".check")) {
        EXPECT_EQ(LadderRows(now), LadderRows(then));
      } else if (then.ends_with(".out")) {
        EXPECT_EQ(Slurp(now), Slurp(then));
      } else if (then.ends_with(".json") || then.ends_with(".jsonl")) {
        EXPECT_THAT(FieldsOfLines(now), IsSupersetOf(FieldsOfLines(then)));
      }
    }
  }
}

TEST_F(ReleasedFormats, RepeatStillWritesEachFieldOfTheThirdRelease) {
  Complete("foster repeat -n 1 --json repeat.json -- sh -c 'echo no; false'",
           1);
  EXPECT_THAT(FieldsOfLines(home_ / "repeat.json"),
              IsSupersetOf(FieldsOfLines(SOURCE_DIRECTORY
                                         "/tests/fixtures/0.3.0/repeat.json")));
}

TEST_F(ReleasedFormats, EventsAndRepliesKeepTheFieldsOfTheThirdRelease) {
  const std::string release = SOURCE_DIRECTORY "/tests/fixtures/0.3.0/control/";
  std::set<std::string> now;
  std::set<std::string> then = FieldsOfLines(release + "events.jsonl");
  then.merge(FieldsOfLines(release + "replies.jsonl"));
  // On a loaded machine, the scene may leave no time to find the causes.
  Eventually([&] {
    Complete("sh " + release + "record.sh");
    for (const char* name : {"events.jsonl", "replies.jsonl"})
      now.merge(FieldsOfLines(home_ / name));
    return std::ranges::includes(now, then);
  });
  EXPECT_THAT(now, IsSupersetOf(then));
}

Config LoadEveryKey(const std::string& release) {
  return LoadConfig(
             {}, {}, {"FOSTER_CONFIG=every-key.conf", "HOME=/h"},
             [&](const std::string& name) -> absl::StatusOr<std::string> {
               return Slurp(release + name);
             })
      .value();
}

TEST_F(ReleasedFormats, KeysOfTheSecondReleaseKeepTheirMeaning) {
  const Config config = LoadEveryKey(kSecondRelease);
  EXPECT_THAT(config.warnings, IsEmpty());
  EXPECT_EQ(config.init.stop_within, absl::Seconds(65));
  const JobSettings& db = config.file_jobs.at(0);
  EXPECT_TRUE(db.command.may_fail);
  EXPECT_THAT(db.ready_exec.at(0).words,
              ElementsAre("./ping", "--quiet", "my db"));
  EXPECT_EQ(db.error_output, "db errors.log");
  EXPECT_EQ(config.main.input, "keys");
  EXPECT_EQ(config.main.pty_size.value().columns, 132);
}

// The .out file is what 0.3.0 printed for it.
TEST_F(ReleasedFormats, FileWithEveryKeyOfTheThirdReleaseRunsTheSame) {
  const std::string file = SOURCE_DIRECTORY "/tests/fixtures/0.3.0/every-key";
  options_.environment = {absl::StrCat("PUID=", geteuid()),
                          absl::StrCat("PGID=", getegid()), "ON=yes"};
  home_.Write("keys", "typed\n");
  const Sandbox& foster = Complete("foster --config " + file + ".conf");
  EXPECT_EQ(foster.out() + foster.err() + Slurp(home_ / "out.log") +
                Slurp(home_ / "err.log"),
            Slurp(file + ".out"));
}

// The values that `check` does not print.
TEST_F(ReleasedFormats, EveryKeyKeepsItsMeaning) {
  const Config config = LoadEveryKey(kReleased);
  EXPECT_THAT(config.warnings, IsEmpty());

  const InitSettings& init = config.init;
  EXPECT_EQ(
      std::tie(init.control, init.control_mode, init.max_jobs, init.events,
               init.pause, init.strict, init.termination_log),
      std::tuple("run/ctl", 0660, 7, "events.jsonl", false, true,
                 "why it ended"));
  EXPECT_EQ(init.control_allow, ParseVerbs("spawn,close,wait,ready").value());
  EXPECT_EQ(init.stop_on.bits, SignalSet().Add(SIGTERM).Add(SIGQUIT).bits);
  EXPECT_EQ(init.rewrite,
            (std::map<int, int>{{SIGHUP, SIGUSR1}, {SIGQUIT, SIGINT}}));

  const JobSettings& migrate = config.file_jobs.at(0);
  EXPECT_EQ(migrate.type, JobType::kOneshot);
  EXPECT_EQ(migrate.runtime_max, absl::Seconds(90));
  EXPECT_EQ(migrate.success_codes, 0b11000);
  EXPECT_TRUE(migrate.success_signals.Has(SIGTERM));

  const JobSettings& console = config.file_jobs.at(1);
  EXPECT_EQ(std::tie(console.pty, console.stop_input, console.output,
                     console.ready_path, console.essential),
            std::tuple(true, "quit\n", "console.log", "console.sock", true));
  EXPECT_THAT(console.exec_stop.at(0).words,
              ElementsAre("kill", "-USR2", "$MAINPID"));
  EXPECT_EQ(console.timeout_start, absl::InfiniteDuration());

  const JobSettings& main = config.main;
  EXPECT_EQ(
      std::tie(main.workdir, main.user, main.group, main.no_new_privileges),
      std::tuple("/srv", "0", "0", true));
  EXPECT_EQ(main.kill_mode, KillMode::kLeader);
  EXPECT_EQ(main.linger, absl::ZeroDuration());
  EXPECT_EQ(main.capabilities, CapabilitySet{0});
  EXPECT_THAT(main.environment, ElementsAre("A=1", "B=two words"));
}

}  // namespace
}  // namespace foster
