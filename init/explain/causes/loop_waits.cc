#include <poll.h>
#include <sys/select.h>

#include <cstring>
#include <map>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "init/explain/causes/waits.h"

namespace foster {
namespace {

constexpr size_t kMostWatched = 16;
constexpr char kWatches[] = "watches";

using Targets = std::optional<std::vector<int>>;  // Nothing if they are hidden.

Targets EpollTargets(const Thread& thread, const Descriptors& descriptors) {
  if (!descriptors.complete) return std::nullopt;
  std::string info;
  for (const Descriptor& one : descriptors.list) {
    if (one.link == "anon_inode:[eventpoll]" &&
        (!thread.call ||
         static_cast<int>(thread.call->arguments[0]) == one.fd)) {
      info += one.Info();
    }
  }
  return ParseEpollTargets(info);
}

Targets PollTargets(const Thread& thread, const Subject& subject) {
  const auto& arguments = thread.call->arguments;
  const size_t size =
      std::min<uint32_t>(arguments[1], 1 << 20) * sizeof(pollfd);
  const std::string array = subject.Memory(thread, arguments[0], size);
  if (array.size() != size) return std::nullopt;
  std::vector<int> targets;
  for (size_t at = 0; at < size; at += sizeof(pollfd)) {
    pollfd entry{};
    memcpy(&entry, &array[at], sizeof entry);
    // With no events it only listens for a hangup, as tail does on its stdout.
    if (entry.events != 0) targets.push_back(entry.fd);
  }
  return targets;
}

Targets SelectTargets(const Thread& thread, const Subject& subject) {
  const auto& arguments = thread.call->arguments;
  const int count = std::min<int>(arguments[0] & INT32_MAX, FD_SETSIZE);
  const size_t size = (count + 7) / 8;
  std::vector<int> targets;
  for (const uint64_t address : {arguments[1], arguments[2]}) {
    if (address == 0) continue;
    const std::string set = subject.Memory(thread, address, size);
    if (set.size() != size) return std::nullopt;
    for (int fd = 0; fd < count; ++fd) {
      if (((set[fd / 8] >> (fd % 8)) & 1) != 0) targets.push_back(fd);
    }
  }
  return targets;
}

Targets TargetsOf(const Thread& thread, Subject& subject) {
  if (thread.activity() == Activity::kEpoll) {
    return EpollTargets(thread, subject.descriptors());
  }
  if (thread.blocked_in.call < 0) return std::nullopt;
  return thread.activity() == Activity::kPoll ? PollTargets(thread, subject)
                                              : SelectTargets(thread, subject);
}

class Loop {
 public:
  explicit Loop(Subject& subject)
      : subject_(subject),
        waits_(subject.finding.waits),
        first_(waits_.size()) {}

  bool AddWaits(std::vector<int> targets) {
    absl::c_sort(targets);
    const std::vector<Descriptor>& all = subject_.descriptors().list;
    for (const Descriptor& one : all) NoteOwnEnd(one);
    for (const bool listeners : {true, false}) {
      for (const Descriptor& one : all) {
        if (absl::c_binary_search(targets, one.fd) &&
            IsListener(one) == listeners)
          Watch(one);
      }
    }
    bool watches_any = false;
    for (size_t i = first_; i < waits_.size(); ++i) {
      waits_[i].in_loop = true;
      waits_[i].decisive &= !has_own_reason_;
      watches_any |= waits_[i].condition == Condition::kAlways;
    }
    // To watch a terminal and nothing else is to wait for a key.
    if (has_terminal_ && waits_.size() == first_ + 1)
      waits_.back() = {Cause::kTerminal, "waits on", waits_.back().object};
    return watches_any;
  }

 private:
  static constexpr size_t kReadEnd = 1;
  static constexpr size_t kWriteEnd = 2;

  void NoteOwnEnd(const Descriptor& one) {
    if (one.IsSocket()) own_ends_[one.link] = kReadEnd | kWriteEnd;
    if (one.IsPipe()) own_ends_[one.link] |= one.Reads() ? kReadEnd : kWriteEnd;
  }

  bool IsListener(const Descriptor& one) {
    const Socket* socket = subject_.SocketOf(one);
    return socket != nullptr && socket->state == TCP_LISTEN;
  }

  void Watch(const Descriptor& one) {
    if (one.IsSocket()) {
      WatchSocket(one);
    } else if (one.IsPipe() || one.IsFile()) {
      WatchPipe(one);
    } else if (one.IsTerminal()) {
      subject_.Add(Cause::kWatching, kWatches, TerminalName(one));
      has_terminal_ = true;
    } else if (const pid_t pid = one.ProcessOfPidfd()) {
      AddPeer(pid, subject_.Add(Cause::kWaitingForChild, "waits for"));
    } else if (one.link == "anon_inode:inotify") {
      subject_.Add(Cause::kWatching, kWatches, "files, through inotify");
    } else if (absl::EndsWith(one.link, "/ptmx")) {
      subject_.Add(Cause::kWatching, kWatches, "the master of a terminal");
      has_own_reason_ = subject_.finding.may_await_children = true;
    }
    if (waits_.size() > first_ + kMostWatched) {
      waits_.pop_back();
      ++subject_.finding.unlisted_waits;
    }
  }

  void WatchPipe(const Descriptor& pipe) {
    Wait& wait =
        subject_.AddPipe(Cause::kWatching, kWatches, pipe,
                         pipe.Reads() ? Holding::kWriteEnd : Holding::kReadEnd);
    // A runtime wakes itself through a pipe that nobody else holds.
    if (own_ends_[pipe.link] == (kReadEnd | kWriteEnd))
      wait.condition = Condition::kIfShared;
  }

  void WatchSocket(const Descriptor& one) {
    const Socket* socket = subject_.SocketOf(one);
    const Socket* other = socket == nullptr
                              ? nullptr
                              : subject_.sources.sockets.OtherEnd(*socket);
    const bool is_pair =
        other != nullptr && socket->local.empty() && other->local.empty();
    // A runtime may wake itself through a socket pair too.
    if (is_pair && own_ends_.contains(SocketLink(other->inode))) return;
    Wait& wait = subject_.AddSocket(Cause::kWatching, kWatches, one);
    // A quiet connection does not show which of its ends should speak next.
    wait.decisive = is_pair || !wait.of_peer.empty();
    has_own_reason_ |= wait.endpoint == Endpoint::kListener;
  }

  Subject& subject_;
  std::vector<Wait>& waits_;
  const size_t first_;
  std::map<std::string, size_t> own_ends_;
  bool has_terminal_ = false;
  // The loop would run on whatever its peers did.
  bool has_own_reason_ = false;
};

}  // namespace

bool AddLoopWaits(const Thread& thread, Subject& subject) {
  if (Targets targets = TargetsOf(thread, subject))
    return Loop(subject).AddWaits(*std::move(targets));
  Finding& finding = subject.finding;
  finding.unreadable |=
      finding.denial != Denial::kNone && thread.id == finding.process.pid;
  subject.Add(Cause::kWatching, kWatches, "descriptors that cannot be seen");
  return true;
}

}  // namespace foster
