#include "reaper/spawn/ready_command.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/wait.h>

namespace foster {
namespace {

void ReapAttempt(ReadyCommand& command) {
  waitpid(command.pid(), nullptr, 0);
  command.OnEnded({.code = 127});
}

TEST(ReadyCommand, StillSaysWhyItCannotRunWhileTheNextAttemptBegins) {
  const Origin origin;
  JobSpec spec{.origin = &origin};
  spec.settings.ready_exec = {{.words = {"no-such-check"}}};
  ReadyCommand command(spec);
  ASSERT_TRUE(command.Start(getpid()));
  ReapAttempt(command);
  ASSERT_TRUE(command.Start(getpid()));
  EXPECT_THAT(command.Describe(), testing::HasSubstr("not found"));
  ReapAttempt(command);
}

}  // namespace
}  // namespace foster
