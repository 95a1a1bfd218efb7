#include "config/settings_table.h"

#include <climits>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "config/setters.h"
#include "config/text/status.h"
#include "config/values/scalars.h"
#include "config/values/time_span.h"

namespace foster {
namespace {

// The body of a Setting::apply, which sees the value `v` and the settings `s`.
#define APPLY(expression)                  \
  []([[maybe_unused]] absl::string_view v, \
     [[maybe_unused]] Settings& s) -> absl::Status { return expression; }

// clang-format off
constexpr Setting kTable[] = {
  {"", 0, "ExecStart", "CMD", kJobScope, "",
   APPLY(SetExecStart(v, s.job))},
  {"timeout-stop", 0, "TimeoutStopSec", "TIME", kJobScope | kCloseScope,
   "time before KILL (90s; 5s for spawn, repeat, leaks)",
   APPLY(Store(ParseStopTimeout(v), s.job.timeout_stop))},
  {"kill-signal", 0, "KillSignal", "SIG", kJobScope | kCloseScope,
   "the signal that asks the job to stop (TERM)",
   APPLY(Store(ParseSignal(v), s.job.kill_signal))},
  {"kill-mode", 0, "KillMode", "MODE", kJobScope,
   "who gets signals: group (default) or leader",
   APPLY(SetChoice(v, {"group", "leader"}, s.job.kill_mode))},
  {"stop-delay", 0, "StopDelaySec", "TIME", kJobScope,
   "wait this long after a stop signal before acting",
   APPLY(Store(ParseFiniteTime(v), s.job.stop_delay))},
  {"exec-stop", 0, "ExecStop", "CMD", kJobScope,
   "run this first to stop the job; $MAINPID is set",
   APPLY(SetCommand(v, s.job.exec_stop))},
  {"stop-input", 0, "StopInput", "TEXT", kJobScope,
   "type this on the job's PTY to stop it",
   APPLY(Store(Unescape(v), s.job.stop_input))},
  {"stop-ladder", 0, "StopLadder", "STEPS", kJobScope,
   "e.g. exec,wait:5s,input,hangup,QUIT:20s,TERM",
   APPLY(Store(ParseSteps(v), s.job.stop_ladder))},
  {"linger", 0, "LingerSec", "TIME", kJobScope,
   "grace for what outlives the leader (500ms)",
   APPLY(Store(ParseTimeSpan(v), s.job.linger))},
  {"runtime-max", 0, "RuntimeMaxSec", "TIME", kJobScope,
   "stop the job after this long; exit 124",
   APPLY(Store(ParseLimit(v), s.job.runtime_max))},
  {"success-exit-status", 0, "SuccessExitStatus", "LIST", kJobScope,
   "codes and signals that count as exit 0",
   APPLY(AddSuccessStatuses(v, s.job)),
   [](Settings& s) { s.job.success_codes = {}; s.job.success_signals = {}; }},
  {"pty", 0, "PTY", "", kJobScope,
   "give the job a terminal of its own",
   APPLY(Store(ParseBoolean(v), s.job.pty))},
  {"output", 0, "Output", "PATH", kJobScope,
   "append the job's stdout and stderr here",
   APPLY(SetText(v, s.job.output))},
  {"env", 0, "Environment", "K=V", kJobScope,
   "set a variable for the job",
   APPLY(AddVariable(v, s.job.environment)),
   [](Settings& s) { s.job.environment.clear(); }},
  {"workdir", 0, "WorkingDirectory", "DIR", kJobScope,
   "start the job in this directory",
   APPLY(SetText(v, s.job.workdir))},
  {"user", 0, "User", "USER[:GROUP]", kJobScope,
   "run the job as this user",
   APPLY(SetUser(v, s.job))},
  {"", 0, "Group", "GROUP", kJobScope, "",
   APPLY(SetText(v, s.job.group))},
  {"capabilities", 0, "Capabilities", "LIST", kJobScope,
   "all the capabilities that the job keeps, or none",
   APPLY(AddTo(ParseCapabilities(v), s.job.capabilities)),
   [](Settings& s) { s.job.capabilities.reset(); }},
  {"no-new-privileges", 0, "NoNewPrivileges", "", kJobScope,
   "setuid programs gain nothing",
   APPLY(Store(ParseBoolean(v), s.job.no_new_privileges))},
  {"type", 0, "Type", "TYPE", kJobScope,
   "ready at exec (simple) or at exit 0 (oneshot)",
   APPLY(SetChoice(v, {"simple", "oneshot"}, s.job.type))},
  {"ready-path", 0, "ReadyPath", "PATH", kJobScope,
   "ready once this socket accepts or file is written",
   APPLY(SetText(v, s.job.ready_path))},
  {"timeout-start", 0, "TimeoutStartSec", "TIME", kJobScope,
   "time to wait for --ready-path (90s)",
   APPLY(Store(ParseLimit(v), s.job.timeout_start))},
  {"essential", 0, "Essential", "", kJobScope,
   "the job's end stops everything",
   APPLY(Store(ParseBoolean(v), s.job.essential))},

  {"config", 0, "", "PATH", kInitScope,
   "read settings and more jobs from this file",
   APPLY(SetText(v, s.init.config_path))},
  {"control", 0, "Control", "PATH", kInitScope | kCtlScope,
   "the FIFO that takes requests",
   APPLY(SetText(v, s.init.control))},
  {"control-mode", 0, "ControlMode", "OCTAL", kInitScope,
   "the FIFO's permissions (0600)",
   APPLY(Store(ParseFileMode(v), s.init.control_mode))},
  {"control-allow", 0, "ControlAllow", "VERBS", kInitScope,
   "the requests to accept (all)",
   APPLY(AddTo(ParseVerbs(v), s.init.control_allow)),
   [](Settings& s) { s.init.control_allow.reset(); }},
  {"max-jobs", 0, "MaxJobs", "N", kInitScope,
   "most jobs spawned by request (1024)",
   APPLY(Store(ParseNumber(v, 0, 1'000'000), s.init.max_jobs))},
  {"events", 0, "Events", "PATH|fd:N", kInitScope,
   "write events here, as JSON lines",
   APPLY(SetEvents(v, s.init.events))},
  {"stop-on", 0, "StopOn", "SIGS", kInitScope,
   "signals that begin the stop (TERM,INT)",
   APPLY(AddStopSignals(v, s.init.stop_on)),
   [](Settings& s) { s.init.stop_on = {}; }},
  {"rewrite", 'r', "Rewrite", "FROM:TO", kInitScope,
   "forward FROM as TO; a TO of 0 drops it",
   APPLY(AddRewrites(v, s.init.rewrite)),
   [](Settings& s) { s.init.rewrite.clear(); }},
  {"pause", 'P', "Pause", "", kInitScope,
   "run with no main job",
   APPLY(Store(ParseBoolean(v), s.init.pause))},
  {"strict", 0, "Strict", "", kInitScope,
   "exit 123, not 0, after a KILL or a leak",
   APPLY(Store(ParseBoolean(v), s.init.strict))},
  {"termination-log", 0, "TerminationLog", "PATH", kInitScope,
   "write here why foster ended badly",
   APPLY(SetText(v, s.init.termination_log))},
  {"verbose", 'v', "", "", kInitScope,
   "log each start, signal, step and end",
   APPLY(SetVerbosity(v, 1, s.init.verbosity))},
  {"quiet", 'q', "", "", kInitScope,
   "log only errors and KILLs",
   APPLY(SetVerbosity(v, -1, s.init.verbosity))},

  {"", 's', "", "", kCompatScope,
   "nothing: foster is a subreaper by itself",
   APPLY(absl::OkStatus())},
  {"", 'g', "", "", kCompatScope,
   "--kill-mode group",
   APPLY(Store<KillMode>(KillMode::kGroup, s.job.kill_mode))},
  {"single-child", 'c', "", "", kCompatScope,
   "--kill-mode leader",
   APPLY(Store<KillMode>(KillMode::kLeader, s.job.kill_mode))},
  {"", 'w', "", "", kCompatScope,
   "log each orphan that is reaped",
   APPLY(Store(ParseBoolean(v), s.init.log_reaps))},
  {"", 'e', "SuccessExitStatus", "CODE", kCompatScope,
   "--success-exit-status CODE",
   APPLY(AddSuccessStatuses(v, s.job)),
   [](Settings& s) { s.job.success_codes = {}; s.job.success_signals = {}; }},
  {"", 'p', "", "SIG", kCompatScope,
   "get SIG when foster's parent dies",
   APPLY(Store(ParseSignal(v), s.init.parent_death_signal))},

  {"", 'n', "", "N", kRepeatScope,
   "runs (100)",
   APPLY(Store(ParseNumber(v, 1, INT_MAX), s.repeat.runs))},
  {"", 'j', "", "N", kRepeatScope,
   "runs at a time (1)",
   APPLY(Store(ParseNumber(v, 1, 1024), s.repeat.parallel))},
  {"for", 0, "", "TIME", kRepeatScope,
   "start runs for this long",
   APPLY(Store(ParseLimit(v), s.repeat.duration))},
  {"until-failure", 0, "", "", kRepeatScope,
   "start no more runs after a bad one",
   APPLY(Store(ParseBoolean(v), s.repeat.until_failure))},
  {"timeout", 0, "", "TIME", kRepeatScope,
   "a hang is this long from start or --send (60s)",
   APPLY(Store(ParseLimit(v), s.repeat.timeout))},
  {"send", 0, "", "SIG|hangup", kRepeatScope,
   "do this to each run, once",
   APPLY(Store(ParseSend(v), s.repeat.send))},
  {"after-file", 0, "", "NAME", kRepeatScope,
   "send once $FOSTER_RUN_DIR/NAME appears",
   APPLY(SetFileName(v, s.repeat.after_file))},
  {"after-output", 0, "", "TEXT", kRepeatScope,
   "send once the run prints TEXT",
   APPLY(SetText(v, s.repeat.after_output))},
  {"delay", 0, "", "TIME[..TIME]", kRepeatScope,
   "wait before sending; a range is drawn from",
   APPLY(SetDelay(v, s.repeat))},
  {"seed", 0, "", "N", kRepeatScope,
   "draw the same delays again",
   APPLY(Store(ParseNumber(v, 0, INT_MAX), s.repeat.seed))},
  {"load", 0, "", "N", kRepeatScope,
   "run N busy processes beside the runs",
   APPLY(Store(ParseNumber(v, 0, 1024), s.repeat.load))},
  {"cpus", 0, "", "N", kRepeatScope,
   "pin everything to N processors",
   APPLY(Store(ParseNumber(v, 1, 1024), s.repeat.cpus))},
  {"keep", 0, "", "DIR", kRepeatScope,
   "save each bad run's output and explanation",
   APPLY(SetText(v, s.repeat.keep))},
  {"json", 0, "", "PATH", kRepeatScope,
   "write the report here too, as JSON",
   APPLY(SetText(v, s.repeat.json))},

  {"json", 0, "", "", kCtlScope | kExplainScope,
   "print JSON",
   APPLY(Store(ParseBoolean(v), s.tool.json))},
  {"retry", 0, "", "TIME", kCtlScope,
   "wait this long for a foster that is not up yet",
   APPLY(Store(ParseTimeSpan(v), s.tool.retry))},
  {"signal", 0, "", "SIG", kExplainScope,
   "also say who ignores, blocks or catches SIG",
   APPLY(Store(ParseSignal(v), s.tool.signal))},
  {"wait", 0, "", "", kSpawnScope | kCloseScope,
   "reply when the job has ended",
   APPLY(Store(ParseBoolean(v), s.tool.wait))},

  // These two are answered before any setting is applied.
  {"help", 'h', "", "", kHelpScope,
   "print this",
   APPLY(absl::OkStatus())},
  {"version", 'V', "", "", kHelpScope,
   "print the version",
   APPLY(absl::OkStatus())},
};
// clang-format on

#undef APPLY

}  // namespace

std::string Setting::FlagName() const {
  if (*flag != '\0') return absl::StrCat("--", flag);
  return letter == 0 ? "" : std::string{'-', letter};
}

std::string Setting::VariableName() const {
  if (*flag == '\0' || (scopes & (kJobScope | kInitScope)) == 0) return "";
  return absl::StrCat(
      "FOSTER_",
      absl::StrReplaceAll(absl::AsciiStrToUpper(flag), {{"-", "_"}}));
}

absl::Span<const Setting> SettingsTable() { return kTable; }

}  // namespace foster
