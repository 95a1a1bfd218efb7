// Measures how often `foster repeat` brings races out, and what it adds to a
// run. It prints the tables of docs/repeat.md.
#include <fcntl.h>

#include "absl/strings/str_cat.h"
#include "config/text/json_writer.h"
#include "reaper/os/clock.h"
#include "reaper/os/files.h"
#include "tests/bench/subject.h"
#include "tests/support/sandbox.h"

namespace foster {
namespace {

constexpr int kRuns = 150;

struct Program {
  const char* description;
  const char* file;  // In tests/fixtures/races.
  const char* timeout;
};

// Only one can hang, and a short timeout for the others could be a flake.
constexpr Program kPrograms[] = {
    {"A sleep in place of a join", "sleep-for-join", "60s"},
    {"A signal before its trap", "signal-before-trap", "60s"},
    {"A pid file that is still empty", "empty-pid-file", "60s"},
    {"A tight deadline", "tight-deadline", "60s"},
    {"A lost wake-up", "lost-wake-up", "1s"},
    {"Correct: a join", "correct-join", "60s"},
    {"Correct: a handshake before the signal", "correct-handshake", "60s"},
    {"Correct: a pid file that is renamed into place", "correct-pid-file",
     "60s"},
};

std::string BadShare(const Program& program, const Words& flags) {
  const TempDirectory home;
  Words argv = {"foster", "repeat", "-n",        absl::StrCat(kRuns), "-j", "2",
                "--json", "report", "--timeout", program.timeout};
  argv.insert(argv.end(), flags.begin(), flags.end());
  argv.push_back(absl::StrCat(SOURCE_DIRECTORY "/tests/fixtures/races/",
                              program.file, ".sh"));
  Sandbox foster(argv, {}, home);
  foster.set_patience(absl::Minutes(5));
  foster.Wait();
  const Json::Value report = ReadJson(Slurp(home / "report"));
  if (report["runs"] != kRuns) {
    std::cerr << foster.err();
    abort();
  }
  return Decimal(100.0 * (kRuns - report["pass"].asInt()) / kRuns, 1) + "%";
}

void PrintRaces() {
  std::cout << "| Program | Plain | `--load 4` | `--chaos` |\n"
               "|---|--:|--:|--:|\n";
  for (const Program& program : kPrograms) {
    std::cout << "| " << program.description << " | " << BadShare(program, {})
              << " | " << BadShare(program, {"--load", "4"}) << " | "
              << BadShare(program, {"--chaos", "--seed", "1"}) << " |"
              << std::endl;
  }
}

// The two take turns, so that a change in the machine's load meets both.
void PrintCost() {
  const Fd null = Open("/dev/null", O_WRONLY);
  const auto millis = [&null](const Words& argv) {
    const absl::Time start = Now();
    RunToEnd(argv, null.get());
    return absl::ToDoubleMilliseconds(Now() - start);
  };
  std::vector<double> repeat;
  std::vector<double> loop;
  for (int turn = 0; turn < 9; ++turn) {
    repeat.push_back(
        millis({FosterBinary(), "repeat", "-n", "300", "/bin/true"}));
    loop.push_back(millis({"/bin/bash", "-c",
                           "for ((i = 0; i < 300; i++)); do /bin/true; done"}));
  }
  std::cout << "\n| 300 runs of `/bin/true` | A bash loop | Ratio |\n"
               "|--:|--:|--:|\n| "
            << Decimal(Median(repeat), 0) << " ms | "
            << Decimal(Median(loop), 0) << " ms | "
            << Decimal(Median(repeat) / Median(loop), 2) << " |\n";
}

}  // namespace
}  // namespace foster

// With the argument `cost`, it leaves the races out.
int main(int argc, char** argv) {
  if (argc < 2 || std::string(argv[1]) != "cost") foster::PrintRaces();
  foster::PrintCost();
}
