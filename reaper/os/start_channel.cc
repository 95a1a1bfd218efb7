#include "reaper/os/start_channel.h"

#include <sys/socket.h>

#include <cerrno>
#include <cstring>

namespace foster {
namespace {

// The first byte of a message is the exit status, or 0 beside a descriptor.
// Then comes the text, or which file that is.
struct Envelope {
  explicit Envelope(size_t size) : data{bytes, size} {
    header.msg_iov = &data;
    header.msg_iovlen = 1;
    header.msg_control = control;
    header.msg_controllen = sizeof control;
  }

  char bytes[2048] = {};
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
  iovec data;
  msghdr header{};
};

}  // namespace

bool SendDescriptor(int channel, SentFile which, int fd) {
  Envelope envelope(2);
  envelope.bytes[1] = static_cast<char>(which);
  cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  rights->cmsg_len = CMSG_LEN(sizeof fd);
  memcpy(CMSG_DATA(rights), &fd, sizeof fd);
  return sendmsg(channel, &envelope.header, MSG_NOSIGNAL) == 2;
}

void SendFailure(int channel, const StartFailure& failure) {
  const std::string bytes = static_cast<char>(failure.status) + failure.message;
  send(channel, bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

std::optional<StartMessage> ReceiveStartMessage(int channel) {
  Envelope envelope(sizeof envelope.bytes);
  const ssize_t size = recvmsg(channel, &envelope.header, MSG_CMSG_CLOEXEC);
  if (size < 0 && errno == EAGAIN) return std::nullopt;
  StartMessage message = {.closed = size <= 0};
  if (message.closed) return message;
  if (envelope.bytes[0] != 0) {
    message.failure = {envelope.bytes[0],
                       std::string(envelope.bytes + 1, size - 1)};
  } else if (const cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header)) {
    int fd = -1;
    memcpy(&fd, CMSG_DATA(rights), sizeof fd);
    const auto which = static_cast<SentFile>(envelope.bytes[1]);
    (which == SentFile::kInput ? message.input : message.output) = Fd(fd);
  }
  return message;
}

}  // namespace foster
