#include "init/control/client/run.h"

#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#include "absl/strings/str_replace.h"
#include "config/exit_codes.h"
#include "config/sources/flags.h"
#include "config/text/status.h"
#include "config/validate.h"
#include "config/values/scalars.h"
#include "config/warnings.h"
#include "init/control/client/reply_text.h"
#include "init/control/client/stream.h"
#include "reaper/output/log.h"

namespace foster {
namespace {

// These are about the client itself.
constexpr SignalSet kNotPassedOn =
    SignalSet().Add(SIGCHLD).Add(SIGTTIN).Add(SIGTTOU).Add(SIGURG);

// Then one FIFO serves both, which keeps the order of their lines.
bool OutputsAreOneFile() {
  struct stat out {};
  struct stat err {};
  return fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &err) == 0 &&
         out.st_dev == err.st_dev && out.st_ino == err.st_ino;
}

// As under nohup. A local command would have inherited that.
bool WasIgnoredAtStart(int signal) {
  struct sigaction action {};
  return sigaction(signal, nullptr, &action) == 0 &&
         action.sa_handler == SIG_IGN;
}

// While it is raw, every key goes to the job's terminal, which gives it its
// meaning.
class Keyboard {
 public:
  Keyboard() = default;
  Keyboard(const Keyboard&) = delete;
  Keyboard& operator=(const Keyboard&) = delete;
  ~Keyboard() { Restore(); }

  void MakeRaw() {
    termios modes{};
    if (saved_ || tcgetpgrp(STDIN_FILENO) != getpgrp() ||
        tcgetattr(STDIN_FILENO, &modes) != 0) {
      return;
    }
    saved_ = modes;
    cfmakeraw(&modes);
    tcsetattr(STDIN_FILENO, TCSANOW, &modes);
  }

  void Restore() {
    if (saved_) tcsetattr(STDIN_FILENO, TCSANOW, &*saved_);
    saved_.reset();
  }

 private:
  std::optional<termios> saved_;
};

class AttachedRun {
 public:
  // `job` must outlive this.
  AttachedRun(const std::string& control, const JobSettings& job)
      : job_(job),
        conversation_(
            control,
            {.on_connected = [this] { return OpenStreams(); },
             .on_signal = [this](int signal) { return PassOn(signal); }}),
        name_("run-" + conversation_.id()),
        relays_input_(job.input.empty()),
        relays_output_(job.output.empty()),
        relays_errors_(relays_output_ && job.error_output.empty() && !job.pty &&
                       !OutputsAreOneFile()) {}

  absl::StatusOr<int> Run(const Words& words, absl::Duration retry) {
    const absl::StatusOr<std::string> line =
        conversation_.Ask(SpawnRequest(words), retry);
    for (Stream* stream : {&input_, &output_, &errors_}) stream->Finish();
    RunLoopUntil([this] { return !output_.active() && !errors_.active(); });
    keyboard_.Restore();
    if (!line.ok()) return line.status();
    ASSIGN_OR_RETURN(const JsonValue reply, ReadReply(*line));
    RETURN_IF_ERROR(RefusalIn(reply));
    if (const std::string& message = reply["message"].text; !message.empty()) {
      LogText(Level::kError,
              absl::StrReplaceAll(message,
                                  {{absl::StrCat("job ", name_, ": "), ""}}));
    }
    for (const Stream* stream : {&input_, &output_, &errors_})
      RETURN_IF_ERROR(stream->status());
    return ParseNumber(reply["status"].text, 0, 255).value_or(kExitFosterError);
  }

  bool was_interrupted() const { return was_interrupted_; }

 private:
  Words SpawnRequest(const Words& words) const {
    Words request = {"spawn", name_, "--attached"};
    const auto add = [&](absl::string_view flag, const Stream& stream) {
      request.push_back(absl::StrCat(flag, "=@", conversation_.reply_name(),
                                     stream.suffix()));
    };
    if (relays_input_) add("--input", input_);
    if (relays_output_) add("--output", output_);
    if (relays_errors_) add("--error-output", errors_);
    if (winsize size{}; job_.pty && !job_.pty_size &&
                        ioctl(STDIN_FILENO, TIOCGWINSZ, &size) == 0 &&
                        size.ws_col > 0 && size.ws_row > 0) {
      request.push_back(
          absl::StrCat("--pty-size=", size.ws_col, "x", size.ws_row));
    }
    request.insert(request.end(), words.begin(), words.end());
    return request;
  }

  absl::Status OpenStreams() {
    if (relays_input_) {
      RETURN_IF_ERROR(input_.Open(conversation_, [this] {
        if (job_.pty) input_.TypeEnd();
      }));
    }
    if (relays_output_) {
      // A job on a terminal would never see the broken pipe.
      RETURN_IF_ERROR(output_.Open(conversation_, [this] {
        if (job_.pty) SignalJob(SIGHUP);
      }));
    }
    if (relays_errors_) RETURN_IF_ERROR(errors_.Open(conversation_, nullptr));
    TakeKeyboard();
    return absl::OkStatus();
  }

  void TakeKeyboard() {
    if (job_.pty && input_.active()) keyboard_.MakeRaw();
  }

  // Where it cannot, the signal acts on the client, whose end closes the job.
  bool PassOn(int signal) {
    if (kNotPassedOn.Has(signal) || WasIgnoredAtStart(signal)) return true;
    if (signal == SIGTSTP) return Suspend();
    if (signal == SIGCONT) TakeKeyboard();
    was_interrupted_ |= signal == SIGINT;
    if (conversation_.IsPending() && SignalJob(signal)) return true;
    if (EndsByDefault(signal)) keyboard_.Restore();
    return false;
  }

  // The job has a session of its own, where the kernel discards TSTP.
  bool Suspend() {
    const bool stopped = conversation_.IsPending() && SignalJob(SIGSTOP);
    keyboard_.Restore();
    RaiseWithDefaultAction(SIGTSTP);
    // It may have discarded the client's too, and then no CONT comes.
    if (stopped) SignalJob(SIGCONT);
    TakeKeyboard();
    return true;
  }

  bool SignalJob(int signal) const {
    return conversation_.Tell({"signal", name_, absl::StrCat(signal)});
  }

  const JobSettings& job_;
  Conversation conversation_;
  const std::string name_;
  const bool relays_input_;
  const bool relays_output_;
  const bool relays_errors_;
  Stream input_{STDIN_FILENO};
  Stream output_{STDOUT_FILENO};
  Stream errors_{STDERR_FILENO};
  Keyboard keyboard_;
  bool was_interrupted_ = false;
};

}  // namespace

absl::StatusOr<int> RunAttached(const std::string& control, const Words& words,
                                absl::Duration retry) {
  Settings settings;
  settings.job.role = JobRole::kSpawned;
  ASSIGN_OR_RETURN(const Words command, ApplyFlags(words, kJobScope, settings));
  if (command.empty()) return Error("write: run [JOB FLAGS] -- COMMAND...");
  RETURN_IF_ERROR(ValidateJob(settings.job));
  for (const std::string& warning : JobWarnings(settings.job))
    LogText(Level::kWarning, warning);
  std::optional<AttachedRun> run(std::in_place, control, settings.job);
  absl::StatusOr<int> status = run->Run(words, retry);
  const bool died_of_interrupt =
      run->was_interrupted() && status.value_or(0) == ExitCodeForSignal(SIGINT);
  run.reset();
  // A shell leaves its loop or script only if the command died of Ctrl-C.
  if (died_of_interrupt) RaiseWithDefaultAction(SIGINT);
  return status;
}

}  // namespace foster
