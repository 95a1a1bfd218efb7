// Picks the subcommand, and turns its result into the exit code.
#include <unistd.h>

#include "absl/algorithm/container.h"
#include "config/exit_codes.h"
#include "config/load.h"
#include "config/text/status.h"
#include "init/init.h"
#include "init/invocation.h"
#include "init/tools/commands.h"
#include "reaper/os/fd.h"
#include "reaper/os/signal_inbox.h"
#include "reaper/output/log.h"
#include "reaper/spawn/exec.h"

namespace foster {
namespace {

// dockerd takes the version from what comes before the " - ".
constexpr char kTinisVersion[] = "tini version 0.19.0 - ";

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

// The one that `arguments` start with, or null.
const Subcommand* FindSubcommand(absl::Span<const std::string> arguments) {
  for (const Subcommand& subcommand : kSubcommands) {
    if (!arguments.empty() && arguments[0] == subcommand.name) {
      return &subcommand;
    }
  }
  return nullptr;
}

// As in `docker run --init` of an image whose entrypoint is foster.
bool OnlyWrapsAnotherInit(const Flags& flags) {
  return flags.assignments.empty() && !flags.rest.empty() &&
         ProgramName(flags.rest[0]) == "foster" &&
         FindSubcommand(absl::MakeConstSpan(flags.rest).subspan(1)) == nullptr;
}

absl::StatusOr<int> InitMain(const Flags& flags,
                             const Environment& environment) {
  for (const Assignment& flag : flags.assignments) {
    if (flag.setting->scopes != kCopyScope) continue;
    if (flags.assignments.size() > 1 || !flags.rest.empty())
      return Error(
          "--copy-to only copies foster; give it no command and no other "
          "option");
    RETURN_IF_ERROR(CopySelfTo(flag.value));
    return 0;
  }
  // Signals stay blocked across the exec, so the inner foster loses none. If
  // the exec fails, so will the job's start, which reports it in full.
  if (OnlyWrapsAnotherInit(flags)) Program(flags.rest, environment).Exec();
  return RunMain(flags, environment);
}

constexpr Subcommand kInit = {"", kRunScopes | kCopyScope, InitMain};

absl::StatusOr<int> RunCommand(const Subcommand& command, const Flags& flags,
                               const char* version_prefix,
                               const Environment& environment) {
  for (const Assignment& flag : flags.assignments) {
    if (flag.setting->scopes != kHelpScope) continue;
    const bool verbose = absl::c_any_of(
        flags.assignments,
        [](const Assignment& one) { return one.setting->Name() == "verbose"; });
    RETURN_IF_ERROR(Print(flag.setting->Name() == "help"
                              ? HelpText(command.name)
                              : version_prefix + VersionText(verbose)));
    return 0;
  }
  return command.run(flags, environment);
}

absl::StatusOr<int> Dispatch(absl::string_view program, Words given,
                             const Environment& environment) {
  ASSIGN_OR_RETURN(const Words words, SplitInterpreterLine(std::move(given)));
  if (IsNameOfTini(ProgramName(program))) {
    if (FindSubcommand(words) != nullptr && !IsOnSearchPath(words[0])) {
      return Error("the name ", ProgramName(program),
                   " has no subcommands; run this file as foster for `",
                   words[0], "`");
    }
    ASSIGN_OR_RETURN(const Flags flags, ParseFlagsAsTini(words));
    return RunCommand(kInit, flags, kTinisVersion, environment);
  }
  absl::Span<const std::string> arguments = words;
  const Subcommand* subcommand = FindSubcommand(arguments);
  if (subcommand != nullptr) arguments.remove_prefix(1);
  const Subcommand& command = subcommand != nullptr ? *subcommand : kInit;
  ASSIGN_OR_RETURN(const Flags flags,
                   ParseFlags(arguments, command.scopes | kHelpScope));
  return RunCommand(command, flags, "", environment);
}

}  // namespace
}  // namespace foster

int main(int argc, char** argv) {
  foster::BlockAllSignals();
  foster::FillClosedStdio();
  char** environment_end = environ;
  while (*environment_end != nullptr) ++environment_end;
  const absl::StatusOr<int> result =
      foster::Dispatch(argc > 0 ? argv[0] : "",
                       foster::Words(argv + std::min(argc, 1), argv + argc),
                       foster::Environment(environ, environment_end));
  if (!result.ok()) {
    foster::LogText(foster::Level::kError, result.status().message());
  }
  foster::CloseLog();
  _exit(result.value_or(foster::kExitFosterError));
}
