// The variables and arguments that a job's command starts with.
#pragma once

#include <list>
#include <string>

#include "config/settings.h"
#include "reaper/identity/identity.h"
#include "reaper/origin.h"

namespace foster {

class JobEnvironment {
 public:
  JobEnvironment(const Origin& origin, const JobSettings& job,
                 const Identity& identity);
  JobEnvironment(const JobEnvironment&) = delete;
  JobEnvironment& operator=(const JobEnvironment&) = delete;

  void Set(absl::string_view name, absl::string_view value);
  void Unset(absl::string_view name);

  // The words of `command`, with its variables filled in.
  Words Expand(const CommandLine& command) const;

  const Environment& entries() const { return entries_; }

 private:
  void SetAll(const Words& entries);

  Environment entries_;
  std::list<std::string> added_;  // What the entries that we set point into.
};

}  // namespace foster
