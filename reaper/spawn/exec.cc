#include "reaper/spawn/exec.h"

#include <unistd.h>

#include <cerrno>
#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "config/text/printable.h"
#include "reaper/spawn/exec_diagnosis.h"

namespace foster {
namespace {

constexpr absl::string_view kDefaultPath =
    "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

StartFailure CannotRun(absl::string_view path, absl::string_view cause,
                       int status = kExitCannotRun) {
  return {status, absl::StrCat("cannot run ", Quoted(path), ": ", cause)};
}

// A name that is not found may be a whole command line, or a NAME=VALUE. Then
// only its start is shown.
StartFailure NotFound(const std::string& name, absl::string_view cause) {
  const size_t end = name.find_first_of(" \t\n=");
  const size_t slash = name.rfind('/');
  if (end == std::string::npos ||
      (slash != std::string::npos && end < slash &&
       access(name.substr(0, slash).c_str(), F_OK) == 0)) {
    return CannotRun(name, cause, kExitNotFound);
  }
  return CannotRun(name.substr(0, end + 1) + "...",
                   name[end] == '='
                       ? "no such program; set a variable with --env NAME=VALUE"
                       : "no such program; give the command and each argument "
                         "as separate words",
                   kExitNotFound);
}

StartFailure NotInPath(const std::string& name) {
  if (access(name.c_str(), F_OK) != 0)
    return NotFound(name, "not found in PATH");
  return CannotRun(
      name, "not found in PATH; for the file here, write ./" + Printable(name),
      kExitNotFound);
}

}  // namespace

Program::Program(Words words, Environment environment)
    : words_(std::move(words)),
      search_path_(FindVariable(environment, "PATH").value_or(kDefaultPath)),
      environment_(std::move(environment)) {
  argv_.reserve(words_.size() + 1);
  for (const std::string& word : words_) argv_.push_back(word.c_str());
  argv_.push_back(nullptr);
  environment_.push_back(nullptr);
}

// Returns the errno.
int Program::Execve(const char* path,
                    const std::vector<const char*>& argv) const {
  execve(path, const_cast<char* const*>(argv.data()),
         const_cast<char* const*>(environment_.data()));
  return errno;
}

// Returns why `path` cannot be run, or nothing if there is no such file.
std::optional<std::string> Program::TryFile(const std::string& path) const {
  const std::optional<ProgramHead> head = ReadProgramHead(path);
  if (!head) return std::nullopt;
  if (auto cause = DiagnoseBeforeExec(*head)) return cause;
  const int error = Execve(path.c_str(), argv_);
  if (error == ENOEXEC && IsScriptWithoutInterpreter(*head)) {
    // Like execvp, and so like tini and dumb-init, give a file with no #! line
    // to the shell.
    std::vector<const char*> argv = {"sh", path.c_str()};
    argv.insert(argv.end(), argv_.begin() + 1, argv_.end());
    Execve("/bin/sh", argv);
  }
  return DiagnoseExec(path, *head, error);
}

StartFailure Program::Exec() const {
  if (words_.empty() || words_[0].empty()) {
    return CannotRun("", "the command is empty", kExitNotFound);
  }
  const std::string& name = words_[0];
  if (absl::StrContains(name, '/')) {
    if (auto cause = TryFile(name)) {
      return CannotRun(name, *cause);
    }
    return NotFound(name, DiagnoseMissing(name));
  }
  std::optional<StartFailure> first;
  for (const absl::string_view directory : absl::StrSplit(search_path_, ':')) {
    const std::string path =
        absl::StrCat(directory.empty() ? "." : directory, "/", name);
    const auto cause = TryFile(path);
    // A directory that we may not search says nothing about the command.
    if (cause && !first && access(path.c_str(), F_OK) == 0) {
      first = CannotRun(path, *cause);
    }
  }
  return first ? *first : NotInPath(name);
}

}  // namespace foster
