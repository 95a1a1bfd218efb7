// A setting that has no effect, and so does no harm, gets one line.
#include "config/warnings.h"

#include <gmock/gmock.h>

#include "absl/strings/str_cat.h"
#include "config/sources/flags.h"

namespace foster {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Words WarningsOfInit(const std::string& arguments, const std::string& file = "",
                     Environment environment = {}) {
  environment.push_back("FOSTER_CONFIG=app.conf");
  const Flags flags = ParseFlags(*SplitWords(arguments), kRunScopes).value();
  const absl::StatusOr<Config> config =
      LoadConfig(flags.assignments, flags.rest, environment,
                 [&file](const std::string&) -> absl::StatusOr<std::string> {
                   return file;
                 });
  EXPECT_EQ(config.status(), absl::OkStatus());
  return config.value_or(Config()).warnings;
}

Settings SettingsOfFlags(const std::string& arguments, unsigned scopes) {
  Settings settings;
  EXPECT_EQ(ApplyFlags(*SplitWords(arguments), scopes, settings).status(),
            absl::OkStatus());
  return settings;
}

struct WarningCase {
  const char* flags;
  const char* warning;
  const char* remedy;  // Flags that, added, leave nothing to warn of.
};

TEST(Warnings, NameTheSettingThatHasNoEffectAndGoWithTheRemedy) {
  const WarningCase cases[] = {
      {"--stop-ladder TERM:1,KILL --timeout-stop 5",
       "--timeout-stop has no effect", "--control c"},
      {"--kill-signal KILL --timeout-stop 5", "--timeout-stop has no effect",
       "--exec-stop a"},
      {"--timeout-start 5", "ready at its exec", "--ready-exec a"},
      {"--timeout-start 5", "ready at its exec", "--type oneshot"},
      {"--control-mode 0700 --control-mode 0600", "add --control",
       "--control c"},
      {"--control-allow list", "add --control", "--control c"},
      {"--max-jobs 3", "add --control", "--control c"},
      {"--stop-on QUIT -r QUIT:0", "drops QUIT", "-r QUIT:TERM"},
      {"-r TERM:QUIT --kill-signal INT", "the stop that TERM begins",
       "--kill-signal QUIT"},
  };
  for (const auto& [flags, warning, remedy] : cases) {
    EXPECT_THAT(WarningsOfInit(absl::StrCat(flags, " true")),
                ElementsAre(HasSubstr(warning)))
        << flags;
    EXPECT_THAT(WarningsOfInit(absl::StrCat(flags, " ", remedy, " true")),
                IsEmpty())
        << flags;
  }
}

TEST(Warnings, LadderOfAStrongerSourceMayDropAStep) {
  EXPECT_THAT(WarningsOfInit("--stop-ladder TERM true", "[Main]\nExecStop=a"),
              ElementsAre(HasSubstr("app.conf:2: ExecStop has no effect")));
}

TEST(Warnings, PauseLeavesOnlyWhatSpawnedJobsInherit) {
  const std::string inherited =
      "--user u:g --capabilities none --no-new-privileges --timeout-stop 1";
  EXPECT_THAT(WarningsOfInit("-P --control c --linger 1 -w " + inherited),
              IsEmpty());
  for (const std::string flag : {"--pty", "-c", "-e 3", "--workdir /"}) {
    EXPECT_THAT(
        WarningsOfInit("-P --control c " + flag),
        ElementsAre(testing::StartsWith(flag.substr(0, flag.find(' ')) +
                                        " has no effect: it is for the main")));
  }
}

TEST(Warnings, CoverTheJobsOfTheFileAndOfRequests) {
  EXPECT_THAT(WarningsOfInit("true", "[Job a]\nExecStart=x\nRestartSec=1"),
              ElementsAre(HasSubstr("app.conf:3: RestartSec has no effect")));
  EXPECT_THAT(JobWarnings(SettingsOfFlags("--timeout-start 1", kJobScope).job),
              ElementsAre(HasSubstr("--timeout-start has no")));
}

TEST(Warnings, CoverRepeat) {
  const auto warnings = [](const std::string& flags,
                           const Environment& environment = {}) {
    return RepeatWarnings(SettingsOfFlags(flags, kJobScope | kRepeatScope),
                          environment);
  };
  for (const std::string flags :
       {"--seed 1", "--essential", "--stop-delay 1", "--timeout-start 1"}) {
    EXPECT_THAT(
        warnings(flags),
        ElementsAre(testing::StartsWith(flags.substr(0, flags.find(' ')))));
  }
  EXPECT_THAT(warnings("--seed 1 --chaos"), IsEmpty());
  EXPECT_THAT(warnings("--seed 1 --send INT --delay 1..2"), IsEmpty());
  EXPECT_THAT(warnings("", {"FOSTER_STRICT=1", "FOSTER_CONTROL=c",
                            "FOSTER_LINGER=1", "FOSTER_STOP_WITHIN=1"}),
              ElementsAre(HasSubstr("FOSTER_STRICT has no effect")));
}

TEST(NearMisses, NameTheRealVariable) {
  const std::pair<const char*, const char*> cases[] = {
      {"FOSTER_STOP_TIMEOUT", "FOSTER_TIMEOUT_STOP"},
      {"FOSTER_TIMEOUT_STOP_SEC", "FOSTER_TIMEOUT_STOP"},
      {"FOSTER_TIMOUT_STOP", "FOSTER_TIMEOUT_STOP"},
      {"FOSTER_TIMEOUT", "FOSTER_TIMEOUT_STOP"},
      {"foster_timeout-stop", "FOSTER_TIMEOUT_STOP"},
      {"FOSTER_WORKING_DIRECTORY", "FOSTER_WORKDIR"},
      {"FOSTER_KILLMODE", "FOSTER_KILL_MODE"},
      {"FOSTER_STOP_SIGNAL", "FOSTER_KILL_SIGNAL"},
      {"FOSTER_CONECT", "FOSTER_CONNECT"},
      {"FOSTER_pty", "FOSTER_PTY"},
  };
  for (const auto& [name, meant] : cases) {
    EXPECT_THAT(WarningsOfInit("true", "", {absl::StrCat(name, "=1").c_str()}),
                ElementsAre(HasSubstr(absl::StrCat("mean ", meant, "?"))));
  }
}

TEST(NearMisses, LeaveOtherVariablesAlone) {
  EXPECT_THAT(
      WarningsOfInit(
          "true", "",
          {"FOSTER_JOB=a", "FOSTER_RUN=1", "FOSTER_RUN_DIR=/d",
           "FOSTER_CONNECT=c", "FOSTER_HOME=/h", "FOSTER_DEV=1",
           "FOSTER_TEST_BINARY=b", "FOSTER_=1", "FOSTER_VERSION=1",
           "FOSTER_STOP_TIMEOUT=", "FOSTER_LINGER",
           "FOSTER_SERVICE_HOST=10.0.0.1", "FOSTER_PORT=tcp://10.0.0.1:80",
           "FOSTER_PORT_80_TCP_ADDR=10.0.0.1",
           "FOSTER_USER_PORT=tcp://10.0.0.1:80", "FOSTER_TIER=1",
           "FOSTER_USER_SERVICE_HOST=h", "FOSTER_OUT_PORT=tcp://10.0.0.1:80",
           "FOSTER_CONTROL_SERVICE_PORT=80"}),
      IsEmpty());
}

}  // namespace
}  // namespace foster
