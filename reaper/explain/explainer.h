// Turns evidence into causes: the one explainer.
#pragma once

#include <vector>

#include "config/settings.h"
#include "reaper/explain/evidence.h"
#include "reaper/explain/explanation.h"
#include "reaper/proc/signal_history.h"

namespace foster {

// The causes that need no descriptor. `signal` may be 0. `history` is null if
// the signal was not sent by foster.
CauseSet FindCauses(const Process& process, const Evidence& evidence,
                    int signal, const SignalHistory* history);

// An init must not block, and pauses for 3 ms at most.
inline constexpr Depth kInitDepth = {.most_threads = 256,
                                     .most_descriptors = 1024,
                                     .further_samples = 3,
                                     .between_samples = absl::Milliseconds(1),
                                     .reads_memory = false};

// For a process that has nothing else to do.
inline constexpr Depth kFullDepth = {.most_threads = SIZE_MAX,
                                     .most_descriptors = SIZE_MAX,
                                     .further_samples = 5,
                                     .between_samples = absl::Milliseconds(10),
                                     .reads_memory = true};

struct Question {
  // These and their descendants are looked at. The explanation leads with what
  // the first is waiting for.
  std::vector<pid_t> roots;
  int signal = 0;  // The one that the causes speak of, if any.
  // Null if foster did not send the signal.
  const SignalHistory* history = nullptr;
  // The settings in force, for the advice. Null if the tree is no job of ours.
  const JobSettings* job = nullptr;
  absl::Time deadline = absl::InfiniteFuture();
  Depth depth = kInitDepth;
};

// Touches none of the processes.
Explanation Explain(const Question& question);

}  // namespace foster
