// What foster says of its own binary, and how it copies that.
#include "reaper/os/files.h"
#include "tests/support/foster_test.h"

namespace foster {
namespace {

using OwnBinary = FosterTest;

TEST_F(OwnBinary, VersionIsTheSameInTheNoteAndInTheImagesLabels) {
  const std::string line = Complete("foster --version").out();
  const std::string version = line.substr(7, line.size() - 8);
  EXPECT_THAT(Slurp(FosterBinary())
                  .find(R"({"name":"foster","version":")" + version + "\""),
              testing::Ne(std::string::npos));
  for (const char* file : {"Dockerfile", "docker/Dockerfile"})
    EXPECT_THAT(SlurpSource(file), HasSubstr("image.version=" + version + " "));
  EXPECT_THAT(Complete("foster --version -v").out(),
              testing::StartsWith(line + "abseil 2"));
}

TEST_F(OwnBinary, CopyRunsForEveryUserAndCanReplaceOneThatIsRunning) {
  EXPECT_EQ(
      Complete("sh -c 'umask 077; mkdir to; foster --copy-to to; "
               "to/foster -- foster --copy-to to/foster; "
               "cmp to/foster bin/foster; stat -c %a to/foster; ls -A to'")
          .out(),
      "755\nfoster\n");
}

TEST_F(OwnBinary, CopyThatCannotBeMadeLeavesAllAsItWas) {
  Complete(
      "sh -c 'mkdir to; cd to; echo old >file; ln -s file link; mkfifo fifo'");
  for (const char* rest : {"to/link", "to/fifo", "missing/", "''",
                           "to/file -- true", "to/file --pty"}) {
    EXPECT_THAT(Complete(absl::StrCat("foster --copy-to ", rest), 125).err(),
                HasSubstr("--copy-to"));
  }
  Complete("sh -c 'ulimit -f 8; exec foster --copy-to to/file'", 125);
  EXPECT_EQ(Slurp(home_ / "to/file"), "old\n");
  EXPECT_THAT(ListDirectory(Open(home_ / "to", O_RDONLY)), SizeIs(3));
}

}  // namespace
}  // namespace foster
