// Users that a variable names, or that an earlier job makes or changes.
#include <fcntl.h>
#include <sys/inotify.h>
#include <sys/stat.h>

#include "reaper/os/files.h"
#include "tests/support/foster_test.h"

namespace foster {
namespace {

class JobUsers : public BothModes {
 protected:
  void SetUp() override {
    SKIP_UNLESS(IsRoot(), "it changes its user");
    chmod(home_.path().c_str(), 0777);
    home_.Write("passwd", "root:x:0:0::/:\nabc:x:911:911::/:\n");
    home_.Write("group", "root:x:0:\nabc:x:911:\nssl-cert:x:9:abc\n");
    home_.Write("with-users", R"(#!/bin/sh -e
      mount --bind passwd /etc/passwd
      mount --bind group /etc/group
      exec "$@")",
                0755);
  }

  // A file whose first job writes `line` as the whole of /etc/passwd.
  void WriteConfig(const std::string& line, const std::string& rest) {
    home_.Write("conf", "[Job users]\nType=oneshot\nExecStart=sh -c 'echo " +
                            line + " >/etc/passwd'\n" + rest);
  }

  Sandbox& Run(const std::string& command, int code = 0) {
    return Complete("./with-users " + command, code);
  }
};
INSTANTIATE_TEST_SUITE_P(, JobUsers,
                         testing::Values(Mode::kPid1, Mode::kSubreaper),
                         testing::PrintToStringParamName());

TEST_P(JobUsers, UserThatAOneshotRenumbersRunsWithTheNewNumber) {
  WriteConfig("abc:x:1000:1001::/:",
              "[Job id]\nType=oneshot\nUser=abc\nExecStart=id -u\n"
              "[Main]\nUser=abc\nExecStart=id -g\n");
  EXPECT_EQ(Run("foster --config conf").out(), "1000\n1001\n");
}

TEST_P(JobUsers, FifoGoesToTheUserThatAOneshotRenumbers) {
  WriteConfig("abc:x:1000:1001::/:",
              "[Main]\nUser=abc\nExecStart=foster ctl run -- id -u\n");
  // A container that restarts has its FIFO from before, and its old accounts.
  for (int start = 0; start < 2; ++start) {
    home_.Write("passwd", "abc:x:911:911::/:\n");
    Sandbox& foster = Run("foster --config conf --control run/ctl");
    EXPECT_EQ(foster.out(), "1000\n");
    EXPECT_EQ(foster.err(), "");
  }
}

// A client that got through to the old FIFO would never be answered.
TEST_P(JobUsers, FifoOfAnEarlierUserIsReplacedWithoutBeingRead) {
  WriteConfig("abc:x:1000:1001::/:", "[Main]\nUser=abc\nExecStart=true\n");
  ASSERT_EQ(mkfifo(control().c_str(), 0600), 0);
  ASSERT_EQ(chown(control().c_str(), 1000, 1001), 0);
  const Fd closes(inotify_init1(IN_CLOEXEC | IN_NONBLOCK));
  ASSERT_GE(inotify_add_watch(closes.get(), control().c_str(), IN_CLOSE_WRITE),
            0);
  Run("foster --config conf --control ctl");
  inotify_event first{};
  ASSERT_GT(read(closes.get(), &first, sizeof first), 0);
  EXPECT_EQ(first.mask, IN_IGNORED) << "only its removal may show";
}

TEST_P(JobUsers, FifoOfAnotherUserStaysOnlyWhileAFosterServesIt) {
  WriteConfig("abc:x:1000:1001::/:", "[Main]\nUser=abc\nExecStart=true\n");
  Sandbox& other = Serve("--user 1000:1001 --pause");
  EXPECT_THAT(Run("foster --config conf --control ctl", 125).err(),
              HasSubstr("another foster serves it"));
  Do("list");
  other.Stop();
  const Fd mere_reader = Open(control(), O_RDONLY | O_NONBLOCK);
  ASSERT_TRUE(mere_reader);
  Run("foster --config conf --control ctl");
}

TEST_P(JobUsers, UserThatAOneshotMakesIsAwaitedButNeverReplacedByRoot) {
  const std::string main = "[Main]\nUser=${WHO}\nExecStart=id -u\n";
  WriteConfig("new:x:1234:1::/:", main);
  EXPECT_THAT(Run("env WHO=new foster check --config conf").out(),
              HasSubstr("job main: its user or group does not exist yet"));
  EXPECT_EQ(Run("env WHO=new foster --config conf").out(), "1234\n");
  Sandbox& unmade = Run("env WHO=other foster --config conf", 125);
  EXPECT_EQ(unmade.out(), "");
  EXPECT_THAT(unmade.err(),
              HasSubstr("conf:5: User: its variables name no user"));
  EXPECT_THAT(Run("foster --config conf", 125).err(),
              HasSubstr("the variable WHO has no value"));
}

TEST_P(JobUsers, SpawnIsRefusedUntilTheMainJobsUserExistsAndThenHasIt) {
  home_.Write("users", R"(#!/bin/sh
    foster ctl spawn early --wait -- id -u
    echo new:x:1234:1::/: >/etc/passwd)",
              0755);
  home_.Write("conf", "[Job users]\nType=oneshot\nExecStart=./users\n");
  for (const std::string main : {"-- sleep 600", "--pause"}) {
    home_.Write("passwd", "");
    Sandbox& foster = Launch(
        "./with-users foster --config conf --control ctl --user new " + main);
    Adopt(foster);
    EXPECT_TRUE(foster.AwaitErr("who does not exist yet"));
    Do("spawn late --wait -- id -u");
    foster.Stop();
    EXPECT_EQ(foster.out(), "1234\n");
  }
}

