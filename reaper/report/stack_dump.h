// The step `dump`: logs the explanation, and then has a helper ask the stuck
// processes for their stacks.
#pragma once

#include "reaper/report/examination.h"
#include "reaper/report/narrator.h"

namespace foster {

class StackDump {
 public:
  // `spec` and `narrator` must outlive this.
  StackDump(const JobSpec& spec, Narrator& narrator,
            const std::function<Question()>& ask)
      : narrator_(narrator),
        explanation_(spec.origin->explainer, ask),
        stacks_(
            spec.origin->explainer,
            [ask] {
              Question question = ask();
              question.wants_stacks = true;
              return question;
            },
            [&narrator](const std::string& text) { narrator.Stacks(text); }) {}

  // The loop calls `on_done` once the step has nothing more to do. The step's
  // time is up at `due`, and the engine then calls Cancel.
  void Begin(absl::Time due, const Callback& on_done) {
    constexpr absl::Duration kTimeToExplain = absl::Seconds(2);
    constexpr absl::Duration kTimeForStacks = absl::Seconds(30);
    explanation_.Begin(
        Now() + std::min((due - Now()) / 2, kTimeToExplain), [=, this] {
          const Answer answer = explanation_.End();
          narrator_.Dumping(answer);
          // What has blocked one helper would block the next.
          if (answer.gist.holder == 0) return on_done();
          stacks_.Begin(std::min(due, Now() + kTimeForStacks), [this, on_done] {
            stacks_.Cancel();
            on_done();
          });
        });
  }

  void Cancel() {
    explanation_.Cancel();
    stacks_.Cancel();
  }

 private:
  Narrator& narrator_;
  Examination explanation_;
  Examination stacks_;
};

}  // namespace foster
