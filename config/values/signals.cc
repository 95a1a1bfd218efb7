#include "config/values/signals.h"

#include <csignal>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "config/text/status.h"
#include "config/text/suggest.h"

namespace foster {
namespace {

// glibc's and Docker's value. musl's SIGRTMIN is 35, and a name must not
// change its meaning with the C library that foster was built with.
constexpr int kRtMin = 34;

struct NamedSignal {
  char name[7];
  char number;
};

// The first name of a number is the one that foster prints.
constexpr NamedSignal kSignals[] = {
    {"HUP", SIGHUP},   {"INT", SIGINT},       {"QUIT", SIGQUIT},
    {"ILL", SIGILL},   {"TRAP", SIGTRAP},     {"ABRT", SIGABRT},
    {"BUS", SIGBUS},   {"FPE", SIGFPE},       {"KILL", SIGKILL},
    {"USR1", SIGUSR1}, {"SEGV", SIGSEGV},     {"USR2", SIGUSR2},
    {"PIPE", SIGPIPE}, {"ALRM", SIGALRM},     {"TERM", SIGTERM},
    {"CHLD", SIGCHLD}, {"STKFLT", SIGSTKFLT}, {"CONT", SIGCONT},
    {"STOP", SIGSTOP}, {"TSTP", SIGTSTP},     {"TTIN", SIGTTIN},
    {"TTOU", SIGTTOU}, {"URG", SIGURG},       {"XCPU", SIGXCPU},
    {"XFSZ", SIGXFSZ}, {"VTALRM", SIGVTALRM}, {"PROF", SIGPROF},
    {"IO", SIGIO},     {"WINCH", SIGWINCH},   {"PWR", SIGPWR},
    {"SYS", SIGSYS},   {"IOT", SIGABRT},      {"POLL", SIGIO},
    {"CLD", SIGCHLD},  {"RTMIN", kRtMin},     {"RTMAX", kLastSignal},
};

// The value of `text` if it is all digits and at most `most`; else -1.
int SmallNumber(absl::string_view text, int most) {
  int number = 0;
  const bool digits =
      text.find_first_not_of("0123456789") == absl::string_view::npos;
  return digits && absl::SimpleAtoi(text, &number) && number <= most ? number
                                                                     : -1;
}

}  // namespace

bool EndsByDefault(int signal) {
  constexpr SignalSet kHarmless = SignalSet()
                                      .Add(SIGCHLD)
                                      .Add(SIGCONT)
                                      .Add(SIGSTOP)
                                      .Add(SIGTSTP)
                                      .Add(SIGTTIN)
                                      .Add(SIGTTOU)
                                      .Add(SIGURG)
                                      .Add(SIGWINCH);
  return !kHarmless.Has(signal);
}

absl::StatusOr<int> ParseSignal(absl::string_view text) {
  if (const int number = SmallNumber(text, kLastSignal); number > 0) {
    return number;
  }
  const std::string upper = absl::AsciiStrToUpper(text);
  absl::string_view name = absl::StripPrefix(upper, "SIG");
  std::vector<std::string> known;
  for (const NamedSignal& signal : kSignals) {
    if (name == signal.name) return signal.number;
    known.emplace_back(signal.name);
  }
  const bool up = absl::ConsumePrefix(&name, "RTMIN+");
  if (up || absl::ConsumePrefix(&name, "RTMAX-")) {
    const int offset = SmallNumber(name, kLastSignal - kRtMin);
    if (offset >= 0) return up ? kRtMin + offset : kLastSignal - offset;
  }
  return Error("not a signal (such as TERM, 15 or RTMIN+3)",
               DidYouMean(name, known));
}

std::string SignalName(int signal) {
  for (const NamedSignal& named : kSignals) {
    if (named.number == signal) return named.name;
  }
  return signal > kRtMin ? absl::StrCat("RTMIN+", signal - kRtMin)
                         : absl::StrCat(signal);
}

}  // namespace foster
