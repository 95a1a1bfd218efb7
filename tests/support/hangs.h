// Runs the programs of tests/fixtures/hangs, and checks how they are explained.
#pragma once

#include <tuple>
#include <vector>

#include "tests/support/foster_test.h"

namespace foster {

// The patterns are for the first line, without the pids in brackets and the
// title that only names the file.
struct Hang {
  const char* file;
  const char* causes;  // Of all its processes, in the order of the alphabet.
  const char* first_line;  // From the init.
  // With `syscall` and `mem` hidden, and from `foster explain`, if they differ.
  const char* when_hidden = nullptr;
  const char* from_tool = nullptr;
  // If the file names a signal: what in the text shows that it is ready for it.
  const char* before_signal = nullptr;
  const char* advice = "";   // A pattern for the start of the first advice.
  const char* needs = "sh";  // A program that it runs.
  bool needs_wchan = false;  // Its system calls mean nothing to foster.
};

// Hangs in shell, Python and C.
std::vector<Hang> LightHangs();
// Hangs in Go, Node and Java, and of other programs that must be installed.
std::vector<Hang> HeavyHangs();
// Those in Go and Python, and those that only their current versions have.
std::vector<Hang> HangsOfCurrentRuntimes();

enum class Standing {
  kRoot,
  kDockerRoot,  // Without CAP_SYS_PTRACE, and the job is another user's.
  kPlainUser,
  kCurrentRuntime,  // As root, with what fetch_runtimes.sh has installed.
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
  std::string Build(const std::string& file, const std::string& bin);
  void Cover(const std::string& files, const std::string& source);
  std::string Inside(const std::string& command) const;
  std::string AwaitFirstLine(const std::function<std::string()>& explain,
                             const char* pattern, bool whole = false);

  pid_t init_ = 0;
};

void PrintTo(const Hang& hang, std::ostream* out);

}  // namespace foster
