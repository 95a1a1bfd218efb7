#include "reaper/os/privileges.h"

#include <sys/capability.h>

#include "absl/cleanup/cleanup.h"

namespace foster {
namespace {

CapabilitySet GetSet(cap_t state, cap_flag_t which) {
  CapabilitySet set = 0;
  for (cap_value_t capability = 0; capability < cap_max_bits(); ++capability) {
    cap_flag_value_t value = CAP_CLEAR;
    cap_get_flag(state, capability, which, &value);
    if (value == CAP_SET) set |= CapabilityBit(capability);
  }
  return set;
}

void PutSet(cap_t state, cap_flag_t which, CapabilitySet set) {
  for (cap_value_t capability = 0; capability < cap_max_bits(); ++capability) {
    if ((set & CapabilityBit(capability)) != 0) {
      cap_set_flag(state, which, 1, &capability, CAP_SET);
    }
  }
}

}  // namespace

Privileges Privileges::Current() {
  cap_t state = cap_get_proc();
  const absl::Cleanup release = [state] { cap_free(state); };
  return {GetSet(state, CAP_EFFECTIVE), GetSet(state, CAP_PERMITTED),
          GetSet(state, CAP_INHERITABLE)};
}

bool Privileges::Apply() const {
  cap_t state = cap_init();
  const absl::Cleanup release = [state] { cap_free(state); };
  PutSet(state, CAP_EFFECTIVE, effective);
  PutSet(state, CAP_PERMITTED, permitted);
  PutSet(state, CAP_INHERITABLE, inheritable);
  return cap_set_proc(state) == 0;
}

}  // namespace foster
