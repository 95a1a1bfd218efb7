// How each program of tests/fixtures/hangs must be explained.
#include "absl/strings/match.h"
#include "tests/support/hangs.h"

namespace foster {
namespace {

constexpr char kDenied[] =
    "^What .* waits for is unreadable .* --cap-add SYS_PTRACE.$";

}  // namespace

std::vector<Hang> LightHangs() {
  return {
      {"asyncio-event-unset.py", "watching",
       "^python3 is in an event loop that watches nothing outside the "
       "process.$"},
      {.file = "asyncio-server-open.py",
       .causes = "caught watching",
       .first_line = "^python3 has handled TERM, and watches the listener "
                     "127.0.0.1:7031.$",
       .from_tool = "^python3 watches the listener 127.0.0.1:7031.$",
       .before_signal = "listener"},
      {.file = "dash-bare-wait.sh",
       .causes = "caught ignored sleeping waiting-for-child",
       .first_line = "^sleep holds up dash-bare-wait.: it ignores INT.$",
       .from_tool = "^sleep holds up .*: it sleeps( for 300s)?.$",
       .before_signal = "sleeps"},
      {"c-joined-reader.c", "pipe-read",
       "^program waits to read from a pipe held open by itself.$",
       "^program waits inside|unreadable"},
      {"fifo-open.sh", "fifo-open waiting-for-child",
       "^cat holds up .* open the FIFO 'ready', and nobody has opened it for "
       "writing.$",
       "^cat holds up .* open a FIFO, and nobody has opened its other end.$"},
      {.file = "flock-inherited.sh",
       .causes = "lock sleeping waiting-for-child",
       .first_line = "^flock waits for the lock on '/.*/lock', held by sleep.$",
       .advice = "The holder must unlock"},
      {.file = "fork-held-lock.py",
       .causes = "threads waiting-for-child",
       .first_line = "^python3 holds up python3: it waits inside the process.$",
       .advice = "The stop step .dump., or ABRT"},
      {.file = "lock-behind-pipe.sh",
       .causes = "lock pipe-read sleeping waiting-for-child",
       .first_line = "^flock waits for the lock on '/.*/lock', held by sleep.$",
       .advice = "The holder must unlock"},
      {.file = "lock-polled.py",
       .causes = "retrying sleeping",
       .first_line = "^python3 keeps retrying, probably for the lock on "
                     "'/.*/lock', held by sleep.$",
       .advice = "The holder must unlock"},
      {"long-sleep.sh", "sleeping waiting-for-child",
       "^sleep holds up .*: it sleeps for 3600s.$",
       "^sleep holds up .*: it sleeps.$"},
      {"mp-join-before-get.py", "deadlock pipe-write waiting-for-child",
       "^Deadlock: python3 waits for python3; python3 waits to write to a full "
       "pipe",
       "it waits inside the process.$"},
      {"mp-no-sentinel.py", "pipe-read threads waiting-for-child",
       "^python3 holds up python3: it .*(a pipe that it shares with python3|"
       "inside the process)|^python3 .* a pipe that it shares",
       "it waits inside the process|unreadable"},
      {"pipe-own-write-end.py", "pipe-read",
       "^python3 waits to read from a pipe held open by itself.$"},
      {"poll-stopped-child.py", "retrying sleeping stopped",
       "^sh is stopped by a signal.$"},
      {"pool-lost-task.py", "pipe-read threads",
       "^python3 waits inside the process.$"},
      {"posix-lock-child.py", "deadlock lock waiting-for-child",
       "^Deadlock: python3 waits for python3; python3 waits for the lock on "
       "'/.*/db', held by python3.$"},
      {.file = "prompt-behind-pipe.sh",
       .causes = "pipe-read sleeping terminal waiting-for-child watching",
       .first_line = "^rm holds up .*: it waits (to read from|on) the terminal",
       .when_hidden = kDenied,
       .advice = "It wants an answer"},
      {.file = "py-communicate-grandchild.py",
       .causes = "sleeping watching zombie",
       .first_line =
           "^python3 waits on a pipe that sleep keeps open as its stdout.$",
       .when_hidden = kDenied,
       .advice = "A reader sees the end"},
      {.file = "py-nondaemon-thread.py",
       .causes = "caught threads",
       .first_line =
           "^python3 has handled TERM, and waits inside the process.$",
       .from_tool = "^python3 waits inside the process.$",
       .before_signal = "sleeps"},
      {"py-helper-reads.py", "sleeping threads",
       "^python3 waits inside the process.$"},
      {"py-thread-deadlock.py", "threads",
       "^python3 waits inside the process.$"},
      {"py-wait-full-pipe.py", "deadlock pipe-write waiting-for-child",
       "^Deadlock: python3 waits for seq; seq waits to write to a full pipe "
       "that python3 does not read.$",
       kDenied},
#ifdef __x86_64__
      {.file = "reader-32-bit.c",
       .causes = "pipe-read",
       .first_line =
           "^program holds up program: it shows none of the known causes",
       .when_hidden = kDenied,
       .needs_wchan = true},
#endif
      {"resumed-sleep.sh", "sleeping waiting-for-child",
       "^sleep holds up .*: it sleeps for [56][0-9][0-9]s.$",
       "it sleeps.$|unreadable"},
      {"server-in-background.sh", "sleeping socket waiting-for-child",
       "^sleep holds up .*: it sleeps"},
      {.file = "sendfile-full-pipe.sh",
       .causes = "pipe-write sleeping",
       .first_line =
           "^busybox waits to write to a full pipe that sleep does not read.$",
       .when_hidden = kDenied,
       .advice = "The other end must read"},
      {.file = "spare-descriptor.sh",
       .causes = "pipe-read sleeping waiting-for-child",
       .first_line = "^cat reads its stdin, which sleep has not closed.$",
       .advice = "A reader sees the end"},
      {.file = "stdin-never-closed.py",
       .causes = "deadlock pipe-read waiting-for-child",
       .first_line = "^Deadlock: python3 waits for grep; grep reads its stdin, "
                     "which python3 has not closed.$"},
      {"stopped-ttin.sh",
       "sleeping stopped terminal waiting-for-child watching",
       "^cat .* is stopped for using the terminal '/dev/pts/[0-9]+' from the "
       "background",
       kDenied},
      {"tail-follow.sh", "pipe-read waiting-for-child watching",
       "^tail holds up .* watches files, through inotify.$", kDenied},
      {"tcp-accept.py", "socket",
       "^python3 waits for a client on the listener 127.0.0.1:7028.$"},
      {"tcp-full-backlog.py", "sleeping socket",
       "^python3 is still connecting to 127.0.0.1:7033, but python3 has "
       "not accepted it .2 in its queue",
       kDenied},
      {"tcp-read.py", "sleeping socket",
       "^python3 waits (to read from|on) its connection to 127.0.0.1:7027, but "
       "python3 has not read 5 bytes.$"},
      {"tcp6-not-accepted.py", "sleeping socket",
       "^python3 waits .* 127.0.0.1:7034, but python3 has not accepted it"},
      {.file = "timeout-own-group.sh",
       .causes = "caught not-signalled sleeping waiting-for-child",
       .first_line = "^timeout holds up .*: it was not sent INT, as it is in "
                     "another process group.$",
       .from_tool = "^sleep sleeps( for 300s)?.$",
       .before_signal = "sleeps"},
      {.file = "traced.c",
       .causes = "ignored pending stopped traced zombie",
       .first_line = "^program is held in a ptrace stop by tracer.$",
       .before_signal = "ptrace stop"},
      {"tty-read.sh", "sleeping terminal watching",
       "^rm .*waits (to read from|on) the terminal '/dev/pts/[0-9]+'",
       "^rm .*terminal|unreadable"},
      {"unix-both-write.py", "deadlock socket",
       "^Deadlock: python3 waits to write to a unix socket, but python3 has "
       "not read [0-9]+ bytes; python3 waits to write"},
      {"unix-full-backlog.py", "sleeping socket",
       "^python3 waits to connect to the unix socket 'full.sock', but python3 "
       "has not accepted it .2 in its queue",
       kDenied},
      {"unix-not-accepted.py", "sleeping socket",
       "^python3 .* 'api.sock', but python3 has not accepted it .1 in its "
       "queue"},
      {"vfork.c", "fifo-open uninterruptible vfork",
       "^program holds up program: it waits to open the FIFO 'log', and nobody "
       "has opened it for reading.$",
       "^program holds up program: it waits to open a FIFO"},
      {"wait-for-own-tee.sh", "deadlock pipe-read waiting-for-child",
       "^Deadlock: .* waits for tee; tee reads its stdin, which .* has not "
       "closed.$"},
      {.file = "wait-loop.sh",
       .causes = "retrying sleeping waiting-for-child",
       .first_line = "^wait-loop.sh keeps starting short commands such as "
                     "sleep, as a retry loop does.$",
       .advice = "What it polls for"},
  };
}

std::vector<Hang> HeavyHangs() {
  return {
      {.file = "debconf-prompt.sh",
       .causes = "pipe-read sleeping waiting-for-child",
       .first_line = "^frontend reads its stdin, which sleep has not closed.$",
       .when_hidden = kDenied,
       .advice = "It may be at a prompt",
       .needs = "debconf"},
      {"go-channel.go", "threads", "^program waits inside the process.$"},
      {.file = "go-http-shutdown.go",
       .causes = "caught ignored socket threads",
       .first_line =
           "^program has handled TERM, and waits inside the process.$",
       .from_tool = "^program waits inside the process.$",
       .before_signal =
           "the listener 127.0.0.1:7032; and the connection .* cat"},
      {"go-one-of-three.go", "fifo-open sleeping threads",
       "^sleep may hold up program: it sleeps for 300s.$", kDenied},
      {"go-wait-grandchild.go", "sleeping threads",
       "^A thread of program waits on a pipe that sleep keeps open as its "
       "stdout.$"},
      {"go-wait-unread-pipe.go", "pipe-write threads",
       "^seq waits to write to a full pipe that program does not read.$"},
      {.file = "java-hook-blocked.java",
       .causes = "caught threads",
       .first_line =
           "^java .Main. has handled TERM, and waits inside the process.$",
       .from_tool = "^java .Main. waits inside the process.$",
       .before_signal = "listener .*7036"},
      {"java-idle-helper.java", "pipe-read threads",
       "^java .Main. waits inside the process.$"},
      {.file = "make-jobserver.sh",
       .causes = "watching",
       .first_line = "^cc-wrap watches a pipe that it shares with make.$",
       .when_hidden = kDenied,
       .advice = "It holds the write end too",
       .needs = "make"},
      {"node-child-stdio.js", "sleeping watching",
       "^node waits on a unix socket that sleep keeps open as its stdout.$"},
      {.file = "node-idle-helper.js",
       .causes = "socket watching",
       .first_line = "^cat reads its stdin, which node has not closed.$",
       .when_hidden = "^node |unreadable",
       .advice = "It may be at a prompt, or its parent"},
      {"node-interval.js", "watching",
       "^node is in an event loop where only a timer is left.$",
       "^node .* watches nothing outside the process.$"},
      {.file = "node-interval-behind-pipe.sh",
       .causes = "pipe-read watching",
       .first_line = "^node holds up .*: it is in an event loop where only a "
                     "timer is left.$",
       .when_hidden = "^node holds up",
       .advice = "If its work is done",
       .needs = "node"},
      {.file = "node-server-open.js",
       .causes = "caught watching",
       .first_line =
           "^node has handled TERM, and watches the listener 127.0.0.1:7014.$",
       .from_tool = "^node watches the listener 127.0.0.1:7014.$",
       .before_signal = "listener"},
      {"node-worker-listens.js", "watching",
       "^node watches the listener 127.0.0.1:7035.$"},
      {"node-wrapper.js", "fifo-open watching", "^cat waits to open .*FIFO"},
      {.file = "ruby-exit-hook.sh",
       .causes = "threads",
       .first_line = "^ruby waits inside the process.$",
       .when_hidden = "^ruby waits inside|unreadable",
       .advice = "rbspy",
       .needs = "ruby"},
      {.file = "sqlite-busy.sh",
       .causes = "retrying sleeping waiting-for-child",
       .first_line = "^sqlite3 keeps retrying, probably for the lock on "
                     "'/.*/app.db', held by python3.$",
       .needs = "sqlite3"},
  };
}

std::vector<Hang> HangsOfCurrentRuntimes() {
  std::vector<Hang> hangs = {
      {"asyncio-child-wait.py", "sleeping waiting-for-child",
       "^sleep may hold up python3: it sleeps for 300s.$",
       "^sleep may hold up"}};
  for (const std::vector<Hang>& table : {LightHangs(), HeavyHangs()}) {
    for (const Hang& hang : table) {
      const absl::string_view file = hang.file;
      if (absl::EndsWith(file, ".py") || absl::EndsWith(file, ".go"))
        hangs.push_back(hang);
    }
  }
  return hangs;
}

}  // namespace foster
