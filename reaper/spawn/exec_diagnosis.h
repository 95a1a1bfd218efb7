// Finds the cause behind execve's errno, which often blames the wrong file.
#pragma once

#include <sys/stat.h>

#include <optional>
#include <string>

#include "absl/strings/string_view.h"

namespace foster {

struct ProgramHead {
  mode_t mode = 0;        // 0 if the file cannot even be looked at.
  char buffer[256] = {};  // As much as the kernel reads.
  size_t size = 0;        // 0 if it cannot be read.

  absl::string_view bytes() const { return {buffer, size}; }
};

// Nothing if there is no file at `path`.
std::optional<ProgramHead> ReadProgramHead(const std::string& path);

bool IsScriptWithoutInterpreter(const ProgramHead& head);

// A fault that execve would not report, since it shows only in `env`.
std::optional<std::string> DiagnoseBeforeExec(const ProgramHead& head);

std::string DiagnoseExec(const std::string& path, const ProgramHead& head,
                         int error);

std::string DiagnoseMissing(const std::string& path);

}  // namespace foster
