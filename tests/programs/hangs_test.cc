// Hangs that need a runtime or a server. Each file says what the right answer
// is.
#include "tests/support/hangs.h"

namespace foster {
namespace {

TEST_P(Hangs, FirstLineLeadsToTheRightAnswer) { ExpectTheRightAnswer(); }

INSTANTIATE_TEST_SUITE_P(, Hangs, Hangs::InEachStanding(HeavyHangs()),
                         Hangs::Name);

INSTANTIATE_TEST_SUITE_P(
    Current, Hangs,
    testing::Combine(testing::ValuesIn(HangsOfCurrentRuntimes()),
                     testing::Values(Standing::kCurrentRuntime)),
    Hangs::Name);

}  // namespace
}  // namespace foster
