#include "init/repeat/result_caches.h"

#include <unistd.h>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "reaper/os/files.h"
#include "reaper/os/safe_path.h"

namespace foster {
namespace {

// A line tells of a cached result if it holds both marks.
struct CachedResult {
  const char* mark;
  const char* other_mark;
  const char* remedy;
};

constexpr char kForGo[] = "give go test -count=1";
constexpr char kForGradle[] = "give Gradle's test task --rerun";
constexpr char kForNx[] = "give nx --skip-nx-cache";
constexpr char kForPants[] = "give pants test --force";
constexpr CachedResult kCachedResults[] = {
    {"\t(cached)", "ok  \t", kForGo},
    {"\\t(cached)", "\"ok  \\t", kForGo},  // With -json.
    {" (cached)", "✓  ", kForGo},          // Through gotestsum.
    {"(cached) PASSED", "//", "give bazel --cache_test_results=no"},
    {":test UP-TO-DATE", ":", kForGradle},
    {":test FROM-CACHE", ":", kForGradle},
    {"Test UP-TO-DATE", "> Task :", kForGradle},
    {"Test FROM-CACHE", "> Task :", kForGradle},
    {": cache hit, ", ":test", "give turbo --force"},
    {" cache]", ":test", kForNx},
    {"[existing outputs match the cache", ":test", kForNx},
    {"(memoized)", " succeeded in ", kForPants},
    {"(cached ", " succeeded in ", kForPants},
};

// What a run finds in the variable `name`.
std::string VariableOfRuns(const JobSpec& spec, absl::string_view name) {
  absl::string_view value =
      FindVariable(spec.origin->environment, name).value_or("");
  if (name == "HOME" && spec.identity.account)
    value = spec.identity.account->home;
  for (const std::string& entry : spec.settings.environment) {
    if (NameOfVariable(entry) == name) value = ValueOfVariable(entry);
  }
  return std::string(value);
}

// What `go env -w` has written.
std::string ReadGoSettings(const JobSpec& spec) {
  std::string path = VariableOfRuns(spec, "GOENV");
  if (path.empty()) {
    path = VariableOfRuns(spec, "XDG_CONFIG_HOME");
    if (path.empty()) path = VariableOfRuns(spec, "HOME") + "/.config";
    path += "/go/env";
  }
  std::string text;
  ReadAll(OpenSafely(path, O_RDONLY | O_NONBLOCK).get(), 1 << 16, text);
  return text;
}

}  // namespace

// The flag goes into a copy of Go's settings file. A new GOFLAGS would hide the
// flags of that file, and break a Makefile's `go build $(GOFLAGS)`. The user's
// own flags come last, so their -count wins.
absl::Status TurnOffGoTestCache(const std::string& scratch, JobSpec& spec) {
  constexpr absl::string_view kCountOne = "GOFLAGS=-count=1 ";
  Words& variables = spec.settings.environment;
  if (const std::string own = VariableOfRuns(spec, "GOFLAGS"); !own.empty()) {
    variables.push_back(absl::StrCat(kCountOne, own));
    return absl::OkStatus();
  }
  const std::string settings = ReadGoSettings(spec);
  absl::string_view own;
  for (absl::string_view line : absl::StrSplit(settings, '\n')) {
    if (absl::ConsumePrefix(&line, "GOFLAGS=")) own = line;
  }
  const std::string path = scratch + "/go.env";
  variables.push_back("GOENV=" + path);
  const Fd copy = Open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
  const std::optional<Account>& user = spec.identity.account;
  if (copy &&
      WriteAll(copy.get(),
               absl::StrCat(settings, "\n", kCountOne, own, "\n")) &&
      (!user || fchown(copy.get(), user->uid, user->gid) == 0)) {
    return absl::OkStatus();
  }
  return SystemError("cannot write ", path);
}

absl::string_view RemedyForCachedResult(absl::string_view line) {
  for (const CachedResult& cached : kCachedResults) {
    if (absl::StrContains(line, cached.mark) &&
        absl::StrContains(line, cached.other_mark)) {
      return cached.remedy;
    }
  }
  return "";
}

// In a script, make may only build what runs next. So it must be the command.
bool MakeDidNothing(const Words& command, absl::string_view output) {
  bool idle = false;
  for (const absl::string_view line :
       absl::StrSplit(output, '\n', absl::SkipEmpty())) {
    if (absl::StrContains(line, "ing directory ")) continue;
    idle = absl::EndsWith(line, "' is up to date.") ||
           absl::StrContains(line, ": Nothing to be done for ");
    if (!idle) break;
  }
  return idle && absl::EndsWith(command[0], "make");
}

}  // namespace foster
