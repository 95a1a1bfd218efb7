// A setting that will not do what its writer meant gets one line.
#include "config/warnings.h"

#include <gmock/gmock.h>

#include "absl/strings/str_cat.h"
#include "config/sources/flags.h"
#include "config/sources/near_miss.h"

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
      {"--stop-ladder TERM --stop-delay 1", "--stop-delay has no effect",
       "--stop-delay 0"},
      {"--stop-ladder TERM --exec-stop a", "add exec", "--exec-stop ''"},
      {"--stop-ladder TERM --pty --stop-input q", "add input",
       "--stop-input ''"},
      {"--stop-ladder TERM --kill-signal QUIT", "add QUIT",
       "--kill-signal TERM"},
      {"--stop-ladder TERM:1,KILL --timeout-stop 5",
       "--timeout-stop has no effect", "--control c"},
      {"--kill-signal KILL --timeout-stop 5", "--timeout-stop has no effect",
       "--exec-stop a"},
      {"--timeout-start 5", "ready at its exec", "--ready-exec a"},
      {"--timeout-start 5", "ready at its exec", "--type oneshot"},
      {"--ready-path p --timeout-start 5 --runtime-max 2", "runs out first",
       "--runtime-max 6"},
      {"--type oneshot", "--type has no effect", "--events e"},
      {"--essential=no", "--essential has no effect", "--essential"},
      {"--workdir ~", "write the whole path", "--workdir /root"},
      {"--exec-stop +/bin/a", "prefix of systemd's",
       "--exec-stop '' --exec-stop -/bin/a"},
      {"--control-mode 0700 --control-mode 0600", "add --control",
       "--control c"},
      {"--control-allow list", "add --control", "--control c"},
      {"--max-jobs 3", "add --control", "--control c"},
      {"--control c --control-allow list --max-jobs 3", "has spawn",
       "--control-allow spawn"},
      {"--stop-on '' --stop-delay 1", "name one in --stop-on", "--stop-on HUP"},
      {"--stop-delay 9 --stop-within 8", "cut short", "--stop-within 20"},
      {"--stop-on QUIT -r QUIT:0", "--stop-on has no effect on QUIT",
       "-r QUIT:TERM"},
      {"-r HUP:HUP", "-r has no effect on HUP", "-r HUP:USR1"},
      {"-r TERM:QUIT --kill-signal INT", "the stop that TERM begins",
       "--kill-signal QUIT"},
      {"-w -q", "-q hides", "-v"},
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

TEST(Warnings, ReadyPathIsNoNetworkAddress) {
  for (const std::string address :
       {"localhost:5432", ":80", "8080", "[::1]:80", "http://db/health"}) {
    EXPECT_THAT(WarningsOfInit("--ready-path " + address + " true"),
                ElementsAre(HasSubstr("--ready-exec")))
        << address;
  }
  for (const std::string path : {"/tmp/.s.PGSQL.5432", "./db:5432", "up"}) {
    EXPECT_THAT(WarningsOfInit("--ready-path " + path + " true"), IsEmpty());
  }
}

TEST(Warnings, PauseLeavesOnlyWhatSpawnedJobsInherit) {
  const std::string inherited =
      "--user u:g --capabilities none --no-new-privileges --timeout-stop 1";
  EXPECT_THAT(WarningsOfInit("-P --control c --linger 1 -w " + inherited),
              IsEmpty());
  EXPECT_THAT(WarningsOfInit("-P " + inherited), testing::SizeIs(4));
  for (const std::string flag :
       {"--runtime-max 1", "--env A=1", "--pty", "-c", "-e 3", "--workdir /"}) {
    EXPECT_THAT(WarningsOfInit("-P --control c " + flag),
                ElementsAre(testing::StartsWith(flag.substr(0, flag.find(' ')) +
                                                " has no effect: --pause")));
  }
}

TEST(Warnings, SecondValueThatSeemsToAddUpReplacesTheFirst) {
  EXPECT_THAT(WarningsOfInit(
                  "true", "[Job a]\nExecStart=x\nExecStop=one\nExecStop=two"),
              ElementsAre(HasSubstr(
                  "app.conf:4: ExecStop replaces the earlier 'one'")));
  for (const std::string flag :
       {"--config", "--ready-path", "--ready-exec", "--output", "--events"}) {
    EXPECT_THAT(WarningsOfInit(absl::StrCat(flag, " a ", flag, " b true")),
                ElementsAre(HasSubstr(flag + " replaces the earlier 'a'")));
    EXPECT_THAT(WarningsOfInit(absl::StrCat(flag, " a ", flag, " a true")),
                IsEmpty());
  }
  // These say that they replace: a reset, a stronger source, a time.
  EXPECT_THAT(WarningsOfInit("--exec-stop c --linger 1 --linger 2 true",
                             "[Main]\nExecStop=a\nExecStop=\nExecStop=b"),
              IsEmpty());
}

