#include "reaper/spawn/job_environment.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace foster {

JobEnvironment::JobEnvironment(const Origin& origin, const JobSettings& job,
                               const Identity& identity)
    : entries_(origin.environment) {
  Set("FOSTER_JOB", job.name);
  if (!origin.control.empty()) Set("FOSTER_CONTROL", origin.control);
  if (identity.account) Set("HOME", identity.account->home);
  for (const absl::string_view entry : job.environment) {
    const size_t equals = entry.find('=');
    Set(entry.substr(0, equals), entry.substr(equals + 1));
  }
}

void JobEnvironment::Set(absl::string_view name, absl::string_view value) {
  Unset(name);
  entries_.push_back(
      added_.emplace_back(absl::StrCat(name, "=", value)).c_str());
}

void JobEnvironment::Unset(absl::string_view name) {
  std::erase_if(entries_, [name](absl::string_view entry) {
    return absl::ConsumePrefix(&entry, name) &&
           absl::ConsumePrefix(&entry, "=");
  });
}

Words JobEnvironment::Expand(const CommandLine& command) const {
  if (!command.has_variables) return command.words;
  return ExpandVariables(command.words, [this](absl::string_view name) {
    return FindVariable(entries_, name).value_or("");
  });
}

}  // namespace foster
