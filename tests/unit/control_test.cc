// The job table, its budgets, and the framing of requests.
#include <gmock/gmock.h>

#include <random>

#include "absl/strings/str_cat.h"
#include "init/control/protocol/line_framer.h"
#include "init/control/protocol/replies.h"
#include "init/supervisor/job_table.h"
#include "tests/support/json.h"

namespace foster {
namespace {

using testing::ElementsAre;

absl::StatusOr<Job*> Add(JobTable& table, const std::string& name,
                         const std::string& word = "x",
                         JobRole role = JobRole::kSpawned) {
  absl::StatusOr<Job> job =
      table.Admit({.name = name, .role = role, .command = {{word}}});
  if (!job.ok()) return job.status();
  return &table.Add(*std::move(job));
}

void End(JobTable& table, Job& job) {
  job.end.outcome = Outcome::kExited;
  table.MarkEnded(job);
}

TEST(ListBudget, ProjectionIsTheEncodersOwnMeasure) {
  std::mt19937 random(1);
  JobTable table(1024, true);
  for (int i = 0; i < 200; ++i) {
    std::string word(random() % 500, ' ');
    for (char& byte : word) byte = static_cast<char>(random() % 255 + 1);
    Job& job = *Add(table, absl::StrCat("j", i), word).value();
    job.pid = 4 << 20;
    job.state = JobState::kEnded;
    job.end = {.outcome = Outcome::kUnreapable, .status = 255};
    job.end.leader.signal = kLastSignal - 1;
    // The last entry has no comma.
    ASSERT_EQ(table.ProjectedListBytes(true), table.ListReply().size() + 1);
  }
  for (auto& [id, job] : table.jobs())
    job.state = static_cast<JobState>(random() % 4);
  EXPECT_LE(table.ListReply().size(), table.ProjectedListBytes(true));
  EXPECT_EQ(ReadJson(table.ListReply())["jobs"].size(), 200);
}

TEST(ListBudget, EndedJobsAreDroppedFirstAndStillAnswerWait) {
  JobTable table(1024, true);
  const std::string third(JobTable::kLargestList / 3, 'x');
  Job& first = *Add(table, "a", third).value();
  ASSERT_TRUE(Add(table, "b", third).ok());
  EXPECT_EQ(RefusalCode(Add(table, "c", third).status()), "budget");
  End(table, first);
  ASSERT_TRUE(Add(table, "c", third).ok());
  EXPECT_LE(table.ListReply().size(), JobTable::kLargestList);
  EXPECT_EQ(table.Find("a").value(), &first);
}

TEST(ListBudget, AppliesToEveryWayOfCreatingAJob) {
  const std::string huge(JobTable::kLargestList, 'x');
  for (const JobRole role :
       {JobRole::kMain, JobRole::kFile, JobRole::kSpawned}) {
    JobTable served(1, true);
    EXPECT_EQ(RefusalCode(Add(served, "a", huge, role).status()), "budget");
  }
  JobTable unserved(0, false);
  EXPECT_TRUE(Add(unserved, "main", huge, JobRole::kMain).ok());
}

TEST(JobTables, RememberTheLast1024Ends) {
  JobTable table(1, true);
  End(table, *Add(table, "reused").value());
  End(table, *Add(table, "old").value());
  for (int i = 0; i < 1023; ++i) End(table, *Add(table, "reused").value());
  EXPECT_FALSE(table.Find("%1").ok());
  EXPECT_EQ(table.Find("old").value()->id, 2);
  End(table, *Add(table, "new").value());
  EXPECT_FALSE(table.Find("old").ok());
  EXPECT_EQ(table.Find("reused").value()->id, 1025);
}

TEST(Framing, CutsLinesWhateverTheReadsAre) {
  const std::string longest(kLongestRequest - 1, 'a');
  const std::string stream = "one\n\n \r\ntorn\x1e\x1etwo\n" + longest + "\n" +
                             longest + "bstop\nthree\nunended";
  for (const size_t chunk : {1, 7, 100'000}) {
    Words seen;
    LineFramer framer(
        [&seen](absl::string_view line, const absl::Status& flaw) {
          seen.push_back(absl::StrCat(flaw.ok() ? "ok" : RefusalCode(flaw), " ",
                                      line.substr(0, 7)));
        });
    for (size_t at = 0; at < stream.size(); at += chunk)
      framer.Feed(absl::string_view(stream).substr(at, chunk));
    EXPECT_TRUE(framer.mid_line());
    framer.Expire();
    EXPECT_THAT(seen,
                ElementsAre("ok one", "syntax torn", "ok two", "ok aaaaaaa",
                            "too-long aaaaaaa", "ok three", "syntax unended"));
  }
}

TEST(Framing, TrickleGetsNoMoreTime) {
  LineFramer framer([](absl::string_view, const absl::Status&) {});
  EXPECT_TRUE(framer.Feed("li"));
  EXPECT_FALSE(framer.Feed("s"));
  EXPECT_TRUE(framer.Feed("t\nre"));
}

}  // namespace
}  // namespace foster
