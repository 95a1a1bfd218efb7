#include "init/control/server/clients.h"

#include <fcntl.h>
#include <sys/resource.h>

#include <algorithm>

#include "init/control/server/fifo_files.h"
#include "reaper/os/clock.h"
#include "reaper/os/files.h"

namespace foster {
namespace {

constexpr absl::Duration kTimeToRead = absl::Seconds(5);
constexpr absl::Duration kLongestFlush = absl::Milliseconds(100);
constexpr size_t kMostUnreadBytes = 16 << 20;
constexpr size_t kMostSlowReaders = 64;

}  // namespace

Clients::Clients(std::string control, const Identity& owner,
                 std::function<void(int64_t)> on_gone)
    : control_(std::move(control)),
      owner_(owner),
      on_gone_(std::move(on_gone)) {
  HoldSpares();
}

absl::StatusOr<int64_t> Clients::Open(const std::string& reply_name) {
  if (reply_name.empty()) return kNoClient;
  HoldSpares();
  absl::StatusOr<Fd> fifo = OpenReplyFifo(control_, reply_name, owner_);
  if (absl::IsResourceExhausted(fifo.status())) {
    for (Fd& spare : spares_) spare.Close();
    fifo = OpenReplyFifo(control_, reply_name, owner_);
  }
  if (!fifo.ok()) return fifo.status();
  const int64_t id = ++last_id_;
  Client& client =
      clients_
          .try_emplace(
              id, *std::move(fifo), [this, id] { OnMaybeGone(id); },
              [this, id] { Drop(id); })
          .first->second;
  client.gone.Start(client.fifo.get(), Watch::kPeerGone);
  return id;
}

absl::Status Clients::CheckRoomToWait() const {
  if (!spares_[0] || !spares_[1]) {
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    return absl::ResourceExhaustedError(absl::StrCat(
        "foster has used up its ", limit.rlim_cur,
        " descriptors; close jobs, or raise its limit (ulimit -n)"));
  }
  if (clients_.size() <= kMostWaiting) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrCat(
      kMostWaiting, " clients are waiting already; try again later"));
}

void Clients::Answer(int64_t client, std::string line) {
  const auto found = clients_.find(client);
  if (found == clients_.end()) return;
  Client& entry = found->second;
  entry.gone.Stop();
  entry.answer.emplace(entry.fifo.get(), FdWriter::Sharing::kPrivate, SIZE_MAX,
                       [this, client] { DropIfDone(client); });
  entry.answer->Write(std::move(line));
  if (entry.answer->idle() || entry.answer->error() != 0) return Drop(client);
  entry.expiry.Set(Now() + kTimeToRead);
  DropSlowestPastLimits();
}

void Clients::Flush(absl::Time budget_end) {
  const absl::Time now = Now();
  RunLoopUntil([this] { return clients_.empty(); },
               std::clamp(budget_end, now + kLeastFlush, now + kLongestFlush));
}

void Clients::OnMaybeGone(int64_t id) {
  if (!HasEvent(clients_.find(id)->second.fifo.get())) return;
  Drop(id);
  on_gone_(id);
}

void Clients::DropIfDone(int64_t id) {
  const Outlet& answer = *clients_.find(id)->second.answer;
  if (answer.idle() || answer.error() != 0) Drop(id);
}

void Clients::DropSlowestPastLimits() {
  size_t bytes = 0;
  size_t readers = 0;
  std::vector<int64_t> past;
  for (auto entry = clients_.rbegin(); entry != clients_.rend(); ++entry) {
    if (!entry->second.answer) continue;
    bytes += entry->second.answer->queued_bytes();
    if (++readers > kMostSlowReaders || bytes > kMostUnreadBytes) {
      past.push_back(entry->first);
    }
  }
  for (const int64_t id : past) Drop(id);
}

void Clients::Drop(int64_t id) {
  clients_.erase(id);
  HoldSpares();
}

void Clients::HoldSpares() {
  for (Fd& spare : spares_) {
    if (!spare) spare = foster::Open("/", O_PATH);
  }
}

}  // namespace foster