TEST_P(JobUsers, JobThatIsSpawnedDuringTheStartHasTheNewNumberToo) {
  WriteConfig("abc:x:1000:1001::/:",
              "[Job asks]\nType=oneshot\n"
              "ExecStart=foster ctl spawn id --wait -- id -u\n");
  Sandbox& foster =
      Run("foster --config conf --control ctl --user abc -- true");
  EXPECT_THAT(foster.out(), testing::StartsWith("1000\n"));
}

TEST_P(JobUsers, SpawnIsRefusedOnceAOneshotHasRemovedThatUser) {
  WriteConfig("other:x:911:911::/:", "");
  Sandbox& foster = Launch(
      "./with-users foster --config conf --control ctl --user abc --pause");
  Adopt(foster);
  EXPECT_TRUE(foster.AwaitErr("there is no user 'abc'"));
  EXPECT_THAT(Refusal("spawn a -- true"), HasSubstr("does not exist"));
}

// OpenShift's recipe for images makes /etc/passwd writable for a job's group.
TEST_P(JobUsers, JobCannotChooseTheUserOfItsNextRunOrOfALaterJob) {
  chmod((home_ / "passwd").c_str(), 0666);
  const std::string rewrites =
      "User=abc\nExecStart=sh -c 'id -u; echo abc:x:0:0::/: >/etc/passwd";
  home_.Write("conf",
              "[Job once]\nType=oneshot\n" + rewrites +
                  "'\n[Job w]\nReadyPath=up\n" + rewrites +
                  "; echo >up; exec sleep 600'\n[Main]\nUser=abc\nExecStart=sh "
                  "-c 'foster ctl restart w >/dev/null; id -u; foster ctl run "
                  "-- id -u'\n");
  EXPECT_EQ(Run("foster --config conf --control ctl").out(),
            "911\n911\n911\n911\n911\n");
}

TEST_P(JobUsers, JobCannotChooseALaterUserByWayOfAOneshotOfRoot) {
  const std::string rest =
      "[Job once]\nType=oneshot\nExecStart=./renumber\n"
      "[Main]\nUser=abc\nExecStart=id -u\n";
  home_.Write("renumber", "#!/bin/sh\necho abc:x:7:7::/: >/etc/passwd", 0755);
  home_.Write("conf", "[Job db]\nUser=abc\nExecStart=sleep 600\n" + rest);
  EXPECT_EQ(Run("foster --config conf").out(), "7\n");

  chmod((home_ / "passwd").c_str(), 0666);
  home_.Write("renumber", "#!/bin/sh\n", 0755);
  home_.Write("conf",
              "[Job db]\nUser=abc\nReadyPath=up\nExecStart=sh -c 'echo "
              "abc:x:0:0::/: >/etc/passwd; echo >up; exec sleep 600'\n" +
                  rest);
  Sandbox& foster = Run("foster --config conf");
  EXPECT_EQ(foster.out(), "7\n");
  EXPECT_THAT(foster.err(), HasSubstr("job main keeps the user"));
}

TEST_P(JobUsers, JobThatIsNotRootCannotSupplyAUserThatWasMissing) {
  home_.Write("conf",
              "[Job once]\nType=oneshot\nUser=abc\n"
              "ExecStart=sh -c 'echo new:x:0:0::/: >/etc/passwd'\n");
  for (const std::string main : {"-- id -u", "--pause"}) {
    home_.Write("passwd", "abc:x:911:911::/:\n", 0666);
    Sandbox& foster = Launch(
        "./with-users foster --config conf --control ctl --user new " + main);
    EXPECT_TRUE(foster.AwaitErr("no job but root's can write /etc/passwd"));
    if (main == "--pause") {
      Adopt(foster);
      EXPECT_THAT(Refusal("spawn a -- true"), HasSubstr("does not exist"));
      foster.Stop();
    } else {
      EXPECT_EQ(foster.Wait(), 125);
    }
    EXPECT_EQ(foster.out(), "");
  }
}

// The FIFO and spawned jobs could not have a user that comes this late.
TEST_P(JobUsers, UserThatNoOneshotMadeIsRefused) {
  WriteConfig("abc:x:911:911::/:",
              "[Job late]\nReadyPath=up\nExecStart=sh -c 'echo new:x:7:7::/: "
              ">/etc/passwd; echo >up; exec sleep 600'\n");
  Sandbox& foster = Run("foster --config conf --user new -- id -u", 125);
  EXPECT_EQ(foster.out(), "");
  EXPECT_THAT(foster.err(), HasSubstr("only a oneshot may make it"));
}

