// A process and what it wraps, as much as the choice of who gets a signal
// needs.
#pragma once

#include <optional>
#include <vector>

#include "absl/types/span.h"
#include "reaper/signal/process_table.h"

namespace foster {

// NOLINTNEXTLINE(misc-no-recursion): ReadTree bounds the depth.
struct Tree {
  Process process;
  std::optional<Disposition> disposition;  // Unset if it could not be read.
  bool is_shell = false;
  bool waits_for_child = false;
  bool reads_pipe = false;  // One that is not its parent's stdin too.
  // The living children of a wrapper, oldest first.
  std::vector<Tree> children;

  bool Handles(int signal) const {
    return disposition && disposition->Handles(signal);
  }
  bool Disregards(int signal) const {
    return disposition && disposition->Disregards(signal);
  }
  bool HasTrap(int signal) const { return is_shell && Handles(signal); }
  // A shell, or another process that would not pass the signal on.
  bool IsWrapper(int signal) const;
  // Whether it, or something that it wraps, handles the signal.
  bool Heeds(int signal) const;
  // What it started last: one child, or the members of a pipeline.
  absl::Span<const Tree> Command() const;
};

// Reads `pid` and goes down through wrappers, for a bounded number of reads.
Tree ReadTree(ProcessTable& table, pid_t pid, int signal);

}  // namespace foster
