// Input, ErrorOutput and PTYSize, and the credentials that streams are used
// with.
#include <sys/stat.h>

#include "absl/strings/str_cat.h"
#include "reaper/os/files.h"
#include "tests/support/foster_test.h"

namespace foster {
namespace {

IN_EVERY_WAY(Streams);
using StreamGuards = FosterTest;

TEST_P(Streams, InputIsStdinAndErrorOutputIsAppendedApart) {
  home_.Write("in", "hello\n");
  home_.Write("err", "old\n");
  Sandbox& foster = Complete(
      "foster --input in --output out --error-output err -- sh -c 'cat; echo "
      "new >&2'");
  EXPECT_EQ(foster.out() + foster.err(), "");
  EXPECT_EQ(Slurp(home_ / "out"), "hello\n");
  EXPECT_EQ(Slurp(home_ / "err"), "old\nnew\n");
}

TEST_P(Streams, FileThatCannotBeOpenedIsNamedAndNothingRuns) {
  const std::pair<const char*, const char*> cases[] = {
      {"--input missing", "cannot open the input"},
      {"--pty --input missing", "cannot open the input"},
      {"--pty --input /", "Is a directory"},
      {"--error-output no/such", "cannot open the error output"},
  };
  for (const auto& [flags, message] : cases) {
    Sandbox& foster =
        Complete(absl::StrCat("foster ", flags, " -- echo started"), 125);
    EXPECT_THAT(foster.err(), HasSubstr(message));
    EXPECT_EQ(foster.out(), "");
  }
}

TEST_P(Streams, PtyHasItsSizeAndItsInputIsTypedInFull) {
  std::string keys;
  for (int line = 0; line < 5000; ++line) absl::StrAppend(&keys, line, "\n");
  home_.Write("keys", keys + "\x04");
  Sandbox& foster = Complete(
      "foster --pty --pty-size 132x40 --input keys --error-output err -- sh -c "
      "'stty size >&2; cat > got'");
  EXPECT_EQ(Slurp(home_ / "err"), "40 132\n");
  EXPECT_EQ(Slurp(home_ / "got"), keys);
  EXPECT_THAT(foster.out(), testing::StartsWith("0\r\n1\r\n"));
}

TEST_P(Streams, MainJobsPtyCanTakeFostersOwnStdin) {
  EXPECT_THAT(Complete("bash -c 'exec foster --pty --input /dev/stdin -- sed "
                       "s/i/o/\\;q < <(echo ping)'")
                  .out(),
              HasSubstr("pong"));
}

TEST_P(Streams, FifoThatIsTypedMayHaveOneWriterAfterAnother) {
  mkfifo((home_ / "keys").c_str(), 0600);
  Sandbox& foster = Start("--pty --input keys -- sed -u s/i/o/");
  SendRaw(home_ / "keys", "ping\n");
  ASSERT_TRUE(foster.AwaitOut("pong"));
  SendRaw(home_ / "keys", "ding\n");
  ASSERT_TRUE(foster.AwaitOut("dong"));
  SendRaw(home_ / "keys", "\x03");
  EXPECT_EQ(foster.Wait(), 128 + SIGINT);
}

TEST_F(StreamGuards, NoStreamBlocksFosterOrTheJobsClose) {
  Sandbox& foster = Serve();
  mkfifo((home_ / "unopened").c_str(), 0600);
  for (const char* flags :
       {"--input unopened", "--error-output unopened", "--pty --input unopened",
        "--pty --input /dev/zero --output /dev/null"}) {
    SendRaw(control(), absl::StrCat("spawn a ", flags, " -- sleep 600\n"));
    EXPECT_THAT(ListedJobs(), SizeIs(1));
    EXPECT_EQ(Do("close a --wait")["outcome"], "stopped") << flags;
  }
  ExpectCleanStop(foster, 0);
}

TEST_F(StreamGuards, RequestReachesNoFileThatTheJobsUserCouldNot) {
  SKIP_UNLESS(IsRoot(), "changing the user needs root");
  Sandbox& foster = Serve("--pause --user 77:88");
  home_.Write("private", "secret\n", 0600);
  ASSERT_EQ(symlink("../private", (home_ / "ctl.d/link").c_str()), 0);
  for (const char* flags :
       {"--input private", "--pty --input private", "--error-output private",
        "--pty --error-output private", "--attached --input @link",
        "--attached --output @link"}) {
    EXPECT_THAT(Do(absl::StrCat("spawn a --wait ", flags,
                                " -- sh -c 'head -1; echo x >&2'"))["message"]
                    .asString(),
                HasSubstr("Permission denied"))
        << flags;
  }
  EXPECT_THAT(Refusal("spawn a --ready-exec 'cat private' --timeout-start 1s "
                      "-- sleep 600"),
              HasSubstr("Permission denied"));
  ExpectCleanStop(foster, 0);
  EXPECT_EQ(Slurp(home_ / "private"), "secret\n");
  EXPECT_THAT(foster.out() + foster.err(), Not(HasSubstr("secret")));
}

TEST_F(StreamGuards, FifoThatTheJobMayOnlyReadIsTypedToo) {
  SKIP_UNLESS(IsRoot(), "changing the user needs root");
  mkfifo((home_ / "keys").c_str(), 0644);
  Sandbox& foster = Start("--user 77:88 --pty --input keys -- sed -u s/i/o/");
  SendRaw(home_ / "keys", "ping\n");
  ASSERT_TRUE(foster.AwaitOut("pong"));
  SendRaw(home_ / "keys", "ding\n");
  EXPECT_TRUE(foster.AwaitOut("dong"));
}

TEST_F(StreamGuards, PtyOutputIsWrittenAsTheJobSoASetuidBitGoes) {
  SKIP_UNLESS(IsRoot(), "changing the user needs root");
  Serve("--pause --user 77:88");
  const std::string path = home_.Write("out", "");
  ASSERT_EQ(chmod(path.c_str(), 04666), 0);
  Do("spawn a --wait --pty --output out -- echo hello");
  struct stat file {};
  stat(path.c_str(), &file);
  EXPECT_EQ(file.st_mode & 07777, 0666);
  EXPECT_EQ(Slurp(path), "hello\r\n");
}

}  // namespace
}  // namespace foster
