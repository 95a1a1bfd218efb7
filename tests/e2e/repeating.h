// The fixture of the tests of `foster repeat`.
#pragma once

#include <fcntl.h>

#include "absl/strings/str_cat.h"
#include "reaper/os/files.h"
#include "tests/support/foster_test.h"

namespace foster {

class Repeating : public FosterTest {
 protected:
  Repeating() {
    options_.mode = Mode::kSubreaper;
    options_.environment = {"TMPDIR=" + home_ / "bin"};
  }

  static std::string Command(const std::string& flags,
                             const std::string& script) {
    return absl::StrCat("foster repeat --json report ", flags, " -- bash -c ",
                        QuoteWord(script));
  }

  // Also expects that no process and no temporary file is left.
  Json::Value Repeat(const std::string& flags, const std::string& script,
                     int code) {
    Sandbox& foster = Complete(Command(flags, script), code);
    text_ = foster.out();
    EXPECT_THAT(foster.Processes(), IsEmpty());
    EXPECT_THAT(ListDirectory(Open(home_ / "bin", O_RDONLY)),
                testing::UnorderedElementsAre("foster", "victim"));
    return ReadJson(Slurp(home_ / "report"));
  }

  std::string text_;
};

}  // namespace foster
