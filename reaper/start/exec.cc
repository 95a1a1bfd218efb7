#include "reaper/start/exec.h"

#include <unistd.h>

#include <cerrno>
#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "config/text/printable.h"
#include "reaper/start/exec_diagnosis.h"

namespace foster {
namespace {

constexpr absl::string_view kDefaultPath =
    "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

// `environment` ends with a null pointer. Returns the errno.
int Execve(const std::string& path, const Words& words,
           const Environment& environment) {
  std::vector<const char*> argv;
  argv.reserve(words.size() + 1);
  for (const std::string& word : words) argv.push_back(word.c_str());
  argv.push_back(nullptr);
  execve(path.c_str(), const_cast<char* const*>(argv.data()),
         const_cast<char* const*>(environment.data()));
  return errno;
}

// Returns why `path` cannot be run, or nothing if there is no such file.
std::optional<std::string> TryFile(const std::string& path, Words argv,
                                   const Environment& environment) {
  const std::optional<ProgramHead> head = ReadProgramHead(path);
  if (!head) return std::nullopt;
  if (std::optional<std::string> cause = DiagnoseBeforeExec(*head))
    return cause;
  const int error = Execve(path, argv, environment);
  if (error == ENOEXEC && IsScriptWithoutInterpreter(*head)) {
    // As execvp does, and so tini and dumb-init.
    argv[0] = path;
    argv.insert(argv.begin(), "sh");
    Execve("/bin/sh", argv, environment);
  }
  return DiagnoseExec(path, *head, error);
}

StartFailure CannotRun(absl::string_view path, absl::string_view cause,
                       int status = kExitCannotRun) {
  return {status, absl::StrCat("cannot run ", Quoted(path), ": ", cause)};
}

StartFailure NotInPath(const std::string& name, absl::string_view search_path) {
  std::string cause =
      absl::StrCat("not found in PATH (", Printable(search_path), ")");
  if (access(name.c_str(), F_OK) == 0) {
    absl::StrAppend(&cause, "; for the file here, write ./", Printable(name));
  } else if (absl::StrContains(name, ' ')) {
    cause += "; give the command and each argument as separate words";
  }
  return CannotRun(name, cause, kExitNotFound);
}

}  // namespace

StartFailure Exec(const Words& argv, Environment environment) {
  if (argv.empty() || argv[0].empty()) {
    return CannotRun("", "the command is empty", kExitNotFound);
  }
  const std::string& name = argv[0];
  const absl::string_view search_path =
      FindVariable(environment, "PATH").value_or(kDefaultPath);
  environment.push_back(nullptr);
  if (absl::StrContains(name, '/')) {
    if (auto cause = TryFile(name, argv, environment)) {
      return CannotRun(name, *cause);
    }
    return CannotRun(name, DiagnoseMissing(name), kExitNotFound);
  }
  std::optional<StartFailure> first;
  for (const absl::string_view directory : absl::StrSplit(search_path, ':')) {
    const std::string path =
        absl::StrCat(directory.empty() ? "." : directory, "/", name);
    const auto cause = TryFile(path, argv, environment);
    // A directory that we may not search says nothing about the command.
    if (cause && !first && access(path.c_str(), F_OK) == 0) {
      first = CannotRun(path, *cause);
    }
  }
  return first ? *first : NotInPath(name, search_path);
}

}  // namespace foster
