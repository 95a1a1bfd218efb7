#include "tests/support/hangs.h"

#include <sys/stat.h>

#include <filesystem>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "config/values/signals.h"

namespace foster {
namespace {

// `cover SOURCE FILE...` mounts SOURCE over those files of every thread.
constexpr char kCover[] =
    "source=$1; shift; for task in /proc/[0-9]*/task/*; do for file; do "
    "echo $source /proc/${task##*/}/$file none bind; done; done > "
    "$0.tab; mount -n -a -T $0.tab";
constexpr char kUncover[] =
    "umount -n $(cut -d' ' -f2 /proc/mounts | grep '/wchan$')";
constexpr char kUnreadable[] = "^What .* waits for is unreadable";

std::string AsStanding(Standing standing) {
  if (standing == Standing::kRoot || standing == Standing::kCurrentRuntime)
    return "";
  if (standing == Standing::kPlainUser) {
    return "setpriv --reuid 77 --regid 88 --clear-groups ";
  }
  return "setpriv --bounding-set -all,+chown,+dac_override,+fowner,+fsetid,"
         "+kill,+setgid,+setuid,+setpcap,+net_bind_service,+net_raw,"
         "+sys_chroot,+mknod,+audit_write,+setfcap ";
}

std::string PlainFirstLine(absl::string_view text, const std::string& file) {
  absl::ConsumePrefix(&text, "job main: ");
  std::string line(text.substr(0, text.find('\n')));
  for (size_t at = 0; (at = line.find('[', at)) != std::string::npos; ++at) {
    const size_t end = line.find_first_not_of("0123456789", at + 1);
    if (end != std::string::npos && line[end] == ']')
      line.erase(at, end + 1 - at);
  }
  return absl::StrReplaceAll(line, {{" (" + file + ")", ""}});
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

bool LacksWchan() {
  // A process that has only just gone to sleep shows none on any kernel.
  static const bool lacks = Shell(
                                "sleep 60 >/dev/null 2>&1 & trap \"kill $!\" "
                                "EXIT; for try in $(seq 60); do "
                                "[ \"$(cat /proc/$!/wchan)\" = 0 ] || exit 0; "
                                "sleep 0.05; done; exit 1")
                                .status != 0;
  return lacks;
}

}  // namespace

std::string Hangs::Name(const testing::TestParamInfo<ParamType>& info) {
  const auto& [hang, standing] = info.param;
  std::string name = std::filesystem::path(hang.file).stem();
  std::replace(name.begin(), name.end(), '-', '_');
  return name + (standing == Standing::kRoot         ? "_Root"
                 : standing == Standing::kDockerRoot ? "_DockerRoot"
                 : standing == Standing::kPlainUser  ? "_PlainUser"
                                                     : "_Current");
}

void Hangs::ExpectTheRightAnswer() {
  const Hang& hang = std::get<Hang>(GetParam());
  const Standing standing = std::get<Standing>(GetParam());
  const bool is_root = AsStanding(standing).empty();
  SKIP_UNLESS(is_root || IsRoot(), "it needs other users");
  const std::string bin = standing == Standing::kCurrentRuntime
                              ? BUILD_DIRECTORY "/runtimes/bin/"
                              : "";
  SKIP_UNLESS(bin.empty() || std::filesystem::exists(bin + "../fetched"),
              "run tests/programs/fetch_runtimes.sh " BUILD_DIRECTORY
              "/runtimes");
  for (const char* needed : {ProgramFor(hang.file), hang.needs}) {
    SKIP_UNLESS(!bin.empty() || HasProgram(needed),
                absl::StrCat(needed, " is not installed"));
  }
  SKIP_UNLESS(!hang.needs_wchan || !LacksWchan(), "this kernel has no wchan");
  chmod(home_.path().c_str(), 0777);
  const std::string command = Build(hang.file, bin);
  ASSERT_FALSE(HasFailure());
  options_.private_network = true;
  Sandbox& foster = Launch(absl::StrCat(
      AsStanding(standing), "foster -q -g --control ctl --timeout-stop 1h ",
      standing == Standing::kDockerRoot ? "--user 77:88 -- " : "-- ", command));
  Adopt(foster);
  init_ = foster.pid();
  const auto ask_init = [this] {
    return Do("explain main")["text"].asString();
  };
  if (const int signal = SignalNamedIn(Slurp(home_ / hang.file))) {
    AwaitFirstLine(ask_init, hang.before_signal, /*whole=*/true);
    foster.Signal(signal);
  }
  const std::string text = AwaitFirstLine(ask_init, hang.first_line);
  EXPECT_THAT(text.substr(std::min(text.find("\nTry ("), text.size())),
              testing::ContainsRegex(
                  absl::StrCat("^(\nTry .[a-z-]+.: )?", hang.advice)));
  std::string causes;
  Eventually([&] {
    return (causes = AllCausesIn(Do("explain main"))) == hang.causes;
  });
  EXPECT_EQ(causes, hang.causes);

  const std::string tool =
      absl::StrCat(AsStanding(standing), home_ / "bin/foster explain ",
                   Do("explain main")["processes"][0]["pid"].asString());
  const char* when_hidden = LacksWchan()                  ? kUnreadable
                            : hang.when_hidden != nullptr ? hang.when_hidden
                                                          : hang.first_line;
  const char* from_tool =
      hang.from_tool != nullptr ? hang.from_tool : hang.first_line;
  const std::string under_yama =
      absl::StrCat(from_tool, "|", when_hidden, "|", kUnreadable);
  AwaitFirstLine([&] { return Inside(tool); }, YamaHidesSiblings() && !is_root
                                                   ? under_yama.c_str()
                                                   : from_tool);

  if (is_root && !hang.needs_wchan) {
    // Some kernels have no wchan at all.
    Cover("wchan", home_.Write("zero", "0"));
    AwaitFirstLine(ask_init, hang.first_line);
    Inside("sh " + home_.Write("uncover", kUncover));
  }
  // Yama denies these two files to all but a process's ancestors.
  Cover("syscall mem", "/proc/1/clear_refs");
  AwaitFirstLine(ask_init, when_hidden);
}

void Hangs::Cover(const std::string& files, const std::string& source) {
  const std::string cover = absl::StrCat("sh ", home_.Write("cover", kCover),
                                         " ", source, " ", files);
  // A mount fails if its thread has just ended, as a JVM's compilers do.
  std::string errors;
  Eventually([&] { return (errors = Inside(cover)).empty(); });
  EXPECT_EQ(errors, "");
}

// Returns the command that runs it. `bin` is empty, or holds its runtime.
std::string Hangs::Build(const std::string& file, const std::string& bin) {
  const std::string source = SlurpSource("tests/fixtures/hangs/" + file);
  home_.Write(file, source, 0755);
  if (file.ends_with(".sh")) return "./" + file;
  if (file.ends_with(".py")) return bin + "python3 " + file;
  if (file.ends_with(".js")) return "node " + file;
  const char* compiler = file.ends_with(".go") ? "go build -o program "
                         : file.ends_with(".java")
                             ? "javac -J-XX:TieredStopAtLevel=1 "
                         : file.ends_with("32-bit.c")
                             ? "cc -m32 -nostdlib -static -fno-pie -o program "
                             : "cc -o program ";
  const ShellResult built =
      Shell(absl::StrCat("cd ", home_.path(), " && ", bin, compiler, file));
  EXPECT_EQ(built.status, 0) << built.output;
  return file.ends_with(".java") ? "java -XX:-UsePerfData Main" : "./program";
}

std::string Hangs::Inside(const std::string& command) const {
  return Shell(absl::StrCat("ASAN_OPTIONS=detect_leaks=0 nsenter -p -m -n ",
                            IsRoot() ? "" : "-U --preserve-credentials ", "-t ",
                            init_, " ", command))
      .output;
}

std::string Hangs::AwaitFirstLine(const std::function<std::string()>& explain,
                                  const char* pattern, bool whole) {
  if (HasFailure()) return "";
  const std::string file = std::get<Hang>(GetParam()).file;
  const auto matcher = testing::ContainsRegex(pattern);
  std::string text;
  EXPECT_TRUE(Eventually([&] {
    text = explain();
    return testing::Value(whole ? text : PlainFirstLine(text, file), matcher);
  })) << "wanted "
      << pattern << "\n"
      << text;
  return text;
}

void PrintTo(const Hang& hang, std::ostream* out) { *out << hang.file; }

}  // namespace foster
