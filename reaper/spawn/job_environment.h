// The variables, arguments and paths that a job's command starts with.
#pragma once

#include <list>
#include <optional>
#include <string>

#include "reaper/launch.h"
#include "reaper/spawn/exec.h"

namespace foster {

class JobEnvironment {
 public:
  // It holds what foster gives the job, and nothing of its own settings yet.
  // `launch` must outlive this.
  explicit JobEnvironment(const Launch& launch);
  JobEnvironment(const JobEnvironment&) = delete;
  JobEnvironment& operator=(const JobEnvironment&) = delete;

  // The job's child calls this before it changes its user, so that a file of
  // root's need not be readable for the job. It may block.
  absl::Status FindFiles();
  // Adds those files and Environment, and expands the settings, unless that is
  // done. It may block if there is a file.
  absl::Status Complete();

  void Set(absl::string_view name, absl::string_view value);
  void Unset(absl::string_view name);

  const Environment& entries() const { return entries_; }
  // These two need Complete.
  const JobPaths& paths() const { return paths_; }
  const Program& program() const { return *program_; }

 private:
  struct File {
    absl::string_view written;  // For messages, which show no variable's value.
    bool may_be_missing = false;
    std::string path;
    Fd fd;
  };

  void SetUserVariables();
  absl::Status Read(File& file);
  void SetAll(const Words& entries);

  const Launch& launch_;
  Environment entries_;
  std::list<std::string> added_;  // What the entries that we set point into.
  std::vector<File> files_;
  JobPaths paths_;
  std::optional<Program> program_;
};

}  // namespace foster
