// A reply for people, and as an exit code. Pure.
#pragma once

#include <string>

#include "config/request.h"
#include "init/ctl/json_reader.h"

namespace foster {

// Both take a reply that is not a refusal.
std::string ReplyText(const Request& request, const JsonValue& reply);
int ReplyExitCode(const Request& request, const JsonValue& reply);

}  // namespace foster
