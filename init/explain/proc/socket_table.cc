#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <sys/socket.h>
#include <unistd.h>

#include "absl/strings/match.h"
#include "init/explain/proc/sockets.h"
#include "init/explain/proc/task_text.h"
#include "reaper/os/files.h"
#include "reaper/proc/proc_fs.h"

namespace foster {
namespace {

absl::string_view HostOf(absl::string_view address) {
  return address.substr(0, address.rfind(':'));
}

}  // namespace

std::string SocketLink(uint32_t inode) {
  return absl::StrCat("socket:[", inode, "]");
}

const Socket* SocketTable::Find(pid_t pid, const std::string& link) {
  if (!absl::StartsWith(link, "socket:")) return nullptr;
  if (!std::exchange(has_unix_sockets_, true)) ReadUnixSockets();
  if (std::exchange(pid_, pid) != pid) {
    network_ = ReadLink(ProcPath(pid, "ns/net"));
  }
  if (!positions_.contains(link) && !positions_.contains(network_)) {
    positions_[network_] = 0;
    ReadInetSockets(pid, "net/tcp", Socket::Kind::kTcp);
    if (!absl::StartsWith(ReadProcFile(pid, "net/sockstat6").value_or(""),
                          "TCP6: inuse 0")) {
      ReadInetSockets(pid, "net/tcp6", Socket::Kind::kTcp);
    }
    ReadInetSockets(pid, "net/udp", Socket::Kind::kUdp);
    ReadInetSockets(pid, "net/udp6", Socket::Kind::kUdp);
  }
  return At(link);
}

const Socket* SocketTable::OtherEnd(const Socket& socket) const {
  if (socket.kind == Socket::Kind::kUnix) {
    return socket.peer == 0 ? nullptr : At(SocketLink(socket.peer));
  }
  if (socket.kind == Socket::Kind::kUdp) return nullptr;
  if (socket.state == TCP_SYN_SENT) {
    const bool is_local = HostOf(socket.local) == HostOf(socket.remote) ||
                          absl::StartsWith(socket.remote, "127.");
    return is_local ? ListenerOn(socket.remote) : nullptr;
  }
  const Socket* other = At(AddressKey(socket.remote, socket.local));
  if (other == nullptr || other->inode != 0) return other;
  // An end that nobody holds is either not yet accepted, or closed.
  return other->state == TCP_ESTABLISHED ? ListenerOn(socket.remote) : nullptr;
}

const Socket* SocketTable::OnlyFullListener() const {
  const Socket* found = nullptr;
  for (const Socket& socket : sockets_) {
    if (socket.full && std::exchange(found, &socket) != nullptr) return nullptr;
  }
  return found;
}

// /proc/net/unix names no peers, so this asks sock_diag, which knows only
// foster's own network namespace.
void SocketTable::ReadUnixSockets() {
  const struct {
    nlmsghdr head;
    unix_diag_req body;
  } request = {{.nlmsg_len = sizeof request,
                .nlmsg_type = SOCK_DIAG_BY_FAMILY,
                .nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP},
               {.sdiag_family = AF_UNIX,
                .udiag_states = UINT32_MAX,
                .udiag_show = UDIAG_SHOW_NAME | UDIAG_SHOW_PEER |
                              UDIAG_SHOW_ICONS | UDIAG_SHOW_RQLEN}};
  const Fd kernel(socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC | SOCK_NONBLOCK,
                         NETLINK_SOCK_DIAG));
  if (write(kernel.get(), &request, sizeof request) < 0) return;
  std::string datagram(32768, '\0');
  while (limit_.Allows()) {
    const ssize_t size = read(kernel.get(), datagram.data(), datagram.size());
    if (size <= 0 ||
        !ParseUnixSockets({datagram.data(), static_cast<size_t>(size)},
                          sockets_)) {
      break;
    }
  }
  for (size_t i = 0; i < sockets_.size() && limit_.Allows(); ++i) {
    // A client in a listener's queue is listed twice, once with its peer.
    const std::string link = SocketLink(sockets_[i].inode);
    if (sockets_[i].peer != 0 || !positions_.contains(link))
      positions_[link] = i;
  }
}

void SocketTable::ReadInetSockets(pid_t pid, const char* file,
                                  Socket::Kind kind) {
  const Fd list = Open(ProcPath(pid, file), O_RDONLY);
  std::string text;
  char buffer[4096];
  while (limit_.Allows()) {
    const ssize_t size = read(list.get(), buffer, sizeof buffer);
    if (size <= 0) return;
    text.append(buffer, size);
    const size_t whole = text.rfind('\n') + 1;
    for (const auto line : SplitAt({text.data(), whole}, '\n')) {
      std::optional<Socket> socket = ParseInetSocket(line);
      if (!socket) continue;
      socket->kind = kind;
      positions_[SocketLink(socket->inode)] = sockets_.size();
      if (kind == Socket::Kind::kTcp) {
        const bool listens = socket->state == TCP_LISTEN;
        positions_[AddressKey(socket->local, listens ? "" : socket->remote)] =
            sockets_.size();
      }
      sockets_.push_back(*std::move(socket));
    }
    text.erase(0, whole);
    // Each read can walk the kernel's whole hash table, which takes
    // milliseconds, so none is spent on finding the end.
    if (static_cast<size_t>(size) < sizeof buffer / 2) return;
  }
}

const Socket* SocketTable::At(const std::string& key) const {
  const auto found = positions_.find(key);
  return found == positions_.end() ? nullptr : &sockets_[found->second];
}

const Socket* SocketTable::ListenerOn(const std::string& address) const {
  const absl::string_view host = HostOf(address);
  for (const absl::string_view bound : {host, {"0.0.0.0"}, {"[::]"}}) {
    const std::string local = absl::StrCat(bound, &address[host.size()]);
    if (const Socket* listener = At(AddressKey(local, ""))) return listener;
  }
  return nullptr;
}

std::string SocketTable::AddressKey(absl::string_view local,
                                    absl::string_view remote) const {
  return absl::StrCat(network_, local, " ", remote);
}

}  // namespace foster
