// One process whose waits are being worked out, and what is known of it.
#pragma once

#include "init/explain/causes/wait_graph.h"
#include "init/explain/proc/descriptors.h"
#include "init/explain/proc/sample.h"
#include "init/explain/proc/sockets.h"
#include "init/explain/proc/task_files.h"

namespace foster {

// A process that has gone to sleep this often is probably in a loop.
inline constexpr uint64_t kManySleeps = 100;

// What all the subjects of one explanation share.
struct Sources {
  EngineLink* engine;
  TimeLimit limit;
  SocketTable sockets{limit};
  Freezers freezers;
};

struct Subject {
  // They are read when they are first needed.
  const Descriptors& descriptors();

  // The bytes at `address`, or fewer, or none where they may not be read.
  std::string Memory(const Thread& thread, uint64_t address, size_t size) const;

  // Null if `descriptor` is no socket, or is not in the table.
  const Socket* SocketOf(const Descriptor& descriptor);

  // Adds a wait to the finding, for the caller to fill in.
  Wait& Add(Cause cause, const char* verb, std::string object = "");

  // Adds a wait on a socket, with its address and what its peer has left
  // undone.
  Wait& AddSocket(Cause cause, const char* verb, const Descriptor& descriptor);

  // Adds a wait on a pipe or a FIFO, whose peers hold `other_end`.
  Wait& AddPipe(Cause cause, const char* verb, const Descriptor& pipe,
                Holding other_end);

  // Only the findings before `node` have their waits yet.
  const WaitGraph& graph;
  const size_t node;
  Finding& finding;
  const Sample& sample;
  Sources& sources;
  std::optional<Descriptors> known_descriptors;
};

// Makes `pid` a peer of `wait`, if it lives.
void AddPeer(pid_t pid, Wait& wait);

// Makes the holders of `other` the peers of `wait`.
void SetOtherEnd(const Socket& other, Wait& wait);

// "the terminal '/dev/pts/0'".
std::string TerminalName(const Descriptor& terminal);

}  // namespace foster
