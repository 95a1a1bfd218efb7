// What a starting child tells its parent, over a socket that its exec closes.
#pragma once

#include <optional>
#include <string>

#include "config/exit_codes.h"
#include "reaper/os/fd.h"

namespace foster {

struct StartFailure {
  int status = kExitFosterError;
  std::string message;
};

enum class SentFile : char { kOutput, kInput };

bool SendDescriptor(int channel, SentFile which, int fd);
void SendFailure(int channel, const StartFailure& failure);

struct StartMessage {
  bool closed = false;  // It has exec'd, or died.
  Fd output;
  Fd input;
  std::optional<StartFailure> failure;
};

// Nothing if no message waits.
std::optional<StartMessage> ReceiveStartMessage(int channel);

}  // namespace foster
