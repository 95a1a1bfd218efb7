// The parsers of what the kernel says about waits and sockets.
#include "config/text/printable.h"
#include "init/explain/activity.h"
#include "init/explain/proc/socket_text.h"
#include "tests/fuzz/targets.h"

namespace foster {
namespace {

void FuzzWaits(absl::string_view input) {
  const std::optional<SystemCall> call = ParseSystemCall(input);
  const Blockage blockage = Classify(input, call);
  Require(blockage.call < 0 || (call && !call->is_32_bit));
  for (const int fd : ParseEpollTargets(input)) Require(fd >= 0);
  const FreezerGroups groups = ParseCgroups(input);
  Require(groups.version_1.size() + groups.version_2.size() <= input.size());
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
    {"inet-socket", FuzzInetSocket},
    {"unix-sockets", FuzzUnixSockets},
};

}  // namespace
}  // namespace foster
