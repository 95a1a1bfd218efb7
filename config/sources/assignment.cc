#include "config/sources/assignment.h"

#include <map>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_replace.h"
#include "config/text/printable.h"
#include "config/text/status.h"

namespace foster {
namespace {

// It shows no command, no text for the job, and no value of a variable.
absl::Status Blame(const Assignment& assignment, const absl::Status& cause) {
  const Setting& setting = *assignment.setting;
  const std::string& origin = assignment.origin;
  const std::string value = Quoted(assignment.value);
  if (!IsFromFile(origin) && !IsFromFlag(origin)) {
    return Error(origin, ": ",
                 absl::StrReplaceAll(cause.message(), {{value, "its value"}}));
  }
  const bool shown =
      setting.form != Form::kCommand && setting.form != Form::kVariables &&
      setting.Name() != "StopInput" && setting.Name() != "ReadyPath";
  return Error(origin, shown ? " " + value : "", ": ", cause.message());
}

// Settings that take one value, where people would expect two to add up. Of
// two times, switches or destinations, it is usual that the last one counts.
constexpr absl::string_view kSeemToAddUp[] = {
    "ExecStart", "StopInput", "ReadyPath", "Input",      "Group",
    "StopWith",  "config",    "send",      "after-file", "after-output"};

bool IsOfJob(const Setting& setting) {
  return (setting.scopes & (kJobScope | kFileJobScope)) != 0 ||
         ((setting.scopes & kCompatScope) != 0 && *setting.key != '\0');
}

absl::Status RefuseSecond(const Assignment& earlier, const Assignment& later) {
  const absl::string_view name = later.setting->Name();
  // An empty value is how a writer says that the earlier one should go.
  if (earlier.value.empty() || later.value.empty() ||
      earlier.file != later.file ||
      (earlier.value == later.value && name != "ExecStart") ||
      !absl::c_linear_search(kSeemToAddUp, name)) {
    return absl::OkStatus();
  }
  return Error(
      later.origin, ": it is given twice, and takes one value; ",
      name == "ExecStart"   ? "give the other command a [Job NAME] section"
      : name == "config"    ? "put the files in a directory, and give that"
      : name == "ReadyPath" ? "check the other with --ready-exec (ReadyExec)"
                            : "keep one");
}

// `is_first` is whether its source has not set this before.
absl::Status ApplyOne(const Assignment& assignment, bool is_first,
                      Settings& settings) {
  const Setting& setting = *assignment.setting;
  Origins& origins =
      IsOfJob(setting) ? settings.job.origins : settings.init.origins;
  const bool is_list = setting.clear != nullptr;
  if (!is_list || is_first || assignment.value.empty()) {
    if (is_list) setting.clear(settings);
    origins.erase(setting.Name());
  }
  if (is_list && assignment.value.empty()) return absl::OkStatus();
  const absl::Status status = setting.apply(assignment.value, settings);
  if (!status.ok()) return Blame(assignment, status);
  origins[setting.Name()].push_back(assignment.origin);
  return absl::OkStatus();
}

}  // namespace

absl::Status AddUnsplit(Assignment assignment, Assignments& source) {
  if (assignment.setting->form != Form::kVariables ||
      assignment.value.empty()) {
    source.push_back(std::move(assignment));
    return absl::OkStatus();
  }
  const auto words = ParseVariables(assignment.value);
  if (!words.ok()) return Blame(assignment, words.status());
  for (const Word& word : *words) {
    assignment.value = IsFromFile(assignment.origin) ? word.pattern : word.text;
    source.push_back(assignment);
  }
  return absl::OkStatus();
}

absl::Status Apply(const Assignments& source, Settings& settings) {
  std::map<absl::string_view, const Assignment*> last;  // By Setting::Name.
  for (const Assignment& assignment : source) {
    const Assignment* const earlier =
        std::exchange(last[assignment.setting->Name()], &assignment);
    if (earlier != nullptr) RETURN_IF_ERROR(RefuseSecond(*earlier, assignment));
    if (assignment.setting->Name() == "User" && !last.contains("Group")) {
      // A new user does not keep the group that went with the old one.
      settings.job.group.clear();
      settings.job.origins.erase("Group");
    }
    RETURN_IF_ERROR(ApplyOne(assignment, earlier == nullptr, settings));
  }
  return absl::OkStatus();
}

}  // namespace foster
