// Refusals travel as absl::Status; this is how they look on the wire. Pure.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "config/text/json_writer.h"
#include "init/control/protocol/request.h"

namespace foster {

inline absl::string_view RefusalCode(const absl::Status& status) {
  switch (status.code()) {
    case absl::StatusCode::kInvalidArgument:
      return "syntax";
    case absl::StatusCode::kOutOfRange:
      return "too-long";
    case absl::StatusCode::kNotFound:
      return "unknown-job";
    case absl::StatusCode::kAlreadyExists:
      return "exists";
    case absl::StatusCode::kResourceExhausted:
      return "budget";
    case absl::StatusCode::kPermissionDenied:
      return "denied";
    case absl::StatusCode::kUnavailable:
      return "stopping";
    default:
      return "failed";
  }
}

inline JsonObject& AddRefusal(const absl::Status& status, JsonObject& json) {
  return json.String("error", RefusalCode(status))
      .String("message", status.message());
}

inline std::string RefusalReply(const absl::Status& status) {
  return AddRefusal(status, JsonObject().Bool("ok", false)).Line();
}

inline absl::Status TooLongRefusal() {
  static_assert(kLongestRequest == 4096);
  return absl::OutOfRangeError(
      "a request is at most 4096 bytes; put a long command in a script");
}

}  // namespace foster
