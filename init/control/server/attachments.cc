#include "init/control/server/attachments.h"

#include "absl/algorithm/container.h"
#include "config/text/status.h"
#include "init/control/protocol/request.h"
#include "init/control/server/fifo_files.h"

namespace foster {

Attachments::Attachments(std::string control, const Identity& owner, Jobs& jobs)
    : control_(std::move(control)), owner_(owner), jobs_(jobs) {
  jobs_.AddObserver(*this);
}

absl::Status Attachments::ResolveStreams(JobSpec& spec) const {
  JobSettings& job = spec.settings;
  spec.client_directory = ReplyDirectory(control_) + "/";
  for (std::string* path : {&job.input, &job.output, &job.error_output}) {
    if (path->empty() || path->front() != '@') continue;
    if (LeavesRoot(spec.identity) && !owner_.account) {
      return absl::PermissionDeniedError(
          "the main job's user cannot open a client's FIFOs until the oneshots "
          "are done; wait for foster ctl ready");
    }
    const std::string name = path->substr(1);
    RETURN_IF_ERROR(CheckReplyName(name));
    *path = spec.client_directory + name;
  }
  return absl::OkStatus();
}

void Attachments::Add(Job& job, int64_t client, std::string reply_name) {
  job.attached = true;
  attachments_.push_back({job.id, client, std::move(reply_name)});
}

void Attachments::OnClientGone(int64_t client) {
  for (const Attachment& attachment : attachments_) {
    if (attachment.client != client) continue;
    Job& job = *jobs_.table().FindById(attachment.job);
    job.Close();
    jobs_.Stop(job, {});
  }
}

void Attachments::OnEnded(const Job& job) {
  const auto found = absl::c_find_if(
      attachments_,
      [&job](const Attachment& one) { return one.job == job.id; });
  if (found == attachments_.end()) return;
  RemoveOneShotFifos(control_, found->reply_name, owner_);
  attachments_.erase(found);
}

}  // namespace foster
