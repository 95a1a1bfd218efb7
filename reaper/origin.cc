#include "reaper/origin.h"

#include <unistd.h>

#include <climits>

#include "absl/strings/str_cat.h"

namespace foster {

Origin Origin::Capture(const Environment& environment, Explainer explainer) {
  char directory[PATH_MAX];
  return {
      .pid = getpid(),
      .directory =
          getcwd(directory, sizeof directory) != nullptr ? directory : "",
      .environment = WithoutSettings(environment),
      .explainer = explainer,
  };
}

void Origin::RaiseDescriptorLimit() {
  rlimit given{};
  getrlimit(RLIMIT_NOFILE, &given);
  const rlimit raised = {given.rlim_max, given.rlim_max};
  if (setrlimit(RLIMIT_NOFILE, &raised) == 0) descriptor_limit = given;
}

std::string Origin::Resolve(const std::string& path) const {
  if (path.empty() || path[0] == '/' || directory.empty()) return path;
  return absl::StrCat(directory, directory == "/" ? "" : "/", path);
}

}  // namespace foster
