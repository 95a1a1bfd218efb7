#include "init/repeat/chaos.h"

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "config/text/printable.h"
#include "config/values/time_span.h"

namespace foster {
namespace {

constexpr int kRestPerPause = 4;

}  // namespace

Chaos::Chaos(const RepeatSettings& repeat, const Identity& identity,
             int64_t run)
    : repeat_(repeat),
      identity_(identity),
      run_(run),
      began_(Now()),
      next_(began_ + DrawPause(repeat, run, 0).gap),
      timer_([this] { Tick(); }) {}

void Chaos::RunUntil(absl::Time end) {
  end_ = end;
  Tick();
}

void Chaos::Tick() {
  const absl::Time now = Now();
  Slot* free = nullptr;
  for (Slot& slot : slots_) {
    if (now >= std::min(slot.until, end_)) {
      // Whoever was paused must get some time before it is paused again.
      if (slot.pause.active())
        next_ = std::max(next_, now + DrawPause(repeat_, run_, index_).gap);
      if (slot.pause.active() && slot.pid == lone_sleeper_)
        rest_until_ = now + kRestPerPause * (now - slot.began);
      slot = {};
      free = &slot;
    }
  }
  if (now >= end_) return timer_.Cancel();
  if (now >= next_ && free != nullptr && PauseOne(*free))
    next_ = Now() + DrawPause(repeat_, run_, ++index_).gap;
  // With nobody to pause, it looks for newcomers less and less often.
  absl::Time wake =
      next_ > now ? next_
                  : now + std::clamp((now - next_) / 4, absl::Microseconds(300),
                                     absl::Milliseconds(20));
  for (const Slot& slot : slots_) {
    if (slot.pause.active()) wake = std::min({wake, slot.until, end_});
  }
  timer_.Set(wake);
}

bool Chaos::PauseOne(Slot& slot) {
  const PauseDraw draw = DrawPause(repeat_, run_, index_);
  const std::optional<Process> chosen = Choose(draw.choice);
  if (!chosen) return false;
  // One that has just ended uses its draw up.
  if (!slot.pause.Begin(chosen->pid, identity_)) return true;
  slot.pid = chosen->pid;
  slot.began = Now();
  slot.until = slot.began + draw.length;
  Note(*chosen, draw.length);
  return true;
}

// A process that is at work is in the middle of something, so it is chosen more
// often than one that waits. During another's pause, one that waits is not
// chosen at all: holding up both sides of a race would hide it again.
std::optional<Process> Chaos::Choose(uint32_t choice) {
  constexpr size_t kWeightAtWork = 8;
  const Snapshot tree = TakeSnapshot(children_.ListOrProbe(), TimeLimit(Now()));
  const bool one_is_paused = absl::c_any_of(
      slots_, [](const Slot& slot) { return slot.pause.active(); });
  const pid_t resting = FindRestingProcess(tree.processes);
  std::vector<size_t> lots;
  for (size_t at = 0; at < tree.processes.size(); ++at) {
    const Process& process = tree.processes[at];
    if (process.pid == resting) continue;
    if (process.state == 'S' && one_is_paused) continue;
    // CONT must not resume one that somebody else has stopped.
    if (process.state == 'T' || process.state == 't' || process.IsZombie() ||
        absl::c_any_of(slots_, [&process](const Slot& slot) {
          return slot.pid == process.pid;
        })) {
      continue;
    }
    lots.resize(lots.size() + (process.state == 'S' ? 1 : kWeightAtWork), at);
  }
  if (lots.empty()) return std::nullopt;
  return tree.processes[lots[choice % lots.size()]];
}

// The time limit of select does not run during a pause. A process with only its
// ancestors for company would get most of the pauses, and so wait for twice its
// time or more. Once it has been seen to wait, it therefore rests after each.
pid_t Chaos::FindRestingProcess(const std::vector<Process>& processes) {
  if (processes.empty()) return 0;
  for (size_t at = 1; at < processes.size(); ++at) {
    if (processes[at].ppid != processes[at - 1].pid) return 0;
  }
  const Process& lone = processes.back();
  // With no other process or thread, a pause in a wait can only stretch it.
  if (lone.state == 'S' && processes.size() == 1 && lone.threads == 1)
    return lone.pid;
  if (lone.state == 'S') lone_sleeper_ = lone.pid;
  return lone.pid == lone_sleeper_ && Now() < rest_until_ ? lone.pid : 0;
}

void Chaos::Note(const Process& process, absl::Duration length) {
  constexpr size_t kLongestLog = 16 << 10;
  absl::StrAppend(&log_, "at ", FormatTimeSpan(Now() - began_), ", ",
                  Printable(process.comm), "[", process.pid, "] for ",
                  FormatTimeSpan(length), "\n");
  if (log_.size() > kLongestLog) log_.erase(0, log_.find('\n') + 1);
}

}  // namespace foster
