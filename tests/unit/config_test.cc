// The file, the environment and the flags, together.
#include <gmock/gmock.h>

#include <filesystem>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "config/load.h"
#include "config/sources/flags.h"
#include "config/stop_plan.h"
#include "reaper/identity/accounts.h"
#include "reaper/os/files.h"
#include "tests/support/host.h"

namespace foster {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

absl::StatusOr<Config> Load(const std::string& file,
                            const std::string& flags = "",
                            Environment environment = {}) {
  environment.push_back("FOSTER_CONFIG=app.conf");
  const Flags parsed = ParseFlags(*SplitWords(flags), kRunScopes).value();
  return LoadConfig(parsed.assignments, parsed.rest, environment,
                    [&file](const std::string&) -> absl::StatusOr<std::string> {
                      return file;
                    });
}

std::string ErrorOf(const std::string& file) {
  return std::string(Load(file, "true").status().message());
}

TEST(Sources, FlagBeatsEnvironmentBeatsFile) {
  const Config config = Load(
                            "[Main]\nExecStart=file\nLingerSec=1\nStopDelaySec="
                            "1\nRuntimeMaxSec=1\nPTY=yes\nGroup=g\n",
                            "--linger 3 --user u flag",
                            {"FOSTER_LINGER=2", "FOSTER_STOP_DELAY=2",
                             "FOSTER_RUNTIME_MAX=", "FOSTER_PTY=0"})
                            .value();
  EXPECT_EQ(config.main.linger, absl::Seconds(3));
  EXPECT_EQ(config.main.stop_delay, absl::Seconds(2));
  EXPECT_EQ(config.main.runtime_max, absl::Seconds(1));
  EXPECT_FALSE(config.main.pty);
  EXPECT_EQ(config.main.group, "");
  EXPECT_THAT(config.main.command.words, ElementsAre("flag"));
}

TEST(Sources, ListAddsUpWithinASourceAndReplacesAcrossThem) {
  const std::string file =
      "[Main]\nEnvironment=X=0\nEnvironment=\nEnvironment=A=1\nEnvironment=B="
      "2\n[Init]\nStopOn=HUP\nStopOn=QUIT\n";
  EXPECT_THAT(Load(file, "true")->main.environment, ElementsAre("A=1", "B=2"));
  EXPECT_EQ(Load(file, "true")->init.stop_on.bits,
            SignalSet().Add(SIGHUP).Add(SIGQUIT).bits);
  EXPECT_THAT(Load(file, "--env 'C=3 4' --env D= true", {"FOSTER_ENV=E=5"})
                  ->main.environment,
              ElementsAre("C=3 4", "D="));
  EXPECT_EQ(Load(file, "-e 1 --success-exit-status 2 true",
                 {"FOSTER_SUCCESS_EXIT_STATUS=3"})
                ->main.success_codes,
            0b110);
}

TEST(Sources, BadValueIsAnErrorEvenWhereAStrongerSourceReplacesIt) {
  EXPECT_THAT(
      std::string(
          Load("", "--linger 1 true", {"FOSTER_LINGER=x"}).status().message()),
      HasSubstr("FOSTER_LINGER: "));
}

TEST(File, AsPeopleSaveItReadsAsTheCleanOne) {
  const std::string clean =
      "[Job db]\nExecStart=run --flag \"a b\"\nKillSignal=INT\nOutput=/a log\n";
  const std::string saved[] = {
      "\xef\xbb\xbf" + clean,
      absl::StrReplaceAll(clean, {{"\n", "\r\n"}}),
      absl::StrReplaceAll(clean, {{"\n", "\r"}}),
      absl::StrReplaceAll(clean, {{"\n", " \t\n\n\t"}, {"=", "\t= "}}),
      absl::StrReplaceAll(clean, {{"\n", "\n# caf\xe9 \\\n; x\n"}}),
      absl::StrReplaceAll(clean, {{" --", " \\ \r\n# why\n  --"}}),
      absl::StrReplaceAll(clean, {{"Job ", " JOB  "},
                                  {"ExecStart", "execstart"},
                                  {"=INT", "='sigint'"},
                                  {"/a log", "\"/a log\""}}),
      clean.substr(0, clean.size() - 1),
  };
  for (const std::string& file : saved) {
    const absl::StatusOr<Config> config = Load(file, "true");
    ASSERT_TRUE(config.ok()) << config.status();
    const JobSettings& job = config->file_jobs.at(0);
    EXPECT_EQ(job.name, "db");
    EXPECT_THAT(job.command.words, ElementsAre("run", "--flag", "a b"));
    EXPECT_EQ(job.kill_signal, SIGINT);
    EXPECT_EQ(job.output, "/a log");
  }
}

TEST(File, MistakeIsRefusedWithItsLineAndCause) {
  const std::pair<std::string, const char*> cases[] = {
      {std::string("\xff\xfe[\0M\0", 6), "app.conf:1: the file is UTF-16"},
      {std::string("[\0M\0", 4), "app.conf:1: the file is UTF-16"},
      {"[Main]\n\nTimeoutStop=5",
       "app.conf:3: unknown key 'TimeoutStop'; did you mean TimeoutStopSec?"},
      {"[Main]\nKillMode=leadr",
       "app.conf:2: KillMode 'leadr': not one of auto, group, leader; did you "
       "mean "
       "leader?"},
      {"[Main]\nControl=/x", "app.conf:2: Control belongs in [Init]"},
      {"[Mian]", "did you mean Main?"},
      {"[Main", "app.conf:1:"},
      {"PTY=yes", "app.conf:1: put [Init]"},
      {"[Main]\n--flag", "app.conf:2: this line is not Key=Value"},
      {"[Main]\nOutput=/log # why",
       "app.conf:2: Output: a comment needs a line of its own"},
      {"[Main]\nExecStart=a # why", "a comment needs a line of its own"},
      {"[Main]\nExecStart=\"app serve\"", "the quotes make all of it"},
      {"[Main]\nExecStop='/bin/app --stop'", "the quotes make all of it"},
      {"[Main]\nExecStart=a\nExecStart=b", "app.conf:3:"},
      {"[Main]\nExecStart=a \u201cb c\u201d",
       "app.conf:2: this line has curly quotes"},
      {"[Main]\nExecStart=a\u00a0b",
       "app.conf:2: this line has an invisible character"},
      {"[Main]\nOutput=caf\xe9", "app.conf:2: this line is not UTF-8"},
      {"[Main]\nEnvironment=A=b c", "a word is not NAME=VALUE"},
      {"[Main]\nStopInput=q",
       "app.conf:2: StopInput: it is typed on a terminal"},
      {"[Job a]\nExecStart=x\n[Job a]",
       "app.conf:3: there is a [Job a] already"},
      {"\n[Job a]\nPTY=yes", "app.conf:2: [Job a] needs ExecStart"},
      {"[Job a b]", "not a job name"},
      {std::string((1 << 20) + 1, '\n'), "1 MiB"},
  };
  for (const auto& [file, message] : cases)
    EXPECT_THAT(ErrorOf(file), HasSubstr(message));
}

TEST(File, SettingThatWouldNotDoWhatItSaysIsRefused) {
  const std::pair<std::string, const char*> cases[] = {
      {R"(Environment=A="1",B="2")", "not commas"},
      {R"(Environment=a="1",b=2)", "not commas"},
      {"Environment=A=1,B=2", "not commas"},
      {"Environment=A=1, B=2", "not commas"},
      {"Environment=A=%(ENV_B)s", "write ${NAME}"},
      {"ExecStop=a %(process_num)02d", "supervisord's"},
      {"ExecStop=+/bin/a", "systemd's prefixes"},
      {"ExecStop=mkdir ~/a", "no shell reads '~'"},
      {"Output=syslog", "it takes a path"},
      {"Output=append:/log", "always appends"},
      {"ErrorOutput='NONE'", "/dev/null"},
      {"WorkingDirectory=~", "${HOME}"},
      {"WorkingDirectory=-/a", "no leading -"},
      {"ReadyPath=localhost:5432", "ReadyExec"},
      {"ReadyPath=8080", "ReadyExec"},
      {"ReadyPath=http://db/health", "ReadyExec"},
      {"ReadyPath=a\nReadyPath=b", "4: ReadyPath: it is given twice"},
      {"Group=a\nGroup=b", "given twice"},
      {"StopLadder=TERM\nExecStop=a", "add exec"},
      {"StopLadder=TERM\nPTY=yes\nStopInput=q", "add input"},
      {"StopLadder=TERM\nStopDelaySec=3", "add wait:3s"},
      {"StopLadder=TERM\nKillSignal=QUIT", "add QUIT"},
      {"StopDelaySec=8\n[Init]\nStopWithinSec=8", "no time to stop"},
      {"Type=oneshot\nEssential=yes", "4: Essential: this oneshot"},
  };
  for (const auto& [keys, message] : cases)
    EXPECT_THAT(ErrorOf("[Job a]\nExecStart=x\n" + keys), HasSubstr(message));
  for (const std::string keys :
       {"Environment=GODEBUG=a=1,B=2 RUST_LOG=info,hyper=warn 'A=1,B=2' C=x,",
        "Environment=HASH='$2a$10$xY' PS1=$", "Output=syslog.log",
        "ReadyPath=/tmp/.s.PGSQL.5432", "ReadyPath=./db:5432",
        "StopLadder=wait:3,INT\nStopDelaySec=3\nKillSignal=INT",
        "StopLadder=exec,TERM\nExecStop=a"}) {
    EXPECT_EQ(ErrorOf("[Job a]\nExecStart=x\n" + keys), "");
  }
  EXPECT_TRUE(
      Load("[Job a]\nExecStart=x\nType=oneshot\nEssential=yes", "-P").ok());
  EXPECT_FALSE(Load("[Main]\nStopLadder=TERM", "--exec-stop a true").ok());
  EXPECT_FALSE(Load("", "--config a --config b true").ok());
}

TEST(Sources, PrivilegeThatWouldNotBeDroppedIsRefused) {
  for (const char* entry :
       {"FOSTER_USERS=app", "FOSTER_UID=1", "foster_user=app", "FOSTER_GROUP=a",
        "FOSTER_NO_NEW_PRIVS=1", "FOSTER_NO_NEW_PRIVILEDGES=1",
        "FOSTER_CAPS=none", "FOSTER_CAPABILITES=none",
        "FOSTER_CONFIG_FILE=f"}) {
    EXPECT_THAT(std::string(Load("", "true", {entry}).status().message()),
                HasSubstr("no such variable; did you mean"))
        << entry;
    Settings of_repeat;
    EXPECT_FALSE(
        ApplyEnvironmentAndFlags({entry}, kJobScope, {}, of_repeat).ok());
  }
  for (const char* entry : {"FOSTER_USER=app", "FOSTER_CAPABILITIES=none",
                            "FOSTER_NO_NEW_PRIVILEGES=1"}) {
    EXPECT_FALSE(Load("[Job a]\nExecStart=x", "--pause", {entry}).ok())
        << entry;
    EXPECT_TRUE(Load("", "--pause --control c", {entry}).ok()) << entry;
  }
  for (const std::string flag :
       {"--env A=1", "--runtime-max 1", "--exec-stop a"})
    EXPECT_FALSE(Load("", "--pause --control c " + flag).ok()) << flag;
}

TEST(File, WithNoCommandIsNamed) {
  for (const char* file : {"", "[Main]\nExecStart=\n"}) {
    EXPECT_THAT(std::string(Load(file).status().message()),
                HasSubstr("app.conf gives no command"));
  }
}

TEST(File, WordOfSystemdIsRefusedWithTheWayToDoIt) {
  const std::pair<const char*, const char*> cases[] = {
      {"[Service]", "write [Main]"},
      {"[Unit]", "the file's order"},
      {"[Main]\nExecStartPre=x", "Type=oneshot before"},
      {"[Main]\nexecstoppost=x", "ExecStop of an earlier"},
      {"[Main]\nType=forking", "LingerSec=infinity"},
      {"[Main]\nType=notify", "ReadyExec"},
      {"[Main]\nType=exec", "write simple"},
      {"[Main]\nKillMode=mixed", "write leader"},
      {"[Main]\nKillMode=control-group", "write group"},
      {"[Main]\nTimeoutSec=5", "TimeoutStopSec"},
      {"[Job a]\nStartLimitBurst=5", "Essential=yes"},
      {"[Main]\nStandardError=journal", "ErrorOutput"},
      {"[Main]\nLimitNOFILE=9", "prlimit"},
      {"[Init]\nAfter=network.target", "in their order"},
  };
  for (const auto& [file, advice] : cases) {
    EXPECT_THAT(ErrorOf(file), HasSubstr(advice));
    EXPECT_THAT(ErrorOf(file), HasSubstr("app.conf:"));
    EXPECT_THAT(ErrorOf(file), testing::Not(HasSubstr("did you mean")));
  }
}

TEST(File, KeyOfASidecarIsRefusedWhereItCannotWork) {
  const std::string job = "[Job a]\nExecStart=x\n";
  const std::pair<std::string, const char*> cases[] = {
      {"[Main]\nRestart=always", "let the platform restart"},
      {"[Main]\nRestartSec=1", "let the platform restart"},
      {"[Main]\nStopWith=a", "StopWith=main in the other job"},
      {"[Main]\nConditionEnvironment=A", "Pause=yes"},
      {"[Init]\nRestart=always", "belongs in [Job NAME]"},
      {job + "Type=oneshot\nRestart=on-failure",
       "app.conf:4: Restart: a oneshot"},
      {job + "Restart=yes", "not one of no, on-failure, always"},
      {job + "RestartSec=infinity", "must end"},
      {job + "StopWith=a", "app.conf:3: StopWith: 'a' is neither"},
      {job + "[Job b]\nExecStart=x\nStopWith=a",
       "the upper one names the lower"},
      {job + "ConditionEnvironment=$A", "with no $"},
      {job + "ConditionEnvironment=A B", "one condition to a line"},
      {job + "ConditionEnvironment=A=1 B=2", "one condition to a line"},
      {job + "ConditionEnvironment=A=1,B=2", "one condition to a line"},
      {job + "ConditionEnvironment=A=yes|true", "no alternatives"},
      {job + "ConditionEnvironment=A=${B}", "with no $"},
      {job + "ConditionEnvironment=A==1", "with one ="},
      {job + "ConditionEnvironment=!", "write NAME"},
      {job + "ConditionEnvironment=A=\"1\"", "around all of NAME=VALUE"},
  };
  for (const auto& [file, message] : cases)
    EXPECT_THAT(ErrorOf(file), HasSubstr(message));
}

TEST(File, JobRunsOnlyIfAllItsConditionsHold) {
  const std::pair<std::string, bool> cases[] = {
      {"A", true},
      {"B", false},
      {"!A", false},
      {"!B", true},
      {"A=1", true},
      {"A=10", false},
      {"!A=1", false},
      {"!B=1", true},
      {"EMPTY", false},
      {"!EMPTY", true},
      {"EMPTY=", true},
      {"B=", true},
      {"A=", false},
      {"'S=a b'", true},
      {"A\nConditionEnvironment=B", false},
      {"B\nConditionEnvironment=", true},
  };
  for (const auto& [condition, runs] : cases) {
    const Config config =
        Load("[Job a]\nExecStart=x\nConditionEnvironment=" + condition, "true",
             {"A=1", "EMPTY=", "S=a b"})
            .value();
    EXPECT_EQ(config.file_jobs.size(), runs) << condition;
    EXPECT_EQ(config.left_out.size(), !runs) << condition;
  }
}

TEST(File, UserAndGroupTakeVariablesThatHaveAValue) {
  const auto user = [](const std::string& keys) {
    const absl::StatusOr<Config> config =
        Load("[Job a]\nExecStart=x\n" + keys, "true",
             {"PUID=7", "PGID=8", "BOTH=1:2", "EMPTY=", "HALF=:2"});
    if (!config.ok()) return std::string(config.status().message());
    return config->file_jobs.empty()
               ? "off"
               : config->file_jobs[0].user + " " + config->file_jobs[0].group;
  };
  EXPECT_EQ(user("User=${PUID}:${PGID}"), "7 8");
  EXPECT_EQ(user("User=u${PUID}\nGroup=$PGID"), "u7 8");
  EXPECT_EQ(user("User=${BOTH}"), "1 2");
  EXPECT_EQ(user("User=${PUID}\nEnvironment=PUID=9"), "9 ");
  EXPECT_EQ(user("User=host$"), "host$ ");
  EXPECT_EQ(user("User=${NONE}\nConditionEnvironment=NONE"), "off");
  EXPECT_THAT(user("User=${EMPTY}"), HasSubstr("3: User: the variable EMPTY"));
  EXPECT_THAT(user("Group=1${NONE}"), HasSubstr("3: Group: the variable NONE"));
  EXPECT_THAT(user("User=${HALF}"), HasSubstr("give USER or USER:GROUP"));
  EXPECT_EQ(user("User=${EMPTY:-911}:${PGID:-1}"), "911 8");
  EXPECT_THAT(user("User=${OWN}\nEnvironment=OWN="), HasSubstr("is empty"));
  EXPECT_EQ(Load("", "--user ${PUID} true", {"PUID=7"})->main.user, "7");
}

Words AllErrorsOf(const std::string& file) {
  Findings findings;
  EXPECT_FALSE(LoadConfig(
                   {}, {}, {"FOSTER_CONFIG=f"},
                   [&file](const std::string&) -> absl::StatusOr<std::string> {
                     return file;
                   },
                   &findings)
                   .ok());
  return findings.errors;
}

TEST(File, EveryErrorIsListedAndNoneThatFollowsFromAnother) {
  EXPECT_THAT(
      AllErrorsOf("[Job a]\nExecStrat=x\nLingerSec=soon\nOutput=\u201cx\n"
                  "[Job b]\nPTY=yes\n[Job c]\nExecStart=x\nStopInput=q\n"
                  "[Init]\nControlMode=0666\n"),
      ElementsAre(HasSubstr("f:2: unknown key"), HasSubstr("f:3: LingerSec"),
                  HasSubstr("f:4: this line has curly"),
                  HasSubstr("f:5: [Job b] needs"), HasSubstr("f:9: StopInput"),
                  HasSubstr("f:11: ControlMode")));
  EXPECT_THAT(AllErrorsOf(absl::StrReplaceAll(std::string(5000, '\n'),
                                              {{"\n", "x\n"}})),
              testing::SizeIs(100));
}

TEST(File, OfSupervisordOrAProcfileIsRefusedWithTheWayToDoIt) {
  EXPECT_THAT(
      AllErrorsOf("[supervisord]\nnodaemon=true\n[program:w]\ncommand=w\n"
                  "user=app\nautorestart=true\nnumprocs=2\nstopsignal=QUIT\n"
                  "environment=A=1,B=2\n"),
      ElementsAre(HasSubstr("drop it"), HasSubstr("write [Job NAME]"),
                  HasSubstr("write ExecStart"), HasSubstr("Restart=always"),
                  HasSubstr("StopWith"), HasSubstr("write KillSignal"),
                  HasSubstr("not commas")));
  EXPECT_THAT(AllErrorsOf("web: puma --port=$PORT\nworker: sidekiq\n"),
              ElementsAre(HasSubstr("Procfile's line; write [Job web]"),
                          HasSubstr("Procfile's line; write [Job worker]")));
}

TEST(File, LeadingDashLetsACommandFail) {
  const JobSettings job =
      Load("[Main]\nExecStart=-/bin/a -b\nExecStop=\"-/my app\"")->main;
  EXPECT_THAT(job.command.words, ElementsAre("/bin/a", "-b"));
  EXPECT_TRUE(job.command.may_fail);
  EXPECT_THAT(job.exec_stop.at(0).words, ElementsAre("/my app"));
  EXPECT_TRUE(job.exec_stop.at(0).may_fail);
  EXPECT_FALSE(Load("[Main]\nExecStop=-a", "--exec-stop b c")
                   ->main.exec_stop.at(0)
                   .may_fail);
  EXPECT_FALSE(Load("[Main]\nExecStart=-a", "-- -b")->main.command.may_fail);
  EXPECT_THAT(ErrorOf("[Main]\nExecStop=- a"), HasSubstr("right after it"));
  EXPECT_THAT(ErrorOf("[Main]\nReadyExec=-a"), HasSubstr("checks nothing"));
}

TEST(File, HoldsTheStreamsTheReadyCommandAndTheBudget) {
  const Config config =
      Load(
          "[Init]\nStopWithinSec=8\n[Main]\nExecStart=a\nPTY=yes\n"
          "PTYSize=120X40\nInput=in\nErrorOutput=err\nReadyPath=p\n"
          "ReadyExec=probe 'a b'")
          .value();
  EXPECT_EQ(config.init.stop_within, absl::Seconds(8));
  EXPECT_EQ(config.main.pty_size.value().columns, 120);
  EXPECT_EQ(config.main.pty_size.value().rows, 40);
  EXPECT_EQ(config.main.input, "in");
  EXPECT_EQ(config.main.error_output, "err");
  EXPECT_THAT(config.main.ready_exec.at(0).words, ElementsAre("probe", "a b"));
  for (const std::string size : {"80", "0x24", "80x", "80x65536", "8x2x4"}) {
    EXPECT_THAT(ErrorOf("[Main]\nPTY=yes\nPTYSize=" + size),
                HasSubstr("write COLSxROWS"));
  }
  EXPECT_THAT(ErrorOf("[Main]\nPTYSize=1x1"), HasSubstr("add --pty"));
  EXPECT_THAT(ErrorOf("[Main]\nType=oneshot\nReadyExec=a"),
              HasSubstr("app.conf:3: ReadyExec: a oneshot"));
  EXPECT_THAT(ErrorOf("[Init]\nStopWithinSec=0"), HasSubstr("above 0"));
}

TEST(Sources, ConnectNamesTheFifoForCtlAlone) {
  const auto fifo = [](const Words& flags, const Environment& environment) {
    Settings settings;
    EXPECT_EQ(ApplyEnvironmentAndFlags(
                  environment, kCtlScope,
                  ParseFlags(flags, kCtlScope)->assignments, settings),
              absl::OkStatus());
    return settings.init.control;
  };
  const Environment both = {"FOSTER_CONNECT=theirs", "FOSTER_CONTROL=ours"};
  EXPECT_EQ(fifo({}, both), "theirs");
  EXPECT_EQ(fifo({"--control", "given"}, both), "given");
  EXPECT_EQ(fifo({}, {"FOSTER_CONNECT=", "FOSTER_CONTROL=ours"}), "ours");
  EXPECT_EQ(Load("", "true", both)->init.control, "ours");
}

TEST(File, KeepsAPathWithASpaceAndJoinedEmoji) {
  const Config config =
      Load(
          "[Main]\nExecStart=\"/opt/My "
          "App/run\"\nEnvironment=A=\U0001F469\u200d\U0001F4BB")
          .value();
  EXPECT_THAT(config.main.command.words, ElementsAre("/opt/My App/run"));
  EXPECT_THAT(config.main.environment,
              ElementsAre("A=\U0001F469\u200d\U0001F4BB"));
}

TEST(File, ExamplesAreValid) {
  const Config web = Load(SlurpSource("docs/examples/web.conf")).value();
  EXPECT_EQ(FormatSteps(PlanStop(web.main, {.by_signal = true})),
            "wait:3s,TERM:10s,KILL");
  EXPECT_EQ(web.file_jobs.at(0).command.words.back(), "");
  for (const auto& example :
       std::filesystem::directory_iterator(SOURCE_DIRECTORY "/docs/examples")) {
    if (example.path().extension() != ".conf") continue;
    const std::string text = Slurp(example.path());
    const char* command = absl::StrContains(text, "[Main]") ? "" : "true";
    EXPECT_EQ(Load(text, command, {"PGHOST=/run"}).status(), absl::OkStatus());
  }
}

TEST(Accounts, EntryThatIsCommentedOutIsSkipped) {
  const AccountFiles files = {
      "#old:x:1000:0::/old:\n  # older:x:1000:0::/:\napp:x:1000:1000::/srv:\n",
      "#wheel:x:0:app\nmedia:x:9:app\n"};
  const Account app = FindAccount(files, "1000", std::nullopt).value();
  EXPECT_THAT(app.groups, ElementsAre(1000, 9));
  EXPECT_EQ(app.home, "/srv");
}

TEST(SystemErrors, KeepErrnoInTheCode) {
  EXPECT_TRUE(absl::IsNotFound(ReadFile("/no/such", 1).status()));
  EXPECT_FALSE(ErrorFromErrno(0, "cannot write").ok());
}

TEST(Accounts, ComeFromTheFilesAlone) {
  const AccountFiles files = {
      "# "
      "note\n+::\nbroken:x:a:b\napp:x:1500:1501::/srv:/bin/sh\r\nshort:x:7:8\n",
      "media:x:9:x,app\nother:x:10:apple\n"};
  const Account app = FindAccount(files, "app", std::nullopt).value();
  EXPECT_EQ(app.uid, 1500);
  EXPECT_THAT(app.groups, ElementsAre(1501, 9));
  EXPECT_EQ(app.home, "/srv");
  EXPECT_EQ(FindAccount(files, "7", std::nullopt)->home, "/");
  EXPECT_THAT(FindAccount(files, "1500", 3)->groups, ElementsAre(3));
  for (const char* user : {"broken", "99", "-1", "4294967295"}) {
    EXPECT_FALSE(FindAccount(files, user, std::nullopt).ok()) << user;
  }
  EXPECT_FALSE(FindGroup(files, "4294967295").ok());
}

}  // namespace
}  // namespace foster
