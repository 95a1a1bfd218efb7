#include "config/stop_plan.h"

#include <algorithm>

#include "absl/algorithm/container.h"

namespace foster {
namespace {

constexpr absl::Duration kLongTimeout = absl::Seconds(90);
constexpr absl::Duration kShortTimeout = absl::Seconds(5);
constexpr absl::Duration kCourtesy = absl::Seconds(2);

bool IsSignal(const Step& step) { return step.kind == Step::Kind::kSignal; }

Steps DefaultSteps(const JobSettings& job, const StopOrder& order,
                   absl::Duration timeout) {
  const absl::Duration courtesy = std::min(kCourtesy, timeout);
  const std::optional<int> chosen =
      order.kill_signal ? order.kill_signal : job.kill_signal;
  const int signal =
      chosen.value_or(order.signal != 0 ? order.signal : SIGTERM);
  Steps steps;
  if (!job.exec_stop.empty()) {
    steps.push_back({.kind = Step::Kind::kExec});
    steps.push_back({.kind = Step::Kind::kWait, .time = courtesy});
  }
  if (!job.stop_input.empty()) steps.push_back({.kind = Step::Kind::kInput});
  // Interactive shells ignore TERM and leave on HUP.
  if (job.pty && !chosen && signal != SIGHUP) {
    steps.push_back(SignalStep(SIGHUP, courtesy));
  }
  steps.push_back(SignalStep(signal));
  return steps;
}

// In a ladder that is spelled out, `signal` takes the last signal step's place.
Steps WithKillSignal(Steps steps, int signal) {
  std::erase_if(steps, [](const Step& step) { return step.IsKill(); });
  const auto last = std::find_if(steps.rbegin(), steps.rend(), IsSignal);
  if (last == steps.rend()) {
    steps.push_back(SignalStep(signal));
  } else {
    last->signal = signal;
  }
  return steps;
}

}  // namespace

absl::Duration StopTimeout(const JobSettings& job) {
  const bool long_lived =
      job.role == JobRole::kMain || job.role == JobRole::kFile;
  return job.timeout_stop.value_or(long_lived ? kLongTimeout : kShortTimeout);
}

absl::Duration FiniteLinger(const JobSettings& job) {
  return job.linger == absl::InfiniteDuration() ? kDefaultLinger : job.linger;
}

absl::Duration LastCallLead(absl::Duration whole) {
  return std::min(whole / 4, kCourtesy);
}

Steps PlanStop(const JobSettings& job, const StopOrder& order) {
  const absl::Duration timeout = order.timeout.value_or(StopTimeout(job));
  Steps steps = job.stop_ladder;
  if (steps.empty()) {
    steps = DefaultSteps(job, order, timeout);
  } else if (order.kill_signal) {
    steps = WithKillSignal(std::move(steps), *order.kill_signal);
  }
  if (order.dumps_first && steps[0].kind != Step::Kind::kDump)
    steps.insert(steps.begin(),
                 {.kind = Step::Kind::kDump, .time = absl::Seconds(15)});
  const absl::Duration delay = job.stop_ladder.empty()
                                   ? std::max(job.stop_delay, order.delay)
                                   : order.delay;
  if (order.by_signal && delay > absl::ZeroDuration())
    steps.insert(steps.begin(), {.kind = Step::Kind::kWait, .time = delay});
  steps.erase(absl::c_find_if(steps, std::mem_fn(&Step::IsKill)), steps.end());
  for (Step& step : steps) step.time = step.time.value_or(timeout);
  steps.push_back(SignalStep(SIGKILL));
  return steps;
}

Steps PlanLeakStop(const JobSettings& job) {
  Steps steps =
      PlanStop(job, {.timeout = job.timeout_stop.value_or(kShortTimeout)});
  std::erase_if(steps, std::not_fn(IsSignal));
  return steps;
}

Steps PlanStopAfterSignal(const JobSettings& job) {
  Steps steps = PlanStop(job, {});
  auto first = absl::c_find_if(steps, [&job](const Step& step) {
    return step.signal == job.kill_signal.value_or(SIGTERM);
  });
  if (first == steps.end()) first = absl::c_find_if(steps, IsSignal);
  steps.erase(steps.begin(), first);
  return steps;
}

absl::Duration TimeToKill(absl::Span<const Step> ladder) {
  absl::Duration total;
  for (const Step& step : ladder) {
    total += step.time.value_or(absl::ZeroDuration());
  }
  return total;
}

}  // namespace foster
