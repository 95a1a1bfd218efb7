#include "init/control/protocol/request.h"

#include <climits>
#include <csignal>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "config/sources/flags.h"
#include "config/text/printable.h"
#include "config/text/status.h"
#include "config/validate.h"
#include "config/values/scalars.h"

namespace foster {
namespace {

// In the order of Verb.
constexpr const char* kUsages[] = {
    "spawn NAME [JOB FLAGS] [--wait | --attached] -- COMMAND...",
    "close NAME [--wait] [--timeout-stop TIME] [--kill-signal SIG]",
    "restart NAME",
    "wait NAME",
    "signal NAME SIG, or signal NAME WINCH --pty-size COLSxROWS",
    "list",
    "ready [NAME]",
    "explain [NAME]",
    "stop",
};

absl::Status UsageError(Verb verb) {
  return Error("write: ", kUsages[static_cast<int>(verb)]);
}

absl::Status TakeName(absl::Span<const std::string>& words, Request& request) {
  const Verb verb = request.verb;
  if (verb == Verb::kList || verb == Verb::kStop) return absl::OkStatus();
  if (words.empty() && (verb == Verb::kReady || verb == Verb::kExplain)) {
    return absl::OkStatus();
  }
  if (words.empty() || absl::StartsWith(words[0], "--"))
    return UsageError(verb);
  request.name = words[0];
  words.remove_prefix(1);
  absl::string_view id = request.name;
  if (verb != Verb::kSpawn && absl::ConsumePrefix(&id, "%") && !id.empty() &&
      id.find_first_not_of("0123456789") == absl::string_view::npos) {
    return absl::OkStatus();
  }
  return CheckJobName(request.name);
}

absl::Status ReadFlags(absl::Span<const std::string> words, Request& request) {
  const bool spawn = request.verb == Verb::kSpawn;
  Settings settings;
  Words& rest = settings.job.command.words;
  RETURN_IF_ERROR(
      Store(ApplyFlags(words, spawn ? kJobScope | kSpawnScope : kCloseScope,
                       settings),
            rest));
  if (rest.empty() == spawn) return UsageError(request.verb);
  request.wait = settings.tool.wait;
  request.attached = settings.tool.attached;
  request.job = std::move(settings.job);
  request.job.name = request.name;
  request.job.role = JobRole::kSpawned;
  return ValidateJob(request.job);
}

absl::Status ReadSignal(absl::Span<const std::string> words, Request& request) {
  if (words.empty()) return UsageError(Verb::kSignal);
  const absl::Status status = Store(ParseSignal(words[0]), request.signal);
  if (!status.ok()) return Error(Quoted(words[0]), " is ", status.message());
  Settings settings;
  ASSIGN_OR_RETURN(const Words rest,
                   ApplyFlags(words.subspan(1), kSignalScope, settings));
  if (!rest.empty()) return UsageError(Verb::kSignal);
  request.job.pty_size = settings.job.pty_size;
  if (request.job.pty_size && request.signal != SIGWINCH)
    return Error("--pty-size goes with WINCH, and with no other signal");
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckReplyName(absl::string_view name) {
  if (name.empty() || name.size() > NAME_MAX || name == "." || name == ".." ||
      name.find_first_of(absl::string_view("/\0", 2)) !=
          absl::string_view::npos) {
    return Error("the reply name ", Quoted(name),
                 " is not the plain name of a FIFO in the reply directory");
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> TakeReplyName(absl::string_view& line) {
  line = absl::StripLeadingAsciiWhitespace(line);
  if (!absl::ConsumePrefix(&line, "@")) return "";
  const absl::string_view name = line.substr(0, line.find_first_of(" \t\r"));
  line.remove_prefix(name.size());
  RETURN_IF_ERROR(CheckReplyName(name));
  return std::string(name);
}

absl::StatusOr<Request> ParseRequest(const Words& words) {
  if (words.empty()) return Error("the request has no verb; try list");
  Request request;
  RETURN_IF_ERROR(Store(ParseVerb(words[0]), request.verb));
  auto rest = absl::MakeConstSpan(words).subspan(1);
  RETURN_IF_ERROR(TakeName(rest, request));
  if (request.verb == Verb::kSpawn || request.verb == Verb::kClose) {
    RETURN_IF_ERROR(ReadFlags(rest, request));
  } else if (request.verb == Verb::kSignal) {
    RETURN_IF_ERROR(ReadSignal(rest, request));
  } else if (request.verb == Verb::kStop && !rest.empty()) {
    return Error(
        "stop takes no name, since it stops everything; for one job, write "
        "close NAME or restart NAME");
  } else if (!rest.empty()) {
    return UsageError(request.verb);
  }
  return request;
}

}  // namespace foster
