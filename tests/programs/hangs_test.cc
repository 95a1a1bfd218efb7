// Hangs in Go, Node and Java. Each file says what the right answer is.
#include "tests/support/hangs.h"

namespace foster {
namespace {

const std::vector<Hang> kHeavyHangs = {
    {"go-channel.go", "threads",
     "^program has all its threads waiting inside the process.$"},
    {.file = "go-http-shutdown.go",
     .causes = "caught ignored socket watching",
     .first_line = "^program has handled TERM, and .* watches the connection "
                   "127.0.0.1:7032->.* cat.$",
     .from_tool = "^program .* watches the connection 127.0.0.1:7032->.* cat.$",
     .before_signal =
         "the listener 127.0.0.1:7032; and the connection .* cat.$"},
    {"go-wait-grandchild.go", "sleeping watching",
     "^sleep.* holds up program: it holds, as its fd 1, the other end of a "
     "pipe that program watches"},
    {"go-wait-unread-pipe.go", "pipe-write waiting-for-child",
     "^seq holds up program: it .*waits to write to a full pipe held open by "
     "program"},
    {.file = "java-hook-blocked.java",
     .causes = "caught threads",
     .first_line = "^java has handled TERM, and has all its threads waiting "
                   ".*: 'locked', 'SIGTERM handler', 'db-flush-hook'.$",
     .from_tool = "^java has all its threads waiting .* 'db-flush-hook'.$",
     .before_signal = "'locked'"},
    {"java-idle-helper.java", "pipe-read threads waiting-for-child",
     "^java has all its threads waiting inside the process.*: the main "
     "thread.$"},
    {"node-child-stdio.js", "sleeping watching",
     "^sleep.* holds up node: it holds, as its fd 1, the other end of a unix "
     "socket that node watches"},
    {"node-idle-helper.js", "socket watching",
     "^node is in an event loop that watches a unix socket, whose other end is "
     "cat"},
    {"node-interval.js", "watching", "^node .*: only a timer is left.$",
     nullptr, "^node .* watches nothing outside the process.$"},
    {.file = "node-server-open.js",
     .causes = "caught watching",
     .first_line = "^node has handled TERM, and is in an event loop that "
                   "watches the listener 127.0.0.1:7014.$",
     .from_tool = "^node .* watches the listener 127.0.0.1:7014.$",
     .before_signal = "listener"},
    {"node-worker-listens.js", "watching",
     "^node is in an event loop that watches the listener 127.0.0.1:7035.$"},
    {"node-wrapper.js", "fifo-open watching",
     "^cat waits to open .*FIFO.* node may be waiting for that"},
};

TEST_P(Hangs, FirstLineLeadsToTheRightAnswer) { ExpectTheRightAnswer(); }

INSTANTIATE_TEST_SUITE_P(, Hangs, Hangs::InEachStanding(kHeavyHangs),
                         Hangs::Name);

}  // namespace
}  // namespace foster
