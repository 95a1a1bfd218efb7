// Pauses single processes of a run at random. It lives in the run's keeper.
#pragma once

#include <array>
#include <string>

#include "init/repeat/draws.h"
#include "init/repeat/pause.h"
#include "reaper/os/event_loop.h"
#include "reaper/proc/process_tree.h"

namespace foster {

class Chaos {
 public:
  // Both must outlive this.
  Chaos(const RepeatSettings& repeat, const Identity& identity, int64_t run);

  // Pauses processes from now on, and lets none of the pauses pass `end`.
  void RunUntil(absl::Time end);
  // Resumes them all at once.
  void Stop() { RunUntil(absl::InfinitePast()); }

  // A line for each of the latest pauses.
  const std::string& log() const { return log_; }

 private:
  struct Slot {
    Pause pause;
    pid_t pid = 0;
    absl::Time began;
    absl::Time until;
  };

  void Tick();
  // False if there is nobody to pause.
  bool PauseOne(Slot& slot);
  std::optional<Process> Choose(uint32_t choice);
  pid_t FindRestingProcess(const std::vector<Process>& processes);
  void Note(const Process& process, absl::Duration length);

  const RepeatSettings& repeat_;
  const Identity& identity_;
  const int64_t run_;
  const absl::Time began_;
  absl::Time end_;
  absl::Time next_;
  int64_t index_ = 0;  // Of the next pause.
  std::array<Slot, 4> slots_;
  pid_t lone_sleeper_ = 0;
  absl::Time rest_until_;  // Before that, the lone sleeper gets no pause.
  OwnChildren children_;
  Timer timer_;
  std::string log_;
};

}  // namespace foster
