// The early message of a slow stop, and how it is taken back.
#include "init/supervisor/termination_log.h"

#include <gmock/gmock.h>

#include <filesystem>

#include "tests/support/host.h"

namespace foster {
namespace {

class TerminationLogs : public testing::Test {
 protected:
  TempDirectory home_;
  const std::string path_ = home_ / "why";
};

TEST_F(TerminationLogs, FileThatFosterMadeGoesAwayAfterAGoodEnd) {
  TerminationLog log(path_);
  log.Write("slow\n");
  EXPECT_EQ(Slurp(path_), "slow\n");
  log.Close("");
  EXPECT_FALSE(std::filesystem::exists(path_));
}

TEST_F(TerminationLogs, FileThatTheJobRemovedStaysAway) {
  home_.Write("why", "old\n");
  TerminationLog log(path_);
  log.Write("slow\n");
  std::filesystem::remove(path_);
  log.Close("");
  EXPECT_FALSE(std::filesystem::exists(path_));
}

TEST_F(TerminationLogs, FileTooLargeToPutBackGetsOnlyTheLastReason) {
  home_.Write("why", std::string(2 << 20, 'x'));
  TerminationLog log(path_);
  log.Write("slow\n");
  EXPECT_EQ(std::filesystem::file_size(path_), 2 << 20);
  log.Close("bad\n");
  EXPECT_EQ(Slurp(path_), "bad\n");
}

TEST_F(TerminationLogs, ReasonIsNotCutInsideACharacter) {
  TerminationLog(path_).Close(std::string(4095, 'x') + "é");
  EXPECT_EQ(Slurp(path_), std::string(4095, 'x'));
}

}  // namespace
}  // namespace foster
