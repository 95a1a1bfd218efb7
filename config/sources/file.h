// Reads the sections and keys of the config file.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "config/sources/assignment.h"

namespace foster {

struct JobSection {
  std::string name;
  std::string origin;  // FILE:LINE of its header.
  Assignments assignments;
};

struct ConfigFile {
  Assignments init_and_main;
  std::vector<JobSection> jobs;
};

absl::StatusOr<ConfigFile> ParseConfigFile(absl::string_view file_name,
                                           absl::string_view text);

}  // namespace foster
