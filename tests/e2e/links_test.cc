// foster is root, its job is not, and the job plants links where foster writes.
#include <sys/stat.h>

#include <filesystem>

#include "tests/support/foster_test.h"

namespace foster {
namespace {

constexpr uid_t kNobody = 65534;
const std::string kRefused = "another user's link";
const std::string kSecret = "only root may read this\n";

class Links : public FosterTest {
 protected:
  void SetUp() override {
    SKIP_UNLESS(IsRoot(), "changing the user needs root");
    FosterTest::SetUp();
    mkdir((home_ / "app").c_str(), 0755);
    ASSERT_EQ(chown((home_ / "app").c_str(), kNobody, kNobody), 0);
    mkdir((home_ / "root").c_str(), 0700);
    home_.Write("root/file", kSecret, 0600);
  }

  void TearDown() override {
    if (IsSkipped()) return;
    EXPECT_EQ(Slurp(home_ / "root/file"), kSecret);
    EXPECT_EQ(Shell("ls -A " + home_ / "root").output, "file\n");
  }

  void Plant(const std::string& name, const std::string& target,
             uid_t owner = kNobody) {
    std::filesystem::remove_all(home_ / name);
    std::filesystem::create_symlink(home_ / target, home_ / name);
    ASSERT_EQ(lchown((home_ / name).c_str(), owner, owner), 0);
  }
};

TEST_F(Links, NoPathLeadsThroughAnotherUsersLink) {
  const std::pair<const char*, int> commands[] = {
      {"--termination-log app/x -- false", 1},
      {"--termination-log app/dir/new -- false", 1},
      {"--events app/x -- true", 125},
      {"--events app/dir/new -- true", 125},
      {"--output app/x -- echo text", 125},
      {"--input app/x -- cat", 125},
      {"--control app/dir/new -- true", 125},
      {"--control app/dir/deeper/new -- true", 125},
      {"ctl --control app/x list", 125},
      {"repeat -n 1 --json app/x -- false", 125},
      {"repeat -n 1 --keep app/dir -- false", 125},
      {"repeat -n 1 --keep app/dir/new -- false", 125}};
  Plant("app/dir", "root");
  for (const char* target : {"root/file", "root/new"}) {
    Plant("app/x", target);
    for (const auto& [command, code] : commands) {
      EXPECT_THAT(Complete(std::string("foster ") + command, code).err(),
                  HasSubstr(kRefused))
          << command;
    }
  }
}

TEST_F(Links, LinkThatIsPlantedWhileFosterRunsIsRefusedToo) {
  EXPECT_THAT(
      Complete("foster --user nobody --termination-log app/why -- sh -c "
               "'ln -s ../root/file app/why; exit 3'",
               3)
          .err(),
      HasSubstr(kRefused));
  EXPECT_THAT(Complete("foster repeat -n 1 --user nobody --json app/json "
                       "--keep app/keep -- sh -c "
                       "'ln -sf ../root/file app/json; mv app/keep app/old; ln "
                       "-s ../root app/keep; false'",
                       125)
                  .err(),
              HasSubstr(kRefused));
}

TEST_F(Links, HardLinkIsRefusedOnlyWhereAnotherUserCouldHaveMadeIt) {
  std::filesystem::create_hard_link(home_ / "root/file", home_ / "app/why");
  EXPECT_THAT(Complete("foster --termination-log app/why -- false", 1).err(),
              HasSubstr(kRefused));
  mkdir((home_ / "own").c_str(), 0755);
  std::filesystem::create_hard_link(home_.Write("own/a", ""), home_ / "own/b");
  Complete("foster --termination-log own/b -- false", 1);
  EXPECT_THAT(Slurp(home_ / "own/a"), HasSubstr("status 1"));
}

TEST_F(Links, LinksOfRootAndOfFostersOwnUserAreFollowed) {
  Plant("app/roots", "app/a", 0);
  Plant("app/own", "app/b");
  Complete(
      "setpriv --reuid 65534 foster --termination-log app/roots --events "
      "app/own -- false",
      1);
  EXPECT_THAT(Slurp(home_ / "app/a"), HasSubstr("status 1"));
  EXPECT_THAT(Slurp(home_ / "app/b"), HasSubstr("\"exit\""));
  Plant("app/loop", "app/loop", 0);
  Complete("foster --events app/loop -- true", 125);
}

TEST_F(Links, RootsLinkThatTheJobCouldHaveMovedLeadsToNoPrivateFile) {
  Plant("app/why", "root/file", 0);
  EXPECT_THAT(Complete("foster --termination-log app/why -- false", 1).err(),
              HasSubstr(kRefused));
  Plant("app/why", "public", 0);
  home_.Write("public", "");
  Complete("foster --termination-log app/why -- false", 1);
  EXPECT_THAT(Slurp(home_ / "public"), HasSubstr("status 1"));
}

TEST_F(Links, SystemsLinksWorkWhereAUserNamespaceShowsThemAsNobodys) {
  mkdir((home_ / "etc").c_str(), 0755);
  Plant("etc/log", "app/log", 0);
  const std::string rootless =
      "setpriv --reuid 65534 --regid 65534 --clear-groups unshare -rpf "
      "--mount-proc foster ";
  for (const char* path :
       {"/dev/stderr", "/proc/1/fd/2", "/proc/self/fd/2", "etc/log"}) {
    std::filesystem::remove(home_ / "app/log");
    ASSERT_EQ(chown(home_.Write("app/log", "").c_str(), kNobody, kNobody), 0);
    Complete("sh -c 'exec " + rootless + "--termination-log " + path +
                 " -- false 2>> app/log'",
             1);
    EXPECT_THAT(Slurp(home_ / "app/log"), HasSubstr("status 1")) << path;
  }
  // Where anybody can make a link, a nobody may be anybody.
  mkdir((home_ / "tmp").c_str(), 0777);
  chmod((home_ / "tmp").c_str(), 0777);
  Plant("tmp/log", "app/log", 1234);
  EXPECT_THAT(
      Complete(rootless + "--termination-log tmp/log -- false", 1).err(),
      HasSubstr(kRefused));
}

TEST_F(Links, FileThatFostersUmaskMadePrivateOpensAtEveryStart) {
  mkdir((home_ / "volume").c_str(), 0755);
  Plant("app/log", "volume", 0);
  Plant("app/why", "volume/why", 0);
  for (int start = 0; start < 2; ++start) {
    Complete(
        "sh -c 'umask 077; exec foster --events app/log/events "
        "--termination-log app/why -- false'",
        1);
  }
  EXPECT_EQ(CountOf(Slurp(home_ / "volume/events"), "\"exit\""), 2);
  EXPECT_THAT(Slurp(home_ / "volume/why"), HasSubstr("status 1"));
}

// There, the host's root and the namespace's own nobody have the same number.
TEST_F(Links, UserNamespaceOf65536IdsFollowsOutsidersButNotItsOwnNobody) {
  home_.Write("inside", R"sh(#!/bin/sh -e
    unshare -U sleep 600 & holder=$!
    trap 'kill $holder' EXIT
    until grep -q '(sleep)' /proc/$holder/stat; do sleep 0.01; done
    for map in uid_map gid_map; do echo 0 100000 65536 >/proc/$holder/$map; done
    nsenter -t $holder -U "$@")sh",
              0755);
  home_.Write("public", "text");
  constexpr uid_t kTheirNobody = 100000 + kNobody;
  for (const auto& [name, owner] : {std::pair<std::string, uid_t>("outside", 0),
                                    {"nobodys", kTheirNobody}}) {
    mkdir((home_ / name).c_str(), 0755);
    ASSERT_EQ(chown((home_ / name).c_str(), owner, owner), 0);
    Plant(name + "/in", "public", owner);
  }
  for (const std::string user : {"", "--user 7:7 "}) {
    EXPECT_EQ(
        Complete("./inside foster " + user + "--input outside/in -- cat").out(),
        "text");
  }
  for (const std::string limit : {"", "setpriv --bounding-set -fowner "}) {
    EXPECT_THAT(
        Complete("./inside " + limit + "foster --input nobodys/in -- cat", 125)
            .err(),
        HasSubstr(kRefused));
  }
}

TEST_F(Links, TextOfOneFileIsNeverCopiedToAnother) {
  home_.Write("app/why", kSecret, 0600);
  Sandbox& foster = Start(
      "--user nobody --termination-log app/why -- sh -c 'trap \"\" TERM; echo "
      "up; "
      "until test -e app/go; do sleep 0.1; done; rm app/why; : > app/why'");
  ASSERT_TRUE(foster.AwaitOut("up"));
  foster.Signal(SIGTERM);
  foster.AwaitEvent("stuck");
  home_.Write("app/go", "");
  EXPECT_EQ(foster.Wait(), 0);
  EXPECT_EQ(Slurp(home_ / "app/why"), "");
}

TEST_F(Links, ClientWritesToNothingThatHasTakenTheFifosPlace) {
  for (const char* swap : {"ln -sf ../../root/file", "mv app/roots"}) {
    std::filesystem::remove_all(home_ / "app/run");
    home_.Write("app/roots", kSecret, 0600);
    home_.Write("script", std::string(R"(
      foster --pause --user nobody --control app/run/c & init=$!
      foster ctl --control app/run/c --retry 9s run -- sh -c ')") +
                              swap + R"( app/run/c
        : > app/run/swapped; until test -e app/run/go; do sleep 0.05; done' </dev/null &
      until test -e app/run/swapped; do sleep 0.05; done
      kill -WINCH $!
      until grep -q '^ShdPnd:.0*$' /proc/$!/status; do sleep 0.05; done
      : > app/run/go; wait $!; cat app/run/c; kill $init; wait $init
    )");
    EXPECT_EQ(Complete("bash script").out(), kSecret) << swap;
  }
}

}  // namespace
}  // namespace foster
