#include "tests/support/census.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>

namespace foster {
namespace {

std::string NamespaceOf(const std::string& directory) {
  std::error_code gone;
  return std::filesystem::read_symlink(directory + "/ns/pid", gone);
}

std::string FieldOf(const std::string& status, const std::string& name) {
  const size_t line = status.find("\n" + name + ":\t");
  if (line == std::string::npos) return "";
  const size_t start = line + name.size() + 3;
  return status.substr(start, status.find('\n', start) - start);
}

std::string StatusOf(pid_t pid) {
  std::ifstream file("/proc/" + std::to_string(pid) + "/status");
  std::string text;
  std::getline(file, text, '\0');
  return "\n" + text;
}

// A message that carries one descriptor.
struct Parcel {
  Parcel() {
    header.msg_iov = &data;
    header.msg_iovlen = 1;
    header.msg_control = control;
    header.msg_controllen = sizeof control;
  }
  char byte = 0;
  iovec data = {&byte, 1};
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
  msghdr header{};
};

}  // namespace

void PrintTo(const SeenProcess& process, std::ostream* out) {
  *out << process.comm << "[" << process.inner_pid << "] " << process.state;
}

std::string StatusLine(pid_t pid, const std::string& name) {
  return FieldOf(StatusOf(pid), name);
}

Census::Census(pid_t member) {
  const std::string directory = "/proc/" + std::to_string(member);
  namespace_ = Fd(open((directory + "/ns/pid").c_str(), O_RDONLY | O_CLOEXEC));
  name_ = NamespaceOf(directory);
}

std::vector<SeenProcess> Census::Take() const {
  std::vector<SeenProcess> seen;
  std::error_code gone;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", gone)) {
    const pid_t pid = atoi(entry.path().filename().c_str());
    if (pid == 0 || name_.empty() || NamespaceOf(entry.path()) != name_)
      continue;
    const std::string status = StatusOf(pid);
    const std::string pids = FieldOf(status, "NSpid");
    if (pids.empty()) continue;
    seen.push_back({.pid = pid,
                    .inner_pid = std::stoi(pids.substr(pids.rfind('\t') + 1)),
                    .parent = std::stoi(FieldOf(status, "PPid")),
                    .comm = FieldOf(status, "Name"),
                    .state = FieldOf(status, "State")[0]});
  }
  std::sort(seen.begin(), seen.end(),
            [](const SeenProcess& a, const SeenProcess& b) {
              return a.inner_pid < b.inner_pid;
            });
  return seen;
}

void LastCallTrap::Set(int socket) {
  sock_filter program[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_kill, 0, 5),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[0])),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, UINT32_MAX, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[1])),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SIGTERM, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const sock_fprog filter = {std::size(program), program};
  const int listener =
      static_cast<int>(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                               SECCOMP_FILTER_FLAG_NEW_LISTENER, &filter));
  Parcel parcel;
  cmsghdr* rights = CMSG_FIRSTHDR(&parcel.header);
  *rights = {CMSG_LEN(sizeof listener), SOL_SOCKET, SCM_RIGHTS};
  memcpy(CMSG_DATA(rights), &listener, sizeof listener);
  sendmsg(socket, &parcel.header, 0);
  close(listener);
}

std::optional<std::vector<SeenProcess>> LastCallTrap::Check(
    const Census& census) {
  pollfd news = {.fd = fd(), .events = POLLIN};
  if (poll(&news, 1, 0) <= 0) return std::nullopt;
  if (!listener_) {
    Parcel parcel;
    int received = -1;
    if (recvmsg(socket_.get(), &parcel.header, MSG_CMSG_CLOEXEC) == 1)
      memcpy(&received, CMSG_DATA(CMSG_FIRSTHDR(&parcel.header)),
             sizeof received);
    listener_ = Fd(received);
    socket_.Close();
    return std::nullopt;
  }
  if ((news.revents & POLLIN) == 0) listener_.Close();
  seccomp_notif call{};
  if (ioctl(listener_.get(), SECCOMP_IOCTL_NOTIF_RECV, &call) != 0)
    return std::nullopt;
  std::vector<SeenProcess> others = census.Take();
  std::erase_if(others,
                [](const SeenProcess& one) { return one.inner_pid == 1; });
  seccomp_notif_resp go_on = {.id = call.id,
                              .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
  ioctl(listener_.get(), SECCOMP_IOCTL_NOTIF_SEND, &go_on);
  return others;
}

}  // namespace foster
