// The jobs of `spawn --attached`, each of which lasts only as long as its
// client.
#pragma once

#include <string>
#include <vector>

#include "init/supervisor/jobs.h"

namespace foster {

class Attachments : public JobObserver {
 public:
  // Both must outlive this.
  Attachments(std::string control, const Identity& owner, Jobs& jobs);

  // Makes each @NAME among the job's input and outputs that FIFO in the reply
  // directory. A client in another container cannot know foster's path to it.
  absl::Status ResolveStreams(JobSpec& spec) const;

  void Add(Job& job, int64_t client, std::string reply_name);

  void OnClientGone(int64_t client);
  void OnEnded(const Job& job) override;

 private:
  struct Attachment {
    int64_t job;
    int64_t client;
    std::string reply_name;
  };

  std::string control_;
  const Identity& owner_;
  Jobs& jobs_;
  std::vector<Attachment> attachments_;
};

}  // namespace foster
