// One process whose waits are being worked out, and what is known of it.
#pragma once

#include "init/explain/evidence.h"
#include "init/explain/proc/descriptors.h"
#include "init/explain/proc/socket_table.h"

namespace foster {

class Subject {
 public:
  Subject(Finding& finding, const Depth& depth, const TimeLimit& limit,
          SocketTable& sockets)
      : finding(finding), depth(depth), limit(limit), sockets(sockets) {}

  // They are read when they are first needed.
  const Descriptors& descriptors();

  // The bytes at `address`, or fewer, or none where they may not be read.
  std::string Memory(const Thread& thread, uint64_t address, size_t size) const;

  // Adds a wait to the finding, for the caller to fill in.
  Wait& Add(Cause cause, const char* verb, std::string object = "");

  // Adds a wait on a socket, with its address and what its peer has left
  // undone. `socket` is null if it is not in the table.
  Wait& AddSocket(Cause cause, const char* verb, const Socket* socket);

  // Adds a wait on a pipe or a FIFO, whose peers hold `other_end`.
  Wait& AddPipe(Cause cause, const char* verb, const Descriptor& pipe,
                Holding other_end);

  Finding& finding;
  const Depth& depth;
  const TimeLimit& limit;
  SocketTable& sockets;

 private:
  std::optional<Descriptors> descriptors_;
};

// Makes the holders of `other` the peers of `wait`.
void SetOtherEnd(const Socket& other, Wait& wait);

// "the terminal '/dev/pts/0'".
std::string TerminalName(const Descriptor& terminal);

}  // namespace foster
