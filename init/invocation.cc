#include "init/invocation.h"

#include <unistd.h>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "config/load.h"
#include "config/text/printable.h"
#include "config/text/status.h"
#include "reaper/spawn/exec_diagnosis.h"

namespace foster {
namespace {

bool EndsInterpreterLine(absl::string_view argument,
                         const std::string& script) {
  const std::optional<ProgramHead> head = ReadProgramHead(script);
  if (!head || !absl::StartsWith(head->bytes(), "#!")) return false;
  const absl::string_view line =
      head->bytes().substr(0, head->bytes().find('\n'));
  return absl::EndsWith(absl::StripTrailingAsciiWhitespace(line),
                        absl::StripTrailingAsciiWhitespace(argument));
}

}  // namespace

absl::string_view ProgramName(absl::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

bool IsNameOfTini(absl::string_view program_name) {
  return program_name == "tini" || program_name == "tini-static" ||
         program_name == "docker-init";
}

bool IsOnSearchPath(absl::string_view program) {
  const std::vector<absl::string_view> directories =
      absl::StrSplit(absl::NullSafeStringView(getenv("PATH")), ':');
  return absl::c_any_of(directories, [program](absl::string_view directory) {
    return access(absl::StrCat(directory, "/", program).c_str(), X_OK) == 0;
  });
}

absl::StatusOr<Flags> ParseFlagsAsTini(
    absl::Span<const std::string> arguments) {
  ASSIGN_OR_RETURN(Flags flags, ParseFlags(arguments, kRunScopes));
  // tini's getopt drops the first `--`, so `tini PROGRAM -- ARGS` works too.
  const size_t options = arguments.size() - flags.rest.size();
  const bool dropped_one = options > 0 && arguments[options - 1] == "--";
  if (!dropped_one && flags.rest.size() > 1 && flags.rest[1] == "--") {
    flags.rest.erase(flags.rest.begin() + 1);
  }
  return flags;
}

absl::StatusOr<Words> SplitInterpreterLine(Words arguments) {
  if (arguments.size() < 2 ||
      arguments[0].find_first_of(" \t") == std::string::npos ||
      !EndsInterpreterLine(arguments[0], arguments[1])) {
    return arguments;
  }
  absl::StatusOr<Words> words = SplitWords(arguments[0]);
  if (!words.ok()) {
    return Error("the #! line of ", Quoted(arguments[1]), ": ",
                 words.status().message());
  }
  words->insert(words->end(), arguments.begin() + 1, arguments.end());
  return words;
}

}  // namespace foster
