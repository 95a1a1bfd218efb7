// Hangs in shell, Python and C. Each file says what the right answer is.
#include "tests/support/hangs.h"

namespace foster {
namespace {

TEST_P(Hangs, FirstLineLeadsToTheRightAnswer) { ExpectTheRightAnswer(); }

INSTANTIATE_TEST_SUITE_P(, Hangs, Hangs::InEachStanding(LightHangs()),
                         Hangs::Name);

}  // namespace
}  // namespace foster
