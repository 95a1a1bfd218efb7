#include "reaper/signal/signaller.h"

#include <csignal>

#include "absl/algorithm/container.h"
#include "config/stop_plan.h"

namespace foster {
namespace {

constexpr absl::Duration kPausePoll = absl::Microseconds(50);
// Only a child's end sends a signal, so that of others is looked for.
constexpr absl::Duration kWatchPeriod = absl::Milliseconds(100);
constexpr size_t kMostWaitingSignals = 64;

bool Everybody(const Recipients::Entry& /*entry*/) { return true; }
bool Heeded(const Recipients::Entry& entry) {
  return entry.heeded.value_or(true);
}

}  // namespace

void Signaller::Forget(pid_t pid) {
  if (pid == leader_) leader_ = owed_to_leader_ = 0;
  for (std::optional<Delivery>* one : {&forwarded_, &fatal_, &step_}) {
    if (*one) (*one)->had.Forget(pid);
  }
  sender_.Forget(pid);
  due_.erase(pid);
  daemons_.erase(pid);
  called_.erase(pid);
}

void Signaller::Forward(int signal, absl::Time now) {
  if (to_forward_.size() >= kMostWaitingSignals) EndPause();
  if (sender_.pausing()) return to_forward_.push_back(signal);
  ForwardNow(signal, now);
}

void Signaller::ForwardNow(int signal, absl::Time now) {
  SignalOrder order = {signal, Phase::kForward, job_.kill_mode};
  Delivery& delivery = forwarded_.emplace(NewDelivery(order));
  if (in_step_ && step_) delivery.signal_of_step = step_->order.signal;
  watch_until_ = absl::InfinitePast();
  if (leader_ == 0) return ForwardToAdopted(delivery);
  // `repeat` takes the time to look, so as to say who started after its signal.
  if (job_.role == JobRole::kRepeated && order.mode == KillMode::kGroup) {
    for (const pid_t pid :
         table_.MembersOf(leader_).value_or(std::vector<pid_t>()))
      delivery.had.NoteMember(table_.Read(pid).value_or(Process{.pid = pid}));
  }
  const Tree tree = Look(leader_, order);
  const Route route = sender_.Plan(tree, order, delivery.had);
  sender_.Send(route, tree, Sender::Top::kChild, order, delivery);
  if (!in_step_ && !tree.children.empty())
    watch_until_ = now + StopTimeout(job_);
}

void Signaller::ForwardToAdopted(Delivery& delivery) {
  const int signal = delivery.order.signal;
  if (IsForWholeGroup(signal)) return SendToAll(signal);
  if (sender_.ReachesOnlyEverybody()) return void(sender_.Kill(-1, signal));
  // While a server drains, a further signal is for it, and not for its cache.
  std::vector<pid_t> children = Children();
  std::optional<Delivery>& first = fatal_ ? fatal_ : step_;
  if (in_step_ && first && AnyLives(first->had, Everybody)) {
    std::erase_if(children, [&](pid_t pid) {
      return !first->had.Reached({.pid = pid, .pgid = table_.GroupOf(pid)});
    });
  }
  for (size_t at = 0; at < children.size(); ++at) {
    SignalOrder order = {signal, Phase::kForward};
    const Tree tree = at < kSmallJob ? Look(children[at], order)
                                     : Tree{.process = {.pid = children[at]}};
    // Only the leader's group is known to hold no stranger.
    if (!tree.disposition || !table_.CanKillDescendants())
      order.mode = KillMode::kLeader;
    sender_.Send(PlanRoute(tree, order, delivery.had), tree,
                 Sender::Top::kChild, order, delivery);
  }
}

void Signaller::NoteFatal(int signal, bool from_keyboard) {
  EndPause();
  // HUP asks for a reload, so nobody who got it is draining.
  if (signal == SIGHUP) return;
  const bool is_last = forwarded_ && forwarded_->order.signal == signal;
  const bool went_to_group =
      from_keyboard || (is_last ? forwarded_->had.whole_group() != 0
                                : job_.kill_mode == KillMode::kGroup);
  Delivery& fatal =
      fatal_.emplace(NewDelivery({.signal = signal, .may_use_term = true}));
  if (is_last && !from_keyboard) fatal.had = forwarded_->had;
  if (went_to_group) sender_.NoteGroup(leaders_group_, fatal);
}

void Signaller::BeginStep(int signal, bool may_use_term, absl::Time now) {
  SignalOrder order = {signal, Phase::kFirst, job_.kill_mode,
                       may_use_term && signal != SIGTERM};
  Delivery& step = step_.emplace(NewDelivery(order));
  in_step_ = true;
  if (fatal_ && fatal_->order.signal == signal) step.had = fatal_->had;
  // Whoever raises LingerSec has work that outlives the leader, as cron has.
  spares_work_ = leader_ != 0 && FiniteLinger(job_) > kDefaultLinger;
  if (leader_ == 0) return Proceed(now);
  const auto note_daemons = [this] {
    for (const pid_t pid : Children()) daemons_.insert(pid);
  };
  const Tree tree = Look(leader_, order);
  if (tree.disposition) note_daemons();
  Route route = sender_.Plan(tree, order, step.had);
  // When the leader of a PTY ends, the kernel sends its command HUP. So it is
  // held until what it has started is gone.
  if (job_.pty && route.sends.size() > 1 &&
      route.sends[0].how == Route::Send::How::kAlone &&
      !tree.Disregards(route.sends[0].signal) &&
      sender_.Kill(leader_, SIGSTOP)) {
    owed_to_leader_ = route.sends[0].signal;
    route.sends.erase(route.sends.begin());
  }
  sender_.Send(route, tree, Sender::Top::kChild, order, step);
  if (tree.disposition) return;
  // Nothing was read before the signal, so that it would go out at once.
  note_daemons();
  if (order.mode == KillMode::kGroup && step.had.whole_group() == 0) return;
  if (std::optional<Process> leader = table_.Read(leader_))
    step.had.Add({.process = *std::move(leader), .is_child = true});
}

void Signaller::HangUp(pid_t told, bool as_step) {
  EndPause();
  const SignalOrder order = {SIGHUP, Phase::kFirst};
  Delivery& delivery =
      (as_step ? step_ : forwarded_).emplace(NewDelivery(order));
  in_step_ = as_step;
  if (leader_ == 0) return;
  const bool alone = job_.kill_mode == KillMode::kLeader ||
                     table_.MembersOf(leader_) == std::vector{leader_};
  const Tree tree = {
      .process = {.pid = leader_, .start_ticks = table_.Ticks()}};
  if (alone && told == leader_) return delivery.had.Add({tree.process});
  using How = Route::Send::How;
  sender_.Send({{{&tree, SIGHUP, alone ? How::kAlone : How::kWithGroup}}}, tree,
               Sender::Top::kChild, order, delivery);
}

void Signaller::EndStep() {
  EndPause();
  ReleaseLeader();
  if (in_step_) fatal_.reset();
  in_step_ = made_late_pass_ = false;
  stage_ = Stage::kEarly;
  watch_until_ = absl::InfinitePast();
  readers_due_ = absl::InfiniteFuture();
  due_.clear();
  daemons_.clear();
  called_.clear();
}

void Signaller::EndPause() {
  sender_.EndPause();
  for (const int signal : std::exchange(to_forward_, {})) {
    ForwardNow(signal, Now());
    sender_.EndPause();
  }
}

void Signaller::SendToAll(int signal) {
  if (leader_ != 0) sender_.Kill(-leader_, signal);
  if (sender_.ReachesOnlyEverybody()) sender_.Kill(-1, signal);
  std::set<pid_t> groups;
  for (const pid_t pid : Children()) {
    if (pid_t group = 0; OwnsGroupOf(pid, group) && groups.insert(group).second)
      sender_.Kill(-group, signal);
    sender_.Kill(pid, signal);
  }
}

// Whether the group of `child` holds only the job's processes.
bool Signaller::OwnsGroupOf(pid_t child, pid_t& group) {
  // The session is read first. The other way round, a setsid in between would
  // make the group that the child has just left look like ours.
  const pid_t session = table_.SessionOf(child);
  group = table_.GroupOf(child);
  if (group <= 1 || group == child) return group > 1;
  if (session <= 0 || session == table_.SessionOf(0)) return false;
  // A `docker exec` has its parent outside the namespace.
  const std::optional<Process> founder =
      table_.IsInitOfNamespace() ? table_.Read(session) : std::nullopt;
  return !founder || founder->ppid != 0;
}

void Signaller::ContinueLeaderGroup() {
  if (leader_ != 0) table_.Kill(-leader_, SIGCONT);
}

void Signaller::Proceed(absl::Time now) {
  sender_.PollPause(now);
  while (!sender_.pausing() && !to_forward_.empty()) {
    const int signal = to_forward_.front();
    to_forward_.erase(to_forward_.begin());
    ForwardNow(signal, now);
  }
  if (sender_.pausing()) return;
  if (forwarded_ && now < watch_until_ &&
      absl::c_none_of(forwarded_->servers, [this](const Process& server) {
        return table_.ReadAgain(server).has_value();
      })) {
    watch_until_ = absl::InfinitePast();
    recipients_ended_ = !forwarded_->servers.empty();
  }
  if (!in_step_ || !step_) return;
  if (due_.empty()) FindWhoIsDue(*step_, now);
  // In slices, so that signals and deadlines are served in between.
  const TimeLimit limit = TimeLimit::Short();
  while (!due_.empty() && limit.Allows()) {
    const auto [pid, phase] = *due_.begin();
    due_.erase(due_.begin());
    SendFrom(ReadTree(table_, pid, step_->order.signal), Sender::Top::kChild,
             phase);
  }
}

absl::Time Signaller::NextTurn(absl::Time now) const {
  if (sender_.pausing()) return now + kPausePoll;
  if (!due_.empty()) return now;
  if (now < watch_until_) return now + kWatchPeriod;
  return readers_due_ > now ? readers_due_ : absl::InfiniteFuture();
}

// With no child to go on to, the route is that of `-c`, which needs no reading.
Tree Signaller::Look(pid_t pid, SignalOrder& order) {
  if (order.mode == KillMode::kAuto && !IsForWholeGroup(order.signal) &&
      table_.IsChildless(pid))
    order.mode = KillMode::kLeader;
  if (NeedsTree(order)) return ReadTree(table_, pid, order.signal);
  return {.process = {.pid = pid}};
}

void Signaller::SendFrom(const Tree& tree, Sender::Top top, Phase phase) {
  if (!step_) return;
  SignalOrder order = step_->order;
  order.phase = phase;
  const Route route = sender_.Plan(tree, order, step_->had);
  if (!route.sends.empty()) readers_due_ = absl::InfiniteFuture();
  sender_.Send(route, tree, top, order, *step_);
}

void Signaller::FindWhoIsDue(Delivery& step, absl::Time now) {
  if (stage_ == Stage::kLastCall) return MakeLastCall(step);
  if (stage_ == Stage::kLate && !std::exchange(made_late_pass_, true))
    MakeLatePass(step);
  if ((leader_ == 0 || owed_to_leader_ != 0) &&
      !AnyLives(step.had, Everybody) &&
      !(fatal_ && AnyLives(fatal_->had, Heeded))) {
    SendToWhatIsLeft(step, now);
  }
}

void Signaller::MakeLatePass(Delivery& step) {
  const int signal = step.order.signal;
  const TimeLimit limit = TimeLimit::Short();
  for (const auto& [process, after] : std::exchange(step.passed_over, {})) {
    if (!limit.Allows() || (after && table_.ReadAgain(*after))) continue;
    const Tree tree = ReadTree(table_, process.pid, signal);
    if (tree.disposition && tree.process.start_ticks == process.start_ticks)
      SendFrom(tree, Sender::Top::kDescendant, Phase::kLateForTrap);
  }
  if (leader_ == 0) return;
  // A launcher has signalled only the shell between it and the server.
  for (const pid_t pid : Children()) {
    if (!daemons_.contains(pid)) due_[pid] = Phase::kLateForLauncher;
  }
  // Launchers leave INT to the terminal, which sends it to the whole group.
  if (signal != SIGINT) return;
  for (const pid_t pid :
       table_.MembersOf(leader_).value_or(std::vector<pid_t>())) {
    if (!limit.Allows()) break;
    const Tree tree = ReadTree(table_, pid, signal);
    if (tree.disposition && tree.process.pgid == leader_)
      SendFrom(tree, Sender::Top::kDescendant, Phase::kLateForLauncher);
  }
}

void Signaller::MakeLastCall(Delivery& step) {
  ReleaseLeader();
  if (leader_ == 0 && sender_.ReachesOnlyEverybody())
    return SendToWhatIsLeft(step, Now());
  for (const pid_t pid : Children()) {
    if (called_.insert(pid).second) due_[pid] = Phase::kLastCall;
  }
}

void Signaller::SendToWhatIsLeft(Delivery& step, absl::Time now) {
  if (sender_.ReachesOnlyEverybody()) {
    if (step.had.whole_group() == -1) return;
    step.had.SetWholeGroup(-1);
    if (sender_.Kill(-1, step.order.signal)) sender_.Kill(-1, SIGCONT);
    return;
  }
  // A reader of a pipe ends by itself once it has read all, as `tee` must.
  readers_due_ = std::min(readers_due_, now + FiniteLinger(job_));
  const Phase phase = now >= readers_due_ ? Phase::kLeft
                      : spares_work_      ? Phase::kLeftButWork
                                          : Phase::kLeftButReaders;
  if (leader_ == 0) {
    for (const pid_t pid : Children()) due_[pid] = phase;
    return;
  }
  const Tree held = ReadTree(table_, leader_, step.order.signal);
  if (held.children.empty()) return ReleaseLeader();
  for (const Tree& child : held.children)
    SendFrom(child, Sender::Top::kDescendant, phase);
}

void Signaller::ReleaseLeader() {
  if (owed_to_leader_ == 0 || !step_) return;
  sender_.Kill(leader_, std::exchange(owed_to_leader_, 0));
  sender_.Kill(leader_, SIGCONT);
  step_->had.Add({.process = {.pid = leader_, .start_ticks = table_.Ticks()}});
}

bool Signaller::AnyLives(Recipients& recipients, Filter counts) {
  for (auto& [pid, entry] : recipients.entries()) {
    if (entry.gone || !counts(entry)) continue;
    if (entry.is_child || table_.ReadAgain(entry.process)) return true;
    entry.gone = true;
  }
  const pid_t group = recipients.whole_group();
  return group > 0 && counts({}) && table_.Kill(-group, 0) != ESRCH;
}

bool Signaller::SomeoneDrains() {
  if (!in_step_ || !step_) return false;
  Recipients& had = fatal_ ? fatal_->had : step_->had;
  const auto has_taken_it = [&](const Recipients::Entry& entry) {
    const auto now = table_.ReadDisposition(entry.process.pid);
    if (now && now->queued.Has(had.signal())) return false;
    return entry.heeded.value_or(!now || !now->Disregards(had.signal()));
  };
  return had.whole_group() == -1 || AnyLives(had, has_taken_it);
}

bool Signaller::PrefersTermToHup() {
  if (leader_ == 0) return false;
  const Tree tree = ReadTree(table_, leader_, SIGTERM);
  return tree.Heeds(SIGTERM) && !tree.Handles(SIGHUP) &&
         !tree.Disregards(SIGHUP);
}

std::vector<pid_t> Signaller::Children() const {
  if (std::optional<std::vector<pid_t>> children = table_.ListChildren())
    return *std::move(children);
  return leader_ != 0 ? std::vector{leader_} : table_.ProbeChildren();
}

const Recipients* Signaller::history() const {
  if (fatal_ && stage_ != Stage::kLastCall) return &fatal_->had;
  if (step_) return &step_->had;
  // An explanation need not speak of a harmless signal such as WINCH.
  return forwarded_ && EndsByDefault(forwarded_->order.signal)
             ? &forwarded_->had
             : nullptr;
}

}  // namespace foster
