// Turns evidence into causes: the one explainer.
#pragma once

#include <vector>

#include "config/settings.h"
#include "reaper/explain/evidence.h"
#include "reaper/explain/explanation.h"
#include "reaper/proc/signal_history.h"

namespace foster {

// `signal` may be 0. `history` is null if the signal was not sent by foster.
CauseSet FindCauses(const Process& process, const Evidence& evidence,
                    int signal, const SignalHistory* history);

struct Question {
  std::vector<pid_t> roots;  // These and their descendants are looked at.
  int signal = 0;            // The one that the causes speak of, if any.
  // Null if foster did not send the signal.
  const SignalHistory* history = nullptr;
  // The settings in force, for the advice. Null if the tree is no job of ours.
  const JobSettings* job = nullptr;
  absl::Time deadline = absl::InfiniteFuture();
};

// Touches none of the processes.
Explanation Explain(const Question& question);

}  // namespace foster
