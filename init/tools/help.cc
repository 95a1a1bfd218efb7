// The text of --help, from the settings table.
#include "absl/strings/str_cat.h"
#include "config/settings_table.h"
#include "init/tools/commands.h"

namespace foster {
namespace {

std::string Options(absl::string_view title, unsigned scopes) {
  constexpr size_t kWidth = 24;  // Keeps each line within 80 columns.
  std::string text = absl::StrCat("\n", title, ":\n");
  for (const Setting& setting : SettingsTable()) {
    std::string name = setting.FlagName();
    if ((setting.scopes & scopes) == 0 || *setting.help == '\0') continue;
    if (setting.letter != 0 && *setting.flag != '\0') {
      name =
          absl::StrCat("-", absl::string_view(&setting.letter, 1), ", ", name);
    }
    if (!setting.IsSwitch()) absl::StrAppend(&name, " ", setting.value_name);
    name.resize(std::max(name.size(), kWidth), ' ');
    absl::StrAppend(&text, "  ", name, "  ", setting.help, "\n");
  }
  return text;
}

constexpr const char* kMainUsage =
    R"(Usage: foster [OPTIONS] [--] COMMAND [ARG...]     run COMMAND as the main job
       foster ctl [OPTIONS] REQUEST...            talk to a running foster
       foster check [OPTIONS] [[--] COMMAND]      validate; show the stop times
       foster explain [OPTIONS] PID               say what a tree waits for
       foster repeat [OPTIONS] [--] COMMAND       run often, to catch a flake
       foster --copy-to PATH | --version [-v]     copy this binary; describe it
A container init: reaps orphans, forwards signals, and ends all in bounded time.
)";

constexpr const char* kMainFooter = R"(
Each long option is a variable too: --timeout-stop is FOSTER_TIMEOUT_STOP.
TIME is 90, 1min 30s, 250ms or infinity. SIG is TERM, SIGTERM, 15 or RTMIN+3.
Exit: the command's status; 123 --strict; 124 --runtime-max; 125 foster's own
error; 126 cannot run; 127 not found. More: foster SUBCOMMAND --help, man foster
)";

constexpr const char* kCtlUsage = R"(Usage: foster ctl [OPTIONS] REQUEST...
       foster ctl [OPTIONS] run [JOB OPTIONS] -- COMMAND...

run starts COMMAND under that foster as if it were local: stdin, stdout, stderr
and signals are passed on, and the exit status is COMMAND's.

Requests (NAME is a job's name, or %ID):
  spawn NAME [JOB OPTIONS] [--wait | --attached] -- COMMAND...
                    start a job
  close NAME [--wait] [--timeout-stop TIME] [--kill-signal SIG]
                    stop it, and all it started
  restart NAME      stop a job of the file if it runs, and start it again
  wait NAME         wait for its end, and exit with its status
  signal NAME SIG   forward a signal to it
  signal NAME WINCH --pty-size COLSxROWS
                    resize its terminal
  list              who runs, who is down and why, and their restarts
  ready [NAME]      exit 0 if ready, else 1
  explain [NAME]    say what its processes are waiting for
  stop              stop everything

Exit: 125 if refused or nobody listens; 137 if close --wait needed KILL.
The FIFO is --control, or else $FOSTER_CONNECT, or else $FOSTER_CONTROL.
OPTIONS may follow the verb too. JOB OPTIONS are those of foster --help, and -c;
--env NAME passes on the value that NAME has here.
)";

constexpr const char* kCheckUsage =
    R"(Usage: foster check [OPTIONS] [[--] COMMAND [ARG...]]

Reads the options, the FOSTER_* variables and the --config file as foster would,
and starts nothing. Lists every error, the settings that can have no effect and
the variables that must be set, and prints how each job would stop.

OPTIONS are those of foster --help. For example:
  foster check --config /etc/foster.conf
  foster check --stop-within 8s -- ./server

Exit: 0 if the settings are valid, even with warnings or unset variables;
125 if not.
)";

constexpr const char* kExplainUsage = R"(Usage: foster explain [OPTIONS] PID

Says what PID and its descendants are waiting for, and touches none of them.
If PID is an init, as in foster explain 1, it explains what that runs.
)";

constexpr const char* kRepeatUsage =
    R"(Usage: foster repeat [OPTIONS] [--] COMMAND [ARG...]

Runs COMMAND many times, and says how often it hangs, fails or leaks, and why.
Each run has $FOSTER_RUN (from 1) and $FOSTER_RUN_DIR (its $TMPDIR too).
It names the failed tests of go test, GoogleTest, pytest, unittest, jest, node,
TAP and cargo test.
Exit: 0 if all runs passed, else 1. For example:
  foster repeat -n 200 --send INT --after-file daemon.pid --timeout 1s -- ./test
  foster repeat -j 4 --timeout 9s --keep kept -- go test ./...
)";

}  // namespace

std::string HelpText(absl::string_view subcommand) {
  if (subcommand == "check") return kCheckUsage;
  if (subcommand == "ctl") {
    return kCtlUsage + Options("Options", kCtlScope) +
           Options("Options of spawn", kSpawnScope);
  }
  if (subcommand == "explain") {
    return kExplainUsage + Options("Options", kExplainScope);
  }
  if (subcommand == "repeat") {
    return kRepeatUsage + Options("Options", kRepeatScope) +
           "\nThe job options of foster --help apply to each run.\n";
  }
  return kMainUsage + Options("Job options", kJobScope) +
         Options("Init options", kInitScope) +
         Options("From tini and dumb-init (-s is taken, and not needed)",
                 kCompatScope) +
         kMainFooter;
}

}  // namespace foster
