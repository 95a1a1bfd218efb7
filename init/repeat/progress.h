// Shows on stderr how far the runs have got.
#pragma once

#include <optional>

#include "init/repeat/tally.h"
#include "reaper/os/event_loop.h"
#include "reaper/output/fd_writer.h"

namespace foster {

// On a terminal it redraws one line, and clears that at its end. Anywhere else
// it writes lines that are fit for a log.
class Progress {
 public:
  // `planned` is unset if the number of runs is open.
  Progress(const Tally& tally, std::optional<int> planned);
  ~Progress();

  // For the first bad run of a kind.
  void TellOf(const RunRecord& run) const;
  // For a run that is about to be cut short. The report comes only after its
  // stop, and whoever interrupted `repeat` may not wait that long.
  void TellOfStuck(int64_t number, absl::string_view explanation) const;

 private:
  void Show();

  const Tally& tally_;
  std::optional<int> planned_;
  absl::Time began_;
  std::optional<FdWriter> terminal_;
  Timer redraw_;
};

}  // namespace foster
