// The parsers of what the kernel says about waits, sockets and arguments.
#include "config/text/printable.h"
#include "init/explain/causes/explanation.h"
#include "init/explain/proc/activity.h"
#include "init/explain/proc/sockets.h"
#include "init/explain/proc/task_text.h"
#include "tests/fuzz/targets.h"

namespace foster {
namespace {

void FuzzWaits(absl::string_view input) {
  const std::optional<SystemCall> call = ParseSystemCall(input);
  const BlockedCall blocked_in = Classify(input, call);
  Require(blocked_in.call < 0 || (call && !call->is_foreign));
  for (const int fd : ParseEpollTargets(input)) Require(fd >= 0);
  Require(FindCgroup(input, "").value_or("").size() <= input.size());
  if (const auto stat = ParseTaskStat(input))
    Require(stat->comm.size() < input.size());
  ParseTaskStatus(input);
  ParseSchedule(input);
}

// A title is short and stays text. Where no file exists, it is a plain name or
// fixed words.
void FuzzTitle(absl::string_view input) {
  const auto all_exist = [](absl::string_view) {
    return FileKind::kExecutable;
  };
  const std::string title = FindTitle("name", input, all_exist);
  const std::string label = ProcessLabel({1, "name", title});
  Require(title.size() <= kLongestTitle && Printable(label) == label);
  const std::string name = FindTitle(
      "name", input, [](absl::string_view) { return FileKind::kNone; });
  Require(name.find_first_of("=@/(;'\"") == std::string::npos);
}

// An address is printed as it is, and cut at its last colon.
void FuzzInetSocket(absl::string_view input) {
  const std::optional<Socket> socket = ParseInetSocket(input);
  if (!socket) return;
  for (const std::string& address : {socket->local, socket->remote}) {
    Require(Printable(address) == address &&
            address.rfind(':') < address.size());
  }
}

void FuzzUnixSockets(absl::string_view input) {
  std::vector<Socket> sockets;
  ParseUnixSockets(input, sockets);
  Require(sockets.size() <= input.size() / sizeof(uint32_t));
  for (const Socket& socket : sockets)
    Require(socket.local.size() < input.size());
}

const AddFuzzTargets kExplainTargets = {
    {"waits", FuzzWaits},
    {"title", FuzzTitle},
    {"inet-socket", FuzzInetSocket},
    {"unix-sockets", FuzzUnixSockets},
};

}  // namespace
}  // namespace foster
