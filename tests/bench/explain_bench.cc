// Measures an explanation of a usual job and of one ten times its size.
#include "absl/strings/str_cat.h"
#include "config/text/json_writer.h"
#include "reaper/os/clock.h"
#include "reaper/proc/proc_text.h"
#include "tests/support/sandbox.h"

namespace foster {
namespace {

constexpr absl::Duration kTimeoutStop = absl::Milliseconds(300);

std::string Millis(absl::Duration span) {
  return Decimal(absl::ToDoubleMilliseconds(span), 0) + " ms";
}

// `foster explain` runs five times, and the quickest counts.
void MeasureCrowd(const std::string& kind, int count) {
  const TempDirectory home;
  const std::string script = absl::StrCat(
      "python3 " SOURCE_DIRECTORY "/tests/fixtures/crowd.py ", kind, " ", count,
      " > up & until test -s up; do sleep 0.1; done; sleep 0.5; "
      "for i in 1 2 3 4 5; do start=$EPOCHREALTIME; "
      "/usr/bin/time -f %M -o peak foster explain $! > text; "
      "echo $((${EPOCHREALTIME/./} - ${start/./})); done | sort -n | head -1; "
      "cat peak; wc -c < text; echo measured; wait");
  Sandbox foster({"foster", "--events", "fd:3", "--timeout-stop",
                  absl::StrCat(absl::ToInt64Milliseconds(kTimeoutStop), "ms"),
                  "--", "bash", "-c", script},
                 {.private_network = true}, home);
  foster.set_patience(absl::Minutes(5));
  if (!foster.AwaitOut("measured")) abort();
  const std::vector<pid_t> figures = ParsePids(foster.out());
  const absl::Time term = Now();
  foster.Signal(SIGTERM);
  if (!foster.Await([&] { return foster.Events("step").size() == 2; })) abort();
  const absl::Duration late = Now() - term - kTimeoutStop;
  std::cout << "| " << count << " " << kind << " | "
            << Millis(absl::Microseconds(figures.at(0))) << " | "
            << figures.at(1) << " kB | " << figures.at(2) << " B | "
            << Millis(late) << " |\n";
}

}  // namespace
}  // namespace foster

int main() {
  std::cout << "| Job | Time | Peak memory | Text | KILL late by |\n"
               "|---|--:|--:|--:|--:|\n";
  const std::pair<const char*, int> usual[] = {{"processes", 300},
                                               {"threads", 300},
                                               {"connections", 1000},
                                               {"descriptors", 1000}};
  for (const auto& [kind, count] : usual) {
    foster::MeasureCrowd(kind, count);
    foster::MeasureCrowd(kind, 10 * count);
  }
}
