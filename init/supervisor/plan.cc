#include "init/supervisor/plan.h"

#include <sys/stat.h>
#include <unistd.h>

#include "config/sources/file_lines.h"
#include "config/text/printable.h"
#include "config/text/status.h"
#include "config/validate.h"
#include "reaper/os/files.h"
#include "reaper/output/log.h"

namespace foster {
namespace {

void WarnOfIdentity(const JobSpec& spec) {
  const JobSettings& job = spec.settings;
  const std::optional<Account>& account = spec.identity.account;
  if (!account) return;
  if (!CanSignal(spec.identity)) {
    Log(Level::kWarning, TraitsOf(job).log_prefix,
        "foster lacks CAP_KILL, so it cannot signal or stop a job of user ",
        account->uid, "; add it (--cap-add KILL)");
  }
  // USER:GROUP means one group to Docker too, but systemd's Group does not.
  if (account->lost_groups && job.origins.contains("Group")) {
    LogText(Level::kWarning,
            SettingError(job.origins, "Group",
                         "the user loses its other groups of /etc/group; drop "
                         "Group to keep them, or write User=USER:GROUP")
                .message());
  }
}

// Adds a line to `errors` if it fails.
JobSpec Resolve(JobSettings settings, bool after_oneshot, std::string& errors) {
  JobSpec spec = {.settings = std::move(settings)};
  const absl::Status status =
      Store(ResolveIdentity(spec.settings), spec.identity);
  spec.identity.pending = after_oneshot && absl::IsNotFound(status);
  if (!status.ok() && !spec.identity.pending)
    absl::StrAppend(&errors, errors.empty() ? "" : "\n", status.message());
  WarnOfIdentity(spec);
  return spec;
}

}  // namespace

absl::StatusOr<Config> ReadConfig(const Assignments& flags, Words command,
                                  const Environment& environment,
                                  Words* all_errors) {
  return LoadConfig(
      flags, std::move(command), environment,
      [](const std::string& path) {
        return ReadFile(path, kLargestConfigFile + 1);
      },
      all_errors);
}

absl::StatusOr<Plan> MakePlan(Config config) {
  for (const std::string& warning : config.warnings) {
    LogText(Level::kWarning, warning);
  }
  Plan plan = {.init = std::move(config.init),
               .left_out = std::move(config.left_out)};
  std::string errors;
  bool after_oneshot = false;
  for (JobSettings& job : config.file_jobs) {
    plan.jobs.push_back(Resolve(std::move(job), after_oneshot, errors));
    after_oneshot |= plan.jobs.back().settings.type == JobType::kOneshot;
  }
  plan.main = Resolve(std::move(config.main), after_oneshot, errors);
  if (!errors.empty()) return Error(errors);
  if (!plan.init.pause) plan.jobs.push_back(plan.main);
  return plan;
}

absl::Status RenewIdentity(JobSpec& spec) {
  const bool was_pending = spec.identity.pending;
  ASSIGN_OR_RETURN(spec.identity, ResolveIdentity(spec.settings));
  if (was_pending) WarnOfIdentity(spec);
  return absl::OkStatus();
}

absl::Status RenewSpawnedIdentity(Plan& plan) {
  if (plan.init.control.empty()) return absl::OkStatus();
  Identity& identity = plan.main.identity;
  absl::Status status = Store(ResolveIdentity(plan.main.settings), identity);
  identity.pending = !status.ok();
  return status;
}

std::string DescribeLeftOut(const JobSettings& job) {
  return absl::StrCat("job ", job.name, " is left out: ConditionEnvironment=",
                      Printable(job.conditions.front()), " does not hold");
}

}  // namespace foster
