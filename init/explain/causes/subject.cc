#include "absl/strings/str_cat.h"
#include "config/text/printable.h"
#include "init/explain/causes/waits.h"
#include "reaper/proc/proc_fs.h"

namespace foster {
namespace {

std::string SocketName(const Socket& socket, const Socket* other) {
  const bool listens = socket.state == TCP_LISTEN;
  if (socket.kind == Socket::Kind::kUnix) {
    const std::string& name =
        socket.local.empty() && other != nullptr ? other->local : socket.local;
    if (name.empty()) return "a unix socket";
    return (listens ? "the listener " : "the unix socket ") + Quoted(name);
  }
  if (listens) return "the listener " + socket.local;
  const bool udp = socket.kind == Socket::Kind::kUdp;
  const bool has_remote = !udp || socket.state == TCP_ESTABLISHED;
  return absl::StrCat(udp ? "the UDP socket " : "the connection ", socket.local,
                      has_remote ? "->" + socket.remote : "");
}

uint32_t PortOf(absl::string_view address) {
  uint32_t port = 0;
  ReadNumber(address.substr(address.rfind(':') + 1), port);
  return port;
}

}  // namespace

const Descriptors& Subject::descriptors() {
  if (!known_descriptors) {
    known_descriptors = ReadDescriptors(finding.process.pid, sources.limit);
  }
  return *known_descriptors;
}

std::string Subject::Memory(const Thread& thread, uint64_t address,
                            size_t size) const {
  return ReadMemory(thread.id, address, size, sources.engine);
}

const Socket* Subject::SocketOf(const Descriptor& descriptor) {
  return sources.sockets.Find(descriptor.pid, descriptor.link);
}

Wait& Subject::Add(Cause cause, const char* verb, std::string object) {
  Wait& wait = finding.waits.emplace_back();
  wait.cause = cause;
  wait.verb = verb;
  wait.object = std::move(object);
  return wait;
}

Wait& Subject::AddSocket(Cause cause, const char* verb,
                         const Descriptor& descriptor) {
  const Socket* socket = SocketOf(descriptor);
  if (socket == nullptr) return Add(cause, verb, "a socket");
  const Socket* other = sources.sockets.OtherEnd(*socket);
  Wait& wait = Add(cause, verb, SocketName(*socket, other));
  wait.fd = descriptor.fd;
  if (socket->state == TCP_LISTEN) {
    wait.endpoint = Endpoint::kListener;
  } else if (!socket->local.empty() ||
             (other != nullptr && !other->local.empty())) {
    wait.endpoint = Endpoint::kConnection;
  }
  // The kernel gives a client a port from the top of the range.
  if (socket->kind == Socket::Kind::kTcp &&
      wait.endpoint == Endpoint::kConnection &&
      PortOf(socket->local) > PortOf(socket->remote)) {
    wait.server = socket->remote;
  }
  if (socket->state == TCP_SYN_SENT) {
    wait.connects = true;
    wait.verb = "is still connecting to";
    wait.object = socket->remote;
    wait.server.clear();
    // With an empty queue, it is not the listener that has dropped the SYN.
    if (other != nullptr && other->unread == 0) return wait;
  }
  if (other != nullptr) SetOtherEnd(*other, wait);
  return wait;
}

Wait& Subject::AddPipe(Cause cause, const char* verb, const Descriptor& pipe,
                       Holding other_end) {
  Wait& wait =
      Add(cause, verb, cause == Cause::kPipeWrite ? "a full pipe" : "a pipe");
  if (pipe.IsFile())
    absl::StrAppend(&wait.object, " (", Quoted(pipe.link), ")");
  wait.fd = pipe.fd;
  wait.link = pipe.link;
  wait.holding = other_end;
  return wait;
}

void AddPeer(pid_t pid, Wait& wait) {
  if (const std::optional<Process> peer = ReadProcess(pid)) {
    wait.peers.push_back({pid, peer->comm, ReadTitle(*peer)});
  }
}

void SetOtherEnd(const Socket& other, Wait& wait) {
  wait.link = SocketLink(other.inode);
  wait.holding = Holding::kSocket;
  if (other.state == TCP_LISTEN) {
    wait.of_peer =
        absl::StrCat("has not accepted it (", other.unread, " in its queue)");
  } else if (other.unread > 0) {
    wait.of_peer = absl::StrCat("has not read ", other.unread, " bytes");
  }
}

std::string TerminalName(const Descriptor& terminal) {
  return "the terminal " + Quoted(terminal.link);
}

}  // namespace foster
