// Tells when one signal has reached foster twice. Pure.
#pragma once

#include <sys/types.h>

#include "absl/time/time.h"

namespace foster {

// A process can signal both foster and the main job's keeper, as `kill -1`
// does. The keeper relays its copy, and only the first of the two may count.
class SignalCopies {
 public:
  enum Route { kDirect, kRelayed };

  bool IsSecondCopy(Route route, int signal, pid_t sender, absl::Time now) {
    Copy& other = last_[route == kDirect ? kRelayed : kDirect];
    if (signal == other.signal && sender == other.sender &&
        now - other.when < absl::Seconds(1)) {
      other = {};
      return true;
    }
    last_[route] = {signal, sender, now};
    return false;
  }

 private:
  struct Copy {
    int signal = 0;
    pid_t sender = 0;
    absl::Time when;
  };

  Copy last_[2];  // The last one without a partner, by its route.
};

}  // namespace foster
