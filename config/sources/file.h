// Reads the sections and keys of the config file.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "config/sources/assignment.h"

namespace foster {

struct FileSection {
  std::string name;
  std::string origin;  // FILE:LINE of its header.
  Assignments assignments;
  bool whole = true;  // None of its lines was left out for an error.
};

struct ConfigFile {
  FileSection init_and_main;
  std::vector<FileSection> jobs;
  Words errors;  // One for each bad line, in the file's order.
};

// Fails only if `text` is no text that can be read line by line.
absl::StatusOr<ConfigFile> ParseConfigFile(absl::string_view file_name,
                                           absl::string_view text);

}  // namespace foster
