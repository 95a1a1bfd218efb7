// This process's capabilities, through libcap.
#pragma once

#include "config/values/capabilities.h"

namespace foster {

struct Privileges {
  CapabilitySet effective = 0;
  CapabilitySet permitted = 0;
  CapabilitySet inheritable = 0;

  static Privileges Current();
  bool Has(int capability) const {
    return (effective & CapabilityBit(capability)) != 0;
  }
  // False, with errno set, if the kernel refuses.
  bool Apply() const;
};

}  // namespace foster
