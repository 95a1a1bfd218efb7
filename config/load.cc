#include "config/load.h"

#include "config/sources/file.h"
#include "config/text/printable.h"
#include "config/text/status.h"
#include "config/validate.h"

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

// Replaces `settings` with the file's, and adds the file's jobs.
absl::Status LoadFile(FileReader read_file, Settings& settings,
                      std::vector<JobSettings>& jobs) {
  const std::string path = settings.init.config_path;
  const absl::StatusOr<std::string> text = read_file(path);
  if (!text.ok()) return Error("--config: ", text.status().message());
  const auto file = ParseConfigFile(Printable(path), *text);
  if (!file.ok()) return file.status();
  settings = Settings();
  RETURN_IF_ERROR(Apply(file->init_and_main, settings));
  for (const JobSection& section : file->jobs) {
    RETURN_IF_ERROR(Store(LoadJob(section), jobs.emplace_back()));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ApplyEnvironmentAndFlags(const Environment& environment,
                                      unsigned scopes, const Assignments& flags,
                                      Settings& settings) {
  const auto variables = ParseEnvironment(environment, scopes);
  if (!variables.ok()) return variables.status();
  RETURN_IF_ERROR(Apply(*variables, settings));
  return Apply(flags, settings);
}

absl::StatusOr<Config> LoadConfig(const Assignments& flags, Words command,
                                  const Environment& environment,
                                  FileReader read_file) {
  Config config;
  Settings settings;
  RETURN_IF_ERROR(
      ApplyEnvironmentAndFlags(environment, kRunScopes, flags, settings));
  // The stronger sources name the file, and then go on top of it.
  if (!settings.init.config_path.empty()) {
    RETURN_IF_ERROR(LoadFile(read_file, settings, config.file_jobs));
    RETURN_IF_ERROR(
        ApplyEnvironmentAndFlags(environment, kRunScopes, flags, settings));
  }
  JobSettings& main = settings.job;
  if (!command.empty()) main.command = {std::move(command)};
  if (settings.init.pause && !main.command.words.empty()) {
    return SettingError(settings.init.origins, "Pause",
                        absl::StrCat("it means no main job, but the command ",
                                     Quoted(main.command.words[0]),
                                     " is given; drop one of the two"));
  }
  if (!settings.init.pause && main.command.words.empty()) {
    return Error(
        "no command; run foster -- COMMAND, set ExecStart in [Main], "
        "or use --pause (Pause=yes) for no main job; see --help");
  }
  main.essential = true;
  RETURN_IF_ERROR(ValidateJob(main));
  RETURN_IF_ERROR(ValidateInit(settings.init));
  config.main = std::move(main);
  config.init = std::move(settings.init);
  return config;
}

}  // namespace foster
