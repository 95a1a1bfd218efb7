#include "init/control/server/spawn_policy.h"

#include "absl/strings/str_cat.h"

namespace foster {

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
