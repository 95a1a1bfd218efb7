#include "init/control/client/conversation.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "config/exit_codes.h"
#include "config/text/printable.h"
#include "init/control/protocol/replies.h"
#include "reaper/os/clock.h"
#include "reaper/os/files.h"
#include "reaper/os/safe_path.h"
#include "reaper/output/outlet.h"

namespace foster {
namespace {

// For foster to take the request. The answer may then take any time.
constexpr absl::Duration kTimeToAccept = absl::Seconds(10);
constexpr absl::Duration kRetryPeriod = absl::Milliseconds(10);

std::string RequestLine(absl::string_view address, const Words& request) {
  return absl::StrCat(absl::string_view(&kRecordSeparator, 1), address,
                      QuoteWords(request), "\n");
}

}  // namespace

Conversation::Conversation(std::string control, Hooks hooks)
    : control_(std::move(control)),
      hooks_(std::move(hooks)),
      // Pids repeat between containers that share the directory.
      id_(absl::StrCat(
          absl::Hex(getpid()), "-",
          absl::Hex(absl::ToInt64Nanoseconds(ReadClock(CLOCK_MONOTONIC))))),
      reply_name_(absl::StrCat(kOneShotPrefix, id_)),
      reply_path_(absl::StrCat(ReplyDirectory(control_), "/", reply_name_)),
      signals_([this](const signalfd_siginfo& info) {
        OnSignal(static_cast<int>(info.ssi_signo));
      }),
      readable_([this] { Read(); }),
      server_gone_([this] { Read(); }) {}

absl::StatusOr<std::string> Conversation::Ask(const Words& request,
                                              absl::Duration retry) {
  std::string line = RequestLine(absl::StrCat("@", reply_name_, " "), request);
  if (line.size() > kLongestRequest) return RefusalReply(TooLongRefusal());

  RETURN_IF_ERROR(signals_.Open());
  const absl::Time give_up = Now() + retry;
  for (absl::Status status = Connect(); !status.ok(); status = Connect()) {
    if (Now() >= give_up) return status;
    RunLoopUntil([] { return false; }, Now() + kRetryPeriod);
  }
  if (hooks_.on_connected) RETURN_IF_ERROR(hooks_.on_connected());
  Outlet outlet(requests_.get(), FdWriter::Sharing::kPrivate, SIZE_MAX);
  outlet.Write(std::move(line));
  const absl::Time deadline = Now() + kTimeToAccept;
  RunLoopUntil([&] { return outlet.idle() || outlet.error() != 0; }, deadline);
  absl::StatusOr<std::string> reply = AwaitReply(deadline);
  readable_.Stop();
  server_gone_.Stop();
  return reply;
}

bool Conversation::IsPending() {
  if (replies_) Read();
  return accepted_ && !answered() && !cut_off_;
}

bool Conversation::Tell(const Words& request, absl::string_view suffix) const {
  const std::string address =
      suffix.empty() ? "" : absl::StrCat("@", reply_name_, suffix, " ");
  // foster may have made its FIFO anew since the first request.
  return WriteAll(OpenFifo(control_, O_WRONLY).get(),
                  RequestLine(address, request));
}

absl::StatusOr<Fd> Conversation::MakeFifo(absl::string_view suffix, int flags,
                                          mode_t others_may) {
  const std::string path = absl::StrCat(reply_path_, suffix);
  Fd fifo;
  if (foster::MakeFifo(path)) {
    made_.push_back(path);
    fifo = OpenFifo(path, flags | O_NOFOLLOW);
  }
  if (!fifo) return SystemError("cannot make the reply FIFO ", Quoted(path));
  fchmod(fifo.get(), 0600 | (server_user_ == geteuid() ? 0 : others_may));
  return fifo;
}

absl::Status Conversation::Connect() {
  const struct stat file = FactsOf(OpenSafely(control_, O_PATH));
  if (file.st_mode != 0 && !S_ISFIFO(file.st_mode)) {
    return Error(Quoted(control_),
                 " is not a FIFO; give the path of --control");
  }
  requests_ = OpenFifo(control_, O_WRONLY);
  if (!requests_ && (errno == ENXIO || errno == ENOENT)) {
    return Error(
        "nobody listens at ", Quoted(control_),
        "; start foster with --control, or wait for it with --retry TIME");
  }
  if (!requests_) return SystemError("cannot open ", Quoted(control_));
  // A foster that is starting gives the FIFO to the job's user last.
  server_user_ =
      file.st_uid != 0
          ? file.st_uid
          : FactsOf(OpenSafely(ReplyDirectory(control_), O_PATH)).st_uid;
  return Store(MakeFifo("", O_RDONLY, S_IWGRP | S_IWOTH), replies_);
}

absl::StatusOr<std::string> Conversation::AwaitReply(absl::Time accept_by) {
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

void Conversation::Read() {
  // Looked at first: what was written before the hang-up is then read below.
  const bool reply_closed = HasEvent(replies_.get());
  const bool server_gone = HasEvent(requests_.get());
  // Only a FIFO that has a writer makes its reader wait.
  const bool has_writer = !ReadAll(replies_.get(), SIZE_MAX, reply_);
  accepted_ |= has_writer;
  if (server_gone) server_gone_.Stop();
  cut_off_ = reply_closed || (server_gone && !has_writer);
}

void Conversation::OnSignal(int signal) {
  if (hooks_.on_signal && hooks_.on_signal(signal)) return;
  if (!EndsByDefault(signal)) return RaiseWithDefaultAction(signal);
  // After `stop`, a foster that is PID 1 answers and then sends TERM to all.
  if (replies_) Read();
  if (answered() && !hooks_.on_signal) return;
  RemoveFifos();
  RaiseWithDefaultAction(signal);
  _exit(ExitCodeForSignal(signal));
}

void Conversation::RemoveFifos() {
  for (const std::string& path : made_) RemoveFile(path);
  made_.clear();
}

}  // namespace foster
