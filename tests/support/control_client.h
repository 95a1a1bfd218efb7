// A client of the control FIFO that shares no code with `foster ctl`.
#pragma once

#include <string>

#include "reaper/os/fd.h"
#include "tests/support/sandbox.h"

namespace foster {

// Writes bytes to the FIFO at `control`, once somebody serves it.
void SendRaw(const std::string& control, const std::string& bytes);

// A reply FIFO that is open for reading.
class ReplyFifo {
 public:
  explicit ReplyFifo(std::string control);
  ReplyFifo(const ReplyFifo&) = delete;
  ReplyFifo& operator=(const ReplyFifo&) = delete;
  ~ReplyFifo();

  const std::string& name() const { return name_; }
  void Send(const std::string& request) const;
  bool HasReply();
  // Keeps reading the sandbox's output meanwhile.
  Json::Value Await(Sandbox& sandbox);
  size_t reply_bytes() const { return text_.size(); }

 private:
  std::string control_;
  std::string name_;
  Fd fifo_;
  std::string text_;
};

}  // namespace foster
