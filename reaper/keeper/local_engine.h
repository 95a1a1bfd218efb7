// An engine in this process, behind the same queue as one in a keeper.
#pragma once

#include "reaper/job/engine.h"
#include "reaper/keeper/command_queue.h"

namespace foster {

class LocalEngine : public Engine {
 public:
  using Engine::Engine;

  void Send(const Command& command) {
    commands_.Push(command);
    deliver_.Post();
  }

 private:
  void DeliverOne() {
    std::optional<Command> next = commands_.PopUrgent();
    if (!next) next = commands_.PopOrdinary();
    if (!next) return;
    deliver_.Post();
    OnCommand(*next);
  }

  CommandQueue commands_;
  Task deliver_{[this] { DeliverOne(); }};
};

}  // namespace foster
