// Measures LogPrefix beside supervisord's relay, which adds no prefix, and
// prints the table of docs/performance.md.
#include <fcntl.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "config/text/json_writer.h"
#include "reaper/os/clock.h"
#include "reaper/proc/proc_fs.h"
#include "tests/bench/subject.h"

namespace foster {
namespace {

constexpr absl::Duration kKillAfter = absl::Seconds(1);
const std::string kYes = "yes " + std::string(79, 'x');

// An init as PID 1, whose one job runs `script` and ignores TERM.
class LoggingInit {
 public:
  LoggingInit(bool is_foster, const std::string& script) {
    home_.Write("job", "trap '' TERM; " + script);
    home_.Write("conf", R"([supervisord]
nodaemon=true
silent=true
logfile=/dev/null
logfile_maxbytes=0
[program:main]
command=sh job
stopwaitsecs=1
stdout_logfile=/dev/stdout
stdout_logfile_maxbytes=0
)");
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) abort();
    log_ = Fd(ends[0]);
    const Fd output(ends[1]);
    const Fd null(open("/dev/null", O_RDWR | O_CLOEXEC));
    pid_ = StartInJail(is_foster ? Words{"foster", "--log-prefix",
                                         "--timeout-stop=1s", "--", "sh", "job"}
                                 : Words{"supervisord", "-c", "conf"},
                       {}, home_, {null.get(), output.get(), null.get()}, -1);
    if (pid_ <= 0) abort();
    ReadLines(1);
  }
  ~LoggingInit() {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

  pid_t pid() const { return pid_; }

  // Returns how many it read, which is fewer only at the end of the log.
  int64_t ReadLines(int64_t least) const {
    char buffer[65536];
    int64_t lines = 0;
    for (ssize_t size = 0; lines < least && (size = read(log_.get(), buffer,
                                                         sizeof buffer)) > 0;) {
      const absl::string_view text(buffer, size);
      for (size_t at = 0; (at = text.find('\n', at) + 1) != 0;) ++lines;
    }
    return lines;
  }

 private:
  TempDirectory home_;
  Fd log_;
  pid_t pid_;
};

double MillionLinesASecond(bool is_foster, const std::string& script) {
  const LoggingInit init(is_foster, script);
  const absl::Time start = Now();
  int64_t lines = 0;
  while (Now() < start + absl::Seconds(1)) lines += init.ReadLines(1);
  return static_cast<double>(lines) / absl::ToDoubleMicroseconds(Now() - start);
}

double ResidentKbAfter(bool is_foster, int64_t lines) {
  const LoggingInit init(is_foster, "exec " + kYes);
  init.ReadLines(lines);
  absl::SleepFor(absl::Milliseconds(300));
  return MemoryKb(init.pid(), "Rss");
}

// It stops waiting after 3 s.
double MillisThatKillIsLate(bool is_foster, bool reads) {
  const LoggingInit init(is_foster, "exec " + kYes);
  const std::string children =
      ProcPath(init.pid(), absl::StrCat("task/", init.pid(), "/children"));
  absl::SleepFor(absl::Milliseconds(100));
  const absl::Time due = Now() + kKillAfter;
  kill(init.pid(), SIGTERM);
  while (!Slurp(children).empty() && Now() < due + absl::Seconds(3)) {
    if (!reads || init.ReadLines(1) == 0)
      absl::SleepFor(absl::Microseconds(200));
  }
  return absl::ToDoubleMilliseconds(Now() - due);
}

// The two inits take turns, and the median counts.
void PrintPair(const std::string& title, int rounds, int decimals,
               const std::function<double(bool)>& measure) {
  std::vector<double> ours;
  std::vector<double> theirs;
  for (int round = 0; round < rounds; ++round) {
    ours.push_back(measure(true));
    theirs.push_back(measure(false));
  }
  std::cout << "| " << title << " | " << Decimal(Median(ours), decimals)
            << " | " << Decimal(Median(theirs), decimals) << " | "
            << Decimal(Median(ours) / Median(theirs), 2) << " |" << std::endl;
}

void PrintPrefixTable() {
  std::cout
      << "| Measure | foster | supervisord | Ratio |\n|---|--:|--:|--:|\n";
  PrintPair("Million lines a second, in a run of a million with its start", 5,
            2, [](bool is_foster) {
              const absl::Time start = Now();
              LoggingInit(is_foster, "exec " + kYes).ReadLines(1'000'000);
              return 1 / absl::ToDoubleSeconds(Now() - start);
            });
  const auto once_started = [](const std::string& title,
                               const std::string& ours,
                               const std::string& theirs) {
    PrintPair(title, 5, 2, [&](bool is_foster) {
      return MillionLinesASecond(is_foster, is_foster ? ours : theirs);
    });
  };
  once_started("The same once started", kYes, kYes);
  once_started("The same with a prefix in both, by `sed` under supervisord",
               kYes, kYes + " | stdbuf -oL sed 's/^/main | /'");
  const std::string one_by_one = kYes + " | grep --line-buffered x";
  once_started("The same if the job writes each line by itself", one_by_one,
               one_by_one);
  for (const int64_t lines : {10'000, 10'000'000}) {
    PrintPair(absl::StrCat("Resident kB when the reader stalls after ", lines,
                           " lines"),
              1, 0, [lines](bool is_foster) {
                return ResidentKbAfter(is_foster, lines);
              });
  }
  for (const bool reads : {true, false}) {
    PrintPair(
        absl::StrCat("ms that a KILL is late in a flood, with a reader that ",
                     reads ? "reads" : "has stalled"),
        3, 1, [reads](bool is_foster) {
          return MillisThatKillIsLate(is_foster, reads);
        });
  }
}

}  // namespace
}  // namespace foster

int main() { foster::PrintPrefixTable(); }
