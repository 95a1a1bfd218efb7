#include "tests/support/host.h"

#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "reaper/os/clock.h"
#include "reaper/os/files.h"

namespace foster {

bool InCi() { return absl::NullSafeStringView(getenv("CI")) == "true"; }

bool IsRoot() { return geteuid() == 0; }

bool HasProgram(const std::string& name) {
  return Shell("PATH=$PATH:/usr/sbin; command -v " + name).status == 0;
}

bool YamaHidesSiblings() {
  const std::string scope = Slurp("/proc/sys/kernel/yama/ptrace_scope");
  return !scope.empty() && scope != "0\n";
}

std::string FosterBinary() {
  const char* chosen = getenv("FOSTER_TEST_BINARY");
  return chosen != nullptr ? chosen : FOSTER_BINARY;
}

bool Eventually(const std::function<bool()>& holds) {
  const absl::Time deadline = Now() + kPatience;
  while (!holds()) {
    if (Now() > deadline) return false;
    usleep(2000);
  }
  return true;
}

std::string Slurp(const std::string& path) {
  return ReadFile(path, SIZE_MAX).value_or("");
}

std::string SlurpSource(const std::string& path) {
  return Slurp(SOURCE_DIRECTORY "/" + path);
}

ShellResult Shell(const std::string& command) {
  const std::string script = "exec 2>&1 </dev/null; " + command;
  int ends[2];
  if (pipe(ends) != 0) return {-1, "no pipe"};
  const pid_t pid = fork();
  if (pid == 0) {
    dup2(ends[1], STDOUT_FILENO);
    close(ends[0]);
    close(ends[1]);
    execl("/bin/bash", "bash", "-c", script.c_str(), nullptr);
    _exit(127);
  }
  close(ends[1]);
  ShellResult result = {};
  ReadAll(Fd(ends[0]).get(), SIZE_MAX, result.output);
  waitpid(pid, &result.status, 0);
  result.status = WIFEXITED(result.status) ? WEXITSTATUS(result.status) : -1;
  return result;
}

size_t CountOf(const std::string& text, const std::string& part) {
  size_t count = 0;
  for (size_t at = text.find(part); at != std::string::npos;
       at = text.find(part, at + part.size())) {
    ++count;
  }
  return count;
}

// In /tmp, since jobs of other users must reach it and socket paths are short.
TempDirectory::TempDirectory() : path_("/tmp/foster-test-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) abort();
  chmod(path_.c_str(), 0755);
}

TempDirectory::~TempDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TempDirectory::Write(const std::string& name,
                                 const std::string& text, int mode) const {
  std::string path = *this / name;
  EXPECT_TRUE(WriteFile(path, text).ok()) << path;
  chmod(path.c_str(), mode);
  return path;
}

}  // namespace foster
