#include "tests/support/sandbox.h"

#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "reaper/os/clock.h"
#include "reaper/os/files.h"
#include "reaper/proc/proc_fs.h"

namespace foster {
namespace {

// `ours` reads, and never blocks.
FdPair MakePipe() {
  int ends[2] = {-1, -1};
  EXPECT_EQ(pipe2(ends, O_CLOEXEC), 0);
  fcntl(ends[0], F_SETFL, O_NONBLOCK);
  return {Fd(ends[0]), Fd(ends[1])};
}

FdPair MakeTerminal() {
  int master = -1;
  int slave = -1;
  EXPECT_EQ(openpty(&master, &slave, nullptr, nullptr, nullptr), 0);
  fcntl(master, F_SETFL, O_NONBLOCK);
  return {Fd(master), Fd(slave)};
}

}  // namespace

Sandbox::Sandbox(const Words& argv, const JailOptions& options,
                 const TempDirectory& home)
    : mode_(options.mode) {
  FdPair pipes[] = {options.terminal ? MakeTerminal() : MakePipe(), MakePipe(),
                    MakePipe()};
  FdPair status = MakeSocketPair(SOCK_SEQPACKET).value();
  const Fd null = Open("/dev/null", O_RDONLY);
  const int out = pipes[kOut].theirs.get();
  const bool has_events = absl::c_linear_search(argv, "fd:3");
  const bool traps =
      mode_ == Mode::kPid1 && absl::c_any_of(argv, [](const std::string& word) {
        return absl::StrContains(word, "foster");
      });
  first_ = pid_ = StartInJail(
      argv, options, home,
      {options.terminal ? out : null.get(), out,
       options.terminal ? out : pipes[kErr].theirs.get(),
       has_events ? pipes[kEvents].theirs.get() : -1},
      traps || mode_ == Mode::kSubreaper ? status.theirs.get() : -1);
  if (first_ < 0) abort();
  for (const Stream stream : {kOut, kErr, kEvents})
    streams_[stream] = std::move(pipes[stream].ours);
  census_.emplace(first_);
  if (mode_ == Mode::kPid1) {
    trap_.emplace(traps ? std::move(status.ours) : Fd());
    return;
  }
  status_pipe_ = std::move(status.ours);
  pid_ = 0;
  EXPECT_TRUE(Eventually([this] {
    for (const SeenProcess& process : Processes()) {
      if (process.inner_pid == 2) pid_ = process.pid;
    }
    CheckEnded();
    return pid_ != 0 || status_;
  }));
}

Sandbox::~Sandbox() {
  if (mode_ == Mode::kSubreaper || !status_) {
    kill(first_, SIGKILL);
    waitpid(first_, nullptr, 0);
  }
  EXPECT_FALSE(absl::StrContains(err(), "Sanitizer") ||
               absl::StrContains(err(), "runtime error"));
  if (!testing::Test::HasFailure()) return;
  Pump(0);
  ParseEvents();
  const auto tail = [](const std::string& text) {
    return text.substr(text.size() - std::min<size_t>(text.size(), 3000));
  };
  std::cout << "--- stdout\n"
            << tail(out()) << "--- stderr\n"
            << tail(err()) << "--- events\n";
  for (size_t i = events_.size() - std::min<size_t>(events_.size(), 12);
       i < events_.size(); ++i) {
    std::cout << events_[i]["event"].asString() << " "
              << events_[i]["job"].asString() << "\n";
  }
}

void Sandbox::Signal(int signal) const {
  ASSERT_TRUE(pid_ > 0 && !status_) << "it has ended";
  kill(pid_, signal);
}

void Sandbox::Type(const std::string& keys) const {
  EXPECT_TRUE(WriteAll(streams_[kOut].get(), keys));
}

bool Sandbox::Await(const std::function<bool()>& holds) {
  const absl::Time deadline = Now() + patience_;
  while (!holds()) {
    CheckEnded();
    // Under a stand-in, what the program left behind can still do it.
    const bool over = status_ && (mode_ == Mode::kPid1 || Processes().empty());
    if ((!Pump(over ? 0 : 2) && over) || Now() > deadline) return holds();
  }
  return true;
}

bool Sandbox::HasEnded() {
  Pump(0);
  CheckEnded();
  return status_.has_value();
}

bool Sandbox::AwaitOut(const std::string& text, size_t times) {
  return Await([&] { return CountOf(out(), text) >= times; });
}

bool Sandbox::AwaitErr(const std::string& text) {
  return Await([&] { return absl::StrContains(err(), text); });
}

bool Sandbox::AwaitState(const std::string& comm, char state, size_t count) {
  return Await([&] {
    return static_cast<size_t>(
               absl::c_count_if(Named(comm), [state](const SeenProcess& one) {
                 return one.state == state;
               })) >= count;
  });
}

Json::Value Sandbox::AwaitEvent(const std::string& name,
                                const std::string& job) {
  size_t next = 0;
  const bool found = Await([&] {
    for (ParseEvents(); next < events_.size(); ++next) {
      const Json::Value& event = events_[next];
      if (event["event"] == name && (job.empty() || event["job"] == job))
        return true;
    }
    return false;
  });
  EXPECT_TRUE(found) << "no event " << name << " " << job;
  return found ? events_[next] : Json::Value();
}

int Sandbox::Wait() {
  if (!Await([this] { return status_.has_value(); })) return -1;
  while (Pump(0)) {
  }
  return WIFEXITED(*status_) ? WEXITSTATUS(*status_)
                             : 1000 + WTERMSIG(*status_);
}

int Sandbox::Stop() {
  Signal(SIGTERM);
  return Wait();
}

std::vector<Json::Value> Sandbox::Events(const std::string& name) {
  Pump(0);
  ParseEvents();
  std::vector<Json::Value> found;
  absl::c_copy_if(events_, std::back_inserter(found),
                  [&name](const Json::Value& event) {
                    return name.empty() || event["event"] == name;
                  });
  return found;
}

std::vector<SeenProcess> Sandbox::Processes() const {
  if (mode_ == Mode::kPid1 && status_)
    return left_behind_.value_or(std::vector<SeenProcess>());
  std::vector<SeenProcess> seen = census_->Take();
  std::erase_if(seen, [this](const SeenProcess& process) {
    return mode_ == Mode::kSubreaper && process.pid == first_;
  });
  return seen;
}

std::vector<SeenProcess> Sandbox::Named(const std::string& comm) const {
  std::vector<SeenProcess> seen = Processes();
  std::erase_if(seen, [&comm](const SeenProcess& process) {
    return process.comm != comm;
  });
  return seen;
}

pid_t Sandbox::ForegroundGroup() const {
  return tcgetpgrp(streams_[kOut].get());
}

size_t Sandbox::DescriptorCount() const {
  return ListNumbers(ProcPath(pid_, "fd")).size();
}

int64_t Sandbox::StatusField(const std::string& name) const {
  return std::stoll(StatusLine(pid_, name));
}

bool Sandbox::Pump(int timeout_ms) {
  pollfd polled[4] = {
      {}, {}, {}, {.fd = trap_ ? trap_->fd() : -1, .events = POLLIN}};
  for (const Stream stream : {kOut, kErr, kEvents}) {
    polled[stream] = {.fd = stalled_[stream] ? -1 : streams_[stream].get(),
                      .events = POLLIN};
  }
  poll(polled, std::size(polled), timeout_ms);
  if (polled[3].revents != 0) {
    if (auto others = trap_->Check(*census_)) left_behind_ = std::move(others);
  }
  bool got_any = false;
  for (const Stream stream : {kOut, kErr, kEvents}) {
    if (polled[stream].revents == 0) continue;
    char buffer[65536];
    const ssize_t size = read(streams_[stream].get(), buffer, sizeof buffer);
    if (size > 0) text_[stream].append(buffer, size);
    if (size == 0 || (size < 0 && errno == EIO)) Stall(stream);
    got_any |= size > 0;
  }
  return got_any;
}

// Apart from Pump, since foster gives up on a reader that pauses to parse.
void Sandbox::ParseEvents() {
  std::string& lines = text_[kEvents];
  size_t start = 0;
  for (size_t end = 0; (end = lines.find('\n', start)) != std::string::npos;
       start = end + 1) {
    events_.push_back(ReadJson(lines.substr(start, end - start)));
  }
  lines.erase(0, start);
}

void Sandbox::CheckEnded() {
  int status = 0;
  if (status_) return;
  if (mode_ == Mode::kPid1
          ? waitpid(first_, &status, WNOHANG) == first_
          : read(status_pipe_.get(), &status, sizeof status) > 0) {
    status_ = status;
  }
}

}  // namespace foster
