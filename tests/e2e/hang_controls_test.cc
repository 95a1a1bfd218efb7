// Programs that come close to a cause of a hang, where it must not be reported;
// and the causes and texts that need more than one fixture file.
#include <sched.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "reaper/os/files.h"
#include "tests/e2e/python_hang.h"

namespace foster {
namespace {

class NearMisses : public PythonHang {
 protected:
  // A process with a handler for TERM is frozen, and gets TERM.
  void ExpectFrozenUntilThawed(const std::string& mount,
                               const std::string& file,
                               const std::string& freeze,
                               const std::string& thaw) {
    const std::string name = absl::StrCat("foster-test-", getpid());
    const std::string group = absl::StrCat(mount, "/", name);
    SKIP_UNLESS(mkdir(group.c_str(), 0755) == 0, "it needs to make a cgroup");
    Sandbox& foster = Serve("-- victim count TERM say up pause");
    foster_ = &foster;
    EXPECT_TRUE(foster.AwaitOut("up"));
    for (const SeenProcess& victim : foster.Named("victim")) {
      EXPECT_TRUE(
          WriteFile(group + "/cgroup.procs", absl::StrCat(victim.pid)).ok());
    }
    EXPECT_TRUE(WriteFile(group + file, freeze).ok());
    const bool shows_as_d = file == "/freezer.state";
    Words causes = {"frozen"};
    if (shows_as_d) causes.emplace_back("uninterruptible");
    AwaitCauses("victim", causes);
    CoverChannels("0");
    foster.Signal(SIGTERM);
    causes.emplace_back("pending");
    const std::string text = AwaitCauses("victim", causes)["text"].asString();
    EXPECT_THAT(text, HasSubstr("is frozen with the cgroup '/" + name));
    EXPECT_THAT(text, Not(testing::ContainsRegex("handler is slow|dead disk")));

    EXPECT_TRUE(WriteFile(group + file, thaw).ok());
    AwaitCauses("victim", {"caught"});
    foster.Signal(SIGKILL);
    foster.Wait();
    EXPECT_TRUE(Eventually([&] { return rmdir(group.c_str()) == 0; }));
  }
};

TEST_F(NearMisses, ToHoldASocketALockOrAFifoIsNotToWaitOnIt) {
  Python(R"(
server = socket.create_server(("127.0.0.1", 7000))
client = socket.create_connection(("127.0.0.1", 7000))
loop = select.epoll(); loop.register(server)
lock = open("lock", "w"); fcntl.flock(lock, fcntl.LOCK_EX)
os.mkfifo("fifo"); os.open("fifo", os.O_RDWR)
up(); signal.pause())",
         "--pty");
  AwaitCauses("python3", {});
}

TEST_F(NearMisses, LoopNamesOnlyWhatItWatchesAndBlamesNoClient) {
  Python(R"(
watched = socket.create_server(("::1", 7000), family=socket.AF_INET6)
other = socket.create_server(("127.0.0.1", 7001))
child(lambda: (watched.close(), (keep := socket.create_connection(("::1", 7000))), signal.pause()))
connection = watched.accept()[0]
loop = select.epoll()
for one in watched, connection, os.pipe()[0]: loop.register(one, select.EPOLLIN)
up(); loop.poll())");
  const Json::Value reply = AwaitCauses("python3", {"watching"});
  const std::string text = reply["text"].asString();
  EXPECT_THAT(text,
              HasSubstr("watches the listener [::1]:7000; and the connection"));
  EXPECT_THAT(text, Not(testing::ContainsRegex("7001|pipe|holds? up")));
  EXPECT_THAT(Strings(ProcessNamed(reply, "python3")["peers"]),
              ElementsAre(ProcessNamed(reply, "child")["pid"].asString()));
}

TEST_F(NearMisses, LockNamesItsHolderAndNotWhoMerelyHasTheFileOpen) {
  Python(R"(
done, tell = os.pipe()
def hold(): fcntl.flock(os.open("lock", os.O_CREAT), fcntl.LOCK_EX); os.write(tell, b"x")
child(lambda: (os.open("lock", os.O_CREAT), os.write(tell, b"x")), b"bystander")
child(hold, b"holder")
os.read(done, 1); os.read(done, 1)
up(); fcntl.flock(os.open("lock", 0), fcntl.LOCK_EX))");
  const Json::Value reply = AwaitCauses("python3", {"lock"});
  EXPECT_THAT(Strings(ProcessNamed(reply, "python3")["peers"]),
              ElementsAre(ProcessNamed(reply, "holder")["pid"].asString()));
}

TEST_F(NearMisses, StoppedInTheBackgroundButNotForTheTerminal) {
  Python(R"(
child(lambda: (os.setpgid(0, 0), os.kill(os.getpid(), signal.SIGSTOP)))
up(); signal.pause())",
         "--pty");
  AwaitCauses("child", {"stopped"});
}

