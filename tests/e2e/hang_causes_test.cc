// Titles, and the causes that a fixture file cannot set up alone.
#include "tests/e2e/python_hang.h"

namespace foster {
namespace {

using RarerCauses = PythonHang;

TEST_F(RarerCauses, PasswordAmongTheArgumentsReachesNoLog) {
  home_.Write("app.py", "import time; time.sleep(300)");
  home_.Write("main.sh", R"(trap '' TERM
python3 -u app.py --password hunter2 &
python3 -c 'import time; time.sleep(300) # hunter2' hunter2 &
sh -ec 'sleep 300; : hunter2' hunter2 &
bash -c 'exec -a "postgres: me hunter2 idle" sleep 300' &
python3 -c 'import ctypes, time; ctypes.CDLL(None).prctl(15, b"job hunter2"); time.sleep(300)' &
wait)");
  Sandbox& foster =
      Serve("--timeout-stop 1s --termination-log why -- sh main.sh");
  ASSERT_TRUE(foster.AwaitState("job hunter2", 'S') &&
              foster.AwaitState("python3", 'S', 2) &&
              foster.AwaitState("sleep", 'S', 2));
  Json::Value reply;
  EXPECT_TRUE(Eventually([&] {
    reply = Do("explain main");
    return CountOf(reply.toStyledString(), "\"title\"") == 3;
  }));
  EXPECT_EQ(reply["processes"][0]["title"], "main.sh");
  EXPECT_THAT(
      reply["text"].asString(),
      testing::AllOf(HasSubstr("] (app.py)"), HasSubstr("] (postgres: idle)")));
  foster.Stop();
  EXPECT_THAT(Slurp(home_ / "why"), HasSubstr("(main.sh)"));
  std::string all =
      reply.toStyledString() + foster.err() + Slurp(home_ / "why");
  for (const Json::Value& event : foster.Events()) {
    all += event.toStyledString();
  }
  EXPECT_THAT(all, Not(HasSubstr("hunter2")));
}

TEST_F(RarerCauses, TitleStaysText) {
  Python(R"(
script = b"evil\x1b[2J\xff" + b"x" * 200
with open(script, "w") as file: file.write('import time; time.sleep(300)')
child(lambda: os.execvp("python3", ["python3", script]))
up(); os.wait())");
  const std::string text =
      AwaitFirstLine(R"(python3.* .evil\\x1b.2J\\xffx+\.\.\.. holds up)");
  EXPECT_THAT(text, Not(HasSubstr("\x1b")));
  EXPECT_LT(text.find('\n'), 200);
}

TEST_F(RarerCauses, StarvedIsNotBusy) {
  Python(R"(
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
def spin():
    while True: pass
child(spin, b"hog"); starved = child(lambda: (os.nice(19), spin()), b"last")
up(); os.waitpid(starved, 0))");
  AwaitCauses("last", {"starved"});
  EXPECT_THAT(
      AwaitFirstLine("last.* it waits for a processor far longer than it runs"),
      Not(HasSubstr("Try (busy)")));
}

TEST_F(RarerCauses, StarvedNamesTheCgroupThatThrottlesIt) {
  Python(R"(
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
def spin():
    while True: pass
child(spin, b"hog"); starved = child(lambda: (os.nice(19), spin()), b"last")
up(); os.waitpid(starved, 0))");
  // A real limit needs a controller that few hosts hand out.
  Cover("cgroup", home_.Write("cgroup", "0::/ci/step\n"));
  EXPECT_EQ(Beside("mount -t tmpfs none /sys/fs/cgroup && mkdir -p "
                   "/sys/fs/cgroup/ci/step && "
                   "echo nr_throttled 7 > /sys/fs/cgroup/ci/cpu.stat"),
            "");
  AwaitFirstLine("last.* under the CPU limit of the cgroup '/ci'.$");
}

// A dump ends too soon to be met, so this shows the status of one.
TEST_F(RarerCauses, CoreDumpIsNotTakenForABlockedSignal) {
  Python(
      "signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM]); up(); "
      "time.sleep(300)")
      .Signal(SIGTERM);
  const std::string pid =
      AwaitCauses("python3", {"blocked", "sleeping"})["processes"][0]["pid"]
          .asString();
  EXPECT_EQ(
      Beside(absl::StrCat("cd ", home_.path(),
                          "; sed 's/^CoreDumping:.*/CoreDumping:\\t1/' /proc/",
                          pid, "/status > status && mount --bind status /proc/",
                          pid, "/status")),
      "");
  EXPECT_THAT(AwaitCauses("python3", {"dumping-core"})["text"].asString(),
              HasSubstr("KILL cuts the dump short"));
}

TEST_F(RarerCauses, SignalThatDoesNothingByDefaultIsIgnored) {
  Python(R"(
child(lambda: (signal.signal(signal.SIGWINCH, print), up(), time.sleep(300)), b"handler")
time.sleep(300))");
  const std::string explain =
      "foster explain --json --signal WINCH " +
      Do("explain main")["processes"][0]["pid"].asString();
  const Json::Value found = ReadJson(Beside(explain));
  EXPECT_THAT(Strings(ProcessNamed(found, "python3")["causes"]),
              Contains("ignored"));
  EXPECT_THAT(Strings(ProcessNamed(found, "handler")["causes"]),
              Not(Contains("ignored")));
}

TEST_F(RarerCauses, OnePeerIsNamedOnce) {
  Python(R"(
import subprocess
up(); subprocess.run(["sleep", "300"], capture_output=True))");
  const std::string text =
      AwaitFirstLine("sleep.* may hold up python3.*: it sleeps");
  EXPECT_EQ(CountOf(text, "held open by sleep"), 1) << text;
  EXPECT_THAT(text, Not(HasSubstr("more")));
}

// A filter on the listener drops the SYN, as a firewall would.
TEST_F(RarerCauses, ConnectWithNoAnswerIsStillConnecting) {
  Python(R"(
import struct
server = socket.create_server(("127.0.0.1", 7000))
drop = ctypes.create_string_buffer(struct.pack("HBBI", 6, 0, 0, 0))
server.setsockopt(socket.SOL_SOCKET, 26, struct.pack("HP", 1, ctypes.addressof(drop)))
up(); socket.create_connection(("127.0.0.1", 7000)))");
  EXPECT_THAT(
      AwaitFirstLine("python3.* is still connecting to 127.0.0.1:7000.$"),
      HasSubstr("firewall"));
}

// As with gpg-agent and pinentry, a thread of the server reads from the prompt.
TEST_F(RarerCauses, ChainGoesThroughAServerToItsPrompt) {
  Python(R"(
server = socket.create_server(("127.0.0.1", 7000))
def agent():
    client = server.accept()[0]; client.recv(1); answer, tell = os.pipe()
    child(lambda: (client.close(), select.select([0], [], [])), b"prompt"); os.close(tell)
    threading.Thread(target=os.read, args=(answer, 1)).start()
    select.select([server], [], [])
child(agent, b"agent"); server.close()
call = socket.create_connection(("127.0.0.1", 7000)); call.send(b"x"); up(); call.recv(1))",
         "--pty");
  AwaitFirstLine("prompt.* waits on the terminal");
}

TEST_F(RarerCauses, ClientIsBlamedAndNotTheServerInTheBackground) {
  home_.Write("server.py", R"(import socket
server = socket.create_server(("127.0.0.1", 7000)); open("up", "w")
client = server.accept()[0]; print("accepted", flush=True); client.recv(1))");
  home_.Write("client.py", R"(import select, socket
select.select([socket.create_connection(("127.0.0.1", 7000))], [], []))");
  home_.Write("main.sh",
              "python3 server.py & until [ -e up ]; do sleep 0.05; done; sh -c "
              "'python3 client.py; :'; :");
  options_.private_network = true;
  ASSERT_TRUE(Serve("-- sh main.sh").AwaitOut("accepted"));
  AwaitFirstLine("python3.* .client.py. holds up .* watches its connection");
}

TEST_F(RarerCauses, OrphanThatHoldsTheSideThreadsPipeIsNamedButNotBlamed) {
  Python(R"(
import subprocess
starter = subprocess.Popen("sleep 300 &", shell=True, stdout=subprocess.PIPE); starter.wait()
threading.Thread(target=starter.stdout.read).start(); up(); threading.Event().wait())");
  EXPECT_TRUE(Eventually([&] {
    return testing::Value(
        Do("explain main")["text"].asString(),
        testing::ContainsRegex("^[^\n]* waits inside the process.*another "
                               "thread.* held open by sleep"));
  }));
}

TEST_F(RarerCauses, LongSleepAfterManyShortOnesIsNoRetry) {
  Python(R"(
for _ in range(200): time.sleep(0.003)
up(); time.sleep(300))");
  AwaitCauses("python3", {"sleeping"});
  ExpectNever("retrying");
}

TEST_F(RarerCauses, ScriptIsNoLoopBecauseItsLastCommandPolls) {
  home_.Write("poll.py", "import time\nwhile True: time.sleep(0.05)");
  home_.Write("main.sh",
              "for i in 1 2 3 4 5 6; do sleep 0.1; done; python3 poll.py; :");
  Serve("-- sh main.sh");
  AwaitFirstLine("python3.*poll.py.* again and again");
}

}  // namespace
}  // namespace foster
