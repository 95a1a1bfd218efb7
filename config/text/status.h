// Shorthands for making and passing on errors.
#pragma once

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

namespace foster {

// An error whose message is the concatenation of `parts`.
template <typename... Parts>
absl::Status Error(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

// Stores the value of `result` in `target`, or returns its error.
template <typename T, typename Target>
absl::Status Store(absl::StatusOr<T> result, Target& target) {
  if (!result.ok()) return result.status();
  target = *std::move(result);
  return absl::OkStatus();
}

}  // namespace foster

#define RETURN_IF_ERROR(expression)                                         \
  do {                                                                      \
    if (absl::Status failure = (expression); !failure.ok()) return failure; \
  } while (false)

// Declares or assigns `target` from a StatusOr, or returns its error.
// NOLINTBEGIN(bugprone-macro-parentheses): the target may be a declaration.
#define ASSIGN_OR_RETURN(target, expression) \
  ASSIGN_VIA(FOSTER_JOIN(result_of_line_, __LINE__), target, expression)
#define ASSIGN_VIA(result, target, expression) \
  auto result = (expression);                  \
  if (!result.ok()) return result.status();    \
  target = *std::move(result)
#define FOSTER_JOIN(a, b) FOSTER_JOIN_EXPANDED(a, b)
#define FOSTER_JOIN_EXPANDED(a, b) a##b
// NOLINTEND(bugprone-macro-parentheses)
