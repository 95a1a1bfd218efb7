#include "config/load.h"

#include <algorithm>
#include <map>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "config/sources/file.h"
#include "config/sources/file_lines.h"
#include "config/text/printable.h"
#include "config/text/status.h"
#include "config/validate.h"
#include "config/variables/job_values.h"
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

// `path` itself, or the *.conf of that directory in the order of their names.
absl::StatusOr<Words> ConfigPaths(const std::string& path,
                                  DirectoryLister list_directory) {
  std::optional<Words> names;
  if (list_directory != nullptr) names = list_directory(path);
  if (!names) return Words{path};
  absl::c_sort(*names);
  // A ConfigMap and some editors keep their own files under hidden names.
  std::erase_if(*names, [](const std::string& name) { return name[0] == '.'; });
  Words paths;
  for (const std::string& name : *names) {
    if (absl::EndsWith(name, ".conf"))
      paths.push_back(absl::StrCat(absl::StripSuffix(path, "/"), "/", name));
  }
  if (!paths.empty() || names->empty()) return paths;
  return Error("--config: no name in ", Quoted(path), " ends in .conf");
}

[[gnu::noinline]] absl::StatusOr<ConfigFile> ReadConfigFiles(
    const std::string& path, FileReader read_file,
    DirectoryLister list_directory) {
  ASSIGN_OR_RETURN(const Words paths, ConfigPaths(path, list_directory));
  std::vector<NamedText> files;
  size_t size = 0;
  for (const std::string& name : paths) {
    absl::StatusOr<std::string> text = read_file(name);
    if (!text.ok()) return Error("--config: ", text.status().message());
    size += text->size();
    if (size > kLargestConfigFile)
      return Error(Printable(path), ": it is larger than the limit of 1 MiB");
    files.push_back({name, *std::move(text)});
  }
  return ParseConfigFiles(files);
}

