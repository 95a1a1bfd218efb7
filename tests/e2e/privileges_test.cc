// --user, --capabilities and --no-new-privileges.
#include <sys/capability.h>
#include <sys/stat.h>

#include "absl/strings/str_cat.h"
#include "tests/support/foster_test.h"

namespace foster {
namespace {

class Privileges : public BothModes {
 protected:
  void SetUp() override {
    SKIP_UNLESS(IsRoot(), "changing the user needs root");
    BothModes::SetUp();
  }

  // Gives the sandbox these accounts in place of the machine's.
  std::string WithAccounts() {
    home_.Write(
        "passwd",
        "root:x:0:0::/root:/bin/sh\napp:x:1500:1500::/srv/app:/bin/sh\n");
    home_.Write("group", "app:x:1500:\nmedia:x:1600:other,app\n");
    return "sh -c 'mount --bind passwd /etc/passwd; mount --bind group "
           "/etc/group; exec \"$@\"' - ";
  }
};
INSTANTIATE_TEST_SUITE_P(, Privileges,
                         testing::Values(Mode::kPid1, Mode::kSubreaper),
                         testing::PrintToStringParamName());

const std::string kShowCapabilities =
    " -- grep -E '^(Cap|NoNew)' /proc/self/status";

std::string CapabilityLines(const std::string& held,
                            const std::string& bounding, int no_new) {
  return absl::StrCat("CapInh:\t", held, "\nCapPrm:\t", held, "\nCapEff:\t",
                      held, "\nCapBnd:\t", bounding, "\nCapAmb:\t", held,
                      "\nNoNewPrivs:\t", no_new, "\n");
}

TEST_P(Privileges, UserSetsIdsGroupsAndHome) {
  const std::string show = " -- sh -c 'echo $(id -u) $(id -G) $HOME'";
  EXPECT_EQ(Complete(WithAccounts() + "foster --user app" + show).out(),
            "1500 1500 1600 /srv/app\n");
  EXPECT_EQ(Complete(WithAccounts() + "foster --user 1500:media" + show).out(),
            "1500 1600 /srv/app\n");
  EXPECT_EQ(Complete(WithAccounts() + "foster --user 77:88" + show).out(),
            "77 88 /\n");
}

TEST_P(Privileges, UserDoesNothingWhenAlreadyThatUser) {
  EXPECT_EQ(Complete("setpriv --reuid 77 --regid 88 --clear-groups foster "
                     "--user 77 -- id -u")
                .out(),
            "77\n");
  EXPECT_THAT(Complete("setpriv --reuid 77 --regid 88 --clear-groups foster "
                       "--user 0 -- id -u",
                       125)
                  .err(),
              HasSubstr("CAP_SETUID"));
}

TEST_P(Privileges, DroppedUserCanOpenDevStdoutAndNoFileChangesOwner) {
  EXPECT_EQ(
      Complete("foster --user 77:88 -- sh -c 'echo x > /dev/stdout'").out(),
      "x\n");
  Complete("sh -c 'exec foster --user 77:88 -- echo x > file'");
  struct stat file {};
  stat((home_ / "file").c_str(), &file);
  EXPECT_EQ(file.st_uid, 0);
}

TEST_P(Privileges, TerminalIsHandedOverAndGivenBack) {
  options_.terminal = true;
  EXPECT_EQ(Complete("sh -c 'foster --user 77:88 -- sh -c \"echo x > "
                     "/dev/stdout\"; stat -Lc %u /dev/stdin'")
                .out(),
            "x\r\n0\r\n");
}

TEST_P(Privileges, JobsPathsAndExecStopUseItsCredentials) {
  mkdir((home_ / "closed").c_str(), 0700);
  for (const char* flags :
       {"--output forbidden", "--pty --output forbidden", "--workdir closed"}) {
    EXPECT_THAT(
        Complete(absl::StrCat("foster --user 77:88 ", flags, " -- true"), 125)
            .err(),
        HasSubstr("Permission denied"));
  }
  Sandbox& foster = Start(
      "--user 77:88 --exec-stop 'id -u' --stop-ladder exec,TERM -- victim say "
      "up pause");
  ASSERT_TRUE(foster.AwaitOut("up"));
  ExpectCleanStop(foster, 143);
  EXPECT_EQ(foster.out(), "up\n77\n");
}

TEST_P(Privileges, CapabilitiesAreAllThatTheJobKeeps) {
  const std::string bind = "0000000000000400";
  const std::string none = "0000000000000000";
  EXPECT_EQ(Complete("foster --user 77:88 --capabilities net_bind_service" +
                     kShowCapabilities)
                .out(),
            CapabilityLines(bind, bind, 0));
  EXPECT_EQ(Complete("foster --capabilities none --no-new-privileges" +
                     kShowCapabilities)
                .out(),
            CapabilityLines(none, none, 1));
}

TEST_P(Privileges, WithoutSetpcapNoNewPrivilegesStandsIn) {
  EXPECT_EQ(Complete("setpriv --bounding-set -all,+chown,+kill foster "
                     "--capabilities chown" +
                     kShowCapabilities)
                .out(),
            CapabilityLines("0000000000000001", "0000000000000021", 1));
  EXPECT_THAT(Complete("setpriv --bounding-set -net_raw foster --capabilities "
                       "net_raw -- true",
                       125)
                  .err(),
              HasSubstr("lacks CAP_NET_RAW"));
}

TEST_P(Privileges, LockedKeepCapsStopsOnlyAJobThatKeepsSome) {
  const std::string locked =
      "setpriv --securebits +keep_caps_locked foster --user 77:88 ";
  EXPECT_EQ(Complete(locked + "-- id -u").out(), "77\n");
  EXPECT_EQ(Complete(locked + "--capabilities none -- id -u").out(), "77\n");
  EXPECT_THAT(Complete(locked + "--capabilities chown -- true", 125).err(),
              HasSubstr("securebits"));
}

TEST_P(Privileges, FileCapabilitiesThatTheJobMayNotHaveAreNamed) {
  const std::string program = home_.Write("pinger", Slurp("/bin/true"), 0755);
  cap_t raw = cap_from_text("cap_net_raw=ep");
  const int result = cap_set_file(program.c_str(), raw);
  cap_free(raw);
  SKIP_UNLESS(result == 0, "it needs a /tmp with file capabilities");
  Complete("foster --capabilities net_raw -- ./pinger");
  EXPECT_THAT(Complete("foster --capabilities none -- ./pinger", 126).err(),
              HasSubstr("'./pinger': it has file capabilities"));
}

TEST_P(Privileges, JobThatCannotBeSignalledIsNamedAndLeftInBoundedTime) {
  Sandbox& foster = Launch(WithJobOutOfReach(
      home_, "--events fd:3 --timeout-stop 100ms", "victim say up pause"));
  ASSERT_TRUE(foster.AwaitOut("up"));
  EXPECT_EQ(foster.Stop(), 137);
  EXPECT_THAT(foster.err(), HasSubstr("CAP_KILL"));
  const Json::Value end = foster.AwaitEvent("end");
  EXPECT_EQ(end["outcome"], "unreapable");
  EXPECT_EQ(end["empty"], false);
  // The first, at KILL, may be a brief list.
  const std::vector<Json::Value> stuck = foster.Events("stuck");
  ASSERT_THAT(stuck, SizeIs(2));
  EXPECT_THAT(Strings(ProcessNamed(stuck[1], "victim")["causes"]),
              Contains("no-permission"));
}

TEST_P(Privileges, SpawnedJobsGetNoMoreThanTheMainJobHas) {
  Sandbox& foster = Serve(
      "--user 77:88 --capabilities chown,net_raw --no-new-privileges -- sleep "
      "600");
  EXPECT_THAT(Refusal("spawn a --user 0 -- true"), HasSubstr("denied"));
  EXPECT_THAT(Refusal("spawn a --capabilities chown,sys_admin -- true"),
              HasSubstr("denied: the main job does not have CAP_SYS_ADMIN"));
  Do("spawn a --wait -- id -u");
  Do("spawn a --wait --no-new-privileges=no --capabilities chown" +
     kShowCapabilities);
  EXPECT_TRUE(foster.AwaitOut(
      "77\n" + CapabilityLines("0000000000000001", "0000000000000001", 1)));
}

// Docker's root has neither of the two capabilities that would make this easy.
TEST_P(Privileges, JobOfAnotherUserUsesTheFifoAndIsExplained) {
  Sandbox& foster = Launch(
      "setpriv --bounding-set -dac_override,-dac_read_search,-sys_ptrace "
      "foster --control run/ctl --user 77:88 -- "
      "sh -c 'foster ctl spawn a -- sh -c \"sleep 600 | cat\"; "
      "until foster ctl explain a | grep \"pipe held open by sleep\"; do :; "
      "done'");
  EXPECT_EQ(foster.Wait(), 0);
  struct stat fifo {};
  stat((home_ / "run/ctl").c_str(), &fifo);
  EXPECT_EQ(fifo.st_uid, 77);
  EXPECT_EQ(fifo.st_mode, S_IFIFO | 0600);
}

TEST_P(Privileges, RemovedFifoIsNotMadeAgainWhereTheJobCouldNot) {
  mkdir((home_ / "roots").c_str(), 0755);
  Sandbox& foster = Start(
      "--control run/deep/ctl --user 77:88 -- sh -c 'ln -s ../roots run/link; "
      "mv run/deep run/old; "
      "mv run/link run/deep; rm run/old/ctl; exec sleep 600'");
  EXPECT_TRUE(foster.AwaitErr("requests are lost"));
  EXPECT_EQ(rmdir((home_ / "roots").c_str()), 0) << "it is not empty";
}

TEST_P(Privileges, WiderModeLetsAnotherUserAskOnlyWhatIsAllowed) {
  Serve("--pause --control-mode 0666 --control-allow ready");
  const std::string ctl =
      "setpriv --reuid 77 --regid 88 --clear-groups foster ctl --control ctl ";
  EXPECT_EQ(Complete(ctl + "ready").out(), "ready\n");
  EXPECT_THAT(Complete(ctl + "spawn a -- true", 125).err(),
              HasSubstr("denied"));
}

TEST_P(Privileges, UnprivilegedExplainSaysWhatItCannotRead) {
  const std::string text =
      Complete(
          "sh -c 'sleep 600 & until grep -q \"(sleep) S\" /proc/$!/stat; do :; "
          "done; "
          "setpriv --reuid 77 --regid 88 --clear-groups foster explain $!'")
          .out();
  EXPECT_THAT(text, HasSubstr("unreadable"));
  EXPECT_THAT(text, HasSubstr("no-permission"));
}

}  // namespace
}  // namespace foster
