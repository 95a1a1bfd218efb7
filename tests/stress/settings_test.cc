// A config file near its size limit: ./dev stress.
#include <sys/resource.h>

#include "absl/strings/str_cat.h"
#include "tests/support/foster_test.h"

namespace foster {
namespace {

class LargeConfig : public FosterTest {
 protected:
  // The processor time of a start with `count` variables, which are all used.
  absl::Duration TimeToStart(int count) {
    std::string file = "[Main]\n";
    std::string command = "ExecStart=printf %s";
    for (int i = 0; i < count; ++i) {
      absl::StrAppend(&file, "Environment=V", i, "=x\n");
      absl::StrAppend(&command, " $V", i);
    }
    home_.Write("conf", file + command);
    const absl::Duration before = TimeOfChildren();
    EXPECT_EQ(Shell(absl::StrCat(FosterBinary(), " --config ", home_ / "conf"))
                  .output,
              std::string(count, 'x'));
    return TimeOfChildren() - before;
  }

 private:
  static absl::Duration TimeOfChildren() {
    rusage usage{};
    getrusage(RUSAGE_CHILDREN, &usage);
    return absl::DurationFromTimeval(usage.ru_utime) +
           absl::DurationFromTimeval(usage.ru_stime);
  }
};

// Ten times the lines would take a hundred times as long if it were quadratic.
TEST_F(LargeConfig, VariablesTakeLinearTime) {
  const absl::Duration few = TimeToStart(2'500);
  EXPECT_LT(TimeToStart(25'000), 30 * few);
}

}  // namespace
}  // namespace foster
