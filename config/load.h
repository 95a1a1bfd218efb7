// Merges the file, the environment and the flags into one checked plan.
#pragma once

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "config/settings.h"
#include "config/sources/environment.h"
#include "config/variables/expander.h"

namespace foster {

inline constexpr unsigned kRunScopes =
    kJobScope | kInitScope | kCompatScope | kHelpScope;

struct Config {
  InitSettings init;
  std::vector<JobSettings> file_jobs;  // In start order.
  // The jobs that do not run. Each keeps only the conditions that failed.
  std::vector<JobSettings> left_out;
  JobSettings main;  // With Pause it has no command, but still a user.
  Words warnings;    // Of settings that have no effect.
};

using FileReader =
    absl::FunctionRef<absl::StatusOr<std::string>(const std::string& path)>;

// The names in a directory, or nothing if `path` is none.
using DirectoryLister = std::optional<Words> (*)(const std::string& path);

// What `foster check` wants to know.
struct Findings {
  Words errors;             // Each of them, if there are several.
  VariableNames variables;  // Those that the settings need from outside.
};

// Applies the variables of `scopes`, then `flags`.
absl::Status ApplyEnvironmentAndFlags(const Environment& environment,
                                      unsigned scopes, const Assignments& flags,
                                      Settings& settings);

// An error is one line. Given `findings`, an unset variable is no error.
absl::StatusOr<Config> LoadConfig(const Assignments& flags, Words command,
                                  const Environment& environment,
                                  FileReader read_file,
                                  Findings* findings = nullptr,
                                  DirectoryLister list_directory = nullptr);

}  // namespace foster
