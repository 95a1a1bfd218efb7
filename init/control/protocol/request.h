// The text of one control request.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "config/settings.h"

namespace foster {

// PIPE_BUF: a longer write could be torn by another writer's. The newline
// counts.
inline constexpr size_t kLongestRequest = 4096;
// Discards what precedes it on the line.
inline constexpr char kRecordSeparator = '\x1e';

struct Request {
  Verb verb = Verb::kList;
  std::string reply_name;  // Empty if it wants no reply.
  std::string name;        // NAME or %ID; empty if the request has none.
  bool wait = false;
  bool attached = false;
  int signal = 0;
  JobSettings job;  // For spawn the job; for close and signal, their flags.
};

absl::Status CheckReplyName(absl::string_view name);

// Takes a leading `@REPLY` off `line`. Returns "" if there is none.
absl::StatusOr<std::string> TakeReplyName(absl::string_view& line);

// Reads `VERB WORDS...`.
absl::StatusOr<Request> ParseRequest(const Words& words);

}  // namespace foster
