// An explanation stays short, and KILL comes, however large the job.
#include "absl/strings/str_cat.h"
#include "tests/support/foster_test.h"

namespace foster {
namespace {

class Crowds : public FosterTest,
               public testing::WithParamInterface<const char*> {};

TEST_P(Crowds, AreExplainedInAFewLinesAndKilled) {
  options_.private_network = true;
  Sandbox& foster = Start(
      absl::StrCat("--timeout-stop 300ms -- sh -c 'python3 " SOURCE_DIRECTORY
                   "/tests/fixtures/crowd.py ",
                   GetParam(),
                   " > up & until test -s up; do sleep 0.1; done; "
                   "foster explain $!; echo explained; wait'"));
  foster.set_patience(absl::Minutes(2));
  ASSERT_TRUE(foster.AwaitOut("explained"));
  foster.Stop();
  EXPECT_THAT(foster.Processes(), IsEmpty());
  EXPECT_EQ(foster.AwaitEvent("end")["outcome"], "killed");
  EXPECT_THAT(foster.out(), HasSubstr("Try ("));
  EXPECT_THAT(foster.err(), HasSubstr("ignores TERM"));
  for (const std::string& text : {foster.out(), foster.err()}) {
    EXPECT_LE(CountOf(text, "\n"), 60);
    EXPECT_LE(text.size(), 6000);
  }
}

INSTANTIATE_TEST_SUITE_P(, Crowds,
                         testing::Values("processes 3000", "threads 3000",
                                         "connections 10000",
                                         "descriptors 10000"));

}  // namespace
}  // namespace foster
