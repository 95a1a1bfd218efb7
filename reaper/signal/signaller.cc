#include "reaper/signal/signaller.h"

#include <csignal>

namespace foster {

void Signaller::Forget(pid_t pid) {
  if (pid == leader_) leader_ = 0;
  if (step_) step_->Forget(pid);
}

void Signaller::Forward(int signal, Round::Kind kind) {
  // A round is remembered so that an explanation can say who got the signal.
  // That is not needed during a step, or for a harmless signal such as WINCH.
  const bool remembered = !step_ && EndsByDefault(signal);
  auto round = std::make_unique<Round>(
      table_, mode_, remembered ? kind : Round::Kind::kForwarded, signal);
  // To a daemonised nginx, WINCH means that its workers must go.
  round->Reach(leader_, leader_ == 0                 ? Audience::kEveryone
                        : mode_ == KillMode::kLeader ? Audience::kLeader
                        : signal == SIGWINCH         ? Audience::kLeadersGroup
                                                     : Audience::kEveryone);
  was_denied_ |= round->was_denied();
  if (remembered) forwarded_ = std::move(round);
}

void Signaller::NoteFatalForward(int signal) {
  if (forwarded_ && forwarded_->history().signal() == signal) {
    fatal_ = std::move(forwarded_);
    // A server that left its wrapper's group, as php-fpm does, has become a
    // child only now. After HUP nobody drains, so it needs no copy of that.
    if (mode_ == KillMode::kGroup && signal != SIGHUP)
      fatal_->ReachAdoptedHandlers();
    was_denied_ |= fatal_->was_denied();
  } else if (mode_ == KillMode::kGroup) {
    // A later signal has replaced its round, but it did go to the leader's
    // group.
    NoteFatalKey(signal);
  }
}

void Signaller::NoteFatalKey(int signal) {
  fatal_ =
      std::make_unique<Round>(table_, mode_, Round::Kind::kForwarded, signal);
  fatal_->NoteGroupSignalled(leaders_group_);
}

void Signaller::TakeStep(int signal, const Targets& targets) {
  const bool may_pass_over = targets.passes_over_leader && leader_ != 0;
  if (targets.audience == Audience::kLeader && leader_ != 0 && !may_pass_over) {
    step_ = Round::LeaderFirst(table_, signal, leader_);
  } else {
    BeginStep(signal);
    if (may_pass_over) step_->PassOverDeafLeader(leader_);
  }
  Reach(targets);
}

void Signaller::BeginStep(int signal) {
  step_ = std::make_unique<Round>(table_, mode_, Round::Kind::kStep, signal);
}

void Signaller::NoteLeaderSignalled() {
  if (leader_ != 0) step_->NoteLeaderSignalled(leader_);
}

void Signaller::Reach(const Targets& targets) {
  sparing_ = targets.spares_drainers && fatal_;
  step_->Reach(leader_, targets.audience, sparing_ ? fatal_.get() : nullptr);
  if (targets.terms_ignorers) step_->TermIgnorers();
  was_denied_ |= step_->was_denied();
}

void Signaller::KillAll() {
  if (leader_ != 0) Kill(-leader_);
  if (table_.IsInitOfNamespace() && !table_.ListChildren()) Kill(-1);
  absl::flat_hash_set<pid_t> groups;
  for (const pid_t pid : Children()) {
    const ChildPlace child = LocateChild(table_, pid);
    if (child.group_is_ours && groups.insert(child.pgid).second)
      Kill(-child.pgid);
    Kill(pid);
  }
}

void Signaller::ContinueLeaderGroup() {
  if (leader_ != 0) table_.Kill(-leader_, SIGCONT);
}

const Recipients* Signaller::history() const {
  const Round* round = sparing_ ? fatal_.get()
                       : step_  ? step_.get()
                                : forwarded_.get();
  return round != nullptr ? &round->history() : nullptr;
}

void Signaller::Kill(pid_t target) {
  was_denied_ |= table_.Kill(target, SIGKILL) == EPERM;
}

}  // namespace foster
