// Explanations on other kernels, with evidence denied, and of an init.
#include "absl/strings/match.h"
#include "tests/e2e/python_hang.h"

namespace foster {
namespace {

using OtherHosts = PythonHang;

TEST_F(OtherHosts, FutexWaitOfRecentKernelsIsNoWaitForAChild) {
  Python(R"(
child(lambda: time.sleep(300), b"bystander")
up(); threading.Event().wait())");
  AwaitCauses("python3", {"threads"});
  CoverChannels("futex_do_wait");
  AwaitCauses("python3", {"threads"});
  HideCalls();
  AwaitCauses("python3", {"threads"});
}

TEST_F(OtherHosts, PollIsKnownByItsChannelAlone) {
  Python(R"(
loop = select.poll(); server = socket.create_server(("127.0.0.1", 7000)); loop.register(server)
up(); loop.poll())");
  CoverChannels("do_poll.constprop.0");
  HideCalls();
  AwaitCauses("python3", {"watching"});
}

TEST_F(OtherHosts, ResumedCallsAreKnownWithoutAChannel) {
  Python(R"(
def watch():
    loop = select.poll(); server = socket.create_server(("127.0.0.1", 7000)); loop.register(server); loop.poll(300000)
def lock(): held = threading.Lock(); held.acquire(); held.acquire(timeout=300)
for pid in child(watch, b"poller"), child(lock, b"locker"), child(lambda: libc.sleep(300), b"sleeper"):
    while ") S " not in open(f"/proc/{pid}/stat").read(): pass
    os.kill(pid, signal.SIGSTOP); os.waitpid(pid, os.WUNTRACED); os.kill(pid, signal.SIGCONT)
up(); signal.pause())");
  CoverChannels("0");
  AwaitCauses("poller", {"watching"});
  AwaitCauses("locker", {"threads"});
  AwaitCauses("sleeper", {"sleeping"});
}

TEST_F(OtherHosts, FifoIsKnownWithoutAChannel) {
  Python(R"(
os.mkfifo("fifo"); child(lambda: (os.open("fifo", os.O_WRONLY), signal.pause()))
fifo = os.open("fifo", os.O_RDONLY); up(); os.read(fifo, 1))");
  CoverChannels("0");
  AwaitCauses("python3", {"pipe-read"});
}

TEST_F(OtherHosts, WaitsThroughAPidfdNameTheChild) {
  SKIP_UNLESS(
      Shell("python3 -c 'import os; os.pidfd_open(os.getpid())'").status == 0,
      "it needs pidfd_open");
  options_.needs_pidfds = true;
  Python(R"(
def beside_a_bystander(wait):
    child(lambda: socket.create_server(("127.0.0.1", 0)).accept(), b"bystander")
    wait(os.pidfd_open(child(lambda: time.sleep(300), b"awaited")))
child(lambda: beside_a_bystander(lambda fd: select.select([fd], [], [])), b"poller")
up(); beside_a_bystander(lambda fd: os.waitid(os.P_PIDFD, fd, os.WEXITED)))");
  CoverChannels("0");
  AwaitFirstLine("awaited.* holds up python3");
  const Json::Value poller =
      ProcessNamed(AwaitCauses("poller", {"waiting-for-child"}), "poller");
  AwaitBeside("foster explain " + poller["pid"].asString(),
              "^awaited.* may hold up poller");
}

TEST_F(OtherHosts, HiddenCallIsNotReplacedByAGuess) {
  Python(R"(
def serve(port):
    server = socket.create_server(("127.0.0.1", port))
    child(lambda: ((keep := server.accept()), time.sleep(300)), b"cache" if port == 6379 else b"database")
    server.close(); return socket.create_connection(("127.0.0.1", port))
cache, database = serve(6379), serve(5432)
up(); database.recv(1))");
  AwaitFirstLine(
      "python3.* its connection to 127.0.0.1:5432, whose other end is "
      "database");
  const std::string explain =
      "foster explain " + Do("explain main")["processes"][0]["pid"].asString();
  HideCalls();
  const std::string denied =
      "^What python3.* waits for is unreadable under Yama; .*foster ctl "
      "explain";
  EXPECT_THAT(AwaitBeside(explain, denied), Not(HasSubstr("likeliest")));
  CoverChannels("0");
  AwaitBeside(explain, denied);
}

TEST_F(OtherHosts, HiddenVforkIsNotTakenForADeadDisk) {
  Python(R"(
os.mkfifo("fifo"); up()
os.posix_spawnp("true", ["true"], {}, file_actions=[(os.POSIX_SPAWN_OPEN, 0, "fifo", 0, 0)]))");
  AwaitCauses("python3", {"vfork", "uninterruptible"});
  CoverChannels("0");
  HideCalls();
  EXPECT_THAT(AwaitFirstLine("What python3.* is unreadable"),
              Not(HasSubstr("dead disk")));
}

TEST_F(OtherHosts, WorkerThatDroppedRootNamesTheCapability) {
  SKIP_UNLESS(IsRoot(), "it needs other users");
  home_.Write("script.py", R"(
import os, socket
if os.fork() == 0: os.setuid(77); socket.create_server(("127.0.0.1", 0)).accept()
os.wait())");
  Adopt(
      Launch("setpriv --bounding-set -sys_ptrace foster --control ctl -- "
             "python3 script.py"));
  AwaitFirstLine("What python3.* is unreadable .* --cap-add SYS_PTRACE.$");
}

class Inits : public PythonHang,
              public testing::WithParamInterface<const char*> {};

TEST_P(Inits, LeadToWhatTheyRun) {
  home_.Write("server.py",
              "import socket; socket.create_server(('127.0.0.1', 0)).accept()");
  home_.Write("main.sh", "(python3 server.py &); sleep 300; :");
  home_.Write("jobs.conf", "[Job server]\nExecStart=python3 server.py\n");
  const std::string init = GetParam();
  SKIP_UNLESS(
      init.starts_with("foster") || HasProgram(init.substr(0, init.find(' '))),
      "that init is not installed");
  foster_ = &Launch(init + " -- sh main.sh");
  ASSERT_TRUE(foster_->AwaitState("sleep", 'S'));
  EXPECT_TRUE(Eventually([&] {
    return absl::StrContains(Beside("foster explain 1"), "listener");
  }));
  EXPECT_THAT(
      AwaitBeside("foster explain 1",
                  "^sleep.* holds up sh.* .main.sh.: it sleeps for 300s.$"),
      Not(HasSubstr("Try (watching)")));
}

INSTANTIATE_TEST_SUITE_P(, Inits,
                         testing::Values("foster", "foster --control ctl",
                                         "foster --config jobs.conf", "tini",
                                         "dumb-init"));

// A child stands in for a helper, whose life is too short to meet.
TEST_F(OtherHosts, HelperOfAnInitIsNeverNamed) {
  Python(R"(
read_end, write_end = os.pipe()
child(lambda: time.sleep(300), b"foster-explain"); child(lambda: time.sleep(300), b"writer")
os.close(write_end); up(); os.read(read_end, 1))");
  AwaitCauses("writer", {"sleeping"});
  EXPECT_THAT(AwaitBeside("foster explain 1", "writer"),
              Not(HasSubstr("foster-explain")));
}

}  // namespace
}  // namespace foster