TEST_P(JobUsers, FifoIsFostersOwnUntilTheOneshotsAreDone) {
  const std::string owners = "ExecStart=stat -c %u run/ctl run/ctl.d\n";
  for (const std::string uid : {"1000", "0", "1001"}) {
    home_.Write("passwd", "abc:x:911:911::/:\n");
    WriteConfig("abc:x:" + uid + ":0::/:",
                absl::StrCat("[Job early]\nType=oneshot\n", owners,
                             "[Main]\nUser=abc\n", owners));
    EXPECT_EQ(Run("foster --config conf --control run/ctl").out(),
              absl::StrCat("0\n0\n", uid, "\n", uid, "\n"));
  }
}

TEST_P(JobUsers, FifoIsHandedOverWhileAOneshotKeepsRunning) {
  WriteConfig(
      "abc:x:7:7::/:",
      "ExecStop=true\n[Main]\nUser=abc\nExecStart=foster ctl run -- id -u\n");
  EXPECT_EQ(Run("foster --config conf --control ctl").out(), "7\n");
}

TEST_P(JobUsers, ClientsFifosAreRefusedWhileTheJobCouldNotOpenThem) {
  home_.Write("conf",
              "[Job early]\nType=oneshot\nExecStart=foster ctl run -- true\n");
  EXPECT_THAT(
      Run("foster --config conf --control ctl --user abc -- true", 125).err(),
      HasSubstr("until the oneshots are done"));
}

// A restarted container has the image's accounts, and the volume as it was.
TEST_P(JobUsers, FilesOfAnEarlierStartStopNoLaterOneWithFewCapabilities) {
  chmod(home_.path().c_str(), 01777);
  for (const std::string path : {"ctl", "run/ctl"}) {
    for (const std::string uid : {"1000", "1000", "1001"}) {
      home_.Write("passwd", "abc:x:911:911::/:\n");
      WriteConfig("abc:x:" + uid + ":1::/:",
                  "[Main]\nUser=abc\nExecStart=sh -c ': "
                  ">$FOSTER_CONTROL.d/$(id -u); foster ctl run -- id -u'\n");
      EXPECT_EQ(Run("setpriv --bounding-set -all,+chown,+setuid,+setgid,+kill "
                    "foster --config conf --control " +
                    path)
                    .out(),
                uid + "\n");
    }
  }
}

TEST_P(JobUsers, FifoOfAnEarlierUserIsReplacedEvenWithNoOneshot) {
  Run("foster --control ctl --user 1000:1 -- true");
  const Fd held = Open(control(), O_RDWR);
  const struct stat before = FactsOf(held);
  Run("foster --control ctl --user 1001:1 -- foster ctl list");
  EXPECT_FALSE(IsSameFile(before, FactsOf(Open(control(), O_PATH))));
}

TEST_P(JobUsers, FifoComesBackAfterARenumberingAndWhereOnlyFosterCanWrite) {
  WriteConfig("abc:x:1000:1::/:",
              "[Job clears]\nType=oneshot\nExecStart=rm -r roots/run\n"
              "[Main]\nUser=abc\nExecStart=sh -c 'foster ctl list && exec "
              "sleep 600'\n");
  mkdir((home_ / "roots").c_str(), 0755);
  Sandbox& foster =
      Launch("./with-users foster --config conf --control roots/run/ctl");
  ASSERT_TRUE(foster.AwaitOut("COMMAND"));
  Complete("rm -r roots/run");
  Complete(
      "setpriv --reuid 1000 foster ctl --control roots/run/ctl --retry 20s "
      "list");
}

TEST_P(JobUsers, DirectoryThatTheJobMovesIntoPlaceIsNotGivenToIt) {
  for (const uid_t user : {0, 1234}) {
    Complete(
        "sh -c 'rm -rf app; mkdir -p app/private; : >app/private/key; chown "
        "911 app'");
    ASSERT_EQ(chown((home_ / "app/private").c_str(), user, user), 0);
    Sandbox& foster = Launch(
        "./with-users foster --control app/ctl --user abc -- sh -c "
        "'mv app/ctl.d app/old; mv app/private app/ctl.d; rm app/ctl; exec "
        "sleep 600'");
    EXPECT_TRUE(foster.AwaitErr("was removed"));
    EXPECT_EQ(FactsOf(Open(home_ / "app/ctl.d", O_PATH)).st_uid, user);
    foster.Stop();
  }
}

TEST_P(JobUsers, GroupThatCostsTheOtherGroupsIsAWarning) {
  const std::pair<std::string, bool> cases[] = {
      {"User=abc\nGroup=abc", true},
      {"User=abc\nGroup=ssl-cert", false},
      {"User=abc:abc", false},
      {"User=abc", false}};
  for (const auto& [keys, warns] : cases) {
    home_.Write("conf", "[Main]\nExecStart=true\n" + keys);
    EXPECT_EQ(CountOf(Run("foster check --config conf").err(),
                      "conf:4: Group: the user loses its other groups"),
              warns)
        << keys;
  }
}

}  // namespace
}  // namespace foster
