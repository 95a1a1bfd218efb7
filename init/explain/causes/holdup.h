// Follows the waits from the first process to the end of the waiting. Pure.
#pragma once

#include <optional>

#include "init/explain/causes/wait_graph.h"

namespace foster {

// Why the end that was found may be the wrong one.
enum class Doubt {
  kNone,
  kSeveral,    // A process waits for any of several others.
  kElsewhere,  // It may be waiting for something else altogether.
};

struct Holdup {
  Peer holder;
  std::optional<size_t> node;    // The holder's, if it is in the tree.
  std::optional<size_t> waiter;  // The topmost one that it holds up.
  // The last step: who waits for the holder directly, and in which wait.
  size_t last_waiter = 0;
  const Wait* last_wait = nullptr;
  Doubt doubt = Doubt::kNone;
  size_t doubted = 0;  // The node at which the doubt arose.
  // That wait is the news, rather than what the holder itself does.
  bool blames_last_wait = false;
  // Set if the answer would be a guess, since this node's calls were denied.
  std::optional<size_t> hidden;
  // Of all the chains of waits, but those through a background job.
  std::vector<size_t> ends;
};

// The causes of `finding` that are worth a sentence, the most telling first:
// without those that a more exact one replaces.
std::vector<Cause> TellingCauses(const Finding& finding, int signal);

// The first of those that says why it has not ended, and not merely that it has
// not. It is kZombie, the least telling, if there is none.
Cause MainCause(const Finding& finding, int signal);

// The graph must not be empty.
Holdup FindHoldup(const WaitGraph& graph, int signal);

}  // namespace foster