// Merges the sources, from the weakest to the strongest.
absl::Status MergeSources(const Assignments& flags,
                          const Environment& environment, FileReader read_file,
                          DirectoryLister list_directory, ConfigFile& file,
                          Settings& settings) {
  RETURN_IF_ERROR(ApplyStrongSources(environment, kRunScopes, flags, settings));
  if (settings.init.config_path.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(file, ReadConfigFiles(settings.init.config_path, read_file,
                                         list_directory));
  // Only the stronger sources can name the file, so they are applied again.
  settings = Settings();
  RETURN_IF_ERROR(Apply(file.init_and_main.assignments, settings));
  const absl::Duration own_budget = settings.init.stop_within;
  RETURN_IF_ERROR(ApplyStrongSources(environment, kRunScopes, flags, settings));
  // The budget that an outer foster passes on can only shorten the file's.
  InitSettings& init = settings.init;
  if (!IsFromFlag(OriginOf(init.origins, "StopWithinSec")) &&
      FindVariable(environment, "FOSTER_JOB")) {
    init.stop_within = std::min(init.stop_within, own_budget);
  }
  return absl::OkStatus();
}

bool ConditionHolds(absl::string_view condition,
                    const Environment& environment) {
  const bool negated = absl::ConsumePrefix(&condition, "!");
  // Compose passes a variable that is unset as an empty one.
  const absl::string_view value =
      FindVariable(environment, NameOfVariable(condition)).value_or("");
  const bool met = absl::StrContains(condition, '=')
                       ? value == ValueOfVariable(condition)
                       : !value.empty();
  return met != negated;
}

// `config` has the jobs further down.
[[gnu::noinline]] absl::Status LoadJob(const FileSection& section,
                                       const Config& config,
                                       Settings& settings) {
  RETURN_IF_ERROR(Apply(section.assignments, settings));
  // What seems to be missing may be on the line that was refused.
  if (!section.whole) return absl::OkStatus();
  if (settings.job.command.words.empty()) {
    return Error(section.origin, ": [Job ", section.name, "] needs ExecStart=");
  }
  const JobSettings& job = settings.job;
  if (job.essential && job.type == JobType::kOneshot &&
      (!config.init.pause || !config.file_jobs.empty())) {
    return SettingError(job.origins, "Essential",
                        "this oneshot's end would stop everything before the "
                        "next job starts; drop it, since a failure ends the "
                        "start anyway");
  }
  return ValidateUnderInit(job, config.init);
}

// `later` has the stop turns of the jobs further down, and of the main job.
absl::Status JoinStopTurn(const std::map<absl::string_view, int>& later,
                          JobSettings& job) {
  if (job.stop_with.empty()) return absl::OkStatus();
  const auto peer = later.find(job.stop_with);
  if (peer == later.end()) {
    return SettingError(
        job.origins, "StopWith",
        absl::StrCat(Quoted(job.stop_with),
                     " is neither main nor a job further down; of two peers, "
                     "the upper one names the lower"));
  }
  job.stop_turn = peer->second;
  return absl::OkStatus();
}

// Fills the `file_jobs` and `left_out` of `config`, and adds to `errors`.
void LoadFileJobs(const std::vector<FileSection>& sections,
                  const Environment& environment, Config& config,
                  Words& errors) {
  const auto errors_before = std::ssize(errors);
  const auto note = [&errors](const absl::Status& status) {
    if (!status.ok()) errors.emplace_back(status.message());
  };
  std::map<absl::string_view, int> turns = {{kMainJobName, kMainStopTurn}};
  int turn = kSpawnedStopTurn;
  // From the last, which is the order of the stop.
  for (auto section = sections.rbegin(); section != sections.rend();
       ++section) {
    Settings settings;
    JobSettings& job = settings.job;
    job.name = section->name;
    job.role = JobRole::kFile;
    job.stop_turn = ++turn;
    job.beside_main = !config.init.pause;
    note(LoadJob(*section, config, settings));
    note(JoinStopTurn(turns, job));
    turns[section->name] = job.stop_turn;
    std::erase_if(job.conditions, [&environment](const std::string& one) {
      return ConditionHolds(one, environment);
    });
    const bool runs = job.conditions.empty();
    (runs ? config.file_jobs : config.left_out).push_back(std::move(job));
  }
  std::reverse(config.file_jobs.begin(), config.file_jobs.end());
  std::reverse(config.left_out.begin(), config.left_out.end());
  std::reverse(errors.begin() + errors_before, errors.end());
}

// For `check`, which often runs where the variables have no values yet.
[[gnu::noinline]] absl::Status TryVariables(const InitSettings& init,
                                            JobSettings& job,
                                            const Environment& environment,
                                            VariableNames& needed) {
  JobSettings copy = job;
  SettleVariables(init, copy, {}, &needed).IgnoreError();
  VariableNames unset;
  RETURN_IF_ERROR(SettleVariables(init, job, environment, &unset));
  if (absl::StrContains(job.user + job.group, kUnknownValue))
    job.user = job.group = "";
  return absl::OkStatus();
}

// Gives `note` the result for each job.
void SettleAllVariables(Config& config, const Environment& environment,
                        Findings* findings,
                        absl::FunctionRef<void(const absl::Status&)> note) {
  InitSettings& init = config.init;
  VariableNames ignored;
  VariableNames& needed = findings != nullptr ? findings->variables : ignored;
  note(SettleVariables(init, environment,
                       findings != nullptr ? &needed : nullptr));
  const auto settle = [&](JobSettings& job, bool runs) {
    note(runs && findings == nullptr
             ? SettleVariables(init, job, environment, nullptr)
             : TryVariables(init, job, environment, needed));
  };
  for (JobSettings& job : config.file_jobs) settle(job, true);
  for (JobSettings& job : config.left_out) settle(job, false);
  settle(config.main, true);
}

absl::Status CheckMainCommand(const Config& config) {
  const Words& command = config.main.command.words;
  if (config.init.pause && !command.empty()) {
    return SettingError(config.init.origins, "Pause",
                        "it means no main job, but a command is given; drop "
                        "one of the two");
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
  if ((scopes & kJobScope) == 0) return absl::OkStatus();
  RETURN_IF_ERROR(RefuseMisspeltVariables(environment));
  return ExpandUser(settings.job, environment, nullptr);
}

absl::StatusOr<Config> LoadConfig(const Assignments& flags, Words command,
                                  const Environment& environment,
                                  FileReader read_file, Findings* findings,
                                  DirectoryLister list_directory) {
  ConfigFile file;
  Settings settings;
  const absl::Status merged = MergeSources(flags, environment, read_file,
                                           list_directory, file, settings);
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
    note(ValidateUnderInit(config.main, config.init));
    note(ValidateInit(config.init));
  }
  note(RefuseMisspeltVariables(environment));
  if (errors.empty()) SettleAllVariables(config, environment, findings, note);
  if (errors.size() == 1) return Error(errors[0]);
  if (!errors.empty()) {
    if (findings != nullptr) findings->errors = errors;
    return Error(errors[0], " (the first of ", errors.size(),
                 " errors, which foster check lists)");
  }
  config.warnings = ConfigWarnings(config, environment);
  config.main.essential = true;
  return config;
}

}  // namespace foster
