// The record of every job, and the limits that a new one must fit. Pure.
#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "config/settings.h"
#include "reaper/report/job_end.h"

namespace foster {

enum class JobState { kStarting, kRunning, kStopping, kEnded };

// One run of a job.
struct Job {
  int64_t id = 0;
  std::string name;
  JobRole role = JobRole::kMain;
  bool essential = false;
  bool oneshot = false;
  bool pty = false;
  bool has_timeout_stop = false;
  bool attached = false;  // It is closed if its client goes away.
  int stop_turn = kMainStopTurn;
  int64_t restarts = 0;  // How many runs of it came before this one.
  std::string argv_json;
  size_t list_bytes = 0;  // The most that its entry in `list` can take.

  JobState state = JobState::kStarting;
  bool launched = false;   // A job of the file waits for its turn or restart.
  bool was_ready = false;  // In this run or an earlier one.
  bool asked_to_stop = false;
  bool asked_to_restart = false;
  bool closed = false;  // By request. Its name is free, and no restart follows.
  bool listed = true;
  pid_t pid = 0;
  int64_t next_run = 0;  // The id of the run that has taken its place.
  JobEnd end;            // Until it has ended, that of the run before.
  std::string trouble;   // What went wrong, once it has ended.

  bool live() const { return state != JobState::kEnded; }
  bool in_pause() const { return restarts > 0 && !launched && live(); }
  void Close() {
    closed = true;
    if (role == JobRole::kSpawned) listed = false;
  }
};

class JobTable {
 public:
  static constexpr size_t kLargestList = 1 << 20;
  static constexpr size_t kEndsRemembered = 1024;

  // Without a control FIFO there is no `list` to keep small.
  JobTable(int max_jobs, bool serves_list)
      : max_jobs_(max_jobs), serves_list_(serves_list) {}

  // The one guard: checks that a job may be added, and changes nothing.
  absl::StatusOr<Job> Admit(const JobSettings& settings) const;
  // `job` comes straight from Admit.
  Job& Add(Job job);
  // Both, for a job that starts later. Returns its id.
  absl::StatusOr<int64_t> Reserve(const JobSettings& settings);
  // For a job that a condition has left out. It gets no id.
  void AddSwitchedOff(const JobSettings& settings);
  // Adds the run that follows `ended`, and takes that off the list.
  Job& AddNextRun(Job& ended, const JobSettings& settings);

  // By name or by `%ID`.
  absl::StatusOr<Job*> Find(absl::string_view name);
  Job* FindById(int64_t id);
  Job* FindLive(int64_t id);

  // This may forget the run that ended longest ago, but never the newest run of
  // the main job or of a job of the file.
  void MarkEnded(Job& job);

  // The reply to `list`, with its newline.
  std::string ListReply() const;
  // The most that ListReply can grow to before the next job is added.
  size_t ProjectedListBytes(bool with_ended_spawns) const;

  std::map<int64_t, Job>& jobs() { return jobs_; }
  const std::map<int64_t, Job>& jobs() const { return jobs_; }

 private:
  Job NewJob(const JobSettings& settings) const;
  // The id of the newest run that has `name`, or 0.
  int64_t NewestNamed(absl::string_view name) const;
  absl::Status CheckNameIsFree(absl::string_view name) const;
  absl::Status CheckCounts() const;
  void RememberEnd(Job& job);

  int max_jobs_;
  bool serves_list_;
  int64_t next_id_ = 1;
  std::map<int64_t, Job> jobs_;
  std::list<int64_t> ended_;  // Those that may be forgotten, the oldest first.
  std::map<std::string, std::string, std::less<>> off_;  // Entries by name.
};

}  // namespace foster
