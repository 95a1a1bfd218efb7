// What a job starts with, and what foster says if it cannot start.
#include <sys/stat.h>

#include "absl/strings/str_cat.h"
#include "reaper/os/files.h"
#include "reaper/os/signal_inbox.h"
#include "reaper/proc/proc_fs.h"
#include "tests/support/foster_test.h"

namespace foster {
namespace {

IN_BOTH_MODES(JobStart);
using StartOfAJob = FosterTest;

TEST_P(JobStart, ExitsWithTheCommandsStatusAndSaysNothing) {
  EXPECT_EQ(Complete("foster -- sh -c 'exit 42'", 42).err(), "");
  EXPECT_EQ(Complete("foster -- victim raise USR1", 138).err(), "");
}

TEST_P(JobStart, OptionsEndAtTheFirstOtherWord) {
  EXPECT_EQ(Complete("foster echo -v x").out(), "-v x\n");
  home_.Write("bin/check", "#!/bin/sh\necho mine\n", 0755);
  EXPECT_EQ(Complete("foster -- check").out(), "mine\n");
}

TEST_P(JobStart, IgnoredSigchldDoesNotLoseTheStatus) {
  options_.before_exec = [] { signal(SIGCHLD, SIG_IGN); };
  Complete("foster -- sh -c 'exit 3'", 3);
}

TEST_P(JobStart, ChildStartsWithACleanSignalState) {
  options_.before_exec = [] {
    signal(SIGINT, SIG_IGN);
    signal(SIGRTMAX, SIG_IGN);
    SetSignalMask(SignalSet().Add(SIGTERM).Add(33));
  };
  EXPECT_EQ(
      Complete("foster -- grep -E '^Sig(Blk|Ign)' /proc/self/status").out(),
      "SigBlk:\t0000000000000000\nSigIgn:\t0000000000000000\n");
}

TEST_P(JobStart, MainJobInheritsDescriptorsThatFosterThenCloses) {
  for (const char* flags : {"", "--control ctl"}) {
    Sandbox& foster = Launch(absl::StrCat(
        "sh -c 'LISTEN_PID=$$ exec foster --events fd:8 ", flags,
        " -- sh -c \"[ \\$LISTEN_PID = \\$\\$ ] && ls /proc/\\$\\$/fd; echo "
        "up; exec sleep 600\" 7>held 8>events'"));
    ASSERT_TRUE(foster.AwaitOut("up"));
    EXPECT_EQ(foster.out(), "0\n1\n2\n7\nup\n");
    for (const SeenProcess& process : foster.Processes()) {
      if (process.comm.find("foster") != 0) continue;
      EXPECT_TRUE(Eventually([&] {
        return ReadLink(ProcPath(process.pid, "cwd")) == "/" &&
               ReadLink(ProcPath(process.pid, "fd/7")) != home_ / "held";
      }));
    }
    ExpectCleanStop(foster, 143);
  }
}

TEST_P(JobStart, ClosedStdioBecomesNull) {
  Complete(
      "sh -c 'exec foster -- sh -c \"a=\\$(readlink /proc/\\$\\$/fd/[012]); "
      "echo \\$a > seen\" <&- >&- 2>&-'");
  EXPECT_EQ(Slurp(home_ / "seen"), "/dev/null /dev/null /dev/null\n");
}

TEST_P(JobStart, SettingsLeaveTheEnvironmentAndOtherNamesStay) {
  options_.environment = {"FOSTER_LINGER=1s", "FOSTER_ENV=A=1 \"B=2 3\"",
                          "FOSTER_VERSION=7"};
  const std::string seen = Complete("foster -- env").out();
  EXPECT_THAT(seen,
              HasSubstr("FOSTER_VERSION=7\nFOSTER_JOB=main\nA=1\nB=2 3\n"));
  EXPECT_EQ(CountOf(seen, "FOSTER_"), 2);
}

TEST_P(JobStart, OutputAndWorkdirAreRelativeToTheStart) {
  home_.Write("log", "old\n");
  Complete("foster --workdir bin --output log -- sh -c 'pwd; echo oops >&2'");
  EXPECT_EQ(Slurp(home_ / "log"), "old\n" + home_ / "bin\noops\n");
}

TEST_F(StartOfAJob, EachKindOfFileThatCannotRunIsNamed) {
  const std::string program = Slurp("/bin/true");
  const auto for_machine = [&program](char machine) {
    return program.substr(0, 16) + std::string{0, 0, machine, 0} +
           program.substr(20);
  };
  home_.Write("short", program.substr(0, 20), 0755);
  home_.Write("damaged", for_machine(program[18]), 0755);
  home_.Write("arm32", for_machine(40), 0755);
  home_.Write("unknown", for_machine(99), 0755);
  home_.Write("data", std::string("a\0b", 3), 0755);
  home_.Write("here", "true\n", 0755);
  home_.Write("plain", "true\n");
  mkfifo((home_ / "fifo").c_str(), 0755);
  ASSERT_EQ(symlink("gone", (home_ / "link").c_str()), 0);
  for (const auto& [command, cause] :
       std::initializer_list<std::pair<const char*, const char*>>{
           {"-- ./short", "cut short"},
           {"-- ./damaged", "damaged"},
           {"-- ./arm32", "wrong architecture"},
           {"-- ./unknown", "wrong architecture"},
           {"-- ./data", "not a Linux program"},
           {"-- ./fifo", "not a regular file"},
           {"-- ./link", "a link to 'gone'"},
           {"-- ./here/x", "no such file"},
           {"-- here", "write ./here"},
           {"--env PATH=:/bin -- plain", "no execute bit"},
           {"-- sh -c 'mkdir m; mount -t tmpfs -o noexec tmpfs m; cp here m; "
            "foster -- m/here'",
            "noexec"},
           {"--user 0:no-such-group -- true", "no-such-group"},
           {"--termination-log /dev/full -- false", "No space left"}}) {
    Sandbox& foster = Launch(absl::StrCat("foster ", command));
    EXPECT_NE(foster.Wait(), 0) << command;
    EXPECT_THAT(foster.err(), HasSubstr(cause)) << command;
  }
}

TEST_F(StartOfAJob, ReadyPathMayBeASocketWithTooLongAnAddress) {
  const std::string deep(120, 'd');
  Complete(absl::StrCat(
      "sh -c 'mkdir ", deep,
      "; exec foster --control ctl -- foster ctl spawn s --workdir ", deep,
      " --ready-path ", deep,
      "/s --timeout-start 9s -- victim listen s pause'"));
}

TEST_F(StartOfAJob, JobsOfTheFileMustFitTheReplyToList) {
  std::string word;
  while (word.size() < 800'000) word += "\\x01";
  home_.Write("conf", "[Job big]\nExecStart=true " + word + "\n");
  EXPECT_THAT(Complete("foster --config conf --control ctl -- true", 125).err(),
              HasSubstr("reply to list"));
}

TEST_F(StartOfAJob, AnotherJobsReadinessDoesNotLetTheNextOneStart) {
  home_.Write("conf", "[Job db]\nReadyPath=never\nExecStart=sleep 600\n");
  Sandbox& foster = Start("--config conf --control ctl -- sleep 600");
  foster.AwaitEvent("start", "db");
  ReplyFifo spawned(control());
  spawned.Send("spawn other --wait -- true");
  ASSERT_EQ(spawned.Await(foster)["ok"], true);
  foster.Stop();
  EXPECT_THAT(foster.Events("start"), SizeIs(2));
}

}  // namespace
}  // namespace foster