TEST(Warnings, CoverTheJobsOfTheFileAndOfRequests) {
  EXPECT_THAT(WarningsOfInit(
                  "true", "[Job a]\nExecStart=x\nType=oneshot\nEssential=yes"),
              ElementsAre(HasSubstr("app.conf:4: Essential stops everything")));
  EXPECT_THAT(
      JobWarnings(
          SettingsOfFlags("--output a --output b --timeout-start 1", kJobScope)
              .job),
      ElementsAre(HasSubstr("--output replaces"),
                  HasSubstr("--timeout-start has no")));
}

TEST(Warnings, NameWhatWasWrittenForAShellThatIsNotThere) {
  const auto warnings = [](const std::string& keys) {
    return WarningsOfInit("true", "[Job a]\n" + keys, {"PORT=1"});
  };
  const std::pair<const char*, const char*> cases[] = {
      {"ExecStart=mkdir -p data && touch data/ran", "no shell to read '&&'"},
      {"ExecStart=a || b", "'||'"},
      {"ExecStart=a | b", "'|'"},
      {"ExecStart=a &", "'&'"},
      {"ExecStart=sh -c 'a' >/dev/null", "'>/dev/null'"},
      {"ExecStart=a\nExecStop=b 2>&1", "ExecStop has no shell to read '2>&1'"},
      {"ExecStart=a\nReadyExec=b < in", "ReadyExec has no shell"},
      {"ExecStart=a ${PORT:-3000}", "leaves ${PORT:...} as it is"},
      {"ExecStart=a 0.0.0.0:$PORT", "write ${PORT}, or $$PORT"},
      {"ExecStart=sh run.sh -b :$PORT", "write ${PORT}"},
      {"ExecStart=a %(ENV_PORT)s", "supervisord's"},
      {"ExecStart=sh -c 'x=5; echo ${x}'", "write $${x}"},
      {"ExecStart=a\nEnvironment=PATH=/opt/bin:$PATH", "value of PATH"},
      {"ExecStart=a\nEnvironment=A=${b}", "value of A"},
      {"ExecStart=a\nRestartSec=1", "RestartSec has no effect"},
      {"ExecStart=a &\nConditionEnvironment=OFF", "'&'"},
  };
  for (const auto& [keys, warning] : cases)
    EXPECT_THAT(warnings(keys), ElementsAre(HasSubstr(warning))) << keys;
  for (const char* keys : {
           "ExecStart=a '&&' \"|\" 'b > c' x>=1 http://h/?a&b 2",
           "ExecStart=a $PORT :${PORT} :$$PORT $${PORT:-1} ${UNSET} a$host a$1 "
           "$",
           "ExecStart=/bin/bash -ec 'a ${PORT:-1} :$PORT && b ${PORT} $x "
           "$${x}'",
           "ExecStart=env A=1 sh -c 'a ${B}'\nEnvironment=B=1",
           "ExecStart=a\nExecStop=sh -c 'kill ${MAINPID}'",
           "ExecStart=a\nEnvironment=HASH=$2a$10$xY PS1=$",
           "ExecStart=sh -c 'a ${OFF}'\nConditionEnvironment=OFF",
       }) {
    EXPECT_THAT(warnings(keys), IsEmpty()) << keys;
  }
  // A command from the arguments has been through the caller's shell.
  EXPECT_THAT(WarningsOfInit("-- expr a:$PORT | 2"), IsEmpty());
}

TEST(Warnings, CoverRepeat) {
  const auto warnings = [](const std::string& flags,
                           const Environment& environment = {}) {
    return RepeatWarnings(SettingsOfFlags(flags, kJobScope | kRepeatScope),
                          environment);
  };
  for (const std::string flags :
       {"--seed 1", "--essential", "--stop-delay 1", "--type oneshot",
        "--send INT --send TERM", "--timeout-start 1"}) {
    EXPECT_THAT(
        warnings(flags),
        ElementsAre(testing::StartsWith(flags.substr(0, flags.find(' ')))));
  }
  EXPECT_THAT(warnings("--seed 1 --chaos"), IsEmpty());
  EXPECT_THAT(warnings("--seed 1 --send INT --delay 1..2"), IsEmpty());
  EXPECT_THAT(
      warnings("", {"FOSTER_STRICT=1", "FOSTER_CONTROL=c", "FOSTER_LINGER=1"}),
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
    EXPECT_EQ(VariableMeantBy(name), meant) << name;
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
           "FOSTER_OUT_PORT=tcp://10.0.0.1:80",
           "FOSTER_CONTROL_SERVICE_PORT=80"}),
      IsEmpty());
}

}  // namespace
}  // namespace foster
