// Turns what the threads of a process do into its waits, and finds their peers.
#pragma once

#include "init/explain/causes/subject.h"

namespace foster {

// Fills in the waits of the subject's finding. Peers that hold a descriptor are
// left to FindHolders.
void ReadWaits(Subject& subject);

// For a thread that is blocked on one pipe, socket, terminal or lock. Where the
// system call is hidden, it adds each descriptor that fits, as a guess.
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
