// Real programs that get a signal with work in flight, and the inits that they
// run under. The suite of real programs and its benchmark share them.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"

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
  // Succeeds if the server, which goes on, has noted the signal.
  std::string noted = "true";
  // The image's STOPSIGNAL, such as "QUIT".
  std::string stop_signal = "TERM";
};

std::string HttpGet(const std::string& path);
Server Gunicorn(const std::string& path = "/work");
Server Nginx(const std::string& daemon = "off");
Server Node(const std::string& path = "/work");
Server Redis();
// For a signal on which the server itself drops its work.
Server Idle(Server server);

// What must follow the signal, once the work is done.
enum class Sequel { kEnds, kReloads, kGoesOn };

inline constexpr char kCtrlC[] = "Ctrl-C";

struct Situation {
  std::string title;
  Server server;
  std::string signal;  // Or kCtrlC, which is typed.
  Sequel sequel = Sequel::kEnds;
  // An orderly end will do in place of the sequel.
  bool may_end = false;
  // More than one where a race decides. It is right only if every try is.
  int tries = 1;
  // How long the work goes on after the signal. It is longer than foster's
  // default linger, so that a server behind a wrapper is still at it.
  absl::Duration rest_of_work = absl::Seconds(1);
  std::map<std::string, std::string> files;  // Further ones, by name.
  // Set if foster gets it wrong by default: the flag that mends that, or "".
  std::optional<std::string> miss;
};

// Common servers, alone and behind a plain wrapper.
std::vector<Situation> Situations();
// The shapes of entrypoint scripts and launchers.
std::vector<Situation> Entrypoints();

// The first program that the situations need and this host lacks, or "".
std::string MissingProgram();

// Runs `init`, such as "tini --", as PID 1 with Docker's capabilities. DataLoss
// says in a few words what a user lost; any other error means that the
// situation never came about.
absl::Status PlaySituation(const Situation& situation, const std::string& init);

}  // namespace foster
