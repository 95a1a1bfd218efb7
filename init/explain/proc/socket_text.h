// Parses the kernel's lists of sockets.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace foster {

struct Socket {
  enum class Kind { kTcp, kUdp, kUnix };
  enum class State { kOther, kListening, kConnecting, kConnected };

  Kind kind = Kind::kTcp;
  State state = State::kOther;
  uint32_t inode = 0;  // 0 for a connection that nobody has accepted.
  // For a unix socket, the other end. Until a connection is accepted, that is
  // the listener.
  uint32_t peer = 0;
  uint32_t unread = 0;  // Bytes; for a listener, connections.
  bool full = false;    // A unix listener that takes no more connections.
  std::string local;    // "127.0.0.1:80", "[::1]:80", a path, "@name" or "".
  std::string remote;
};

// One line of /proc/net/tcp, tcp6, udp or udp6.
std::optional<Socket> ParseInetSocket(absl::string_view line);

// Adds the sockets of one datagram of a sock_diag dump. False if no further
// datagram follows.
bool ParseUnixSockets(absl::string_view datagram, std::vector<Socket>& sockets);

}  // namespace foster
