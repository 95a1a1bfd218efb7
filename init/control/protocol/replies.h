// What reply FIFOs are called, and how a refusal looks in them. Pure.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/string_view.h"
#include "config/text/json_writer.h"
#include "init/control/protocol/request.h"

namespace foster {

// foster removes a reply FIFO with this prefix as soon as it has opened it, so
// that a client that is killed leaves nothing behind.
inline constexpr absl::string_view kOneShotPrefix = "once.";

// The FIFOs for the stdin, stdout and stderr of an attached job have the name
// of its reply and then these. Those of a one-shot reply go when the job ends.
inline constexpr absl::string_view kStreamSuffixes[] = {".in", ".out", ".err"};

// `ctl run` asks whether its job is running with replies that end in these.
inline constexpr char kBeganSuffix[] = ".began";
inline constexpr char kLivesSuffix[] = ".lives";

inline bool IsRunningCheck(absl::string_view reply_name) {
  return absl::StartsWith(reply_name, kOneShotPrefix) &&
         (absl::EndsWith(reply_name, kBeganSuffix) ||
          absl::EndsWith(reply_name, kLivesSuffix));
}

inline std::string ReplyDirectory(const std::string& control) {
  return control + ".d";
}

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
