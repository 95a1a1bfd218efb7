#include "tests/bench/subject.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "reaper/os/clock.h"
#include "reaper/os/files.h"
#include "reaper/proc/proc_fs.h"

namespace foster {
namespace {

void Check(bool worked, const char* what) {
  if (worked) return;
  std::cerr << "bench: " << what << " failed\n";
  _exit(1);
}

int64_t Field(pid_t pid, const std::string& file, const std::string& name) {
  return std::stoll(
      std::string(FindField(Slurp(ProcPath(pid, file)), name + ":").value()));
}

}  // namespace

Subject::Subject(const Words& argv)
    : stdio_(MakeSocketPair(SOCK_STREAM).value()) {
  fcntl(stdio_.ours.get(), F_SETFL, 0);
  fcntl(stdio_.theirs.get(), F_SETFL, 0);
  pid_ = StartInJail(argv, {}, home_,
                     {stdio_.theirs.get(), stdio_.theirs.get(), STDERR_FILENO},
                     -1);
  Check(pid_ > 0, "making a namespace");
  stdio_.theirs.Close();
}

Subject::~Subject() {
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

absl::Time Subject::ReadTime() const { return ReadTimeFrom(stdio_.ours.get()); }

void Subject::Poke() const {
  Check(WriteAll(stdio_.ours.get(), "x"), "poking the probe");
}

void Subject::AwaitExit() const {
  // The destructor reaps it, so that its pid is never another's.
  siginfo_t end{};
  Check(waitid(P_PID, pid_, &end, WEXITED | WNOWAIT) == 0, "awaiting the init");
}

absl::Duration Subject::CpuUsed() const {
  clockid_t clock = 0;
  Check(clock_getcpuclockid(pid_, &clock) == 0, "reading a processor clock");
  return ReadClock(clock);
}

int64_t Subject::ContextSwitches() const {
  return Field(pid_, "status", "voluntary_ctxt_switches") +
         Field(pid_, "status", "nonvoluntary_ctxt_switches");
}

double MemoryKb(pid_t pid, const std::string& field) {
  return static_cast<double>(Field(pid, "smaps_rollup", field));
}

void RunToEnd(const Words& argv, int output) {
  const std::vector<char*> words = PointersTo(argv);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (output >= 0)
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  pid_t pid = 0;
  int status = -1;
  Check(posix_spawn(&pid, words[0], &actions, nullptr, words.data(), environ) ==
                0 &&
            waitpid(pid, &status, 0) == pid && status == 0,
        words[0]);
  posix_spawn_file_actions_destroy(&actions);
}

absl::Time ReadTimeFrom(int fd) {
  timespec time{};
  Check(read(fd, &time, sizeof time) == sizeof time, "reading from the probe");
  return absl::TimeFromTimespec(time);
}

double Median(std::vector<double> samples) {
  std::sort(samples.begin(), samples.end());
  return samples[samples.size() / 2];
}

}  // namespace foster
