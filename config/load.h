// Merges the file, the environment and the flags into one checked plan.
#pragma once

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "config/settings.h"
#include "config/sources/environment.h"

namespace foster {

inline constexpr unsigned kRunScopes =
    kJobScope | kInitScope | kCompatScope | kHelpScope;

struct Config {
  InitSettings init;
  std::vector<JobSettings> file_jobs;  // In start order.
  // The jobs that do not run. Each keeps only the conditions that failed.
  std::vector<JobSettings> left_out;
  JobSettings main;  // With Pause it has no command, but still a user.
  Words warnings;    // Of settings that will not do what their writer meant.
};

using FileReader =
    absl::FunctionRef<absl::StatusOr<std::string>(const std::string& path)>;

// Applies the variables of `scopes`, then `flags`.
absl::Status ApplyEnvironmentAndFlags(const Environment& environment,
                                      unsigned scopes, const Assignments& flags,
                                      Settings& settings);

// An error is one line. Where the file has several, `all_errors` gets each.
absl::StatusOr<Config> LoadConfig(const Assignments& flags, Words command,
                                  const Environment& environment,
                                  FileReader read_file,
                                  Words* all_errors = nullptr);

}  // namespace foster
