// Picks the subcommand, and turns its result into the exit code.
#include <unistd.h>

#include "config/exit_codes.h"
#include "config/load.h"
#include "config/text/status.h"
#include "init/init.h"
#include "init/tools/commands.h"
#include "init/tools/help.h"
#include "reaper/os/fd.h"
#include "reaper/os/signal_inbox.h"
#include "reaper/output/log.h"

namespace foster {
namespace {

struct Subcommand {
  absl::string_view name;
  unsigned scopes;
  absl::StatusOr<int> (*run)(const Flags&, const Environment&);
};

constexpr Subcommand kSubcommands[] = {
    {"ctl", kCtlScope, CtlMain},
    {"check", kRunScopes, CheckMain},
    {"explain", kExplainScope, ExplainMain},
    {"repeat", kRepeatScope | kJobScope, RepeatMain},
};

absl::StatusOr<int> Dispatch(absl::Span<const std::string> words,
                             const Environment& environment) {
  Subcommand chosen = {"", kRunScopes, RunMain};
  for (const Subcommand& subcommand : kSubcommands) {
    if (!words.empty() && words[0] == subcommand.name) chosen = subcommand;
  }
  if (!chosen.name.empty()) words.remove_prefix(1);
  const absl::StatusOr<Flags> flags =
      ParseFlags(words, chosen.scopes | kHelpScope);
  if (!flags.ok()) return flags.status();
  for (const Assignment& flag : flags->assignments) {
    if (flag.setting->scopes != kHelpScope) continue;
    RETURN_IF_ERROR(Print(flag.setting->letter == 'h' ? HelpText(chosen.name)
                                                      : "foster " FOSTER_VERSION
                                                        "\n"));
    return 0;
  }
  return chosen.run(*flags, environment);
}

}  // namespace
}  // namespace foster

int main(int argc, char** argv) {
  foster::BlockAllSignals();
  foster::FillClosedStdio();
  char** environment_end = environ;
  while (*environment_end != nullptr) ++environment_end;
  const absl::StatusOr<int> result =
      foster::Dispatch(foster::Words(argv + std::min(argc, 1), argv + argc),
                       foster::Environment(environ, environment_end));
  if (!result.ok())
    foster::LogText(foster::Level::kError, result.status().message());
  foster::CloseLog();
  _exit(result.value_or(foster::kExitFosterError));
}
