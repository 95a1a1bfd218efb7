// Real programs that get a signal with work in flight, and the inits that they
// run under. The suite of real programs and its benchmark share them.
#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"

namespace foster {

// Shell commands, which run in a copy of tests/programs/apps.
struct Server {
  std::string prepare = "true";
  std::string start;
  // Prints the edition of the configuration in force, once the server is up.
  std::string ask;
  // Makes the file `started`, and succeeds if the work is done. It cannot end
  // before there is a file `release`.
  std::string work;
  // Succeeds if the server, which has ended, left its files in order.
  std::string saved = "true";
  // The image's STOPSIGNAL, such as "QUIT".
  std::string stop_signal = "TERM";
};

// What must follow the signal, once the work is done.
enum class Sequel { kEnds, kReloads, kGoesOn };

struct Situation {
  std::string title;
  Server server;
  std::string signal;
  Sequel sequel = Sequel::kEnds;
  // More than one where a race decides. It is right only if every try is.
  int tries = 1;
};

std::vector<Situation> Situations();

// A column of the table in docs/programs.md.
struct Contender {
  std::string title;
  // A shell command, in which $STOPSIGNAL is the image's.
  std::string command;
  // The title of the init that it must never do worse than, if any.
  std::string peer;
};

std::vector<Contender> Contenders();

// The first program that the situations need and this host lacks, or "".
std::string MissingProgram();

// Runs the init as PID 1. DataLoss says in a few words what a user lost; any
// other error means that the situation never came about.
absl::Status PlaySituation(const Situation& situation, const Contender& init);

}  // namespace foster
