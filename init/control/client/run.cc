#include "init/control/client/run.h"

#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "config/exit_codes.h"
#include "config/settings_table.h"
#include "config/sources/flags.h"
#include "config/text/status.h"
#include "config/validate.h"
#include "config/values/scalars.h"
#include "config/warnings.h"
#include "init/control/client/reply_text.h"
#include "init/control/client/stream.h"
#include "init/control/protocol/replies.h"
#include "reaper/os/clock.h"
#include "reaper/os/files.h"
#include "reaper/output/log.h"

namespace foster {
namespace {

// These are about the client itself.
constexpr SignalSet kNotPassedOn =
    SignalSet().Add(SIGCHLD).Add(SIGTTIN).Add(SIGTTOU).Add(SIGURG);

// Empty if the client has no terminal, or that has no size.
std::string TerminalSizeFlag() {
  winsize size{};
  ioctl(STDIN_FILENO, TIOCGWINSZ, &size);
  if (size.ws_col == 0 || size.ws_row == 0) return "";
  return absl::StrCat("--pty-size=", size.ws_col, "x", size.ws_row);
}

// A local command would have inherited such a signal as ignored, as under
// nohup.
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

// Finds out whether the job has begun its command, and is not on its way out.
// The job's FIFOs cannot show that.
class RunningCheck {
 public:
  // `conversation` must outlive this. `suffix` names the FIFO for the replies.
  RunningCheck(Conversation& conversation, std::string job, const char* suffix,
               Callback on_running)
      : conversation_(conversation),
        job_(std::move(job)),
        suffix_(suffix),
        on_running_(std::move(on_running)) {}

  // It first waits a moment, so that foster knows of a job that is just ending,
  // and so that a short job costs no request. It asks until the answer is yes.
  void Begin() {
    next_.Set(Now() + pause_);
    pause_ += pause_ / 2;
  }

 private:
  void Ask() {
    if (!conversation_.IsPending()) return Begin();
    replies_ = conversation_.MakeFifo(suffix_, O_RDONLY, S_IWGRP | S_IWOTH)
                   .value_or(Fd());
    if (replies_ && conversation_.Tell({"ready", job_}, suffix_))
      readable_.Start(replies_.get(), Watch::kReadable);
  }

  void Read() {
    // The reply is short enough to come in one piece.
    std::string reply;
    ReadAll(replies_.get(), SIZE_MAX, reply);
    readable_.Stop();
    if (absl::StrContains(reply, R"("ready":true)")) on_running_();
    if (absl::StrContains(reply, R"("ready":false)")) Begin();
  }

  Conversation& conversation_;
  const std::string job_;
  const char* const suffix_;
  Callback on_running_;
  absl::Duration pause_ = absl::Milliseconds(100);
  Timer next_{[this] { Ask(); }};
  Fd replies_;
  Watch readable_{[this] { Read(); }};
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
        input_check_(conversation_, name_, kBeganSuffix,
                     [this] { input_.LeaveInputToJob(); }),
        errors_check_(conversation_, name_, kLivesSuffix,
                      [] { PointAtNull(STDERR_FILENO); }),
        outputs_are_one_(
            IsSameFile(FactsOf(STDOUT_FILENO), FactsOf(STDERR_FILENO))),
        relays_input_(job.input.empty()),
        relays_output_(job.output.empty()),
        relays_errors_(relays_output_ && job.error_output.empty() && !job.pty &&
                       !outputs_are_one_) {}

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
    if (FollowsSize() && !sent_size_.empty()) request.push_back(sent_size_);
    request.insert(request.end(), words.begin(), words.end());
    return request;
  }

  absl::Status OpenStreams() {
    if (relays_input_) {
      RETURN_IF_ERROR(input_.Open(conversation_, [this](bool /*ended*/) {
        if (job_.pty) input_.TypeEnd();
      }));
      if (!job_.pty && IsPipeOrSocket(STDIN_FILENO)) input_check_.Begin();
    }
    if (relays_output_) {
      RETURN_IF_ERROR(output_.Open(conversation_, [this](bool source_ended) {
        // A job on a terminal would never see the broken pipe.
        if (job_.pty && !source_ended) SignalJob(SIGHUP);
        if (outputs_are_one_ && source_ended) CloseErrors();
      }));
    }
    if (relays_errors_) {
      RETURN_IF_ERROR(errors_.Open(conversation_, [this](bool source_ended) {
        if (source_ended) CloseErrors();
      }));
    }
    TakeKeyboard();
    Resize();  // WINCH has been heard only since a moment ago.
    return absl::OkStatus();
  }

