// The scripts of docs/examples/harness.
#include "tests/support/foster_test.h"

namespace foster {
namespace {

class HarnessExamples : public FosterTest {
 protected:
  void ExpectItWorks(const std::string& interpreter, const std::string& name) {
    Sandbox& foster = Serve();
    options_.mode = Mode::kSubreaper;
    options_.environment = {"FOSTER_CONTROL=" + control(),
                            "TMPDIR=" + home_.path()};
    home_.Write(name, SlurpSource("docs/examples/harness/" + name));
    EXPECT_EQ(Complete(interpreter + " " + name).out(),
              "40 132\nit's \"a\\sb\"\nnothing is left\n");
    EXPECT_TRUE(Eventually([&] { return foster.Processes().size() == 1; }));
    ExpectCleanStop(foster, 0);
  }
};

TEST_F(HarnessExamples, ShellScriptTypesToATerminalAndLeavesNothing) {
  ExpectItWorks("sh", "terminal.sh");
}

TEST_F(HarnessExamples, PythonScriptTypesToATerminalAndLeavesNothing) {
  SKIP_UNLESS(HasProgram("python3"), "python3 is not installed");
  ExpectItWorks("python3", "terminal.py");
}

TEST_F(HarnessExamples, PythonQuotingKeepsEveryByte) {
  SKIP_UNLESS(HasProgram("python3"), "python3 is not installed");
  Serve();
  options_.environment = {"FOSTER_CONTROL=" + control()};
  home_.Write("terminal.py", SlurpSource("docs/examples/harness/terminal.py"));
  home_.Write("every.py", R"py(import os, terminal
word = os.fsdecode(bytes(range(1, 256)))
terminal.request("spawn", "a", "--wait", "--output", "got", "--",
                 "printf", "%s|", word, "", ";"))py");
  Complete("python3 every.py");
  std::string every;
  for (int byte = 1; byte < 256; ++byte) every += static_cast<char>(byte);
  EXPECT_EQ(Slurp(home_ / "got"), every + "||;|");
}

}  // namespace
}  // namespace foster
