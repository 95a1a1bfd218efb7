// A setting does what it says or is refused, and each remedy works.
#include <sys/stat.h>
#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "tests/support/foster_test.h"

namespace foster {
namespace {

class SettingsTest : public FosterTest {
 protected:
  Sandbox& RunFile(const std::string& text, int code = 0) {
    home_.Write("conf", text);
    return Complete("foster --config conf", code);
  }

  // What the refusal of `text` says after `start`, up to the end of the line.
  std::string Remedy(const std::string& text, const std::string& start) {
    const std::string error = RunFile(text, 125).err();
    const size_t at = error.find(start);
    EXPECT_NE(at, std::string::npos) << error;
    return at == std::string::npos
               ? ""
               : error.substr(at, error.find('\n', at) - at);
  }

  bool Exists(const std::string& name) {
    return access((home_ / name).c_str(), F_OK) == 0;
  }
};

using Variables = SettingsTest;
using Remedies = SettingsTest;
IN_EVERY_WAY(EnvironmentFiles);

TEST_F(Variables, ScriptKeepsItsOwnAndNoValueRunsAsCode) {
  options_.environment = {"PW=ab$cd\";touch ran;\""};
  EXPECT_EQ(RunFile(R"([Main]
    ExecStart=sh -c 'd=cache; echo data/${d} "${PW}"')")
                .out(),
            "data/cache ab$cd\";touch ran;\"\n");
  EXPECT_FALSE(Exists("ran"));
}

TEST_F(Variables, FillInTheEnvironmentAndEveryPath) {
  mkdir((home_ / "n1").c_str(), 0755);
  home_.Write("n1.in", "typed\n");
  options_.environment = {"NODE=n1"};
  RunFile(R"([Init]
    Events=${NODE}.events
    [Job up]
    ExecStart=sh -c 'touch n1.up; exec sleep 600'
    ReadyPath=$NODE.up
    [Main]
    Environment=NODE=$NODE A=${NODE}:${NONE:-d} 'B=$A' C=$A$$
    Input=${NODE}.in
    Output=${NODE}.log
    ErrorOutput='$NODE.err'
    WorkingDirectory=${NODE}
    ExecStart=sh -c 'cat; echo $A $B $C ${PWD##*/}')");
  EXPECT_EQ(Slurp(home_ / "n1.log"), "typed\nn1:d $A n1:d$ n1\n");
  EXPECT_TRUE(Exists("$NODE.err"));
  EXPECT_TRUE(Exists("n1.events"));
}

TEST_F(Variables, FlagsAndFosterVariablesStayText) {
  options_.environment = {"FOSTER_ENV=A=$X$$"};
  Complete("foster --output '${X}' -- printenv A");
  EXPECT_EQ(Slurp(home_ / "${X}"), "$X$$\n");
  EXPECT_EQ(Complete("foster --env 'A=${X}' -- printenv A").out(), "${X}\n");
}

TEST_F(Variables, UnsetOneStartsNothingAndCheckListsIt) {
  const std::string first =
      "[Job a]\nType=oneshot\nExecStart=touch ran\n[Main]\n";
  for (const std::string line :
       {"ExecStart=echo --pass=$PW", "Environment=A=${PW}", "Output=${PW}",
        "User=${PW}", "ExecStop=echo ${PW}", "ReadyPath=${PW}",
        "ReadyExec=echo ${PW}", "EnvironmentFile=-${PW}"}) {
    const std::string rest =
        line.starts_with("ExecStart") ? "" : "\nExecStart=true";
    EXPECT_THAT(RunFile(absl::StrCat(first, line, rest), 125).err(),
                HasSubstr("conf:5: " + line.substr(0, line.find('=')) +
                          ": the variable PW has no value"));
    EXPECT_THAT(Complete("foster check --config conf").out(),
                HasSubstr("must be set at the start: PW (not set here)\n"));
  }
  EXPECT_THAT(RunFile(first + "ExecStart=$CMD", 125).err(),
              HasSubstr("give no command"));
  EXPECT_FALSE(Exists("ran"));
  options_.environment = {"DIR="};
  EXPECT_THAT(
      RunFile(first + "WorkingDirectory=$DIR\nExecStart=true", 125).err(),
      HasSubstr("its variable is empty"));
}

TEST_F(Variables, JobWhoseStopCouldNotRunIsNotSpawned) {
  Serve();
  EXPECT_THAT(Refusal("spawn a --exec-stop 'echo ${NONE}' -- sleep 600"),
              HasSubstr("--exec-stop: the variable NONE"));
}

TEST_F(Variables, ThatDoubleThemselvesAreRefused) {
  std::string text = "[Main]\nExecStart=true\nEnvironment=A=x\n";
  for (int i = 0; i < 60; ++i) text += "Environment=A=$A$A\n";
  EXPECT_THAT(RunFile(text, 125).err(), HasSubstr("limit of 1 MiB"));
}

TEST_F(Variables, UserSetsItsNames) {
  SKIP_UNLESS(IsRoot(), "it changes its user");
  chmod(home_.path().c_str(), 0755);
  options_.environment = {"USER=stale", "LOGNAME=stale"};
  const std::string show = " -- sh -c 'echo $USER:$LOGNAME'";
  EXPECT_EQ(Complete("foster --user nobody" + show).out(), "nobody:nobody\n");
  EXPECT_EQ(Complete("foster --user root" + show).out(), "root:root\n");
  EXPECT_EQ(Complete("foster --user 54321:54321" + show).out(), ":\n");
  EXPECT_EQ(
      RunFile("[Main]\nUser=${U:-daemon}:${G:-0}\nWorkingDirectory=${HOME}\n"
              "ExecStart=pwd")
          .out(),
      Shell("getent passwd daemon | cut -d: -f6").output);
}

TEST_F(Variables, LadderWithDumpTurnsOnPythonsHandler) {
  const std::string show = " -- printenv PYTHONFAULTHANDLER";
  Complete("foster" + show, 1);
  EXPECT_EQ(Complete("foster --stop-ladder dump,TERM" + show).out(), "1\n");
  options_.environment = {"PYTHONFAULTHANDLER=mine"};
  EXPECT_EQ(Complete("foster --stop-ladder dump,TERM" + show).out(), "mine\n");
}

TEST_F(Variables, FosterBehindAScriptGetsTheBudget) {
  home_.Write("conf", R"([Job db]
    ExecStart=victim count TERM say db await report db
    [Main]
    ExecStart=victim ignore TERM say up pause)");
  Sandbox& outer =
      Launch("foster --stop-within 2s -- sh -c 'exec foster --config conf'");
  ASSERT_TRUE(outer.AwaitOut("up") && outer.AwaitOut("db"));
  outer.Stop();
  EXPECT_EQ(CountOf(outer.out(), "db"), 2);

  const std::string inner = " -- sh -c 'foster check --config conf -- true'";
  home_.Write("conf", "[Init]\nStopWithinSec=9");
  EXPECT_THAT(Complete("foster --stop-within 8 --stop-delay 3" + inner).out(),
              HasSubstr("and KILL at 5s"));
  EXPECT_THAT(Complete("foster --stop-within 20" + inner).out(),
              HasSubstr("and KILL at 9s"));
}

TEST_F(Variables, NoValueAndNoArgumentReachesTheLog) {
  const auto expect_silence = [this](const std::string& command, int code) {
    const std::string log = Complete(command, code).err();
    EXPECT_NE(log, "") << command;
    EXPECT_THAT(log, Not(HasSubstr("hunter"))) << command;
  };
  for (const std::string variable :
       {"FOSTER_ENV=PW=hunter's", "FOSTER_ENV=PW=a hunter",
        "FOSTER_USERS=hunter", "FOSTER_READY_EXEC=a hunter > b",
        "FOSTER_EXEC_STOP=PW=hunter a", "FOSTER_READY_EXEC=false hunter",
        "FOSTER_LINGER=hunter"}) {
    options_.environment = {variable};
    expect_silence("foster --timeout-start 50ms -- sleep 600", 125);
  }
  options_.environment = {"PW=hunter"};
  expect_silence("foster -- 'server --pass hunter'", 127);
  expect_silence("foster -- '/bin/server --pass hunter/2'", 127);
  expect_silence("foster -- PW=hunter server", 127);
  expect_silence("foster --env PATH=/hunter -- server", 127);
  expect_silence("foster '--env PW=hunter' true", 125);
  for (const std::string line :
       {"Output=/no/${PW}", "User=${PW}", "Group=${PW}",
        "WorkingDirectory=${PW}", "EnvironmentFile=${PW}", "--pass=hunter",
        "hunter", "Environment=A=\u201chunter", "Environment=A=\"hunter\",B=1",
        "ExecStop=a 'hunter", "StopInput=hunter\\q"}) {
    home_.Write("conf", "[Main]\nExecStart=true\n" + line);
    expect_silence("foster --config conf", 125);
  }
}

TEST_F(SettingsTest, EachExecStopRunsAndEachReadyExecMustHold) {
  EXPECT_EQ(RunFile(R"([Job a]
    ExecStart=sleep 600
    ReadyExec=sh -c 'echo first >>order'
    ReadyExec=sh -c 'echo second >>order; test $(wc -l <order) = 4'
    ExecStop=echo one
    ExecStop=sh -c 'echo two; kill ${MAINPID}'
    [Main]
    ExecStart=cat order)")
                .out(),
            "first\nsecond\nfirst\nsecond\none\ntwo\n");
  EXPECT_THAT(Complete("foster --ready-exec true --ready-exec false "
                       "--timeout-start 1s -- sleep 600",
                       125)
                  .err(),
              HasSubstr("ReadyExec 'false' "));
}

TEST_F(SettingsTest, DirectoryIsReadInOrderAndALaterFileAmends) {
  mkdir((home_ / "d").c_str(), 0755);
  EXPECT_EQ(Complete("foster --config d -- echo alone").out(), "alone\n");
  home_.Write("d/notes.txt", "not a config");
  EXPECT_THAT(Complete("foster --config d -- true", 125).err(),
              HasSubstr("ends in .conf"));
  home_.Write("d/.hidden.conf", "not a config");
  home_.Write("d/20-more.conf", R"([Job second]
    Type=oneshot
    ExecStart=echo second
    [Job first]
    Environment=B=$A$A
    ExecStart=echo first ${A} ${B}
    [Main]
    ExecStart=echo new main)");
  home_.Write("d/10-base.conf", R"([Main]
    ExecStart=echo old main
    [Job first]
    Type=oneshot
    Environment=A=a
    ExecStart=false)");
  EXPECT_EQ(Complete("foster --config d/").out(),
            "first a aa\nsecond\nnew main\n");
  home_.Write("d/30.conf", "Type=simple");
  EXPECT_THAT(Complete("foster --config d", 125).err(),
              HasSubstr("d/30.conf:1: put [Init]"));
}

TEST_P(EnvironmentFiles, AreReadAtTheStartAndEnvironmentBeatsThem) {
  home_.Write("conf", R"([Job write]
    Type=oneshot
    ExecStart=printf 'export A="a b"\\r\\nB=file\\nLOG=out'
    Output=app.env
    [Main]
    EnvironmentFile=-missing.env
    EnvironmentFile=app.env
    Environment=B=own:$B
    WorkingDirectory=/
    Output=${LOG}
    ExecStart=sh -c 'echo "$A,$B,$0"' ${A})");
  Complete("foster --config conf");
  EXPECT_EQ(Slurp(home_ / "out"), "a b,own:file,a b\n");
}

TEST_P(EnvironmentFiles, ThatCannotBeUsedFailTheStart) {
  home_.Write("app.env", "U=nobody");
  for (const auto& [lines, error] :
       {std::pair("EnvironmentFile=no.env", "'no.env': No such file"),
        std::pair("EnvironmentFile=-/", "Is a directory"),
        std::pair("EnvironmentFile=/dev/urandom", "limit of 1 MiB"),
        std::pair("EnvironmentFile=app.env\nUser=${U}", "variable U has no"),
        std::pair("EnvironmentFile=app.env\nExecStop=a ${V}",
                  "variable V has no")}) {
    home_.Write("conf", absl::StrCat("[Main]\nExecStart=echo ran\n", lines));
    Sandbox& foster = Complete("foster --config conf", 125);
    EXPECT_THAT(foster.err(), HasSubstr(error));
    EXPECT_EQ(foster.out(), "");
  }
}

TEST_P(EnvironmentFiles, ThatBlockDelayNoDeadline) {
  mkfifo((home_ / "app.env").c_str(), 0644);
  home_.Write("conf", "[Main]\nEnvironmentFile=app.env\nExecStart=true");
  Complete("foster --runtime-max 100ms --config conf", 124);
}

TEST_P(EnvironmentFiles, OfRootServeAJobOnlyFromWhereNoJobCouldPutThem) {
  SKIP_UNLESS(IsRoot(), "it changes its user");
  chmod(home_.path().c_str(), 0755);
  const auto run_with = [this](const std::string& file, int code) -> Sandbox& {
    home_.Write("conf",
                "[Main]\nUser=nobody\nExecStart=printenv PW\n"
                "EnvironmentFile=-" +
                    file);
    return Complete("foster --config conf", code);
  };
  home_.Write("root.env", "PW=x", 0600);
  EXPECT_EQ(run_with("root.env", 0).out(), "x\n");

  ASSERT_EQ(Shell("cd " + home_.path() +
                  R"( && mkdir -m 755 app && mkdir -m 777 open &&
      cp -p root.env app/moved && cp -p root.env open/moved &&
      ln -s ../root.env app/link && chown -h nobody app app/link)")
                .status,
            0);
  for (const char* file : {"app/moved", "open/moved", "app/link"})
    EXPECT_THAT(run_with(file, 125).err(), HasSubstr("Permission denied"));
}

TEST_F(Remedies, ForShellSyntaxIsTheLineThatWorks) {
  home_.Write("in", "text\n");
  for (const std::string line :
       {"echo text > out", "echo text>out", "touch a && cp in out",
        "false || cp in out", "cat in | tee out", "tee out <in",
        "true; cp in out", "cp in out;", "cp in out &", "cat in >out &",
        "echo text &>out", R"(printf '%s\n' "text" 1>>out)",
        "cp $(echo in) out", "cp `echo in` out", "A=text sh -c 'echo $A >out'",
        "A=text printenv A >out", "-cp in out && false",
        "echo ${NONE:-text} >out"}) {
    const std::string remedy =
        Remedy("[Main]\nExecStart=" + line, "ExecStart=");
    EXPECT_FALSE(Exists("out")) << line;
    RunFile("[Main]\n" + remedy);
    EXPECT_EQ(Slurp(home_ / "out"), "text\n") << remedy;
    unlink((home_ / "out").c_str());
  }
  const std::string find = "[Main]\nExecStart=find in -exec cat {} ";
  EXPECT_EQ(RunFile(find + Remedy(find + ";", "\\;")).out(), "text\n");
  RunFile("[Main]\n" + Remedy("[Main]\nExecStart=rm -f i*", "ExecStart="));
  EXPECT_FALSE(Exists("in"));
}

TEST_F(Remedies, ForAProcfileRunsAllOfItsLine) {
  for (const std::string line :
       {"rm -f pid && echo 3000", "PORT=3000 printenv PORT",
        "echo '30'${X:-00}"}) {
    EXPECT_EQ(RunFile("[Main]\n" + Remedy("web: " + line, "ExecStart=")).out(),
              "3000\n");
  }
}

TEST_F(Remedies, ForAScriptInAVariableRunsIt) {
  options_.environment = {"CMD=echo 'a  b' && echo c"};
  const std::string remedy = Remedy("[Main]\nExecStart=sh -c ${CMD}", "'eval");
  EXPECT_EQ(RunFile("[Main]\nExecStart=sh -c " +
                    remedy.substr(0, remedy.find(" in place")))
                .out(),
            "a  b\nc\n");
}

TEST_F(Remedies, ForOutputsSendEachStreamWhereItWasMeant) {
  const std::string main = "[Main]\nExecStart=sh -c 'echo o; echo e >&2'\n";
  const std::string key = Remedy(main + "stderr_logfile=log", "ErrorOutput=");
  EXPECT_EQ(RunFile(main + absl::StrReplaceAll(key, {{"PATH", "log"}})).out(),
            "o\n");
  EXPECT_EQ(Slurp(home_ / "log"), "e\n");
  EXPECT_EQ(
      RunFile(main + "Output=" + Remedy(main + "Output=null", "/dev/")).out(),
      "");
  EXPECT_EQ(RunFile(main + "ErrorOutput=" +
                    Remedy(main + "ErrorOutput=stdout", "/dev/"))
                .out(),
            "o\ne\n");
  RunFile(main + "Output=" + Remedy(main + "Output=%(program_name)s", "${"));
  EXPECT_EQ(Slurp(home_ / "main"), "o\ne\n");
}

TEST_F(Remedies, ForExecReloadReachesTheJob) {
  const std::string job =
      "[Job NAME]\nExecStart=victim count HUP say up await report reloaded\n";
  const std::string remedy =
      Remedy(job + "ExecReload=kill -HUP 1", "foster ctl");
  home_.Write("conf", job);
  Sandbox& foster = Serve("--pause --config conf");
  ASSERT_TRUE(foster.AwaitOut("up"));
  EXPECT_EQ(Shell(absl::StrCat("FOSTER_CONTROL=", control(), " " FOSTER_BINARY,
                               remedy.substr(6)))
                .status,
            0);
  EXPECT_TRUE(foster.AwaitOut("reloaded"));
}

TEST_F(Remedies, ForRemainAfterExitKeepsTheStop) {
  const std::string job =
      "[Job a]\nType=oneshot\nExecStart=echo up\nExecStop=echo down\n";
  EXPECT_NE(Remedy(job + "RemainAfterExit=yes", "drop it"), "");
  EXPECT_EQ(RunFile(job + "[Main]\nExecStart=echo main").out(),
            "up\nmain\ndown\n");
}

TEST_F(Remedies, ForAMainJobThatIsNotEssentialLetsTheOthersGoOn) {
  EXPECT_NE(Remedy("[Main]\nExecStart=true\nEssential=no", "(Pause=yes)"), "");
  EXPECT_EQ(RunFile("[Init]\nPause=yes\n[Job "
                    "a]\nType=oneshot\nExecStart=true\nEssential=no\n"
                    "[Job b]\nExecStart=echo b\nEssential=yes")
                .out(),
            "b\n");
}

TEST_F(Remedies, ThatNameAWrapperWork) {
  const auto main_with = [](const std::string& remedy, const char* command) {
    return "[Main]\nExecStart=" +
           absl::StrReplaceAll(remedy, {{"COMMAND", command}});
  };
  options_.environment = {"NAME=x"};
  RunFile(main_with(Remedy("[Main]\nUnsetEnvironment=NAME", "env -u"),
                    "printenv NAME"),
          1);
  RunFile(main_with(
      Remedy("[Job a]\nExecStart=a\nType=oneshot\nRestart=always", "sh -c"),
      "test -e tried || ! touch tried"));
  const std::string holder = Remedy("[Main]\nExecStopPost=a", "sleep");
  EXPECT_EQ(
      RunFile(
          "[Job post]\nExecStop=sh -c 'echo post; kill $MAINPID'\nExecStart=" +
          holder + "\n[Main]\nExecStart=echo main")
          .out(),
      "main\npost\n");
}

}  // namespace
}  // namespace foster
