// Reads the kernel's lists of sockets, and finds the other end of one.
#pragma once

#include <netinet/tcp.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "reaper/proc/time_limit.h"

namespace foster {

struct Socket {
  enum class Kind { kTcp, kUdp, kUnix };

  Kind kind = Kind::kTcp;
  uint32_t state = TCP_CLOSE;  // Every kind has the states of TCP.
  uint32_t inode = 0;          // 0 for a connection that nobody has accepted.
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

// Reads the kernel's lists when they are first needed, once for each network
// namespace. A pointer that it returns lasts until the next call of Find.
class SocketTable {
 public:
  explicit SocketTable(const TimeLimit& limit) : limit_(limit) {}

  // `link` is the text of a descriptor of `pid`. Null if it is no socket, or
  // one of a kind or a namespace that cannot be listed.
  const Socket* Find(pid_t pid, const std::string& link);

  // The other end of a socket that Find has just returned. It is the listener
  // for a connection that is not yet accepted, and null on another machine.
  const Socket* OtherEnd(const Socket& socket) const;

  // The unix listener whose queue is full, if there is exactly one.
  const Socket* OnlyFullListener() const;

 private:
  void ReadUnixSockets();
  void ReadInetSockets(pid_t pid, const char* file, Socket::Kind kind);
  const Socket* At(const std::string& key) const;
  const Socket* ListenerOn(const std::string& address) const;
  std::string AddressKey(absl::string_view local,
                         absl::string_view remote) const;

  const TimeLimit& limit_;
  std::vector<Socket> sockets_;
  // Positions in `sockets_` by link, and for TCP by AddressKey too. The name of
  // a namespace that has been read is also a key.
  std::map<std::string, size_t> positions_;
  bool has_unix_sockets_ = false;
  pid_t pid_ = 0;        // Of the last Find.
  std::string network_;  // Its namespace.
};

// "socket:[INODE]".
std::string SocketLink(uint32_t inode);

}  // namespace foster
