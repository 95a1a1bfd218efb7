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

struct NamedText {
  std::string name;
  std::string text;
};

// Reads `files` in order, as one. A section that comes again in a later file
// amends the earlier one. Fails only for a text that cannot be read by lines.
absl::StatusOr<ConfigFile> ParseConfigFiles(
    const std::vector<NamedText>& files);

}  // namespace foster
