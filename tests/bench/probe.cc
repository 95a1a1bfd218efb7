// The command that the benchmark runs under each init. It is static and uses
// only the C library, so that it adds as little as it can to a measurement.
//
//   (none)          exit at once
//   echo            write the time at which each USR1 or TERM arrives
//   orphans LIVE    leave LIVE orphans asleep, then make 100 more die, one at
//                   a time, for each byte on stdin
//   group SIZE      become SIZE processes of one group, which TERM ends
//   stamp           write the time and exit
//   outlive         leave an orphan that writes the time as it exits
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <ctime>

namespace {

void WriteTime() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  if (write(STDOUT_FILENO, &now, sizeof now) < 0) _exit(1);
}

// Returns the orphan's pid, and 0 in the orphan.
pid_t MakeOrphan() {
  int ends[2];
  pid_t orphan = 0;
  if (pipe(ends) != 0) _exit(1);
  const pid_t middle = fork();
  if (middle == 0) {
    orphan = fork();
    if (orphan == 0) return 0;
    _exit(write(ends[1], &orphan, sizeof orphan) > 0 ? 0 : 1);
  }
  waitpid(middle, nullptr, 0);
  if (read(ends[0], &orphan, sizeof orphan) <= 0 || orphan < 0) _exit(1);
  close(ends[0]);
  close(ends[1]);
  return orphan;
}

pid_t MakeSleepingOrphan() {
  const pid_t orphan = MakeOrphan();
  if (orphan != 0) return orphan;
  for (;;) pause();
}

void Echo() {
  signal(SIGUSR1, [](int) { WriteTime(); });
  signal(SIGTERM, [](int) {
    WriteTime();
    _exit(0);
  });
  WriteTime();
  for (;;) pause();
}

void Orphans(int64_t live) {
  while (live-- > 0) MakeSleepingOrphan();
  WriteTime();
  for (char go = 0; read(STDIN_FILENO, &go, 1) == 1; WriteTime()) {
    for (int i = 0; i < 100; ++i) {
      const pid_t orphan = MakeSleepingOrphan();
      kill(orphan, SIGUSR2);
      while (kill(orphan, 0) == 0) sched_yield();
    }
  }
}

void Group(int64_t size) {
  while (--size > 0) {
    const pid_t child = fork();
    if (child < 0) _exit(1);
    if (child == 0) {
      for (;;) pause();
    }
  }
  WriteTime();
  for (;;) pause();
}

void Outlive() {
  if (MakeOrphan() != 0) return;
  usleep(5000);
  WriteTime();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc == 1) return 0;
  if (strcmp(argv[1], "echo") == 0) Echo();
  if (strcmp(argv[1], "orphans") == 0) Orphans(strtol(argv[2], nullptr, 10));
  if (strcmp(argv[1], "group") == 0) Group(strtol(argv[2], nullptr, 10));
  if (strcmp(argv[1], "stamp") == 0) WriteTime();
  if (strcmp(argv[1], "outlive") == 0) Outlive();
  _exit(0);
}
