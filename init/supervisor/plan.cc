#include "init/supervisor/plan.h"

#include "config/sources/file_lines.h"
#include "reaper/job/narrator.h"
#include "reaper/os/files.h"

namespace foster {
namespace {

absl::StatusOr<JobSpec> Resolve(JobSettings settings) {
  JobSpec spec;
  RETURN_IF_ERROR(Store(ResolveIdentity(settings), spec.identity));
  if (!CanSignal(spec.identity)) {
    Log(Level::kWarning, LogPrefix(settings),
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
  Plan plan = {.init = std::move(config.init)};
  for (JobSettings& job : config.file_jobs) {
    RETURN_IF_ERROR(Store(Resolve(std::move(job)), plan.jobs.emplace_back()));
  }
  RETURN_IF_ERROR(Store(Resolve(std::move(config.main)), plan.main));
  if (!plan.init.pause) plan.jobs.push_back(plan.main);
  return plan;
}

}  // namespace foster
