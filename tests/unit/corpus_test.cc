// Replays the fuzzers' corpus, whole and cut off at every length.
#include <filesystem>

#include "absl/strings/str_cat.h"
#include "tests/fuzz/targets.h"
#include "tests/support/host.h"

namespace foster {
namespace {

TEST(Corpus, EveryTargetHasInputsAndItsPropertiesHold) {
  for (const FuzzTarget& target : FuzzTargets()) {
    int inputs = 0;
    for (const auto& file : std::filesystem::directory_iterator(absl::StrCat(
             SOURCE_DIRECTORY "/tests/fuzz/corpus/", target.name))) {
      const std::string input = Slurp(file.path());
      for (size_t size = 0; size <= input.size(); ++size) {
        // A copy of just that size, so that ASan sees a read past its end.
        const std::vector<char> cut(input.data(), input.data() + size);
        target.run({cut.data(), cut.size()});
      }
      ++inputs;
    }
    EXPECT_GT(inputs, 0) << target.name;
  }
}

}  // namespace
}  // namespace foster
