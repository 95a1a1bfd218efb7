#include "config/file_jobs.h"

#include <algorithm>
#include <map>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "config/text/printable.h"
#include "config/text/status.h"
#include "config/validate.h"

namespace foster {
namespace {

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
absl::Status LoadJob(const FileSection& section, const Config& config,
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

}  // namespace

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

}  // namespace foster
