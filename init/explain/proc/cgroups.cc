#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "init/explain/proc/task_files.h"
#include "reaper/proc/proc_fs.h"

namespace foster {
namespace {

std::string ReadCgroupFile(absl::string_view mount, absl::string_view group,
                           absl::string_view file) {
  // A group outside our cgroup namespace has a path that leaves the mount.
  if (absl::StartsWith(group, "/..")) return "";
  return ReadStartOf(absl::StrCat("/sys/fs/cgroup/", mount, group, "/", file),
                     SIZE_MAX);
}

absl::string_view FindFrozen(absl::string_view groups) {
  absl::string_view group = FindCgroup(groups, "freezer").value_or("");
  if (ReadCgroupFile("freezer", group, "freezer.state") == "FROZEN\n") {
    return group;
  }
  group = FindCgroup(groups, "").value_or("");
  for (const char* mount : {"", "unified"}) {
    const std::string events = ReadCgroupFile(mount, group, "cgroup.events");
    if (NumberField(events, "frozen") != 0) return group;
  }
  return "";
}

}  // namespace

const std::string& Freezers::FrozenGroup(pid_t pid) {
  std::string groups = ReadProcFile(pid, "cgroup").value_or("");
  if (groups != groups_) frozen_ = std::string(FindFrozen(groups));
  groups_ = std::move(groups);
  return frozen_;
}

std::string ThrottledGroup(pid_t pid) {
  const std::string groups = ReadProcFile(pid, "cgroup").value_or("");
  const char* controller = FindCgroup(groups, "cpu") ? "cpu" : "";
  absl::string_view group = FindCgroup(groups, controller).value_or("");
  while (NumberField(ReadCgroupFile(controller, group, "cpu.stat"),
                     "nr_throttled") == 0) {
    if (!absl::StartsWith(group, "/")) return "";
    group = group.substr(0, group.rfind('/'));
  }
  return group.empty() ? "/" : std::string(group);
}

}  // namespace foster
