// Runs the programs of tests/fixtures/hangs, and checks how they are explained.
#pragma once

#include <tuple>

#include "tests/support/foster_test.h"

namespace foster {

// The patterns are for the first line, with the pids in brackets left out.
struct Hang {
  const char* file;
  const char* causes;  // Of all its processes, in the order of the alphabet.
  const char* first_line;  // From the init.
  // From `foster explain`, and with `syscall` and `mem` hidden, if they differ.
  const char* from_tool = nullptr;
  const char* when_hidden = nullptr;
  // If the file names a signal: what shows that it is ready for it.
  const char* before_signal = nullptr;
};

enum class Standing {
  kRoot,
  kDockerRoot,  // Without CAP_SYS_PTRACE, and the job is another user's.
  kPlainUser,
};

class Hangs : public FosterTest,
              public testing::WithParamInterface<std::tuple<Hang, Standing>> {
 public:
  static auto InEachStanding(const std::vector<Hang>& hangs) {
    return testing::Combine(
        testing::ValuesIn(hangs),
        testing::Values(Standing::kRoot, Standing::kDockerRoot,
                        Standing::kPlainUser));
  }
  static std::string Name(const testing::TestParamInfo<ParamType>& info);

 protected:
  void ExpectTheRightAnswer();

 private:
  std::string Build(const std::string& file);
  std::string Inside(const std::string& command) const;
  static void AwaitFirstLine(const std::function<std::string()>& explain,
                             const char* pattern);

  pid_t init_ = 0;
};

void PrintTo(const Hang& hang, std::ostream* out);

}  // namespace foster
