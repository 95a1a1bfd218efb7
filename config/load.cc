#include "config/load.h"

#include "config/file_jobs.h"
#include "config/sources/file.h"
#include "config/text/printable.h"
#include "config/text/status.h"
#include "config/user_variables.h"
#include "config/validate.h"
#include "config/warnings.h"

namespace foster {
namespace {

absl::Status ApplyStrongSources(const Environment& environment, unsigned scopes,
                                const Assignments& flags, Settings& settings) {
  ASSIGN_OR_RETURN(const Assignments variables,
                   ParseEnvironment(environment, scopes));
  RETURN_IF_ERROR(Apply(variables, settings));
  return Apply(flags, settings);
}

absl::StatusOr<ConfigFile> ReadConfigFile(const std::string& path,
                                          FileReader read_file) {
  const absl::StatusOr<std::string> text = read_file(path);
  if (!text.ok()) return Error("--config: ", text.status().message());
  return ParseConfigFile(Printable(path), *text);
}

// Merges the sources, from the weakest to the strongest.
absl::Status MergeSources(const Assignments& flags,
                          const Environment& environment, FileReader read_file,
                          ConfigFile& file, Settings& settings) {
  RETURN_IF_ERROR(ApplyDefaults(flags, settings));
  RETURN_IF_ERROR(ApplyStrongSources(environment, kRunScopes, flags, settings));
  if (settings.init.config_path.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(file, ReadConfigFile(settings.init.config_path, read_file));
  // Only the stronger sources can name the file, so they are applied again.
  settings = Settings();
  RETURN_IF_ERROR(ApplyDefaults(flags, settings));
  RETURN_IF_ERROR(Apply(file.init_and_main.assignments, settings));
  return ApplyStrongSources(environment, kRunScopes, flags, settings);
}

absl::Status CheckMainCommand(const Config& config) {
  const Words& command = config.main.command.words;
  if (config.init.pause && !command.empty()) {
    return SettingError(
        config.init.origins, "Pause",
        absl::StrCat("it means no main job, but the command ",
                     Quoted(command[0]), " is given; drop one of the two"));
  }
  if (!config.init.pause && command.empty()) {
    const std::string& file = config.init.config_path;
    return Error(file.empty() ? "" : absl::StrCat(Printable(file), " gives "),
                 "no command; run foster -- COMMAND, set ExecStart in [Main], "
                 "or use --pause (Pause=yes) for no main job; see --help");
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ApplyEnvironmentAndFlags(const Environment& environment,
                                      unsigned scopes, const Assignments& flags,
                                      Settings& settings) {
  RETURN_IF_ERROR(ApplyStrongSources(environment, scopes, flags, settings));
  return ExpandUser(environment, settings.job);
}

absl::StatusOr<Config> LoadConfig(const Assignments& flags, Words command,
                                  const Environment& environment,
                                  FileReader read_file, Words* all_errors) {
  ConfigFile file;
  Settings settings;
  const absl::Status merged =
      MergeSources(flags, environment, read_file, file, settings);
  Config config = {.init = std::move(settings.init),
                   .main = std::move(settings.job)};
  if (!command.empty()) config.main.command = {std::move(command)};
  Words& errors = file.errors;
  const auto note = [&errors](const absl::Status& status) {
    if (!status.ok()) errors.emplace_back(status.message());
  };
  // What seems to be missing may be on a line that was refused.
  const bool whole = errors.empty();
  note(merged);
  LoadFileJobs(file.jobs, environment, config, errors);
  if (merged.ok() && whole) note(CheckMainCommand(config));
  if (merged.ok() && file.init_and_main.whole) {
    note(ValidateJob(config.main));
    note(ValidateInit(config.init));
    note(ExpandUser(environment, config.main));
  }
  if (errors.size() == 1) return Error(errors[0]);
  if (!errors.empty()) {
    if (all_errors != nullptr) *all_errors = errors;
    return Error(errors[0], " (the first of ", errors.size(),
                 " errors, which foster check lists)");
  }
  config.warnings = ConfigWarnings(config, environment);
  config.main.essential = true;
  return config;
}

}  // namespace foster
