// Measures foster beside the other inits, taking turns, and prints the tables
// of docs/performance.md. With an argument, it measures only the rows whose
// name contains it.
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <memory>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "config/text/json_writer.h"
#include "reaper/os/clock.h"
#include "reaper/os/files.h"
#include "reaper/proc/process_tree.h"
#include "tests/bench/subject.h"

namespace foster {
namespace {

struct Contender {
  std::string program;
  Words options;
  Words group_options;   // What makes it signal the whole group.
  Words leader_options;  // What makes it signal the command alone.
  Words no_options;
};

// foster first, then the two static peers that the ratios refer to.
std::vector<Contender> inits = {{"", {}, {"-g"}, {"-c"}},
                                {"/usr/bin/tini-static", {"-s"}, {"-g"}},
                                {"/usr/bin/catatonit", {}, {"-g"}},
                                {"/usr/bin/dumb-init", {}, {}, {"-c"}}};

// Another build to measure in the same run, as a last column.
const char* EarlierFoster() {
  static const char* const path = getenv("FOSTER_BENCH_EARLIER");
  return path;
}

using Options = Words Contender::*;
using Row = std::vector<double>;  // A figure for each init.

Words Around(size_t init, const Words& arguments, const Words& options = {}) {
  Words argv = {inits[init].program};
  for (const Words& part :
       {inits[init].options, options, Words{"--", PROBE_BINARY}, arguments}) {
    argv.insert(argv.end(), part.begin(), part.end());
  }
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
std::vector<std::unique_ptr<Subject>> StartAll(
    const Words& arguments, Options options = &Contender::no_options) {
  std::vector<std::unique_ptr<Subject>> subjects;
  for (size_t init = 0; init < inits.size(); ++init) {
    subjects
        .emplace_back(
            new Subject(Around(init, arguments, inits[init].*options)))
        ->ReadTime();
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

Row FileSize() {
  return TakeTurns(1, [](size_t init) {
    return static_cast<double>(
               std::filesystem::file_size(inits[init].program)) /
           1000;
  });
}

// The address at which a PIE loads changes how many of its pages are mapped.
Row IdleMemory(const std::string& field) {
  return TakeTurns(21, [&](size_t init) {
    const Subject idle(Around(init, {"echo"}));
    idle.ReadTime();
    usleep(50'000);
    return MemoryKb(idle.pid(), field);
  });
}

Row DoNothing() {
  return TakeTurns(1500, [](size_t init) {
    return MicrosOf([argv = Around(init, {})] { RunToEnd(argv); });
  });
}

Row SignalToChild(Options options) {
  const auto idle = StartAll({"echo"}, options);
  return TakeTurns(
      1500, [&](size_t init) { return SignalLatency(*idle[init], SIGUSR1); });
}

Row TermToChild(Options options) {
  return TakeTurns(200, [&](size_t init) {
    const Subject fresh(Around(init, {"echo"}, inits[init].*options));
    fresh.ReadTime();
    usleep(2000);
    return SignalLatency(fresh, SIGTERM);
  });
}

Row TermToExit(const Words& arguments, Options options, size_t rounds = 200) {
  return TakeTurns(rounds, [&](size_t init) {
    const Subject fresh(Around(init, arguments, inits[init].*options));
    fresh.ReadTime();
    usleep(arguments.back() == "100" ? 10'000
                                     : 2000);  // All of them are asleep.
    return MicrosOf([&] {
      kill(fresh.pid(), SIGTERM);
      fresh.AwaitExit();
    });
  });
}

Row IdleWakeUps() {
  const auto idle = StartAll({"echo"});
  const auto switches = [&] {
    return TakeTurns(1, [&](size_t init) {
      return static_cast<double>(idle[init]->ContextSwitches());
    });
  };
  const Row before = switches();
  sleep(5);
  Row wake_ups = switches();
  for (size_t init = 0; init < inits.size(); ++init)
    wake_ups[init] -= before[init];
  return wake_ups;
}

struct Measure {
  const char* name;
  // Returns the cells that follow the name.
  std::function<std::string()> take;
};

// `limit` is the highest ratio that foster aims for, or 0.
std::string PeerCells(const Row& row, int decimals, double limit = 0) {
  std::string cells;
  for (const double figure : row)
    absl::StrAppend(&cells, Decimal(figure, decimals), " | ");
  const double best = std::min(row[1], row[2]);
  const auto ratio = [best](double figure) {
    return best == 0 ? "" : Decimal(figure / best, 2);
  };
  if (EarlierFoster() != nullptr)
    absl::StrAppend(&cells, ratio(row.back()), " | ");
  absl::StrAppend(&cells, ratio(row[0]), " | ");
  if (limit == 0) return cells;
  return absl::StrCat(cells, Decimal(limit, 2),
                      row[0] > limit * best ? ", missed" : "");
}

std::vector<Measure> PeerMeasures() {
  constexpr Options kNoFlag = &Contender::no_options;
  constexpr Options kLeader = &Contender::leader_options;
  constexpr Options kGroup = &Contender::group_options;
  return {
      {"File size, kB", [] { return PeerCells(FileSize(), 0, 0.9); }},
      {"Resident memory, kB",
       [] { return PeerCells(IdleMemory("Rss"), 0, 0.5); }},
      {"Its own (anonymous) memory, kB",
       [] { return PeerCells(IdleMemory("Anonymous"), 0); }},
      {"Run a do-nothing command, µs",
       [] { return PeerCells(DoNothing(), 0, 1.05); }},
      {"No flag: a forwarded signal, µs",
       [] { return PeerCells(SignalToChild(kNoFlag), 1); }},
      {"No flag: TERM to the child, µs",
       [] { return PeerCells(TermToChild(kNoFlag), 1, 1.5); }},
      {"No flag: TERM to exit, µs",
       [] { return PeerCells(TermToExit({"echo"}, kNoFlag), 0, 1.25); }},
      {"With `-c`: a forwarded signal, µs",
       [] { return PeerCells(SignalToChild(kLeader), 1, 1.2); }},
      {"With `-c`: TERM to the child, µs",
       [] { return PeerCells(TermToChild(kLeader), 1, 1.2); }},
      {"With `-c`: TERM to exit, µs",
       [] { return PeerCells(TermToExit({"echo"}, kLeader), 0, 1.2); }},
      {"With `-g`: TERM to exit, one process, µs",
       [] { return PeerCells(TermToExit({"group", "1"}, kGroup), 0, 1.3); }},
      {"With `-g`: TERM to exit, 100 processes, µs",
       [] {
         return PeerCells(TermToExit({"group", "100"}, kGroup, 80), 0, 1.4);
       }},
      {"CPU per orphan, µs", [] { return PeerCells(CpuPerOrphan(0), 1, 1.3); }},
      {"CPU per orphan behind 5,000, µs",
       [] { return PeerCells(CpuPerOrphan(5000), 1, 0.15); }},
      {"Wake-ups in 5 idle seconds",
       [] { return PeerCells(IdleWakeUps(), 0); }},
  };
}

void ForkExecWait() {
  const pid_t pid = fork();
  if (pid == 0) _exit(execl(PROBE_BINARY, PROBE_BINARY, nullptr));
  waitpid(pid, nullptr, 0);
}

// foster with a control FIFO and no command.
class Server {
 public:
  Server() : subject_({inits[0].program, "--control", "ctl", "--pause"}) {
    Eventually([&] {
      requests_ = Open(subject_.home() / "ctl", O_WRONLY | O_NONBLOCK);
      return static_cast<bool>(requests_);
    });
    mkfifo((subject_.home() / "ctl.d/r").c_str(), 0600);
    replies_ = Open(subject_.home() / "ctl.d/r", O_RDWR);
  }

  pid_t pid() const { return subject_.pid(); }

  void Ask(const std::string& request) const {
    char reply[4096];
    WriteAll(requests_.get(), "@r " + request + "\n");
    if (read(replies_.get(), reply, sizeof reply) <= 0 ||
        strncmp(reply, "{\"ok\":true", 10) != 0)
      abort();
  }

 private:
  Subject subject_;
  Fd requests_;
  Fd replies_;
};

std::string OwnCells(double figure, double baseline, const char* of_what) {
  return absl::StrCat(Decimal(figure, 0), " | ", Decimal(baseline, 0), " ",
                      of_what);
}

std::string SpawnToReply() {
  const Server server;
  const Row spawn = TakeTurns(
      1000,
      [&](size_t who) {
        if (who == 1) return MicrosOf(ForkExecWait);
        const double time =
            MicrosOf([&] { server.Ask("spawn a -- " PROBE_BINARY); });
        server.Ask("wait a");
        return time;
      },
      2);
  return OwnCells(spawn[0], spawn[1], "for a bare fork, exec and wait");
}

std::string MemoryPerKeeper() {
  const Server server;
  for (int job = 0; job < 100; ++job)
    server.Ask(absl::StrCat("spawn j", job, " -- sleep 600"));
  Row memory;
  for (const Process& process :
       TakeSnapshot({server.pid()}, TimeLimit(absl::InfiniteFuture()))
           .processes) {
    if (process.comm == "foster-keeper")
      memory.push_back(MemoryKb(process.pid, "Private_Dirty"));
  }
  return OwnCells(Median(memory), 0, "with one command and no FIFO");
}

std::string LastExitToFosters() {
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
  return OwnCells(exit[0], exit[1], "for a bare exit and wait");
}

std::vector<Measure> OwnMeasures() {
  return {{"Spawn to reply, µs", SpawnToReply},
          {"Private memory per keeper, kB", MemoryPerKeeper},
          {"Last descendant's exit to foster's, µs", LastExitToFosters}};
}

// Prints the measures whose name contains `word`, and returns how many.
size_t PrintTable(const std::string& heading, std::vector<Measure> measures,
                  const std::string& word) {
  std::erase_if(measures, [&](const Measure& measure) {
    return !absl::StrContains(absl::AsciiStrToLower(measure.name),
                              absl::AsciiStrToLower(word));
  });
  if (measures.empty()) return 0;
  std::cout << heading << std::flush;
  for (const Measure& measure : measures) {
    const std::string cells = measure.take();
    std::cout << "| " << measure.name << " | " << cells << " |" << std::endl;
  }
  std::cout << std::endl;
  return measures.size();
}

int Run(const std::string& word) {
  if (!CanMakeNamespaces()) {
    std::cerr << "The benchmark needs root or user namespaces\n";
    return 2;
  }
  inits[0].program = FosterBinary();
  if (EarlierFoster() != nullptr)
    inits.push_back({EarlierFoster(), {}, {"-g"}, {"-c"}});
  // How a file was written decides how many faults map it, so all get the same.
  const TempDirectory copies;
  for (size_t init = 0; init < inits.size(); ++init) {
    std::string& program = inits[init].program;
    program = copies.Write(absl::StrCat("init-", init), Slurp(program), 0755);
  }
  // foster would spend longer on spell-checking these than on its start.
  unsetenv("FOSTER_TEST_BINARY");
  unsetenv("FOSTER_BENCH_EARLIER");
  const bool earlier = EarlierFoster() != nullptr;
  size_t rows = PrintTable(
      absl::StrCat(
          "| Measure | foster | tini-static | catatonit | dumb-init | ",
          earlier ? "earlier | Earlier ratio | " : "",
          "Ratio | Aim |\n|---|--:|--:|--:|--:|--:|--:|",
          earlier ? "--:|--:|\n" : "\n"),
      PeerMeasures(), word);
  rows += PrintTable("| Measure | foster | Baseline |\n|---|--:|---|\n",
                     OwnMeasures(), word);
  if (rows > 0) return 0;
  std::cerr << "No row's name contains \"" << word << "\"\n";
  return 2;
}

}  // namespace
}  // namespace foster

int main(int argc, char** argv) { return foster::Run(argc > 1 ? argv[1] : ""); }
