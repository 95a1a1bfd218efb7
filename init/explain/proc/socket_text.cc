#include <arpa/inet.h>
#include <linux/netlink.h>
#include <linux/unix_diag.h>

#include <algorithm>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "init/explain/proc/sockets.h"
#include "reaper/proc/proc_text.h"

namespace foster {
namespace {

// The kernel prints an address as one or four words in the host's byte order.
// An IPv4 address in an IPv6 socket reads as IPv4, so that both ends agree.
std::string InetAddress(absl::string_view text) {
  constexpr size_t kDigits = 8;
  uint32_t words[4] = {};
  uint32_t port = 0;
  const size_t colon = text.find(':');
  if ((colon != kDigits && colon != 4 * kDigits) ||
      !ReadNumber(text.substr(colon + 1), port, 16)) {
    return "";
  }
  for (size_t i = 0; i < colon / kDigits; ++i) {
    if (!ReadNumber(text.substr(i * kDigits, kDigits), words[i], 16)) return "";
  }
  const bool mapped = (words[0] | words[1]) == 0 && words[2] == htonl(0xffff);
  const bool v6 = colon != kDigits && !mapped;
  char host[INET6_ADDRSTRLEN] = "";
  inet_ntop(v6 ? AF_INET6 : AF_INET, &words[mapped ? 3 : 0], host, sizeof host);
  return absl::StrCat(v6 ? "[" : "", host, v6 ? "]:" : ":", port);
}

// Bytes that `from` lacks read as zero.
template <typename Record>
Record RecordAt(absl::string_view from) {
  Record record{};
  from.copy(reinterpret_cast<char*>(&record), sizeof record);
  return record;
}

// Takes a message or an attribute of `length` bytes from `bytes`, and returns
// what follows its header.
absl::string_view TakeNetlinkPart(absl::string_view& bytes, size_t header,
                                  size_t length) {
  if (length < header || length > bytes.size()) return bytes = {};
  const absl::string_view body = bytes.substr(header, length - header);
  bytes.remove_prefix(std::min<size_t>(NLMSG_ALIGN(length), bytes.size()));
  return body;
}

std::string UnixName(absl::string_view bytes) {
  std::string name(bytes.substr(0, bytes.find_last_not_of('\0') + 1));
  if (!name.empty() && name[0] == '\0') name[0] = '@';
  return name;
}

void AddUnixSocket(absl::string_view body, std::vector<Socket>& sockets) {
  if (body.size() < sizeof(unix_diag_msg)) return;
  const auto head = RecordAt<unix_diag_msg>(body);
  body.remove_prefix(sizeof head);
  Socket socket = {.kind = Socket::Kind::kUnix,
                   .state = head.udiag_state,
                   .inode = head.udiag_ino};
  while (!body.empty()) {
    const auto attribute = RecordAt<nlattr>(body);
    absl::string_view value =
        TakeNetlinkPart(body, sizeof attribute, attribute.nla_len);
    if (attribute.nla_type == UNIX_DIAG_NAME) {
      socket.local = UnixName(value);
    } else if (attribute.nla_type == UNIX_DIAG_PEER) {
      socket.peer = RecordAt<uint32_t>(value);
    } else if (attribute.nla_type == UNIX_DIAG_RQLEN) {
      const auto queues = RecordAt<unix_diag_rqlen>(value);
      socket.unread = queues.udiag_rqueue;
      socket.full = socket.state == TCP_LISTEN &&
                    queues.udiag_rqueue > queues.udiag_wqueue;
    } else if (attribute.nla_type == UNIX_DIAG_ICONS) {
      // Only the listener knows which clients wait in its queue.
      for (; value.size() >= sizeof(uint32_t);
           value.remove_prefix(sizeof(uint32_t))) {
        Socket& client = sockets.emplace_back();
        client.kind = Socket::Kind::kUnix;
        client.inode = RecordAt<uint32_t>(value);
        client.peer = socket.inode;
      }
    }
  }
  sockets.push_back(std::move(socket));
}

}  // namespace

std::optional<Socket> ParseInetSocket(absl::string_view line) {
  const std::vector<absl::string_view> fields = SplitFields(line);
  if (fields.size() < 10) return std::nullopt;
  Socket socket = {.local = InetAddress(fields[1]),
                   .remote = InetAddress(fields[2])};
  const absl::string_view queues = fields[4];  // Unsent, a colon, unread.
  if (socket.local.empty() || socket.remote.empty() ||
      !ReadNumber(fields[3], socket.state, 16) ||
      !ReadNumber(queues.substr(queues.find(':') + 1), socket.unread, 16) ||
      !ReadNumber(fields[9], socket.inode)) {
    return std::nullopt;
  }
  return socket;
}

bool ParseUnixSockets(absl::string_view datagram,
                      std::vector<Socket>& sockets) {
  if (datagram.empty()) return false;
  while (!datagram.empty()) {
    const auto head = RecordAt<nlmsghdr>(datagram);
    if (head.nlmsg_type < NLMSG_MIN_TYPE) return false;  // Done, or an error.
    AddUnixSocket(TakeNetlinkPart(datagram, sizeof head, head.nlmsg_len),
                  sockets);
  }
  return true;
}

}  // namespace foster
