// Variables and arguments, with the warnings that they give.
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "config/load.h"
#include "config/sources/env_file.h"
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
  Findings findings;
  Words& messages = findings.errors;
  const absl::StatusOr<Config> config = LoadConfig(
      {}, {"true"}, {"FOSTER_CONFIG=f", "SET=1:2", "EMPTY="},
      [input](const std::string&) -> absl::StatusOr<std::string> {
        return std::string(input);
      },
      &findings);
  if (config.ok()) messages = config->warnings;
  for (const std::string& message : messages)
    Require(!message.empty() && Printable(message) == message);
}

// The input is a command line. No error shows the value of a variable, no value
// is read again, and the remedy for any line hands the shell that very line.
void FuzzExpander(absl::string_view input) {
  const Environment environment = {"A=\x01${B} $B", "B=\x02", "E="};
  const auto expand = [&](absl::string_view line) -> absl::StatusOr<Words> {
    const absl::StatusOr<CommandLine> command = ParseCommandLine(line, "Key");
    if (!command.ok()) return command.status();
    return Expander(environment).Expand(*command);
  };
  const absl::StatusOr<Words> words = expand(input);
  const absl::string_view error = words.status().message();
  Require(Printable(error) == error);
  if (words.ok() && input.find_first_of("B\\\x02") == absl::string_view::npos) {
    for (const std::string& word : *words)
      Require(!absl::StrContains(word, '\x02'));
  }
  if (absl::StrContains(input, '\0')) return;
  const std::string script = absl::StrCat(": ", input);
  Require(expand(ThroughShell(script)).value().back() == script);
}

// What is read, written again in quotes, is read as the same.
void FuzzEnvFile(absl::string_view input) {
  const absl::StatusOr<Words> entries = ParseEnvFile("f", input);
  const absl::string_view error = entries.status().message();
  Require(Printable(error) == error);
  if (!entries.ok()) return;
  std::string again;
  for (const std::string& entry : *entries) {
    absl::StrAppend(
        &again, NameOfVariable(entry), "=\"",
        absl::StrReplaceAll(ValueOfVariable(entry),
                            {{"\\", "\\\\"}, {"\"", "\\\""}, {"\r", "\\r"}}),
        "\"\n");
  }
  Require(again.size() > (1 << 20) || ParseEnvFile("f", again) == entries);
}

const AddFuzzTargets kSettingsTargets = {{"settings", FuzzSettings},
                                         {"file-messages", FuzzFileMessages},
                                         {"expander", FuzzExpander},
                                         {"env-file", FuzzEnvFile}};

}  // namespace
}  // namespace foster
