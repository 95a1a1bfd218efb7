// Every value that a flag, a variable or a key can set, with its default.
#pragma once

#include <bitset>
#include <csignal>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "config/origins.h"
#include "config/text/words.h"
#include "config/values/capabilities.h"
#include "config/values/command_line.h"
#include "config/values/signals.h"
#include "config/values/steps.h"
#include "config/values/verbs.h"

namespace foster {

inline constexpr absl::string_view kMainJobName = "main";
inline constexpr absl::Duration kDefaultLinger = absl::Milliseconds(500);
inline constexpr absl::Duration kDefaultTimeoutStart = absl::Seconds(90);

struct TerminalSize {
  uint16_t columns = 80;
  uint16_t rows = 24;
};

// The paths that a job opens at its start, with their variables put in.
struct JobPaths {
  std::string input;
  std::string output;
  std::string error_output;
  std::string workdir;
};

// Who gets a signal first.
enum class KillMode { kAuto, kGroup, kLeader };
enum class JobType { kSimple, kOneshot };
enum class Restart { kNo, kOnFailure, kAlways };

// Jobs stop in turns, the lowest first. The file's jobs follow these two.
inline constexpr int kMainStopTurn = 0;
inline constexpr int kSpawnedStopTurn = 1;

// How a job came to be, which decides its defaults.
enum class JobRole { kMain, kFile, kSpawned, kRepeated };

struct JobSettings {
  std::string name{kMainJobName};
  JobRole role = JobRole::kMain;
  CommandLine command;

  std::optional<absl::Duration> timeout_stop;
  std::optional<int> kill_signal;
  KillMode kill_mode = KillMode::kAuto;
  absl::Duration stop_delay;
  std::vector<CommandLine> exec_stop;  // Each runs, in order.
  std::string stop_input;
  Steps stop_ladder;
  absl::Duration linger = kDefaultLinger;
  absl::Duration runtime_max = absl::InfiniteDuration();
  std::bitset<256> success_codes;
  SignalSet success_signals;

  bool pty = false;
  std::optional<TerminalSize> pty_size;
  std::string input;
  std::string output;
  std::string error_output;
  Words environment;
  Words environment_files;  // One that may be missing starts with `-`.
  std::string workdir;
  std::string user;
  std::string group;
  bool user_from_variable = false;  // So no message may show the two.
  std::optional<CapabilitySet> capabilities;
  bool no_new_privileges = false;

  JobType type = JobType::kSimple;
  std::string ready_path;
  std::vector<CommandLine> ready_exec;  // All must hold, and ready_path too.
  std::optional<absl::Duration> timeout_start;
  bool essential = false;

  Restart restart = Restart::kNo;
  absl::Duration restart_pause = absl::Seconds(1);
  std::string stop_with;
  Words conditions;  // Each is [!]NAME[=VALUE].

  // These follow from the other jobs, and no source sets them.
  int stop_turn = kMainStopTurn;
  bool beside_main = false;  // There is a main job, and this is another.

  Origins origins;
};

struct InitSettings {
  std::string config_path;
  std::string control;
  int control_mode = 0600;
  std::optional<VerbSet> control_allow;
  int max_jobs = 1024;
  std::string events;
  SignalSet stop_on = SignalSet().Add(SIGTERM).Add(SIGINT);
  absl::Duration stop_within = absl::InfiniteDuration();
  std::map<int, int> rewrite;  // To 0: drop.
  bool pause = false;
  bool strict = false;
  std::string termination_log;
  int verbosity = 0;  // Below 0: quiet.
  bool log_reaps = false;
  bool log_prefix = false;
  int parent_death_signal = 0;

  Origins origins;

  int AfterRewrite(int signal) const {
    const auto found = rewrite.find(signal);
    return found == rewrite.end() ? signal : found->second;
  }
};

struct RepeatSettings {
  std::optional<int> runs;
  int parallel = 1;
  std::optional<absl::Duration> duration;
  bool until_failure = false;
  absl::Duration timeout = absl::Seconds(60);
  std::optional<Step> send;  // A signal, or hangup.
  std::string after_file;
  std::string after_output;
  absl::Duration delay_least;
  absl::Duration delay_most;
  std::optional<int> seed;
  int load = 0;
  int cpus = 0;
  bool private_network = false;
  bool chaos = false;
  std::string keep;
  std::string json;
};

// The switches of `ctl`, `explain` and requests.
struct ToolSettings {
  bool json = false;
  bool wait = false;
  bool attached = false;  // It implies `wait`.
  absl::Duration retry;
  int signal = 0;
};

struct Settings {
  InitSettings init;
  JobSettings job;
  RepeatSettings repeat;
  ToolSettings tool;
};

}  // namespace foster
