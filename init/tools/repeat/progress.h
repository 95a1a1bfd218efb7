// One line on a terminal that shows how far the runs have got.
#pragma once

#include <optional>

#include "init/tools/repeat/tally.h"
#include "reaper/os/event_loop.h"
#include "reaper/output/fd_writer.h"

namespace foster {

// Shows nothing unless stderr is a terminal, and clears the line at its end.
class Progress {
 public:
  // `planned` is unset if the number of runs is open.
  Progress(const Tally& tally, std::optional<int> planned);
  ~Progress();

 private:
  void Draw();

  const Tally& tally_;
  std::optional<int> planned_;
  absl::Time began_;
  std::optional<FdWriter> terminal_;
  Timer redraw_;
};

}  // namespace foster
