#include "tests/support/control_client.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "absl/strings/match.h"
#include "reaper/os/files.h"

namespace foster {
namespace {

Fd Connect(const std::string& control) {
  Fd fifo;
  EXPECT_TRUE(Eventually([&] {
    return static_cast<bool>(fifo = Open(control, O_WRONLY | O_NONBLOCK));
  })) << "nobody serves "
      << control;
  fcntl(fifo.get(), F_SETFL, 0);
  return fifo;
}

}  // namespace

void SendRaw(const std::string& control, const std::string& bytes) {
  signal(SIGPIPE, SIG_IGN);
  EXPECT_TRUE(WriteAll(Connect(control).get(), bytes));
}

ReplyFifo::ReplyFifo(std::string control) : control_(std::move(control)) {
  static int count = 0;
  name_ = absl::StrCat("test-", ++count);
  Connect(control_);
  const std::string path = absl::StrCat(control_, ".d/", name_);
  EXPECT_EQ(mkfifo(path.c_str(), 0600), 0) << path;
  chmod(path.c_str(), 0666);
  fifo_ = Open(path, O_RDONLY | O_NONBLOCK);
}

ReplyFifo::~ReplyFifo() {
  unlink(absl::StrCat(control_, ".d/", name_).c_str());
}

void ReplyFifo::Send(const std::string& request) const {
  SendRaw(control_, absl::StrCat("@", name_, " ", request, "\n"));
}

bool ReplyFifo::HasReply() {
  ReadAll(fifo_.get(), SIZE_MAX, text_);
  return absl::EndsWith(text_, "\n");
}

Json::Value ReplyFifo::Await(Sandbox& sandbox) {
  // Most replies come at once, and should not wait for a turn of the sandbox.
  pollfd reply = {.fd = fifo_.get(), .events = POLLIN};
  poll(&reply, 1, 20);
  const bool answered = sandbox.Await([this] { return HasReply(); });
  EXPECT_TRUE(answered) << "no reply";
  EXPECT_LE(CountOf(text_, "\n"), 1);
  return answered ? ReadJson(text_) : Json::Value();
}

}  // namespace foster
