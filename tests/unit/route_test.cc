// The rule for who gets a signal, as a table.
#include "reaper/signal/route.h"

#include <gmock/gmock.h>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

namespace foster {
namespace {

// Reads trees such as `sh+TERM ( cache^ server+TERM |tee )`. After the name,
// `+SIG` is a handler and `-SIG` an ignored signal. `~` sleeps in a wait call,
// `^` has left the group, `?` cannot be read, and `*` has had the signal, as
// has `!`, which is trusted. A leading `|` reads a pipe. `sh` is a shell.
class DrawnTree {
 public:
  DrawnTree(absl::string_view text, int signal)
      : words_(absl::StrSplit(text, ' ')), had_(signal, 0), tree_(Parse()) {}

  const Tree& tree() const { return tree_; }
  const Recipients& had() const { return had_; }

 private:
  // NOLINTNEXTLINE(misc-no-recursion): the rows are short.
  Tree Parse() {
    const auto pid = static_cast<pid_t>(next_ + 2);
    absl::string_view word = words_[next_++];
    Tree tree = {.reads_pipe = absl::ConsumePrefix(&word, "|")};
    const auto marked = [word](char mark) {
      return absl::StrContains(word, mark);
    };
    const std::string name(word.substr(0, word.find_first_of("+-~^?*!")));
    tree.process = {.pid = pid, .pgid = marked('^') ? pid : 2, .comm = name};
    tree.is_shell = absl::StartsWith(name, "sh") && !marked('?');
    tree.waits_for_child = marked('~');
    if (!marked('?')) tree.disposition = DispositionOf(word, tree.is_shell);
    if (marked('*') || marked('!'))
      had_.Add({.process = tree.process, .trusted = marked('!')});
    if (next_ == words_.size() || words_[next_] != "(") return tree;
    for (++next_; words_[next_] != ")";) tree.children.push_back(Parse());
    ++next_;
    return tree;
  }

  static Disposition DispositionOf(absl::string_view word, bool is_shell) {
    Disposition disposition;
    for (const int signal : {SIGTERM, SIGINT, SIGQUIT, SIGHUP, SIGWINCH}) {
      if (absl::StrContains(word, "-" + SignalName(signal))) {
        disposition.ignored.Add(signal);
      } else if (absl::StrContains(word, "+" + SignalName(signal)) ||
                 (is_shell && signal == SIGINT)) {
        disposition.caught.Add(signal);
      }
    }
    return disposition;
  }

