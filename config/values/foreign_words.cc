#include "config/values/foreign_words.h"

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "absl/types/span.h"
#include "config/values/scalars.h"

namespace foster {
namespace {

struct ForeignAdvice {
  const char* words;  // With spaces between them. A final * matches any ending.
  const char* advice;
};

constexpr const char* kFollowDaemon =
    "run the program in the foreground, or set LingerSec=infinity to follow "
    "the daemon that it leaves";
constexpr const char* kWaitForReady =
    "drop it, and say when the job is ready with ReadyPath or ReadyExec";
constexpr const char* kNeverGivesUp =
    "Restart tries for ever; with Essential=yes in its place, the job's end "
    "stops the container";

constexpr ForeignAdvice kSystemdSections[] = {
    {"Service", "write [Main] for the main job, or [Job NAME] for another"},
    {"Unit Install", "drop it and its keys: jobs start in the file's order"},
    {"Socket Timer Path Mount",
     "leave that to the platform, or run a [Job NAME] that does it"},
};

constexpr ForeignAdvice kSystemdKeys[] = {
    {"ExecStartPre ExecCondition Condition* Assert*",
     "run a [Job NAME] with Type=oneshot before this job"},
    {"ExecStartPost",
     "run a [Job NAME] with Type=oneshot after this job, which must then be a "
     "[Job NAME] too"},
    {"ExecStopPost",
     "make it the ExecStop of an earlier [Job NAME] that runs sleep infinity"},
    {"ExecReload ReloadSignal",
     "foster forwards a signal to the main job; for a [Job NAME], set Control "
     "in [Init] and run foster ctl signal NAME HUP"},
    {"Restart* StartLimit* OnFailure FailureAction SuccessAction",
     kNeverGivesUp},
    {"PassEnvironment UnsetEnvironment",
     "jobs get foster's environment; take from it with env -u NAME COMMAND"},
    {"TimeoutSec TimeoutAbortSec", "write TimeoutStopSec or TimeoutStartSec"},
    {"PIDFile GuessMainPID", kFollowDaemon},
    {"RemainAfterExit",
     "drop it: a [Job NAME] with Type=oneshot stays until the stop, which runs "
     "its ExecStop; if it is the only job, set Pause=yes in [Init]"},
    {"NotifyAccess BusName", kWaitForReady},
    {"Watchdog*", "use the platform's health check"},
    {"SendSIGKILL", "TimeoutStopSec=infinity never sends KILL"},
    {"SendSIGHUP FinalKillSignal", "list the signals in StopLadder"},
    {"After Before Requires Requisite Wants BindsTo PartOf Conflicts WantedBy "
     "RequiredBy",
     "put the jobs in their order: each starts once the one before is ready"},
    {"Description Documentation", "make it a comment"},
    {"StandardInput", "write Input=PATH"},
    {"StandardOutput Syslog*",
     "drop it for foster's own, or write Output=PATH"},
    {"StandardError", "drop it for foster's own, or write ErrorOutput=PATH"},
    {"TTY*", "write PTY=yes and PTYSize"},
    {"AmbientCapabilities CapabilityBoundingSet",
     "write Capabilities, which sets both"},
    {"SupplementaryGroups DynamicUser",
     "write User, whose groups come from /etc/group"},
    {"RuntimeDirectory* StateDirectory* CacheDirectory* LogsDirectory* "
     "ConfigurationDirectory*",
     "make the directory in the image, or in a [Job NAME] with Type=oneshot"},
    {"Limit* Nice UMask OOM*",
     "set it on the container, or in a wrapper such as prlimit, nice or sh"},
    {"Memory* CPU* IO* TasksMax Slice Delegate Protect* Private* Restrict* "
     "SystemCall* Device* ReadOnlyPaths ReadWritePaths InaccessiblePaths "
     "RootDirectory LockPersonality",
     "set limits and isolation on the container"},
};

constexpr ForeignAdvice kSystemdTypes[] = {
    {"forking", kFollowDaemon},
    {"notify notify-reload dbus", kWaitForReady},
    {"exec idle", "write simple, which is ready at its exec"},
};

constexpr ForeignAdvice kSystemdKillModes[] = {
    {"control-group", "write group"},
    {"mixed process", "drop it, or write leader; KILL always reaches everyone"},
    {"none", "write StopLadder=exec,wait to signal nobody before the KILL"},
};

constexpr ForeignAdvice kSupervisordSections[] = {
    {"program:* fcgi-program:*", "write [Job NAME], or [Main] for the server"},
    {"group:*", "let its jobs stop together with StopWith"},
    {"eventlistener:*", "read Events in [Init], or set Essential=yes on a job"},
    {"unix_http_server inet_http_server supervisorctl rpcinterface:*",
     "drop it; Control in [Init] serves foster ctl"},
    {"supervisord", "drop it: foster stays in the foreground"},
    {"include", "give --config the directory, and it reads each *.conf"},
};

constexpr ForeignAdvice kSupervisordKeys[] = {
    {"command", "write ExecStart"},
    {"autorestart", "write Restart=always, or on-failure for unexpected"},
    {"autostart", "switch the job with ConditionEnvironment"},
    {"numprocs* process_name",
     "write a [Job NAME] for each, and join their stop with StopWith"},
    {"priority", "put the jobs in their order"},
    {"startsecs", kWaitForReady},
    {"startretries", kNeverGivesUp},
    {"exitcodes", "write SuccessExitStatus"},
    {"stopsignal", "write KillSignal"},
    {"stopwaitsecs", "write TimeoutStopSec"},
    {"stopasgroup killasgroup",
     "drop it: signals pass through wrappers, and KILL reaches all"},
    {"directory", "write WorkingDirectory"},
    {"stdout_logfile", "drop it for foster's own stdout, or write Output=PATH"},
    {"stderr_logfile",
     "drop it for foster's own stderr, or write ErrorOutput=PATH"},
    {"stdout_* stderr_*", "drop it: foster rotates no logs"},
    {"redirect_stderr", "drop it: Output takes stderr too"},
};

constexpr ForeignAdvice kSupervisordValues[] = {
    {"%(ENV_", "supervisord's %(ENV_NAME)s is not read; write ${NAME}"},
    {"%(program_name) %(group_name)",
     "supervisord's name for the job is not read; write ${FOSTER_JOB}"},
    {"%(host_node_name)",
     "supervisord's name for the host is not read; write ${HOSTNAME}"},
    {"%(process_num) %(numprocs) %(here)",
     "supervisord's %(...) is not read; write its value out"},
};

constexpr ForeignAdvice kOutputs[] = {
    {"null none", "it takes a path; write /dev/null"},
    {"stdout - &1 fd:1", "it takes a path; write /dev/stdout"},
    {"stderr &2 fd:2", "it takes a path; write /dev/stderr"},
    {"append:* file:* truncate:*",
     "it takes a path, and always appends; drop the part up to the colon"},
    {"auto inherit journal journal+console syslog syslog+console syslog:* kmsg "
     "kmsg+console console tty socket fd:* |*",
     "it takes a path; drop it for foster's own streams, or write ./ before a "
     "file of this name"},
};

constexpr ForeignAdvice kMainKeys[] = {
    {"Restart*",
     "the main job's end stops the container; let the platform restart that, "
     "or make this a [Job NAME] and set Pause=yes"},
    {"StopWith", "write StopWith=main in the other job"},
    {"ConditionEnvironment", "make this a [Job NAME] and set Pause=yes"},
};

}  // namespace

absl::string_view AdviceFor(Foreign kind, absl::string_view word) {
  // In the order of Foreign.
  constexpr absl::Span<const ForeignAdvice> kTables[] = {kSystemdSections,
                                                         kSystemdKeys,
                                                         kSystemdTypes,
                                                         kSystemdKillModes,
                                                         kSupervisordSections,
                                                         kSupervisordKeys,
                                                         kSupervisordValues,
                                                         kOutputs,
                                                         kMainKeys};
  for (const ForeignAdvice& entry : kTables[static_cast<int>(kind)]) {
    for (absl::string_view pattern : SplitList(entry.words)) {
      const bool is_start = absl::ConsumeSuffix(&pattern, "*");
      if (kind == Foreign::kSupervisordValue ? absl::StrContains(word, pattern)
          : is_start ? absl::StartsWithIgnoreCase(word, pattern)
                     : absl::EqualsIgnoreCase(word, pattern)) {
        return entry.advice;
      }
    }
  }
  return "";
}

}  // namespace foster
