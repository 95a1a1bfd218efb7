#include "init/supervisor/plan.h"

#include "config/sources/file_lines.h"
#include "reaper/os/files.h"
#include "reaper/output/log.h"

namespace foster {
namespace {

absl::StatusOr<JobSpec> Resolve(JobSettings settings) {
  JobSpec spec;
  ASSIGN_OR_RETURN(spec.identity, ResolveIdentity(settings));
  if (!CanSignal(spec.identity)) {
    Log(Level::kWarning,
        settings.name == kMainJobName
            ? ""
            : absl::StrCat("job ", settings.name, ": "),
        "foster lacks CAP_KILL, so it cannot signal or stop a job of user ",
        spec.identity.account->uid, "; add it (--cap-add KILL)");
  }
  spec.settings = std::move(settings);
  return spec;
}

}  // namespace

absl::StatusOr<Config> ReadConfig(const Assignments& flags, Words command,
                                  const Environment& environment) {
  return LoadConfig(flags, std::move(command), environment,
                    [](const std::string& path) {
                      return ReadFile(path, kLargestConfigFile + 1);
                    });
}

absl::StatusOr<Plan> MakePlan(Config config) {
  for (const std::string& warning : config.warnings) {
    LogText(Level::kWarning, warning);
  }
  Plan plan = {.init = std::move(config.init)};
  for (JobSettings& job : config.file_jobs) {
    ASSIGN_OR_RETURN(plan.jobs.emplace_back(), Resolve(std::move(job)));
  }
  ASSIGN_OR_RETURN(plan.main, Resolve(std::move(config.main)));
  if (!plan.init.pause) plan.jobs.push_back(plan.main);
  return plan;
}

}  // namespace foster