  Words words_;
  size_t next_ = 0;
  Recipients had_;
  Tree tree_;
};

std::string Describe(const Route& route, int signal) {
  using How = Route::Send::How;
  Words parts;
  for (const Route::Send& send : route.sends) {
    parts.push_back(absl::StrCat(
        send.how == How::kWithGroup   ? "group of "
        : send.how == How::kWithPause ? "pause "
                                      : "",
        send.to->process.comm,
        send.signal == signal ? "" : " " + SignalName(send.signal)));
  }
  for (const auto& [process, after] : route.passed_over) {
    parts.push_back(absl::StrCat("late ", process.comm,
                                 after ? " after " + after->comm : ""));
  }
  return absl::StrJoin(parts, ", ");
}

struct RouteRow {
  Phase phase;
  int signal;
  const char* tree;
  const char* sends;
  KillMode mode = KillMode::kAuto;
};

// clang-format off
const RouteRow kRouteRows[] = {
    // A process that is no wrapper is trusted with its children.
    {Phase::kFirst, SIGTERM, "master+TERM ( worker+TERM )", "master"},
    {Phase::kFirst, SIGTERM, "master+TERM~ ( worker+TERM )", "master"},
    {Phase::kFirst, SIGTERM, "launcher ( server+TERM )", "launcher"},
    {Phase::kForward, SIGHUP, "master+HUP ( worker+HUP )", "master"},
    // A wrapper with no trap gets a stop signal, and so does its command.
    {Phase::kFirst, SIGTERM, "sh ( cache+TERM server+TERM ( worker ) )", "sh, server"},
    {Phase::kFirst, SIGTERM, "launcher~ ( sh ( server+TERM ) )", "launcher, sh, server"},
    {Phase::kFirst, SIGTERM, "sh ( server+TERM |tee )", "sh, server"},
    {Phase::kFirst, SIGTERM, "sh ( tail |server+TERM )", "sh, server"},
    {Phase::kFirst, SIGTERM, "sh ( dump |gzip )", "sh, dump"},
    {Phase::kFirst, SIGTERM, "sh ( sh2? ( server+TERM ) )", "sh, sh2"},
    {Phase::kFirst, SIGTERM, "sh-TERM ( a+TERM b+TERM )", "sh, b, late a after b"},
    {Phase::kForward, SIGTERM, "sh ( server+TERM )", "sh, server"},
    // Another signal passes it by if something below handles that.
    {Phase::kForward, SIGHUP, "sh ( old+HUP new+HUP tail )", "new"},
    {Phase::kForward, SIGQUIT, "sh ( a+QUIT sh2 ( b+QUIT ) tail )", "b, a"},
    {Phase::kForward, SIGHUP, "sh ( cache server )", "sh, server"},
    {Phase::kForward, SIGWINCH, "sh ( server )", "sh"},
    {Phase::kForward, SIGHUP, "redis-HUP ( saver )", "redis"},
    // A shell with a trap.
    {Phase::kFirst, SIGTERM, "sh+TERM ( server+TERM )", "pause sh"},
    {Phase::kFirst, SIGINT, "sh ( server+INT )", "pause sh"},
    {Phase::kFirst, SIGTERM, "sh+TERM", "sh"},
    {Phase::kForward, SIGHUP, "sh ( sh2+HUP ( server ) )", "pause sh2"},
    // A stop signal that does not fit.
    {Phase::kFirst, SIGWINCH, "server+TERM", "server TERM"},
    {Phase::kFirst, SIGQUIT, "sh-QUIT ( server+TERM )", "sh TERM, server TERM"},
    {Phase::kFirst, SIGQUIT, "sh-QUIT ( nginx+QUIT tail-QUIT )", "sh, tail TERM, nginx"},
    {Phase::kFirst, SIGQUIT, "sh-QUIT ( nginx+QUIT )", "sh, nginx", KillMode::kLeader},
    {Phase::kFirst, SIGINT, "server-INT", "server"},
    // The other modes, and the signals that are always for the group.
    {Phase::kFirst, SIGTERM, "sh ( server+TERM )", "sh", KillMode::kLeader},
    {Phase::kFirst, SIGTERM, "sh+TERM ( server+TERM )", "group of sh", KillMode::kGroup},
    {Phase::kForward, SIGQUIT, "sh ( fpm+QUIT^ nginx+QUIT )", "group of sh, fpm", KillMode::kGroup},
    {Phase::kFirst, SIGTERM, "unknown?", "group of unknown"},
    {Phase::kForward, SIGTSTP, "sh ( server )", "group of sh"},
    {Phase::kForward, SIGCONT, "sh ( server )", "sh", KillMode::kLeader},
    // What is left.
    {Phase::kLeftButReaders, SIGQUIT, "nginx+QUIT", "nginx"},
    {Phase::kLeftButReaders, SIGINT, "sleep-INT", "sleep TERM"},
    {Phase::kLeftButReaders, SIGTERM, "|tee", ""},
    {Phase::kLeftButWork, SIGTERM, "task", ""},
    {Phase::kLeftButWork, SIGTERM, "sleep", "sleep"},
    {Phase::kLeftButWork, SIGTERM, "server+TERM", "server"},
    {Phase::kLeft, SIGTERM, "|tee", "tee"},
    {Phase::kLeft, SIGTERM, "server+TERM*", ""},
    // The late pass never kills work.
    {Phase::kLateForTrap, SIGTERM, "job", ""},
    {Phase::kLateForTrap, SIGTERM, "sleep", "sleep"},
    {Phase::kLateForTrap, SIGTERM, "sh ( server+TERM )", "sh, server"},
    {Phase::kLateForLauncher, SIGTERM, "server+TERM", "server"},
    {Phase::kLateForLauncher, SIGTERM, "sleep", ""},
    {Phase::kLateForLauncher, SIGTERM, "|logger+TERM", ""},
    // The last call spares only the children of those who are trusted.
    {Phase::kLastCall, SIGTERM, "sh-TERM* ( cache server+TERM! ( worker ) )", "cache"},
    {Phase::kLastCall, SIGTERM, "sh+TERM! ( server )", ""},
    {Phase::kLastCall, SIGTERM, "sh+TERM* ( job )", "job"},
    {Phase::kLastCall, SIGTERM, "daemon+TERM ( worker )", "daemon"},
};
// clang-format on

TEST(Routes, FollowTheRule) {
  for (const RouteRow& row : kRouteRows) {
    const DrawnTree drawn(row.tree, row.signal);
    const SignalOrder order = {row.signal, row.phase, row.mode,
                               row.phase != Phase::kForward};
    EXPECT_EQ(Describe(PlanRoute(drawn.tree(), order, drawn.had()), row.signal),
              row.sends)
        << SignalName(row.signal) << " to " << row.tree;
  }
}

TEST(Routes, LadderThatIsSpelledOutAddsNoTerm) {
  const DrawnTree drawn("sh-QUIT ( server-QUIT )", SIGQUIT);
  EXPECT_EQ(Describe(PlanRoute(drawn.tree(), {SIGQUIT}, drawn.had()), SIGQUIT),
            "sh, server");
}

TEST(Routes, GoOnBelowATrapThatHasNotActed) {
  struct Row {
    Trap trap;
    RouteRow route;
  };
  // clang-format off
  const Row rows[] = {
      {Trap::kActed, {Phase::kFirst, SIGTERM, "sh+TERM ( server+TERM )", ""}},
      {Trap::kUnknown, {Phase::kFirst, SIGTERM, "sh+TERM ( server+TERM )", ""}},
      {Trap::kPutOff, {Phase::kFirst, SIGTERM, "sh+TERM ( server+TERM |tee )", "server"}},
      {Trap::kPutOff, {Phase::kFirst, SIGTERM, "sh+TERM ( a+TERM b+TERM )", "b, late a after b"}},
      {Trap::kPutOff, {Phase::kFirst, SIGTERM, "sh+TERM ( job )", "late job"}},
      {Trap::kWrote, {Phase::kFirst, SIGTERM, "sh+TERM ( server+TERM )", "late server"}},
      {Trap::kPutOff, {Phase::kFirst, SIGINT, "sh ( job )", "job"}},
      {Trap::kPutOff, {Phase::kFirst, SIGINT, "sh ( job-INT )", "job TERM"}},
      {Trap::kPutOff, {Phase::kForward, SIGHUP, "sh+HUP ( server+HUP )", "server"}},
      {Trap::kPutOff, {Phase::kForward, SIGHUP, "sh+HUP ( job )", ""}},
      {Trap::kPutOff, {Phase::kLastCall, SIGTERM, "sh+TERM ( a b )", "a, b"}},
  };
  // clang-format on
  for (const auto& [trap, row] : rows) {
    const DrawnTree drawn(row.tree, row.signal);
    const SignalOrder order = {row.signal, row.phase, row.mode,
                               row.phase != Phase::kForward};
    EXPECT_EQ(Describe(PlanAfterPause(drawn.tree(), trap, order, drawn.had()),
                       row.signal),
              row.sends)
        << SignalName(row.signal) << " to " << row.tree;
  }
}

}  // namespace
}  // namespace foster
