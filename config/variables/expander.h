// The one rule for `$` in a setting. docs/config-file.md has it as a table.
#pragma once

#include <map>
#include <set>
#include <string>

#include "config/settings.h"
#include "config/sources/environment.h"

namespace foster {

// The most that the variables of one job may put into its settings.
inline constexpr size_t kMostExpandedBytes = 1 << 20;

// What stands for a variable that is tolerated though it is unset.
inline constexpr absl::string_view kUnknownValue = "?";

using VariableNames = std::set<std::string>;

class Expander {
 public:
  // `environment` must outlive this. Given `unset`, a variable with no value
  // and no default is added to it, in place of being an error.
  explicit Expander(const Environment& environment,
                    VariableNames* unset = nullptr)
      : environment_(environment), unset_(unset) {}

  // Overrides the environment. With no value, the variable is unset.
  void Set(absl::string_view name, std::optional<std::string> value);

  // Replaces `$NAME`, `${NAME}`, `${NAME:-text}` and `$$`. A value is never
  // read again, and no error shows one.
  absl::StatusOr<std::string> Expand(absl::string_view pattern);

  // The same for each word. But a bare `$NAME` gives the words of its value,
  // and a shell's script keeps its variables.
  absl::StatusOr<Words> Expand(const CommandLine& command);

  bool tolerates_unset() const { return unset_ != nullptr; }

 private:
  std::optional<absl::string_view> Find(absl::string_view name);
  absl::Status Append(absl::string_view name, std::string& out);

  const Environment& environment_;
  VariableNames* unset_;
  std::map<absl::string_view, absl::string_view> inherited_;  // Made if needed.
  std::map<std::string, std::optional<std::string>, std::less<>> own_;
  size_t expanded_bytes_ = 0;
};

}  // namespace foster
