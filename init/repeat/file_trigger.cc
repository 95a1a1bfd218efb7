#include "init/repeat/file_trigger.h"

#include <sys/inotify.h>
#include <unistd.h>

#include "reaper/os/files.h"

namespace foster {

FileTrigger::FileTrigger(std::string name)
    : name_(std::move(name)), readable_([this] { Read(); }) {}

absl::StatusOr<int> FileTrigger::Await(const std::string& directory,
                                       Callback on_appear) {
  if (!inotify_) inotify_ = Fd(inotify_init1(IN_CLOEXEC | IN_NONBLOCK));
  const int handle = inotify_
                         ? inotify_add_watch(inotify_.get(), directory.c_str(),
                                             IN_CREATE | IN_MOVED_TO)
                         : -1;
  if (handle < 0) return SystemError("--after-file needs inotify");
  readable_.Start(inotify_.get(), Watch::kReadable);
  awaited_[handle] = {absl::StrCat(directory, "/", name_),
                      std::move(on_appear)};
  return handle;
}

void FileTrigger::Cancel(int handle) {
  if (handle < 0) return;
  awaited_.erase(handle);
  // A watch ends with its directory, but --keep may have saved that.
  inotify_rm_watch(inotify_.get(), handle);
}

void FileTrigger::Read() {
  alignas(inotify_event) char buffer[4096];
  const ssize_t size = read(inotify_.get(), buffer, sizeof buffer);
  for (const char* at = buffer; at < buffer + std::max<ssize_t>(size, 0);) {
    const auto* event = reinterpret_cast<const inotify_event*>(at);
    at += sizeof *event + event->len;
    if (event->len > 0 && name_ == event->name) Fire(event->wd);
    if ((event->mask & IN_Q_OVERFLOW) == 0) continue;
    for (const auto& [handle, awaited] : std::map(awaited_)) {
      if (access(awaited.path.c_str(), F_OK) == 0) Fire(handle);
    }
  }
}

void FileTrigger::Fire(int handle) {
  if (const auto entry = awaited_.extract(handle)) entry.mapped().on_appear();
}

}  // namespace foster