  // A job that ends closes its stderr too, and then foster may have a message
  // about it. So the client's is closed only if the job runs on.
  void CloseErrors() {
    if (IsPipeOrSocket(STDERR_FILENO)) errors_check_.Begin();
  }

  void TakeKeyboard() {
    if (job_.pty && input_.active()) keyboard_.MakeRaw();
  }

  // Where it cannot, the signal acts on the client, whose end closes the job.
  bool PassOn(int signal) {
    if (kNotPassedOn.Has(signal) || WasIgnoredAtStart(signal)) return true;
    if (signal == SIGTSTP) return Suspend();
    if (signal == SIGCONT) TakeKeyboard();
    if (signal == SIGWINCH && FollowsSize()) {
      Resize();
      return true;
    }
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
    // A client that is not in the foreground gets no WINCH.
    Resize();
    return true;
  }

  bool FollowsSize() const {
    return job_.pty && !job_.pty_size && isatty(STDIN_FILENO) != 0;
  }

  // It tries until foster has taken the job, and has room for the request.
  void Resize() {
    const std::string size = TerminalSizeFlag();
    if (!FollowsSize() || size.empty() || size == sent_size_) return;
    if (!conversation_.IsPending() ||
        !conversation_.Tell({"signal", name_, "WINCH", size}))
      return resize_again_.Set(Now() + absl::Milliseconds(10));
    sent_size_ = size;
  }

  bool SignalJob(int signal) const {
    return conversation_.Tell({"signal", name_, absl::StrCat(signal)});
  }

  const JobSettings& job_;
  Conversation conversation_;
  const std::string name_;
  RunningCheck input_check_;
  RunningCheck errors_check_;
  const bool outputs_are_one_;  // One FIFO then keeps the order of their lines.
  const bool relays_input_;
  const bool relays_output_;
  const bool relays_errors_;
  Stream input_{STDIN_FILENO};
  Stream output_{STDOUT_FILENO};
  Stream errors_{STDERR_FILENO};
  Keyboard keyboard_;
  std::string sent_size_ = TerminalSizeFlag();
  Timer resize_again_{[this] { Resize(); }};
  bool was_interrupted_ = false;
};

absl::StatusOr<JobSettings> ReadJob(const Words& words) {
  ASSIGN_OR_RETURN(Flags flags, ParseFlags(words, kJobScope | kSpawnScope));
  for (const Assignment& flag : flags.assignments) {
    if (flag.origin == "--wait" || flag.origin == "--attached")
      return Error("unknown option '", flag.origin, "'; run always does that");
  }
  if (flags.rest.empty()) return Error("write: run [JOB FLAGS] -- COMMAND...");
  Settings settings;
  settings.job.role = JobRole::kSpawned;
  settings.job.command.words = std::move(flags.rest);
  RETURN_IF_ERROR(Apply(flags.assignments, settings));
  RETURN_IF_ERROR(ValidateJob(settings.job));
  return std::move(settings.job);
}

}  // namespace

absl::StatusOr<int> RunAttached(const std::string& control, Words words,
                                const Environment& environment,
                                absl::Duration retry) {
  ASSIGN_OR_RETURN(const JobSettings job, ReadJob(words));
  for (const std::string& warning : JobWarnings(job))
    LogText(Level::kWarning, warning);
  // The log has its own copy of stderr, which would keep a pipe open.
  CloseLog();
  SetLogVerbosity(0);
  // It comes first, so that --env can override it.
  if (const auto term = FindVariable(environment, "TERM"); term && job.pty)
    words.insert(words.begin(), absl::StrCat("--env=TERM=", *term));
  std::optional<AttachedRun> run(std::in_place, control, job);
  absl::StatusOr<int> status = run->Run(words, retry);
  const bool died_of_interrupt =
      run->was_interrupted() && status.value_or(0) == ExitCodeForSignal(SIGINT);
  run.reset();
  // A shell leaves its loop or script only if the command died of Ctrl-C.
  if (died_of_interrupt) RaiseWithDefaultAction(SIGINT);
  return status;
}

}  // namespace foster
