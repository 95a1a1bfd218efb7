// Who is due to get the signal of a step.
#pragma once

namespace foster {

enum class Audience {
  kLeader,
  kLeadersGroup,  // That group, and none of the daemons outside it.
  kEveryone,
};

struct Targets {
  Audience audience = Audience::kEveryone;
  // Those who had the signal that the leader died of are left to drain.
  bool spares_drainers = false;
  // Children that ignore the step's signal get TERM.
  bool terms_ignorers = false;
  // If the signal can have no effect on the leader, its descendants get it.
  bool passes_over_leader = false;

  bool operator==(const Targets&) const = default;
};

}  // namespace foster
