// Measures `foster ctl run` beside a plain exec and a plain pipe.
#include <algorithm>

#include "absl/strings/str_cat.h"
#include "config/text/json_writer.h"
#include "reaper/proc/proc_text.h"
#include "tests/support/sandbox.h"

namespace foster {
namespace {

// Runs `command` by turns with $run empty and set, and prints the medians.
void MeasureRun(const std::string& title, const std::string& command,
                int rounds) {
  const TempDirectory home;
  const std::string script = absl::StrCat(
      "set -eo pipefail; for i in $(seq ", rounds,
      "); do for run in '' 'foster ctl run --'; do start=$EPOCHREALTIME; ",
      command, "; echo $((${EPOCHREALTIME/./} - ${start/./})); done; done");
  Sandbox foster({"foster", "--control", "ctl", "--", "bash", "-c", script}, {},
                 home);
  foster.set_patience(absl::Minutes(5));
  if (foster.Wait() != 0) abort();
  const std::vector<pid_t> micros = ParsePids(foster.out());
  const auto median_ms = [&micros](size_t first) {
    std::vector<int> column;
    for (size_t i = first; i < micros.size(); i += 2)
      column.push_back(micros[i]);
    std::ranges::sort(column);
    return column.at(column.size() / 2) / 1000.0;
  };
  std::cout << "| " << title << " | " << Decimal(median_ms(0), 2) << " ms | "
            << Decimal(median_ms(1), 2) << " ms | "
            << Decimal(median_ms(1) / median_ms(0), 1) << " |\n";
}

}  // namespace
}  // namespace foster

int main() {
  std::cout << "| Work | Local | `ctl run` | Ratio |\n|---|--:|--:|--:|\n";
  foster::MeasureRun("Start and end `/bin/true`", "$run /bin/true < /dev/null",
                     501);
  foster::MeasureRun("Start `cat`, pass a line, and end",
                     "$run cat <<< line > /dev/null", 501);
  foster::MeasureRun(
      "1 GB through `cat`, between two pipes",
      "dd if=/dev/zero bs=100kB count=10000 status=none | $run cat | "
      "cat > /dev/null",
      5);
}
