// Measures foster beside the other inits, taking turns, and prints the tables
// of docs/performance.md.
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <memory>

#include "absl/strings/str_cat.h"
#include "config/text/json_writer.h"
#include "reaper/os/clock.h"
#include "reaper/os/files.h"
#include "reaper/proc/process_tree.h"
#include "tests/bench/subject.h"

namespace foster {
namespace {

// foster first, then the two static peers that the ratios refer to.
std::vector<Words> inits = {{"", "--"},
                            {"/usr/bin/tini-static", "-s", "--"},
                            {"/usr/bin/catatonit", "--"},
                            {"/usr/bin/tini", "-s", "--"},
                            {"/usr/bin/dumb-init", "--"}};

using Row = std::vector<double>;  // A figure for each init.

Words Around(size_t init, const Words& arguments) {
  Words argv = inits[init];
  argv.emplace_back(PROBE_BINARY);
  argv.insert(argv.end(), arguments.begin(), arguments.end());
  return argv;
}

double Micros(absl::Duration span) { return absl::ToDoubleMicroseconds(span); }

template <typename Work>
double MicrosOf(Work work) {
  const absl::Time start = Now();
  work();
  return Micros(Now() - start);
}

// The median of `rounds` samples each. Who goes first rotates.
Row TakeTurns(size_t rounds, const std::function<double(size_t)>& sample,
              size_t count = inits.size()) {
  std::vector<Row> samples(count);
  for (size_t turn = 0; turn < rounds * count; ++turn) {
    const size_t who = (turn + turn / count) % count;
    samples[who].push_back(sample(who));
  }
  Row medians;
  for (const Row& of_one : samples) medians.push_back(Median(of_one));
  return medians;
}

// Each init, up and idle.
std::vector<std::unique_ptr<Subject>> StartAll(const Words& arguments) {
  std::vector<std::unique_ptr<Subject>> subjects;
  for (size_t init = 0; init < inits.size(); ++init) {
    subjects.emplace_back(new Subject(Around(init, arguments)))->ReadTime();
  }
  usleep(100'000);
  return subjects;
}

double SignalLatency(const Subject& subject, int signal) {
  usleep(300);  // Both are asleep, as they would be.
  const absl::Time sent = Now();
  kill(subject.pid(), signal);
  return Micros(subject.ReadTime() - sent);
}

Row CpuPerOrphan(int live) {
  const auto subjects = StartAll({"orphans", std::to_string(live)});
  return TakeTurns(15, [&](size_t init) {
    const Subject& subject = *subjects[init];
    const absl::Duration before = subject.CpuUsed();
    subject.Poke();
    subject.ReadTime();
    usleep(60'000);  // Work that was put off counts too.
    return Micros(subject.CpuUsed() - before) / 100;
  });
}

void PrintRow(const std::string& measure, const Row& row, int decimals,
              double target) {
  std::cout << "| " << measure;
  for (const double figure : row)
    std::cout << " | " << Decimal(figure, decimals);
  const double best = std::min(row[1], row[2]);
  const std::string verdict = row[0] <= best * target ? "met" : "MISSED";
  std::cout << " | " << (best > 0 ? Decimal(row[0] / best, 2) : "") << " | "
            << (target < 0 ? "no target" : absl::StrCat(target, ", ", verdict))
            << " |" << std::endl;
}

void CompareWithPeers() {
  std::cout << "| Measure | foster | tini-static | catatonit | tini | "
               "dumb-init | Ratio | Target |\n"
               "|---|--:|--:|--:|--:|--:|--:|---|\n";
  PrintRow("File size, kB",
           TakeTurns(1,
                     [](size_t init) {
                       return static_cast<double>(
                                  std::filesystem::file_size(inits[init][0])) /
                              1000;
                     }),
           0, 0.7);
  const auto idle = StartAll({"echo"});
  PrintRow(
      "Resident memory, kB",
      TakeTurns(
          1, [&](size_t init) { return MemoryKb(idle[init]->pid(), "Rss"); }),
      0, 0.7);
  PrintRow("Of that, its own (anonymous), kB",
           TakeTurns(1,
                     [&](size_t init) {
                       return MemoryKb(idle[init]->pid(), "Anonymous");
                     }),
           0, -1);
  PrintRow("Run a do-nothing command, µs",
           TakeTurns(2000,
                     [](size_t init) {
                       return MicrosOf(
                           [argv = Around(init, {})] { RunToEnd(argv); });
                     }),
           0, 0.9);
  PrintRow("Signal to child, µs",
           TakeTurns(3000,
                     [&](size_t init) {
                       return SignalLatency(*idle[init], SIGUSR1);
                     }),
           1, 1.2);
  PrintRow("The TERM that begins a stop, µs",
           TakeTurns(100,
                     [](size_t init) {
                       const Subject fresh(Around(init, {"echo"}));
                       fresh.ReadTime();
                       usleep(2000);
                       return SignalLatency(fresh, SIGTERM);
                     }),
           1, -1);
  PrintRow("CPU per orphan, µs", CpuPerOrphan(0), 1, 1.3);
  PrintRow("CPU per orphan behind 5,000, µs", CpuPerOrphan(5000), 1, 0.25);
  PrintRow("Wake-ups in 5 idle seconds",
           TakeTurns(1,
                     [&](size_t init) {
                       const int64_t before = idle[init]->ContextSwitches();
                       sleep(5);
                       return static_cast<double>(
                           idle[init]->ContextSwitches() - before);
                     }),
           0, 0);
}

void PrintOwn(const std::string& measure, double figure,
              const std::string& baseline, double aim) {
  std::cout << "| " << measure << " | " << Decimal(figure, 0) << " | "
            << baseline << " | " << Decimal(aim, 0)
            << (figure <= aim ? ", met" : ", MISSED") << " |" << std::endl;
}

void ForkExecWait() {
  const pid_t pid = fork();
  if (pid == 0) _exit(execl(PROBE_BINARY, PROBE_BINARY, nullptr));
  waitpid(pid, nullptr, 0);
}

void MeasureKeepers() {
  const Subject server({inits[0][0], "--control", "ctl", "--pause"});
  Fd requests;
  Eventually([&] {
    return static_cast<bool>(
        requests = Open(server.home() / "ctl", O_WRONLY | O_NONBLOCK));
  });
  mkfifo((server.home() / "ctl.d/r").c_str(), 0600);
  const Fd replies = Open(server.home() / "ctl.d/r", O_RDWR);
  const auto ask = [&](const std::string& request) {
    char reply[4096];
    WriteAll(requests.get(), "@r " + request + "\n");
    if (read(replies.get(), reply, sizeof reply) <= 0 ||
        strncmp(reply, "{\"ok\":true", 10) != 0)
      abort();
  };
  const Row spawn = TakeTurns(
      1000,
      [&](size_t who) {
        if (who == 1) return MicrosOf(ForkExecWait);
        const double time = MicrosOf([&] { ask("spawn a -- " PROBE_BINARY); });
        ask("wait a");
        return time;
      },
      2);
  PrintOwn("Spawn to reply, µs", spawn[0],
           Decimal(spawn[1], 0) + " for a bare fork, exec and wait",
           3 * spawn[1]);

  for (int job = 0; job < 100; ++job)
    ask(absl::StrCat("spawn j", job, " -- sleep 600"));
  Row memory;
  for (const Process& process :
       TakeSnapshot({server.pid()}, Budget(absl::InfiniteFuture())).processes) {
    if (process.comm == "foster-keeper")
      memory.push_back(MemoryKb(process.pid, "Private_Dirty"));
  }
  PrintOwn("Private memory per keeper, kB", Median(memory),
           "0 with one command and no FIFO", 100);
}

void MeasureExitAndRepeat() {
  const FdPair stamps = MakeSocketPair(SOCK_STREAM).value();
  const Row exit = TakeTurns(
      300,
      [&](size_t who) {
        RunToEnd(
            who == 0 ? Around(0, {"outlive"}) : Words{PROBE_BINARY, "stamp"},
            stamps.theirs.get());
        const absl::Time reaped = Now();
        return Micros(reaped - ReadTimeFrom(stamps.ours.get()));
      },
      2);
  PrintOwn("Last descendant's exit to foster's, µs", exit[0],
           Decimal(exit[1], 0) + " for a bare exit and wait", 1000);

  const Fd null = Open("/dev/null", O_WRONLY);
  const Row run = TakeTurns(
      5,
      [&](size_t who) {
        return MicrosOf([&] {
                 if (who == 0)
                   RunToEnd(
                       {inits[0][0], "repeat", "-n", "500", "--", PROBE_BINARY},
                       null.get());
                 for (int i = 0; who == 1 && i < 500; ++i)
                   RunToEnd({PROBE_BINARY});
               }) /
               500;
      },
      2);
  PrintOwn("`repeat`'s own cost per run, µs", run[0] - run[1],
           Decimal(run[1], 0) + " for the bare command, subtracted", 2000);
}

}  // namespace
}  // namespace foster

int main() {
  if (!foster::CanMakeNamespaces()) {
    std::cerr << "The benchmark needs root or user namespaces\n";
    return 2;
  }
  foster::inits[0][0] = foster::FosterBinary();
  // How a file was written decides how many faults map it, so all get the same.
  const foster::TempDirectory copies;
  for (foster::Words& init : foster::inits) {
    init[0] = copies.Write(std::filesystem::path(init[0]).filename(),
                           foster::Slurp(init[0]), 0755);
  }
  foster::CompareWithPeers();
  std::cout << "\n| Measure | foster | Baseline | Aim |\n|---|--:|---|---|\n";
  foster::MeasureKeepers();
  foster::MeasureExitAndRepeat();
}
