// Hangs in shell, Python and C. Each file says what the right answer is.
#include "tests/support/hangs.h"

namespace foster {
namespace {

const std::vector<Hang> kLightHangs = {
    {"asyncio-event-unset.py", "watching",
     "^python3 is in an event loop that watches nothing outside the process.$"},
    {.file = "asyncio-server-open.py",
     .causes = "caught watching",
     .first_line = "^python3 has handled TERM, and .* watches the listener "
                   "127.0.0.1:7031.$",
     .from_tool = "^python3 .* watches the listener 127.0.0.1:7031.$",
     .before_signal = "listener"},
    {.file = "dash-bare-wait.sh",
     .causes = "caught ignored sleeping waiting-for-child",
     .first_line = "^sleep holds up dash-bare-wait.: it ignores INT.$",
     .from_tool = "^sleep holds up .*: it sleeps for 300s.$",
     .before_signal = "^sleep .* sleeps"},
    {"fifo-open.sh", "fifo-open waiting-for-child",
     "^cat holds up .* open a FIFO, and nobody has opened it for writing.$",
     "^cat holds up .* open the FIFO 'ready', and nobody has opened it for "
     "writing.$",
     "^cat holds up .* open a FIFO, and nobody has opened its other end.$"},
    {"flock-inherited.sh", "lock sleeping waiting-for-child",
     "^sleep.* holds up .*: it holds, as its fd 9, the lock on '/.*/lock' that "
     "flock waits for"},
    {"long-sleep.sh", "sleeping waiting-for-child",
     "^sleep holds up .*: it sleeps. .* waits for any of several",
     "^sleep holds up .*: it sleeps for 3600s. .* waits for any of several"},
    {"mp-join-before-get.py", "deadlock pipe-write waiting-for-child",
     "^Deadlock: python3 waits for python3; python3 waits to write to a full "
     "pipe",
     nullptr,
     "^python3 holds up python3: it probably waits to write to a full pipe"},
    {"mp-no-sentinel.py", "pipe-read threads waiting-for-child",
     "^python3 holds up python3: it .*(read from a pipe held open by python3|a "
     "semaphore in memory)"},
    {"pipe-own-write-end.py", "pipe-read",
     "^python3 waits to read from a pipe held open by itself.$"},
    {"poll-stopped-child.py", "sleeping stopped",
     "^sh is stopped by a signal. python3 may be waiting for that"},
    {"posix-lock-child.py", "deadlock lock waiting-for-child",
     "^Deadlock: python3 waits for python3; python3 waits for the lock on "
     "'/.*/db', held by python3.$"},
    {"py-communicate-grandchild.py", "sleeping watching zombie",
     "^sleep holds up python3: it holds, as its fd 1, the other end of a pipe "
     ".* only the likeliest.$",
     "^sleep, outside this tree, holds up python3: .* a pipe that python3 "
     "watches.$"},
    {.file = "py-nondaemon-thread.py",
     .causes = "caught threads",
     .first_line = "^python3 has handled TERM, and has all its threads waiting "
                   ".*: the main thread, thread [0-9]+ .asleep.",
     .from_tool = "thread [0-9]+ .asleep for at most another [23][0-9][0-9]s",
     .before_signal = "sleeps"},
    {"py-thread-deadlock.py", "threads",
     "^python3 has all its threads waiting inside the process, with no "
     "timeout: the main thread, thread",
     nullptr,
     "^python3 has all its threads waiting inside the process: the main "
     "thread, thread"},
    {"py-wait-full-pipe.py", "deadlock pipe-write waiting-for-child",
     "^Deadlock: python3 waits for seq; seq waits to write to a full pipe held "
     "open by python3.$",
     nullptr,
     "^seq holds up python3: it probably waits to write to a full pipe held "
     "open by python3"},
#ifdef __x86_64__
    {"reader-32-bit.c", "pipe-read",
     "^program holds up program: .* a pipe that program waits to read from.$"},
#endif
    {"sendfile-full-pipe.sh", "pipe-write sleeping",
     "^sleep holds up busybox: .* a full pipe that busybox waits to write to"},
    {"stopped-ttin.sh", "sleeping stopped terminal waiting-for-child watching",
     "^cat .* is stopped for using the terminal '/dev/pts/[0-9]+' from the "
     "background"},
    {"tail-follow.sh", "pipe-read waiting-for-child watching",
     "^tail holds up .* watches files, through inotify.$"},
    {"tcp-accept.py", "socket",
     "^python3 waits for a client on the listener 127.0.0.1:7028.$"},
    {"tcp-full-backlog.py", "sleeping socket",
     "^python3 holds up python3: .*->127.0.0.1:7033 .* has not accepted it .2 "
     "in its queue"},
    {"tcp-read.py", "sleeping socket",
     "^python3 holds up python3: .*->127.0.0.1:7027 .* has not read 5 bytes, "
     "and sleeps"},
    {"tcp6-not-accepted.py", "sleeping socket",
     "^python3 holds up python3: .*->127.0.0.1:7034 .* has not accepted it"},
    {.file = "timeout-own-group.sh",
     .causes = "caught not-signalled sleeping waiting-for-child",
     .first_line = "^timeout holds up .*: it was not sent INT, as it is in "
                   "another process group.$",
     .from_tool = "^sleep sleeps for 300s. timeout may be waiting for that",
     .before_signal = "^sleep sleeps"},
    {.file = "traced.c",
     .causes = "ignored pending stopped traced zombie",
     .first_line = "^program is held in a ptrace stop by tracer.$",
     .before_signal = "ptrace stop"},
    {"tty-read.sh", "sleeping terminal watching",
     "^rm .*waits (to read from|on) the terminal '/dev/pts/[0-9]+'"},
    {"unix-both-write.py", "deadlock socket",
     "^Deadlock: python3 waits to write to a unix socket, .* has not read "
     "[0-9]+ bytes; python3 waits to write"},
    {"unix-full-backlog.py", "sleeping socket",
     "^python3 holds up python3: .* 'full.sock' .* has not accepted it .2 in "
     "its queue"},
    {"unix-not-accepted.py", "sleeping socket",
     "^python3 holds up python3: .* 'api.sock' .* has not accepted it .1 in "
     "its queue"},
    {"vfork.c", "fifo-open uninterruptible vfork",
     "^program holds up program: it waits to open a FIFO",
     "^program holds up program: it waits to open the FIFO 'log', and nobody "
     "has opened it for reading.$"},
};

TEST_P(Hangs, FirstLineLeadsToTheRightAnswer) { ExpectTheRightAnswer(); }

INSTANTIATE_TEST_SUITE_P(, Hangs, Hangs::InEachStanding(kLightHangs),
                         Hangs::Name);

}  // namespace
}  // namespace foster
