#include "tests/support/hangs.h"

#include <sys/stat.h>

#include <filesystem>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "config/values/signals.h"

namespace foster {
namespace {

// Yama's default denies these two files to all but a process's ancestors.
constexpr char kHideLikeYama[] =
    "for task in /proc/[0-9]*/task/*; do for file in syscall mem; do "
    "echo /proc/1/clear_refs /proc/${task##*/}/$file none bind; done; done > "
    "$0.tab; mount -n -a -T $0.tab";

std::string AsStanding(Standing standing) {
  if (standing == Standing::kRoot) return "";
  if (standing == Standing::kPlainUser) {
    return "setpriv --reuid 77 --regid 88 --clear-groups ";
  }
  return "setpriv --bounding-set -all,+chown,+dac_override,+fowner,+fsetid,"
         "+kill,+setgid,+setuid,+setpcap,+net_bind_service,+net_raw,"
         "+sys_chroot,+mknod,+audit_write,+setfcap ";
}

std::string FirstLineWithoutPids(absl::string_view text) {
  absl::ConsumePrefix(&text, "job main: ");
  std::string line(text.substr(0, text.find('\n')));
  for (size_t at = 0; (at = line.find('[', at)) != std::string::npos; ++at) {
    const size_t end = line.find_first_not_of("0123456789", at + 1);
    if (end != std::string::npos && line[end] == ']')
      line.erase(at, end + 1 - at);
  }
  return line;
}

std::string AllCausesIn(const Json::Value& reply) {
  std::set<std::string> causes;
  for (const Json::Value& process : reply["processes"]) {
    for (const std::string& cause : Strings(process["causes"]))
      causes.insert(cause);
  }
  return absl::StrJoin(causes, " ");
}

const char* ProgramFor(const std::string& file) {
  if (file.ends_with(".go")) return "go";
  if (file.ends_with(".java")) return "javac";
  if (file.ends_with(".js")) return "node";
  return file.ends_with(".py") ? "python3" : "sh";
}

int SignalNamedIn(const std::string& source) {
  const size_t start = source.find("signal: ") + strlen("signal: ");
  return ParseSignal(source.substr(start, source.find('\n', start) - start))
      .value_or(0);
}

}  // namespace

std::string Hangs::Name(const testing::TestParamInfo<ParamType>& info) {
  const auto& [hang, standing] = info.param;
  std::string name = std::filesystem::path(hang.file).stem();
  std::replace(name.begin(), name.end(), '-', '_');
  return name + (standing == Standing::kRoot         ? "_Root"
                 : standing == Standing::kDockerRoot ? "_DockerRoot"
                                                     : "_PlainUser");
}

void Hangs::ExpectTheRightAnswer() {
  const Hang& hang = std::get<Hang>(GetParam());
  const Standing standing = std::get<Standing>(GetParam());
  SKIP_UNLESS(standing == Standing::kRoot || IsRoot(), "it needs other users");
  const char* needed = ProgramFor(hang.file);
  SKIP_UNLESS(HasProgram(needed), absl::StrCat(needed, " is not installed"));
  chmod(home_.path().c_str(), 0777);
  const std::string command = Build(hang.file);
  ASSERT_FALSE(HasFailure());
  options_.private_network = true;
  Sandbox& foster = Launch(absl::StrCat(
      AsStanding(standing), "foster -q --control ctl --timeout-stop 1h ",
      standing == Standing::kDockerRoot ? "--user 77:88 -- " : "-- ", command));
  Adopt(foster);
  init_ = foster.pid();
  const auto ask_init = [this] {
    return Do("explain main")["text"].asString();
  };
  if (const int signal = SignalNamedIn(Slurp(home_ / hang.file))) {
    AwaitFirstLine(ask_init, hang.before_signal);
    foster.Signal(signal);
  }
  AwaitFirstLine(ask_init, hang.first_line);
  std::string causes;
  Eventually([&] {
    return (causes = AllCausesIn(Do("explain main"))) == hang.causes;
  });
  EXPECT_EQ(causes, hang.causes);

  const std::string tool =
      absl::StrCat(AsStanding(standing), home_ / "bin/foster explain ",
                   Do("explain main")["processes"][0]["pid"].asString());
  AwaitFirstLine([&] { return Inside(tool); },
                 hang.from_tool != nullptr ? hang.from_tool : hang.first_line);

  // A mount fails if its thread has just ended, as a JVM's compilers do.
  const std::string hide = "sh " + home_.Write("hide", kHideLikeYama);
  std::string errors;
  Eventually([&] { return (errors = Inside(hide)).empty(); });
  EXPECT_EQ(errors, "");
  AwaitFirstLine(ask_init, hang.when_hidden != nullptr ? hang.when_hidden
                                                       : hang.first_line);
}

// Returns the command that runs it.
std::string Hangs::Build(const std::string& file) {
  const std::string source = SlurpSource("tests/fixtures/hangs/" + file);
  home_.Write(file, source, 0755);
  if (file.ends_with(".sh")) return "./" + file;
  if (file.ends_with(".py")) return "python3 " + file;
  if (file.ends_with(".js")) return "node " + file;
  const char* compiler = file.ends_with(".go") ? "go build -o program "
                         : file.ends_with(".java")
                             ? "javac -J-XX:TieredStopAtLevel=1 "
                         : file.ends_with("32-bit.c")
                             ? "cc -m32 -nostdlib -static -fno-pie -o program "
                             : "cc -o program ";
  const ShellResult built =
      Shell(absl::StrCat("cd ", home_.path(), " && ", compiler, file));
  EXPECT_EQ(built.status, 0) << built.output;
  return file.ends_with(".java") ? "java -XX:-UsePerfData Main" : "./program";
}

std::string Hangs::Inside(const std::string& command) const {
  return Shell(absl::StrCat("ASAN_OPTIONS=detect_leaks=0 nsenter -p -m -n ",
                            IsRoot() ? "" : "-U --preserve-credentials ", "-t ",
                            init_, " ", command))
      .output;
}

void Hangs::AwaitFirstLine(const std::function<std::string()>& explain,
                           const char* pattern) {
  if (HasFailure()) return;
  const auto matcher = testing::ContainsRegex(pattern);
  std::string text;
  EXPECT_TRUE(Eventually([&] {
    text = explain();
    return testing::Value(FirstLineWithoutPids(text), matcher);
  })) << "wanted "
      << pattern << "\n"
      << text;
}

void PrintTo(const Hang& hang, std::ostream* out) { *out << hang.file; }

}  // namespace foster