TEST_F(NearMisses, TracedButNotHeld) {
  Python(R"(
PTRACE_SEIZE = 0x4206
assert libc.ptrace(PTRACE_SEIZE, child(lambda: time.sleep(300)), 0, 0) == 0
up(); signal.pause())");
  AwaitCauses("child", {"sleeping"});
}

TEST_F(NearMisses, VforkIsOverAfterTheExec) {
  Python("os.posix_spawnp('sleep', ['sleep', '300'], {}); up(); os.wait()");
  AwaitCauses("python3", {"waiting-for-child"});
}

TEST_F(NearMisses, OneThreadStillWorks) {
  Python(R"(
def spin():
    while True: pass
worker = threading.Thread(target=spin); worker.start(); up(); worker.join())");
  AwaitCauses("python3", {"busy"});
}

TEST_F(NearMisses, TimerThreadsAreNotBusy) {
  Python(R"(
def tick():
    while True: time.sleep(0.005)
for _ in range(20): threading.Thread(target=tick).start()
up(); signal.pause())");
  AwaitCauses("python3", {});
  ExpectNever("busy");
  ExpectNever("starved");
}

TEST_F(NearMisses, MessagesToAndFroAreNoDeadlock) {
  Python(R"(
mine, other = socket.socketpair()
def echo(end, unused):
    unused.close()
    while True: end.send(end.recv(1))
child(lambda: echo(other, mine))
mine.send(b"x"); up(); echo(mine, other))");
  ExpectNever("deadlock");
}

TEST_F(NearMisses, CycleWithAWayOutIsNoDeadlock) {
  // A third process could drain the pipe.
  Python(R"(
read_end, write_end = os.pipe()
child(lambda: time.sleep(300), b"drainer")
writer = child(lambda: os.write(write_end, bytes(1000000)))
up(); os.waitpid(writer, 0))");
  AwaitCauses("child", {"pipe-write"});
  ExpectNever("deadlock");
}

TEST_F(NearMisses, CycleWithATimerIsNoDeadlock) {
  Python(R"(
read_end, write_end = os.pipe()
writer = child(lambda: os.write(write_end, bytes(1000000)))
threading.Timer(300, os.read, (read_end, 1000000)).start()
up(); os.waitpid(writer, 0))");
  AwaitCauses("child", {"pipe-write"});
  ExpectNever("deadlock");
}

TEST_F(NearMisses, IdleServerBesideTheLeaderIsNotBlamed) {
  Python(R"(
child(lambda: socket.create_server(("127.0.0.1", 7000)).accept())
up(); threading.Event().wait())");
  AwaitCauses("child", {"socket"});
  EXPECT_THAT(
      AwaitCauses("python3", {"threads"})["text"].asString(),
      testing::ContainsRegex("^(job main: )?python3.*PYTHONFAULTHANDLER"));
}

// As gunicorn's master does, it sleeps in a loop until its workers have gone.
TEST_F(NearMisses, SleepingMasterLeadsToItsWorker) {
  Python(R"(
signal.signal(signal.SIGCHLD, lambda *_: None)
os.mkfifo("fifo"); child(lambda: open("fifo"), b"worker")
up(); time.sleep(300))");
  EXPECT_THAT(AwaitFirstLine("worker.* waits to open the FIFO"),
              testing::ContainsRegex("python3.* may be waiting"));
}

TEST_F(NearMisses, PollingParentLeadsToItsChild) {
  Python(R"(
os.mkfifo("fifo"); worker = child(lambda: open("fifo"), b"worker")
up()
while os.waitpid(worker, os.WNOHANG)[0] == 0: time.sleep(0.005))");
  EXPECT_THAT(AwaitFirstLine("worker.* waits to open the FIFO"),
              testing::ContainsRegex("python3.* may be waiting"));
}

// The sleeper is a fresh child, as Python's start may sleep often for the disk.
TEST_F(NearMisses, OneLongSleepBlamesNoChild) {
  Python(R"(
os.mkfifo("fifo")
child(lambda: (child(lambda: open("fifo"), b"worker"), time.sleep(300)), b"sleeper")
up(); os.wait())");
  AwaitCauses("worker", {"fifo-open"});
  AwaitFirstLine("sleeper.* holds up python3.*: it sleeps for");
}

// As in PostgreSQL, each child watches the master, and one has a client too.
constexpr char kMasterAndWorkers[] = R"(
for one in signal.SIGTERM, signal.SIGCHLD: signal.signal(one, lambda *_: None)
alive, held = os.pipe()
def watch(*more):
    os.close(held); loop = select.epoll()
    for one in alive, *more: loop.register(one, select.EPOLLIN)
    loop.poll()
def serve():
    server = socket.create_server(("127.0.0.1", 7000))
    client = socket.create_connection(("127.0.0.1", 7000))
    up(); watch(server.accept()[0])
