#include "reaper/report/helper.h"

#include <sys/fsuid.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "reaper/identity/borrowed_identity.h"
#include "reaper/os/children.h"
#include "reaper/os/files.h"
#include "reaper/os/start_channel.h"
#include "reaper/os/wire.h"
#include "reaper/proc/proc_fs.h"

namespace foster {
namespace {

constexpr size_t kHelperSlots = 8;

// Each holds the time until which it is taken.
absl::Span<std::atomic<int64_t>> helper_slots;

// What a helper asks of its engine. See EngineLink.
struct ReadRequest {
  enum class File { kSystemCall, kMemory };
  File file = File::kSystemCall;
  pid_t pid = 0;
  uid_t user = 0;
  gid_t group = 0;
};

using FromHelper = std::variant<ReadRequest, std::string, Answer>;

void SendPacket(const Fd& socket, absl::string_view bytes) {
  send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

// "" at the end of the socket, and nothing if no packet is there yet.
std::optional<std::string> ReceivePacket(const Fd& socket) {
  const ssize_t size = recv(socket.get(), nullptr, 0, MSG_PEEK | MSG_TRUNC);
  if (size < 0 && errno == EAGAIN) return std::nullopt;
  std::string bytes(std::max<ssize_t>(size, 0), '\0');
  recv(socket.get(), bytes.data(), bytes.size(), 0);
  return bytes;
}

class EngineSocket : public EngineLink {
 public:
  explicit EngineSocket(const Fd& socket) : socket_(socket) {}

  void Log(const std::string& text) override {
    SendPacket(socket_, Pack<FromHelper>(text));
    ReceivePacket(socket_);
  }

  std::string ReadSystemCall(pid_t thread) override {
    if (!Ask(ReadRequest::File::kSystemCall, thread)) return "";
    return Unpack<std::string>(ReceivePacket(socket_).value_or(""));
  }

  Fd OpenMemory(pid_t pid) override {
    if (!Ask(ReadRequest::File::kMemory, pid)) return {};
    return ReceiveStartMessage(socket_.get()).value_or(StartMessage()).input;
  }

 private:
  bool Ask(ReadRequest::File file, pid_t pid) const {
    // Without Yama, the engine would be refused just the same.
    if (access("/proc/sys/kernel/yama", F_OK) != 0) return false;
    // An id of -1 changes nothing, and so reads the current one.
    SendPacket(socket_, Pack<FromHelper>(ReadRequest{
                            file, pid, static_cast<uid_t>(setfsuid(-1)),
                            static_cast<gid_t>(setfsgid(-1))}));
    return true;
  }

  const Fd& socket_;
};

void ReadForHelper(const ReadRequest& request, const Fd& socket) {
  Identity helper;
  if (request.user != geteuid() || request.group != getegid())
    helper.account = Account{.uid = request.user, .gid = request.group};
  const BorrowedIdentity as_helper(helper);
  if (request.file == ReadRequest::File::kSystemCall) {
    return SendPacket(socket,
                      Pack(ReadProcFile(request.pid, "syscall").value_or("")));
  }
  const Fd memory = Open(ProcPath(request.pid, "mem"), O_RDONLY);
  if (!SendDescriptor(socket.get(), SentFile::kInput, memory.get()))
    SendPacket(socket, Pack(false));
}

[[noreturn]] void RunHelper(pid_t engine, const Fd& socket, Explainer explainer,
                            Question question) {
  prctl(PR_SET_NAME, kHelperName, 0, 0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
  if (getppid() != engine) _exit(0);
  // It must keep no pipe or socket of the job open.
  CloseOwnedDescriptorsExcept({socket.get()});
  CloseInheritedDescriptors();
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    PointAtNull(fd);
  constexpr rlimit kNoCore = {};
  setrlimit(RLIMIT_CORE, &kNoCore);
  // If it uses up the container's memory, it must go before the job does.
  WriteAll(Open("/proc/self/oom_score_adj", O_WRONLY).get(), "1000");
  fcntl(socket.get(), F_SETFL, 0);  // Here it may block.

  EngineSocket link(socket);
  question.engine = &link;
  SendPacket(socket, Pack<FromHelper>(explainer(question)));
  _exit(0);
}

}  // namespace

Helper::Helper(Listener listener, Logger logger)
    : listener_(std::move(listener)),
      logger_(std::move(logger)),
      readable_([this] { Poll(); }) {}

Helper::~Helper() {
  // Once it is reaped, its pid may be a stranger's.
  if (IsHelper(pid_)) kill(pid_, SIGKILL);
}

absl::Status Helper::Start(Explainer explainer, Question question) {
  ASSIGN_OR_RETURN(FdPair sockets, MakeSocketPair(SOCK_SEQPACKET));
  const pid_t engine = getpid();
  pid_ = fork();
  if (pid_ < 0) return SystemError("cannot fork");
  if (pid_ == 0)
    RunHelper(engine, sockets.theirs, explainer, std::move(question));
  UnreapedHelpers().push_back(pid_);
  socket_ = std::move(sockets.ours);
  readable_.Start(socket_.get(), Watch::kReadable);
  return absl::OkStatus();
}

void Helper::Poll() {
  const std::optional<std::string> packet = ReceivePacket(socket_);
  if (!packet) return;
  std::optional<Answer> answer;
  if (!packet->empty()) {
    auto message = Unpack<FromHelper>(*packet);
    if (const auto* request = std::get_if<ReadRequest>(&message))
      return ReadForHelper(*request, socket_);
    if (const auto* text = std::get_if<std::string>(&message)) {
      logger_(*text);
      return SendPacket(socket_, Pack(true));
    }
    answer = std::get<Answer>(std::move(message));
  }
  Listener{listener_}(std::move(answer));
}

void HelperSlot::ShareWithForks() {
  void* const page =
      mmap(nullptr, kHelperSlots * sizeof(int64_t), PROT_READ | PROT_WRITE,
           MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (page != MAP_FAILED)
    helper_slots = {static_cast<std::atomic<int64_t>*>(page), kHelperSlots};
}

bool HelperSlot::Take(absl::Time until) {
  until_ = absl::ToUnixNanos(until);
  const int64_t now = absl::ToUnixNanos(Now());
  for (std::atomic<int64_t>& slot : helper_slots) {
    if (int64_t seen = slot;
        seen < now && slot.compare_exchange_strong(seen, until_)) {
      held_ = &slot;
      return true;
    }
  }
  return helper_slots.empty();
}

void HelperSlot::Release() {
  // It may have run out, and be another's by now.
  if (held_ != nullptr)
    std::exchange(held_, nullptr)->compare_exchange_strong(until_, 0);
}

void AwaitKilledHelpers() {
  RunLoopUntil([] { return UnreapedHelpers().empty(); },
               Now() + absl::Milliseconds(100));
}

}  // namespace foster
