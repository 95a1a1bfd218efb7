#include "init/supervisor/plan.h"

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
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
  // USER:GROUP means one group to Docker too, but systemd's Group does not.
  if (account && account->lost_groups && job.origins.contains("Group")) {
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

// /etc/passwd is writable for a group in images that are made for OpenShift.
bool OnlyRootWritesAccounts() {
  return absl::c_all_of(
      Words{"/etc", "/etc/passwd", "/etc/group"}, [](const std::string& path) {
        const struct stat file = FactsOf(Open(path, O_PATH));
        return file.st_uid == 0 && (file.st_mode & (S_IWGRP | S_IWOTH)) == 0;
      });
}

void RenewUser(JobSpec& spec, bool trusted) {
  const absl::StatusOr<Identity> found = ResolveIdentity(spec.settings);
  const bool was_pending = spec.identity.pending;
  if (trusted) {
    spec.identity.pending = !Store(found, spec.identity).ok();
    if (was_pending) WarnOfIdentity(spec);
  } else if (!was_pending && found.ok() &&
             found->account != spec.identity.account) {
    Log(Level::kWarning, "job ", spec.settings.name,
        " keeps the user that it had at foster's start, since a job that is "
        "not root may have changed /etc/passwd or /etc/group; let only root "
        "write them");
  }
}

}  // namespace

absl::StatusOr<Config> ReadConfig(const Assignments& flags, Words command,
                                  const Environment& environment,
                                  Findings* findings) {
  return LoadConfig(
      flags, std::move(command), environment,
      [](const std::string& path) {
        return ReadFile(path, kLargestConfigFile + 1);
      },
      findings,
      [](const std::string& path) -> std::optional<Words> {
        const Fd directory = Open(path, O_RDONLY | O_DIRECTORY);
        if (!directory) return std::nullopt;
        return ListDirectory(directory);
      });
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
  // Those that have StopWith keep step with the one job of their turn that has
  // not.
  for (const JobSpec& spec : plan.jobs) {
    const JobSettings& job = spec.settings;
    if (job.stop_delay > absl::ZeroDuration() && job.stop_with.empty() &&
        job.stop_ladder.empty())
      plan.delay_of_turn[job.stop_turn] = job.stop_delay;
  }
  return plan;
}

void RenewUsers(Plan& plan, size_t next) {
  const bool trusted = OnlyRootWritesAccounts() ||
                       absl::c_none_of(absl::MakeSpan(plan.jobs).first(next),
                                       [](const JobSpec& spec) {
                                         return LeavesRoot(spec.identity);
                                       });
  for (JobSpec& spec : absl::MakeSpan(plan.jobs).subspan(next))
    RenewUser(spec, trusted);
  if (plan.init.pause) return RenewUser(plan.main, trusted);
  plan.main.identity = plan.jobs.back().identity;
}

absl::Status WhyUserIsMissing(const JobSettings& job) {
  RETURN_IF_ERROR(ResolveIdentity(job).status());
  return Error(
      "the user or group did not exist at foster's start; only a oneshot may "
      "make it, and only while no job but root's can write /etc/passwd and "
      "/etc/group");
}

StopOrder OrderInTurn(const Plan& plan, int turn, bool has_timeout_stop,
                      StopOrder cause) {
  const JobSettings& main = plan.main.settings;
  if (turn == kSpawnedStopTurn && !has_timeout_stop) {
    cause.timeout = StopTimeout(main);
    cause.timed_outside &= main.stop_ladder.empty();
  }
  const auto shared = plan.delay_of_turn.find(turn);
  if (shared != plan.delay_of_turn.end()) cause.delay = shared->second;
  return cause;
}

std::string DescribeLeftOut(const JobSettings& job) {
  return absl::StrCat("job ", job.name, " is left out: ConditionEnvironment=",
                      Printable(job.conditions.front()), " does not hold");
}

absl::StatusOr<JobSpec> SpecForRequest(JobSettings requested,
                                       const JobSpec& main) {
  if (!requested.user.empty()) {
    return absl::PermissionDeniedError(
        "a spawned job runs as the main job's user; drop --user");
  }
  if (main.identity.pending) {
    return absl::PermissionDeniedError(
        "a spawned job runs as the main job's user, who does not exist yet; "
        "wait for foster ctl ready");
  }
  requested.stop_turn = kSpawnedStopTurn;
  requested.beside_main = !main.settings.command.words.empty();
  Identity identity = main.identity;
  identity.no_new_privileges |= requested.no_new_privileges;
  if (requested.capabilities) {
    const CapabilitySet extra =
        *requested.capabilities & ~CapabilitiesOf(identity);
    if (extra != 0) {
      return absl::PermissionDeniedError(
          absl::StrCat("the main job does not have ", CapabilityNames(extra),
                       ", so a spawned job cannot"));
    }
    identity.capabilities = requested.capabilities;
  }
  if (!requested.timeout_stop)
    requested.timeout_stop = main.settings.timeout_stop;
  return JobSpec{.settings = std::move(requested),
                 .identity = std::move(identity)};
}

}  // namespace foster
