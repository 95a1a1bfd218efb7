#include "config/sources/assignment.h"

#include "absl/algorithm/container.h"
#include "config/text/printable.h"
#include "config/text/status.h"

namespace foster {
namespace {

absl::Status Blame(const Assignment& assignment, const absl::Status& cause) {
  return Error(assignment.origin, " ", Quoted(assignment.value), ": ",
               cause.message());
}

}  // namespace

absl::Status AddUnsplit(Assignment assignment, Assignments& source) {
  if (assignment.setting->form != Form::kVariables ||
      assignment.value.empty()) {
    source.push_back(std::move(assignment));
    return absl::OkStatus();
  }
  const absl::StatusOr<Words> words = SplitCommand(assignment.value);
  if (!words.ok()) return Blame(assignment, words.status());
  for (const std::string& word : *words) {
    source.push_back({assignment.setting, word, assignment.origin});
  }
  return absl::OkStatus();
}

absl::Status Apply(const Assignments& source, Settings& settings) {
  std::vector<absl::string_view> seen;
  for (const Assignment& assignment : source) {
    const Setting& setting = *assignment.setting;
    const absl::string_view key = setting.key;
    if (!absl::c_linear_search(seen, key)) {
      seen.push_back(key);
      if (setting.clear != nullptr) setting.clear(settings);
      // A new user does not keep the group that a weaker source chose.
      if (key == "User" && !absl::c_linear_search(seen, "Group")) {
        settings.job.group.clear();
      }
    }
    if (setting.clear != nullptr && assignment.value.empty()) {
      setting.clear(settings);
      continue;
    }
    const absl::Status status = setting.apply(assignment.value, settings);
    if (!status.ok()) return Blame(assignment, status);
    auto& origins = (setting.scopes & kJobScope) != 0 ? settings.job.origins
                                                      : settings.init.origins;
    origins[key] = assignment.origin;
  }
  return absl::OkStatus();
}

}  // namespace foster
