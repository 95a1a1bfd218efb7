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
            [&narrator](const std::string& text) { narrator.Stacks(text); }),
        last_words_([this] { End(); }) {}

  // The loop calls `on_done` once the step has nothing more to do. The step's
  // time is up at `due`, and the engine then calls Cancel.
  void Begin(absl::Time due, const Callback& on_done) {
    constexpr absl::Duration kTimeToExplain = absl::Seconds(2);
    constexpr absl::Duration kTimeForStacks = absl::Seconds(30);
    on_done_ = on_done;
    explanation_.Begin(Now() + std::min((due - Now()) / 2, kTimeToExplain),
                       [=, this] {
                         const Answer answer = explanation_.End();
                         narrator_.Dumping(answer);
                         // What has blocked one helper would block the next.
                         if (answer.gist.holder == 0) return End();
                         stacks_.Begin(std::min(due, Now() + kTimeForStacks),
                                       [this] { End(); });
                       });
  }

  // For when the job has no process left. The helper may still have to log the
  // stacks of the last one, and gets a moment for that.
  void Finish(const Callback& on_done) {
    on_done_ = on_done;
    stacks_.begun() ? last_words_.Set(Now() + absl::Milliseconds(500)) : End();
  }

  void Cancel() {
    explanation_.Cancel();
    stacks_.Cancel();
    last_words_.Cancel();
  }

 private:
  void End() {
    Cancel();
    std::exchange(on_done_, nullptr)();
  }

  Narrator& narrator_;
  Examination explanation_;
  Examination stacks_;
  Timer last_words_;
  Callback on_done_;
};

}  // namespace foster
