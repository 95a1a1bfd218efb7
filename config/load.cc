#include "config/load.h"

#include "config/sources/file.h"
#include "config/text/printable.h"
#include "config/text/status.h"
#include "config/validate.h"
#include "config/warnings.h"

namespace foster {
namespace {

absl::StatusOr<JobSettings> LoadJob(const JobSection& section) {
  Settings settings;
  settings.job.name = section.name;
  settings.job.role = JobRole::kFile;
  RETURN_IF_ERROR(Apply(section.assignments, settings));
  if (settings.job.command.words.empty()) {
    return Error(section.origin, ": [Job ", section.name, "] needs ExecStart=");
  }
  RETURN_IF_ERROR(ValidateJob(settings.job));
  return std::move(settings.job);
}

// Applies the file's [Init] and [Main] to `settings`, and adds its other jobs.
absl::Status LoadFile(const std::string& path, FileReader read_file,
                      Settings& settings, std::vector<JobSettings>& jobs) {
  const absl::StatusOr<std::string> text = read_file(path);
  if (!text.ok()) return Error("--config: ", text.status().message());
  ASSIGN_OR_RETURN(const ConfigFile file,
                   ParseConfigFile(Printable(path), *text));
  RETURN_IF_ERROR(Apply(file.init_and_main, settings));
  for (const JobSection& section : file.jobs) {
    ASSIGN_OR_RETURN(jobs.emplace_back(), LoadJob(section));
  }
  return absl::OkStatus();
}

// Merges the sources, from the weakest to the strongest.
absl::StatusOr<Config> MergeSources(const Assignments& flags,
                                    const Environment& environment,
                                    FileReader read_file) {
  Config config;
  Settings settings;
  RETURN_IF_ERROR(ApplyDefaults(flags, settings));
  RETURN_IF_ERROR(
      ApplyEnvironmentAndFlags(environment, kRunScopes, flags, settings));
  // Only the stronger sources can name the file, so they are applied again.
  if (const std::string path = settings.init.config_path; !path.empty()) {
    settings = Settings();
    RETURN_IF_ERROR(ApplyDefaults(flags, settings));
    RETURN_IF_ERROR(LoadFile(path, read_file, settings, config.file_jobs));
    RETURN_IF_ERROR(
        ApplyEnvironmentAndFlags(environment, kRunScopes, flags, settings));
  }
  config.main = std::move(settings.job);
  config.init = std::move(settings.init);
  return config;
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
  ASSIGN_OR_RETURN(const Assignments variables,
                   ParseEnvironment(environment, scopes));
  RETURN_IF_ERROR(Apply(variables, settings));
  return Apply(flags, settings);
}

absl::StatusOr<Config> LoadConfig(const Assignments& flags, Words command,
                                  const Environment& environment,
                                  FileReader read_file) {
  ASSIGN_OR_RETURN(Config config, MergeSources(flags, environment, read_file));
  if (!command.empty()) config.main.command = {std::move(command)};
  RETURN_IF_ERROR(CheckMainCommand(config));
  RETURN_IF_ERROR(ValidateJob(config.main));
  RETURN_IF_ERROR(ValidateInit(config.init));
  config.warnings = ConfigWarnings(config, environment);
  config.main.essential = true;
  return config;
}

}  // namespace foster
