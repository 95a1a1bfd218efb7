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
     "send the reload signal to foster, which forwards it to the main job"},
    {"Restart* StartLimit* OnFailure FailureAction SuccessAction",
     kNeverGivesUp},
    {"EnvironmentFile",
     "write Environment= lines, or read it in a shell: sh -c 'set -a; . FILE; "
     "exec COMMAND'"},
    {"PassEnvironment UnsetEnvironment",
     "jobs get foster's environment; take from it with env -u NAME COMMAND"},
    {"TimeoutSec TimeoutAbortSec", "write TimeoutStopSec or TimeoutStartSec"},
    {"PIDFile GuessMainPID", kFollowDaemon},
    {"RemainAfterExit", "drop it: a job's end stops nothing unless Essential"},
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
    {"mixed process", "write leader; the final KILL still reaches everyone"},
    {"none", "write StopLadder=exec,wait to signal nobody before the KILL"},
};

constexpr ForeignAdvice kSupervisordSections[] = {
    {"program:* fcgi-program:*", "write [Job NAME], or [Main] for the server"},
    {"group:*", "let its jobs stop together with StopWith"},
    {"eventlistener:*", "read Events in [Init], or set Essential=yes on a job"},
    {"unix_http_server inet_http_server supervisorctl rpcinterface:*",
     "drop it; Control in [Init] serves foster ctl"},
    {"supervisord include",
     "drop it: foster stays in the foreground, and reads one file"},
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
     "KillMode=leader signals one process; KILL always reaches all"},
    {"directory", "write WorkingDirectory"},
    {"stdout_* stderr_* redirect_stderr",
     "drop it for foster's own streams, or write Output=PATH"},
};

constexpr ForeignAdvice kMainKeys[] = {
    {"Restart*",
     "the main job's end stops the container; let the platform restart that, "
     "or make this a [Job NAME] and set Pause=yes"},
    {"StopWith", "write StopWith=main in the other job"},
    {"ConditionEnvironment", "make this a [Job NAME] and set Pause=yes"},
};

absl::string_view FindAdvice(absl::Span<const ForeignAdvice> table,
                             absl::string_view word) {
  for (const ForeignAdvice& entry : table) {
    for (absl::string_view pattern : SplitList(entry.words)) {
      if (absl::ConsumeSuffix(&pattern, "*")
              ? absl::StartsWithIgnoreCase(word, pattern)
              : absl::EqualsIgnoreCase(word, pattern)) {
        return entry.advice;
      }
    }
  }
  return "";
}

}  // namespace

absl::string_view AdviceForSystemdSection(absl::string_view title) {
  return FindAdvice(kSystemdSections, title);
}

absl::string_view AdviceForSystemdKey(absl::string_view key) {
  return FindAdvice(kSystemdKeys, key);
}

absl::string_view AdviceForSystemdType(absl::string_view value) {
  return FindAdvice(kSystemdTypes, value);
}

absl::string_view AdviceForSystemdKillMode(absl::string_view value) {
  return FindAdvice(kSystemdKillModes, value);
}

absl::string_view AdviceForSupervisordSection(absl::string_view title) {
  return FindAdvice(kSupervisordSections, title);
}

absl::string_view AdviceForSupervisordKey(absl::string_view key) {
  return FindAdvice(kSupervisordKeys, key);
}

absl::string_view AdviceForMainKey(absl::string_view key) {
  return FindAdvice(kMainKeys, key);
}

}  // namespace foster
