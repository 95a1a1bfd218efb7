#include "config/user_variables.h"

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "config/setters.h"
#include "config/text/printable.h"
#include "config/text/status.h"
#include "config/validate.h"

namespace foster {
namespace {

absl::Status ExpandName(const Environment& environment, const JobSettings& job,
                        absl::string_view key, std::string& text) {
  if (!absl::StrContains(text, '$')) return absl::OkStatus();
  std::string unset;
  const Words words = ExpandVariables({text}, [&](absl::string_view name) {
    const absl::string_view value =
        FindJobVariable(environment, job, name).value_or("");
    if (value.empty()) unset = std::string(name);
    return value;
  });
  const std::string expanded = absl::StrJoin(words, " ");
  if (unset.empty() && !expanded.empty()) {
    text = expanded;
    return absl::OkStatus();
  }
  return SettingError(
      job.origins, key,
      absl::StrCat("the variable ", unset.empty() ? Quoted(text) : unset,
                   " is unset or empty; set it, or give a default with ENV"));
}

}  // namespace

std::optional<absl::string_view> FindJobVariable(const Environment& environment,
                                                 const JobSettings& job,
                                                 absl::string_view name) {
  for (auto own = job.environment.rbegin(); own != job.environment.rend();
       ++own) {
    if (NameOfVariable(*own) == name) return ValueOfVariable(*own);
  }
  return FindVariable(environment, name);
}

absl::Status ExpandUser(const Environment& environment, JobSettings& job) {
  RETURN_IF_ERROR(ExpandName(environment, job,
                             job.origins.contains("Group") ? "Group" : "User",
                             job.group));
  RETURN_IF_ERROR(ExpandName(environment, job, "User", job.user));
  if (!absl::StrContains(job.user, ':')) return absl::OkStatus();
  // One variable holds both.
  const absl::Status split = SetUser(std::string(job.user), job);
  return split.ok() ? split
                    : SettingError(job.origins, "User", split.message());
}

}  // namespace foster
