// Turns what the threads of a process do into its waits, and finds their peers.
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

// One process whose waits are being worked out, and what is known of it.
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

// Fills in the waits of the subject's finding. Peers that hold a descriptor are
// left to FindHolders.
void ReadWaits(Subject& subject);

// For a thread that is blocked on one pipe, socket, terminal or lock. It adds
// nothing if the evidence leaves open which one.
void AddDescriptorWaits(const Thread& thread, Subject& subject);

// For a stopped process: adds a wait if it was stopped for using its terminal.
void AddTerminalStop(const Thread& thread, Subject& subject);

// For a thread in poll, select or epoll. Adds a wait for each thing outside the
// process that it watches, listeners first. Returns false if there is none.
bool AddLoopWaits(const Thread& thread, Subject& subject);

// Leads from an init to what it runs, since its own waits are never the hang.
// Returns false, and adds nothing, if the subject is no init.
bool AddInitWait(Subject& subject);

// For a main thread that is in a sleep. If it seems to sleep briefly again and
// again, this adds that too, and the locks for which it may be polling.
void AddSleep(const Thread& thread, Subject& subject);

// For a shell. If it seems to keep starting short commands, this adds that.
void AddShellRetries(const WaitGraph& graph, size_t node, uint64_t sleeps,
                     Finding& shell);

// Whether a shell's command was just starting or ending, which hides a loop.
bool CaughtAShellBetweenCommands(const Explanation& explanation);

// Fills in the peers of each wait that names a link, in the tree or not, and
// drops the waits that this refutes. Returns whether it has seen every
// descriptor in the tree.
bool FindHolders(const TimeLimit& limit, std::vector<Finding>& findings);

// Whether it is this process, or one that explains for a foster. Such a process
// is no part of any job, and is never named.
bool IsExplainer(const Process& process);

}  // namespace foster
