#include "config/sources/assignment.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "config/text/printable.h"
#include "config/text/status.h"

namespace foster {
namespace {

absl::Status Blame(const Assignment& assignment, const absl::Status& cause) {
  return Error(assignment.origin, " ", Quoted(assignment.value), ": ",
               cause.message());
}

// Settings that take one value, where people would expect two to add up. For a
// time or a switch, it is usual that the last one counts.
constexpr absl::string_view kSeemToAddUp[] = {
    "ExecStop",     "StopInput", "StopLadder",     "ReadyPath", "ReadyExec",
    "Input",        "Output",    "ErrorOutput",    "Group",     "config",
    "Control",      "Events",    "TerminationLog", "send",      "after-file",
    "after-output", "StopWith"};

// The last assignment of a source to each setting, by Setting::Name.
class LastAssignments {
 public:
  const Assignment* Find(absl::string_view name) const {
    for (const Assignment* last : last_) {
      if (last->setting->Name() == name) return last;
    }
    return nullptr;
  }
  // Returns the one that `assignment` follows, or null.
  const Assignment* Exchange(const Assignment& assignment) {
    for (const Assignment*& last : last_) {
      if (last->setting->Name() == assignment.setting->Name()) {
        return std::exchange(last, &assignment);
      }
    }
    last_.push_back(&assignment);
    return nullptr;
  }

 private:
  std::vector<const Assignment*> last_;
};

bool IsOfJob(const Setting& setting) {
  return (setting.scopes & (kJobScope | kFileJobScope)) != 0 ||
         ((setting.scopes & kCompatScope) != 0 && *setting.key != '\0');
}

void NoteReplacement(const Assignment& earlier, const Assignment& later,
                     Settings& settings) {
  // An empty value is how a writer says that the earlier one should go.
  if (earlier.value.empty() || later.value.empty() ||
      earlier.value == later.value ||
      !absl::c_linear_search(kSeemToAddUp, later.setting->Name())) {
    return;
  }
  (IsOfJob(*later.setting) ? settings.job.replaced : settings.init.replaced)
      .push_back(absl::StrCat(later.origin, " replaces the earlier ",
                              Quoted(earlier.value),
                              ", since only one counts; ",
                              later.setting->form == Form::kCommand
                                  ? "run both from one sh -c '...'"
                                  : "keep one"));
}

absl::Status ApplyOne(const Assignment& assignment, Settings& settings) {
  const Setting& setting = *assignment.setting;
  Origins& origins =
      IsOfJob(setting) ? settings.job.origins : settings.init.origins;
  if (setting.clear != nullptr && assignment.value.empty()) {
    setting.clear(settings);
    origins.erase(setting.Name());
    return absl::OkStatus();
  }
  const absl::Status status = setting.apply(assignment.value, settings);
  if (!status.ok()) return Blame(assignment, status);
  origins[setting.Name()] = assignment.origin;
  return absl::OkStatus();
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
  LastAssignments seen;
  for (const Assignment& assignment : source) {
    if (assignment.is_default) continue;
    const Setting& setting = *assignment.setting;
    if (const Assignment* earlier = seen.Exchange(assignment)) {
      NoteReplacement(*earlier, assignment, settings);
    } else if (setting.clear != nullptr) {
      setting.clear(settings);
    } else if (setting.Name() == "User" && seen.Find("Group") == nullptr) {
      // A new user does not keep the group that a weaker source chose.
      settings.job.group.clear();
      settings.job.origins.erase("Group");
    }
    RETURN_IF_ERROR(ApplyOne(assignment, settings));
  }
  return absl::OkStatus();
}

absl::Status ApplyDefaults(const Assignments& source, Settings& settings) {
  for (const Assignment& assignment : source) {
    if (!assignment.is_default) continue;
    RETURN_IF_ERROR(assignment.setting->apply(assignment.value, settings));
  }
  return absl::OkStatus();
}

}  // namespace foster
