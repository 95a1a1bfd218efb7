#include "reaper/output/event.h"

#include "absl/strings/str_cat.h"
#include "absl/time/civil_time.h"
#include "reaper/os/clock.h"

namespace foster {
namespace {

// RFC 3339, in UTC. absl::FormatTime would bring in time zones and iostreams.
std::string Timestamp() {
  const timespec now = absl::ToTimespec(ReadClock(CLOCK_REALTIME));
  const absl::CivilSecond time = absl::CivilSecond(1970) + now.tv_sec;
  const auto two = [](int value) { return absl::Dec(value, absl::kZeroPad2); };
  return absl::StrCat(time.year(), "-", two(time.month()), "-", two(time.day()),
                      "T", two(time.hour()), ":", two(time.minute()), ":",
                      two(time.second()), ".",
                      absl::Dec(now.tv_nsec / 1000, absl::kZeroPad6), "Z");
}

}  // namespace

JsonObject NewEvent(absl::string_view name) {
  return JsonObject()
      .Int("v", 1)
      .String("time", Timestamp())
      .String("event", name);
}

JsonObject NewJobEvent(absl::string_view name, absl::string_view job,
                       int64_t id) {
  return NewEvent(name).String("job", job).Int("id", id);
}

}  // namespace foster
