// A reply for people, and as an exit code. Pure.
#pragma once

#include <string>

#include "config/text/json_reader.h"
#include "init/control/protocol/request.h"

namespace foster {

absl::StatusOr<JsonValue> ReadReply(const std::string& line);
// OK unless `reply` is a refusal.
absl::Status RefusalIn(const JsonValue& reply);

// Both take a reply that is not a refusal.
std::string ReplyText(const Request& request, const JsonValue& reply);
int ReplyExitCode(const Request& request, const JsonValue& reply);

}  // namespace foster
