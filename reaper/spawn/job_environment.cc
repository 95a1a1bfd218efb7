#include "reaper/spawn/job_environment.h"

#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace foster {
namespace {

using EntriesByName = std::map<absl::string_view, const char*>;

// systemd's words to one service. They are named in full, because LISTEN_PORT
// and the like are the user's own.
constexpr const char* kForTheMainJobAlone[] = {
    "NOTIFY_SOCKET", "WATCHDOG_PID",   "WATCHDOG_USEC", "LISTEN_FDS",
    "LISTEN_PID",    "LISTEN_PIDFDID", "LISTEN_FDNAMES"};

}  // namespace

JobEnvironment::JobEnvironment(const Origin& origin, const JobSettings& job,
                               const Identity& identity)
    : entries_(origin.environment) {
  if (job.beside_main) {
    for (const char* name : kForTheMainJobAlone) Unset(name);
  }
  Set("FOSTER_JOB", job.name);
  if (!origin.control.empty()) Set("FOSTER_CONTROL", origin.control);
  if (identity.account) Set("HOME", identity.account->home);
  SetAll(job.environment);
}

// A file can hold many thousands, so this must not scan the entries for each.
void JobEnvironment::SetAll(const Words& entries) {
  if (entries.empty()) return;
  EntriesByName last;
  for (const std::string& entry : entries) {
    last[NameOfVariable(entry)] = entry.c_str();
  }
  std::erase_if(entries_, [&last](const char* entry) {
    return last.contains(NameOfVariable(entry));
  });
  for (const std::string& entry : entries) {
    if (last[NameOfVariable(entry)] != entry.c_str()) continue;
    entries_.push_back(added_.emplace_back(entry).c_str());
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
  EntriesByName by_name;
  for (const char* entry : entries_)
    by_name.emplace(NameOfVariable(entry), entry);
  return ExpandVariables(command.words, [&by_name](absl::string_view name) {
    const auto found = by_name.find(name);
    return ValueOfVariable(found == by_name.end() ? "" : found->second);
  });
}

}  // namespace foster
