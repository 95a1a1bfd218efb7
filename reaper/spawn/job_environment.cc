#include "reaper/spawn/job_environment.h"

#include <unistd.h>

#include <climits>
#include <map>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "config/sources/env_file.h"
#include "config/sources/file_lines.h"
#include "config/text/printable.h"
#include "config/values/time_span.h"
#include "config/variables/job_values.h"
#include "reaper/os/files.h"
#include "reaper/os/safe_path.h"

namespace foster {
namespace {

// systemd's words to one service. They are named in full, because LISTEN_PORT
// and the like are the user's own.
constexpr const char* kForTheMainJobAlone[] = {
    "NOTIFY_SOCKET", "WATCHDOG_PID",   "WATCHDOG_USEC", "LISTEN_FDS",
    "LISTEN_PID",    "LISTEN_PIDFDID", "LISTEN_FDNAMES"};

bool DumpsStacks(const JobSettings& job) {
  return absl::c_any_of(job.stop_ladder, [](const Step& step) {
    return step.kind == Step::Kind::kDump;
  });
}

// Opens `path` only if no user but root could have put that file there.
Fd OpenIfPlacedByRoot(const std::string& path) {
  char real[PATH_MAX];
  struct stat file {};
  if (realpath(path.c_str(), real) == nullptr || lstat(real, &file) != 0 ||
      file.st_uid != 0 || !S_ISREG(file.st_mode)) {
    return {};
  }
  for (std::string above = real; !above.empty();) {
    above.erase(above.rfind('/'));
    struct stat directory {};
    if (stat((above + "/").c_str(), &directory) != 0 || directory.st_uid != 0 ||
        ((directory.st_mode & (S_IWGRP | S_IWOTH)) != 0 &&
         (directory.st_mode & S_ISVTX) == 0)) {
      return {};
    }
  }
  Fd opened = OpenSafely(path, O_RDONLY | O_NONBLOCK);
  return IsSameFile(FactsOf(opened), file) ? std::move(opened) : Fd();
}

}  // namespace

JobEnvironment::JobEnvironment(const Launch& launch)
    : launch_(launch), entries_(launch.spec.origin->environment) {
  const Origin& origin = *launch.spec.origin;
  const JobSettings& job = launch.spec.settings;
  if (job.beside_main) {
    for (const char* name : kForTheMainJobAlone) Unset(name);
  }
  Set("FOSTER_JOB", job.name);
  if (!origin.control.empty()) Set("FOSTER_CONTROL", origin.control);
  // For a foster behind an entrypoint script, whose stop begins after the
  // delay.
  if (job.role == JobRole::kMain &&
      origin.stop_within != absl::InfiniteDuration()) {
    Set("FOSTER_STOP_WITHIN",
        FormatTimeSpan(origin.stop_within - job.stop_delay));
  }
  SetUserVariables();
  if (DumpsStacks(job) &&
      FindVariable(entries_, "PYTHONFAULTHANDLER").value_or("").empty()) {
    Set("PYTHONFAULTHANDLER", "1");
  }
  if (!launch.is_leader()) Unset("MAINPID");
  if (launch.main_pid > 0) Set("MAINPID", absl::StrCat(launch.main_pid));
}

void JobEnvironment::SetUserVariables() {
  const std::optional<Account>& account = launch_.spec.identity.account;
  // There is no account if foster is that user already.
  const std::string& name =
      account ? account->name : launch_.spec.settings.user;
  if (account) Set("HOME", account->home);
  if (!account && name.find_first_not_of("0123456789") == std::string::npos)
    return;
  for (const char* variable : {"USER", "LOGNAME"})
    name.empty() ? Unset(variable) : Set(variable, name);
}

absl::Status JobEnvironment::Complete() {
  if (program_) return absl::OkStatus();
  const JobSettings& job = launch_.spec.settings;
  for (File& file : files_) RETURN_IF_ERROR(Read(file));
  ASSIGN_OR_RETURN(JobValues values,
                   ExpandJob(job, launch_.command(), entries_));
  SetAll(values.environment);
  paths_ = std::move(values.paths);
  program_.emplace(std::move(values.command), entries_);
  return absl::OkStatus();
}

absl::Status JobEnvironment::FindFiles() {
  const JobSettings& job = launch_.spec.settings;
  if (job.environment_files.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const Words paths,
                   ExpandEarlyPaths(job, "EnvironmentFile",
                                    job.environment_files, entries_));
  for (size_t i = 0; i < paths.size(); ++i) {
    File& file = files_.emplace_back();
    file.written = job.environment_files[i];
    file.may_be_missing = absl::ConsumePrefix(&file.written, "-");
    file.path = launch_.spec.origin->Resolve(
        paths[i].substr(file.may_be_missing ? 1 : 0));
    file.fd = OpenIfPlacedByRoot(file.path);
  }
  return absl::OkStatus();
}

[[gnu::noinline]] absl::Status JobEnvironment::Read(File& file) {
  const Fd fd = file.fd ? std::move(file.fd) : OpenSafely(file.path, O_RDONLY);
  if (!fd && file.may_be_missing && errno == ENOENT) return absl::OkStatus();
  std::string text;
  if (!fd || !ReadAll(fd.get(), kLargestConfigFile + 1, text)) {
    return SystemError("user ", geteuid(), " cannot read the EnvironmentFile ",
                       Quoted(file.written));
  }
  ASSIGN_OR_RETURN(const Words entries,
                   ParseEnvFile(Printable(file.written), text));
  SetAll(entries);
  return absl::OkStatus();
}

// A file can hold many thousands, so this must not scan the entries for each.
void JobEnvironment::SetAll(const Words& entries) {
  if (entries.empty()) return;
  std::map<absl::string_view, const char*> last;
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

}  // namespace foster
