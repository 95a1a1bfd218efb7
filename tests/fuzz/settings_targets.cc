// Variables and arguments, with the warnings that they give.
#include "absl/strings/str_split.h"
#include "config/load.h"
#include "config/text/printable.h"
#include "init/invocation.h"
#include "tests/fuzz/targets.h"

namespace foster {
namespace {

// The input is a line for each variable, an empty line, and a line for each
// argument. Each message must be one line of harmless text.
void FuzzSettings(absl::string_view input) {
  const std::pair<absl::string_view, absl::string_view> halves =
      absl::StrSplit(input, absl::MaxSplits("\n\n", 1));
  const Words variables = absl::StrSplit(halves.first, '\n');
  const Words arguments = absl::StrSplit(halves.second, '\n');
  Environment environment;
  for (const std::string& entry : variables) {
    environment.push_back(entry.c_str());
  }
  const auto check = [](absl::string_view message) {
    Require(!message.empty() && Printable(message) == message);
  };
  const absl::StatusOr<Flags> flags = ParseFlagsAsTini(arguments);
  if (!flags.ok()) return check(flags.status().message());
  const absl::StatusOr<Config> config = LoadConfig(
      flags->assignments, flags->rest, environment,
      [](const std::string&) -> absl::StatusOr<std::string> { return ""; });
  if (!config.ok()) return check(config.status().message());
  for (const std::string& warning : config->warnings) check(warning);
}

// The input is a config file. Each of its errors and warnings must be one line
// of harmless text too.
void FuzzFileMessages(absl::string_view input) {
  Words messages;
  const absl::StatusOr<Config> config = LoadConfig(
      {}, {"true"}, {"FOSTER_CONFIG=f", "SET=1:2", "EMPTY="},
      [input](const std::string&) -> absl::StatusOr<std::string> {
        return std::string(input);
      },
      &messages);
  if (config.ok()) messages = config->warnings;
  for (const std::string& message : messages)
    Require(!message.empty() && Printable(message) == message);
}

const AddFuzzTargets kSettingsTargets = {{"settings", FuzzSettings},
                                         {"file-messages", FuzzFileMessages}};

}  // namespace
}  // namespace foster
