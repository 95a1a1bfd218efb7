// The fixture for hangs that a test writes in a few lines of Python.
#pragma once

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "tests/support/foster_test.h"

namespace foster {

class PythonHang : public FosterTest {
 protected:
  // Runs Python until it calls `up()`. `child(f)` runs `f` in a named child.
  Sandbox& Python(const std::string& script, const std::string& flags = "") {
    home_.Write("script.py", R"(
import ctypes, fcntl, os, select, signal, socket, threading, time
libc = ctypes.CDLL(None)
def up(): os.write(1, b"up\n")
def name(text): libc.prctl(15, text)
def child(run, called=b"child"):
    pid = os.fork()
    if pid == 0: name(called); run(); signal.pause()
    return pid
)" + script);
    options_.private_network = true;
    Sandbox& foster = Serve(flags + " -- python3 script.py");
    EXPECT_TRUE(foster.AwaitOut("up"));
    return *(foster_ = &foster);
  }

  // Runs a shell's `script` in foster's namespaces, and returns its output.
  std::string Beside(const std::string& script) {
    return Shell(absl::StrCat(
                     "ASAN_OPTIONS=detect_leaks=0 PATH=", home_ / "bin",
                     ":$PATH nsenter -p -m -n ",
                     IsRoot() ? "" : "-U --preserve-credentials ", "-t ",
                     foster_->pid(), " sh ", home_.Write("beside", script)))
        .output;
  }

  // Mounts `source` over `file` of each thread. The helper of the last
  // explanation may end meanwhile.
  void Cover(const std::string& file, const std::string& source) {
    EXPECT_EQ(Beside(absl::StrCat("file=", file, " source=", source, R"sh(
for task in /proc/[0-9]*/task/*; do
  id=${task##*/}
  [ $id = $$ ] || error=$(mount -n --bind $source /proc/$id/$file 2>&1) ||
    [ ! -e /proc/$id/$file ] || echo "$error"
done)sh")),
              "");
  }

  void CoverChannels(const std::string& name) {
    Cover("wchan", home_.Write("wchan", name));
  }
  // As Yama does for all but an ancestor.
  void HideCalls() { Cover("syscall", "/proc/1/clear_refs"); }

  // The text of a command beside foster, once it matches `pattern`.
  std::string AwaitBeside(const std::string& command,
                          const std::string& pattern) {
    std::string text;
    EXPECT_TRUE(Eventually([&] {
      text = Beside(command);
      return testing::Value(text.substr(0, text.find('\n')),
                            testing::ContainsRegex(pattern));
    })) << text;
    return text;
  }

  // The explanation, once `comm` has just these causes.
  Json::Value AwaitCauses(const std::string& comm, const Words& causes) {
    Json::Value reply;
    EXPECT_TRUE(Eventually([&] {
      reply = Do("explain main");
      return absl::c_any_of(reply["processes"],
                            [&](const Json::Value& process) {
                              return process["comm"] == comm &&
                                     Strings(process["causes"]) == causes;
                            });
    })) << reply["text"].asString();
    return reply;
  }

  // The whole text, once its first line starts with `pattern`.
  std::string AwaitFirstLine(const std::string& pattern) {
    const auto matcher = testing::ContainsRegex("^(job main: )?" + pattern);
    std::string text;
    EXPECT_TRUE(Eventually([&] {
      text = Do("explain main")["text"].asString();
      return testing::Value(text.substr(0, text.find('\n')), matcher);
    })) << text;
    return text;
  }

  void ExpectNever(const std::string& cause) {
    for (int sample = 0; sample < 100; ++sample) {
      const Json::Value reply = Do("explain main");
      ASSERT_THAT(reply["processes"].toStyledString(), Not(HasSubstr(cause)))
          << reply["text"].asString();
    }
  }

  Sandbox* foster_ = nullptr;
};

}  // namespace foster
