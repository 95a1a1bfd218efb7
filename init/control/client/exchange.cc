#include "init/control/client/exchange.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "absl/strings/match.h"
#include "config/exit_codes.h"
#include "config/text/printable.h"
#include "init/control/protocol/refusal.h"
#include "init/control/protocol/reply_names.h"
#include "reaper/os/clock.h"
#include "reaper/os/files.h"
#include "reaper/os/signal_inbox.h"
#include "reaper/output/outlet.h"

namespace foster {
namespace {

// For foster to take the request. The answer may then take any time.
constexpr absl::Duration kTimeToAccept = absl::Seconds(10);
constexpr absl::Duration kRetryPeriod = absl::Milliseconds(10);

bool HasHungUp(const Fd& fd) {
  pollfd entry = {.fd = fd.get()};
  return poll(&entry, 1, 0) > 0;
}

class Conversation {
 public:
  explicit Conversation(std::string control)
      : control_(std::move(control)),
        // Pids repeat between containers that share the directory.
        reply_name_(absl::StrCat(
            kOneShotPrefix, absl::Hex(getpid()), "-",
            absl::Hex(absl::ToInt64Nanoseconds(ReadClock(CLOCK_MONOTONIC))))),
        reply_path_(absl::StrCat(ReplyDirectory(control_), "/", reply_name_)),
        signals_([this](const signalfd_siginfo& info) {
          OnSignal(static_cast<int>(info.ssi_signo));
        }),
        readable_([this] { Read(); }),
        server_gone_([this] { Read(); }) {}

  ~Conversation() { unlink(reply_path_.c_str()); }

  absl::StatusOr<std::string> Run(const Words& request, absl::Duration retry) {
    std::string line =
        absl::StrCat(absl::string_view(&kRecordSeparator, 1), "@", reply_name_,
                     " ", QuoteWords(request), "\n");
    if (line.size() > kLongestRequest) return RefusalReply(TooLongRefusal());

    RETURN_IF_ERROR(signals_.Open());
    const absl::Time give_up = Now() + retry;
    for (absl::Status status = Connect(); !status.ok(); status = Connect()) {
      if (Now() >= give_up) return status;
      RunLoopUntil([] { return false; }, Now() + kRetryPeriod);
    }
    Outlet outlet(requests_.get(), Writer::Sharing::kPrivate, SIZE_MAX);
    outlet.Write(std::move(line));
    const absl::Time deadline = Now() + kTimeToAccept;
    RunLoopUntil([&] { return outlet.idle() || outlet.error() != 0; },
                 deadline);
    return AwaitReply(deadline);
  }

 private:
  absl::Status Connect() {
    struct stat file {};
    if (stat(control_.c_str(), &file) == 0 && !S_ISFIFO(file.st_mode)) {
      return Error(Quoted(control_),
                   " is not a FIFO; give the path of --control");
    }
    requests_ = Open(control_, O_WRONLY | O_NONBLOCK);
    if (!requests_ && (errno == ENXIO || errno == ENOENT)) {
      return Error(
          "nobody listens at ", Quoted(control_),
          "; start foster with --control, or wait for it with --retry TIME");
    }
    if (!requests_) return SystemError("cannot open ", Quoted(control_));
    if (mkfifo(reply_path_.c_str(), 0600) != 0 ||
        !(replies_ = Open(reply_path_, O_RDONLY | O_NONBLOCK))) {
      return SystemError("cannot make the reply FIFO ", Quoted(reply_path_));
    }
    // A foster of another user must be able to write the reply.
    fchmod(replies_.get(), file.st_uid == geteuid() ? 0600 : 0622);
    return absl::OkStatus();
  }

  absl::StatusOr<std::string> AwaitReply(absl::Time accept_by) {
    readable_.Start(replies_.get(), Watch::kReadable);
    server_gone_.Start(requests_.get(), Watch::kPeerGone);
    const auto done = [this] { return answered() || cut_off_; };
    RunLoopUntil(done, accept_by);
    if (!done()) Read();
    if (!done() && !accepted_) {
      return Error(
          "foster has not taken the request in 10s; it may be stopped, or "
          "unable to open ",
          Quoted(reply_path_));
    }
    RunLoopUntil(done);
    if (answered()) return reply_;
    return Error("the foster at ", Quoted(control_),
                 " went away without an answer");
  }

  void Read() {
    // Looked at first: what was written before the hang-up is then read below.
    const bool reply_closed = HasHungUp(replies_);
    const bool server_gone = HasHungUp(requests_);
    // Only a FIFO that has a writer makes its reader wait.
    const bool has_writer = !ReadAll(replies_.get(), SIZE_MAX, reply_);
    accepted_ |= has_writer;
    if (server_gone) server_gone_.Stop();
    cut_off_ = reply_closed || (server_gone && !has_writer);
  }

  void OnSignal(int signal) {
    if (!EndsByDefault(signal)) return RaiseWithDefaultAction(signal);
    // After `stop`, a foster that is PID 1 answers and then sends TERM to all.
    if (replies_) Read();
    if (answered()) return;
    unlink(reply_path_.c_str());
    RaiseWithDefaultAction(signal);
    _exit(ExitCodeForSignal(signal));
  }

  bool answered() const { return absl::EndsWith(reply_, "\n"); }

  std::string control_;
  std::string reply_name_;
  std::string reply_path_;
  std::string reply_;
  Fd requests_;
  Fd replies_;
  SignalInbox signals_;
  Watch readable_;
  Watch server_gone_;
  bool accepted_ = false;
  bool cut_off_ = false;
};

}  // namespace

absl::StatusOr<std::string> Exchange(const std::string& control,
                                     const Words& request,
                                     absl::Duration retry) {
  return Conversation(control).Run(request, retry);
}

}  // namespace foster
