#include "reaper/proc/oom_watch.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "reaper/os/clock.h"
#include "reaper/os/files.h"
#include "reaper/proc/proc_text.h"

namespace foster {
namespace {

constexpr size_t kLongestFile = 4096;

int64_t CountOomKills() {
  const std::string groups =
      ReadFile("/proc/self/cgroup", kLongestFile).value_or("");
  constexpr absl::string_view kVersion1 = ":memory:";
  const size_t line = groups.find(std::string(kVersion1));
  const bool version1 = line != std::string::npos;
  const absl::string_view own =
      version1 ? FindField(absl::string_view(groups).substr(line), kVersion1)
                     .value_or("")
               : FindField(groups, "0::").value_or("");
  // A container often has its own group mounted as the root.
  for (const absl::string_view group : {own, absl::string_view()}) {
    const absl::StatusOr<std::string> counters = ReadFile(
        version1 ? absl::StrCat("/sys/fs/cgroup/memory", group,
                                "/memory.oom_control")
                 : absl::StrCat("/sys/fs/cgroup", group, "/memory.events"),
        kLongestFile);
    int64_t count = 0;
    if (counters.ok() &&
        absl::SimpleAtoi(FindField(*counters, "oom_kill ").value_or(""),
                         &count)) {
      return count;
    }
  }
  return 0;
}

}  // namespace

OomWatch::OomWatch()
    : first_reading_([this] { accounted_for_ = CountOomKills(); }) {}

void OomWatch::Begin() { first_reading_.Set(Now() + absl::Milliseconds(10)); }

bool OomWatch::TakeKill() {
  if (!accounted_for_ || CountOomKills() <= *accounted_for_) return false;
  ++*accounted_for_;
  return true;
}

}  // namespace foster
