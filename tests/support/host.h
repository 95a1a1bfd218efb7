// What the machine that runs the tests can do, and files on it.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string>

#include "absl/time/time.h"

// A test that the host cannot run skips, except in CI.
#define SKIP_UNLESS(condition, reason)                              \
  if (!(condition)) {                                               \
    if (foster::InCi()) FAIL() << "cannot run in CI: " << (reason); \
    GTEST_SKIP() << (reason);                                       \
  }

namespace foster {

// Only a broken test waits this long.
inline constexpr absl::Duration kPatience = absl::Seconds(20);

bool InCi();
bool IsRoot();
bool HasProgram(const std::string& name);
// Whether only an ancestor, or a holder of CAP_SYS_PTRACE, may read the files
// `syscall` and `mem` of a process. That is Ubuntu's default.
bool YamaHidesSiblings();

// build/foster, or $FOSTER_TEST_BINARY.
std::string FosterBinary();

// For a state that announces itself in no other way.
bool Eventually(const std::function<bool()>& holds);

// "" if the file cannot be read.
std::string Slurp(const std::string& path);
std::string SlurpSource(const std::string& path);

struct ShellResult {
  int status;
  std::string output;  // Both streams.
};
ShellResult Shell(const std::string& command);

size_t CountOf(const std::string& text, const std::string& part);

class TempDirectory {
 public:
  TempDirectory();
  TempDirectory(const TempDirectory&) = delete;
  TempDirectory& operator=(const TempDirectory&) = delete;
  ~TempDirectory();

  const std::string& path() const { return path_; }
  std::string operator/(const std::string& name) const {
    return path_ + "/" + name;
  }
  // Returns the file's path.
  std::string Write(const std::string& name, const std::string& text,
                    int mode = 0644) const;

 private:
  std::string path_;
};

}  // namespace foster
