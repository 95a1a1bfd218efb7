#include "config/variables/job_values.h"

#include "absl/strings/match.h"
#include "config/setters.h"
#include "config/text/status.h"

namespace foster {
namespace {

template <typename T>
absl::Status StoreAs(absl::string_view origin, absl::StatusOr<T> result,
                     T& target) {
  if (!result.ok()) return Error(origin, ": ", result.status().message());
  return Store(std::move(result), target);
}

absl::Status ExpandText(Expander& expander, absl::string_view origin,
                        std::string& text) {
  if (text.empty()) return absl::OkStatus();
  RETURN_IF_ERROR(StoreAs(origin, expander.Expand(text), text));
  if (!text.empty() || expander.tolerates_unset()) return absl::OkStatus();
  return Error(origin, ": its variable is empty; set it, or give a default");
}

// A flag or a variable has been through its caller's shell, and is plain text.
absl::Status ExpandPath(Expander& expander, absl::string_view origin,
                        std::string& path) {
  return IsFromFile(origin) ? ExpandText(expander, origin, path)
                            : absl::OkStatus();
}

// Each entry sees those before it. One that fails leaves its variable unset.
absl::StatusOr<Words> DefineEnvironment(const JobSettings& job,
                                        Expander& expander) {
  Words entries;
  absl::Status first_error;
  for (const std::string& entry : job.environment) {
    const absl::string_view origin =
        OriginOf(job.origins, "Environment", entries.size());
    std::string value(ValueOfVariable(entry));
    absl::Status status;
    if (IsFromFile(origin))
      status = StoreAs(origin, expander.Expand(value), value);
    first_error.Update(status);
    entries.push_back(absl::StrCat(NameOfVariable(entry), "=", value));
    expander.Set(NameOfVariable(entry),
                 status.ok() ? std::optional(value) : std::nullopt);
  }
  if (!first_error.ok()) return first_error;
  return entries;
}

}  // namespace

absl::Status ExpandUser(JobSettings& job, Environment environment,
                        VariableNames* unset) {
  if (!absl::StrContains(job.user + job.group, '$')) return absl::OkStatus();
  std::erase_if(environment, [](const char* entry) {
    return ValueOfVariable(entry).empty();
  });
  Expander expander(environment, unset);
  DefineEnvironment(job, expander).IgnoreError();
  job.user_from_variable = true;
  const absl::string_view origin = OriginOf(job.origins, "User");
  RETURN_IF_ERROR(ExpandText(
      expander,
      job.origins.contains("Group") ? OriginOf(job.origins, "Group") : origin,
      job.group));
  RETURN_IF_ERROR(ExpandText(expander, origin, job.user));
  // One variable may hold both.
  if (job.user.empty() || SetUser(std::string(job.user), job).ok())
    return absl::OkStatus();
  return Error(origin, ": its variables must give USER or USER:GROUP");
}

absl::StatusOr<JobValues> ExpandJob(const JobSettings& job,
                                    const CommandLine& command,
                                    const Environment& environment,
                                    VariableNames* unset) {
  Expander expander(environment, unset);
  JobValues values = {
      .paths = {job.input, job.output, job.error_output, job.workdir}};
  RETURN_IF_ERROR(Store(DefineEnvironment(job, expander), values.environment));
  for (const auto& [key, path] :
       {std::pair("Input", &values.paths.input),
        std::pair("Output", &values.paths.output),
        std::pair("ErrorOutput", &values.paths.error_output),
        std::pair("WorkingDirectory", &values.paths.workdir)}) {
    RETURN_IF_ERROR(ExpandPath(expander, OriginOf(job.origins, key), *path));
  }
  const bool tries_all = &command == &job.command;
  using Commands = absl::Span<const CommandLine>;
  for (const auto& [key, lines] :
       {std::pair("ExecStart", Commands(&job.command, 1)),
        std::pair("ExecStop", Commands(job.exec_stop)),
        std::pair("ReadyExec", Commands(job.ready_exec))}) {
    for (size_t i = 0; i < lines.size(); ++i) {
      const bool wanted = &lines[i] == &command;
      if (!wanted && !tries_all) continue;
      if (!wanted) expander.Set("MAINPID", "0");
      Words tried;
      RETURN_IF_ERROR(StoreAs(OriginOf(job.origins, key, i),
                              expander.Expand(lines[i]),
                              wanted ? values.command : tried));
    }
  }
  return values;
}

absl::StatusOr<Words> ExpandEarlyPaths(const JobSettings& job,
                                       absl::string_view key,
                                       const Words& paths,
                                       const Environment& environment,
                                       VariableNames* unset) {
  Expander expander(environment, unset);
  DefineEnvironment(job, expander).IgnoreError();
  Words out = paths;
  for (size_t i = 0; i < out.size(); ++i) {
    absl::Status status =
        ExpandPath(expander, OriginOf(job.origins, key, i), out[i]);
    if (status.ok()) continue;
    if (job.environment_files.empty()) return status;
    return Error(status.message(), " (it reads no EnvironmentFile)");
  }
  return out;
}

absl::Status SettleVariables(const InitSettings& init, JobSettings& job,
                             const Environment& environment,
                             VariableNames* unset) {
  if (job.origins.empty()) return absl::OkStatus();
  Environment known = WithoutSettings(environment);
  RETURN_IF_ERROR(ExpandUser(job, known, unset));
  // These get their values when the job starts.
  known.push_back("FOSTER_JOB=?");
  if (!init.control.empty()) known.push_back("FOSTER_CONTROL=?");
  if (!job.user.empty())
    known.insert(known.end(), {"HOME=?", "USER=?", "LOGNAME=?"});
  RETURN_IF_ERROR(
      ExpandEarlyPaths(job, "ReadyPath", {job.ready_path}, known, unset)
          .status());
  RETURN_IF_ERROR(ExpandEarlyPaths(job, "EnvironmentFile",
                                   job.environment_files, known, unset)
                      .status());
  VariableNames for_the_files;
  if (!job.environment_files.empty()) unset = &for_the_files;
  return ExpandJob(job, job.command, known, unset).status();
}

absl::Status SettleVariables(InitSettings& init, const Environment& environment,
                             VariableNames* unset) {
  Expander expander(environment, unset);
  for (const auto& [key, path] :
       {std::pair("Control", &init.control), std::pair("Events", &init.events),
        std::pair("TerminationLog", &init.termination_log)}) {
    RETURN_IF_ERROR(ExpandPath(expander, OriginOf(init.origins, key), *path));
  }
  return absl::OkStatus();
}

}  // namespace foster