child(lambda: (signal.signal(signal.SIGTERM, signal.SIG_IGN), watch()), b"idler")
child(serve, b"worker")
time.sleep(300))";

TEST_F(NearMisses, MasterMayHavePassedTheSignalOn) {
  Sandbox& foster = Python(kMasterAndWorkers, "--kill-mode leader");
  AwaitCauses("idler", {"watching"});
  foster.Signal(SIGTERM);
  EXPECT_THAT(AwaitFirstLine("worker.* got TERM only if its parent passed it "
                             "on, and watches the connection 127.0.0.1:7000"),
              Not(testing::ContainsRegex("wrapper|was not sent")));
}

TEST_F(NearMisses, ChildThatTheSignalWouldHaveEndedDidNotGetIt) {
  Python(R"(
worker = child(lambda: None)
signal.signal(signal.SIGTERM, lambda *_: None)
up(); os.waitpid(worker, 0))",
         "--kill-mode leader")
      .Signal(SIGTERM);
  AwaitFirstLine("child.* it was not sent TERM.$");
}

TEST_F(NearMisses, UnknownWaitIsNamedByItsChannel) {
  Python("up(); os.read(libc.eventfd(0, 0), 8)");
  CoverChannels("eventfd_read");
  AwaitFirstLine(
      "python3.* none of the known causes.*; its wchan is 'eventfd_read'.$");
}

TEST_F(NearMisses, FrozenWithTermPending) {
  const bool hybrid = access("/sys/fs/cgroup/unified", F_OK) == 0;
  ExpectFrozenUntilThawed(hybrid ? "/sys/fs/cgroup/unified" : "/sys/fs/cgroup",
                          "/cgroup.freeze", "1", "0");
  if (access("/sys/fs/cgroup/freezer", F_OK) != 0) return;
  ExpectFrozenUntilThawed("/sys/fs/cgroup/freezer", "/freezer.state", "FROZEN",
                          "THAWED");
}

TEST_F(NearMisses, PathsAndAddressesStayText) {
  Python(R"(
def accept():
    server = socket.socket(socket.AF_UNIX); server.bind(b"\0\x1b[2J\nsocket\xff"); server.listen(); server.accept()
child(accept, b"server")
for _ in range(2): up(); fcntl.flock(os.open(b"\x1b[2J\nlock", os.O_CREAT), fcntl.LOCK_EX))");
  std::string text;
  EXPECT_TRUE(Eventually([&] {
    text = Do("explain main")["text"].asString();
    return absl::StrContains(text, R"(@\x1b[2J\nsocket\xff)") &&
           absl::StrContains(text, R"(\x1b[2J\nlock', held by itself)");
  })) << text;
  EXPECT_THAT(text, Not(HasSubstr("\x1b")));
}

TEST_F(NearMisses, AdviceFitsTheProgramAndTheSettings) {
  Python(R"(
signal.signal(signal.SIGTERM, lambda *_: None)
own_group = child(lambda: (signal.signal(signal.SIGTERM, signal.SIG_DFL), os.setpgid(0, 0), up()))
os.waitpid(own_group, 0))")
      .Signal(SIGTERM);
  const std::string text =
      AwaitCauses("child", {"not-signalled"})["text"].asString();
  EXPECT_THAT(text, HasSubstr("Try (not-signalled)"));
  EXPECT_THAT(text, Not(testing::ContainsRegex("kill-mode|[Ss]hell")));
}

TEST_F(NearMisses, GroupModeIsAdvisedForAChildThatItWouldReach) {
  Python(R"(
signal.signal(signal.SIGTERM, lambda *_: None)
worker = child(lambda: (signal.signal(signal.SIGTERM, signal.SIG_DFL), up()))
os.waitpid(worker, 0))")
      .Signal(SIGTERM);
  EXPECT_THAT(AwaitCauses("child", {"not-signalled"})["text"].asString(),
              HasSubstr("--kill-mode group"));
}

// These reads could wait for ever for a process whose disk is dead. This one is
// in state D since it made a sibling with vfork.
TEST_F(NearMisses, FilesThatCanBlockAreNotOpenedInStateD) {
  SKIP_UNLESS(HasProgram("strace"), "strace is not installed");
  Python(absl::StrCat("up()\nlibc.syscall(", SYS_clone, ", ",
                      CLONE_VFORK | CLONE_PARENT,
                      ", 0, 0, 0, 0); signal.pause()"));
  CoverChannels("0");
  const std::string pid =
      AwaitCauses("python3", {"uninterruptible"})["processes"][0]["pid"]
          .asString();
  const std::string trace =
      Beside("strace -e trace=open,openat foster explain " + pid);
  EXPECT_THAT(trace, HasSubstr("/" + pid + "/wchan"));
  EXPECT_THAT(
      trace, Not(testing::ContainsRegex("/" + pid + "/(syscall|mem|cmdline)")));
}

}  // namespace
}  // namespace foster
