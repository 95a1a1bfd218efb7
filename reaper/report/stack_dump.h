// The step `dump`.
#pragma once

#include "reaper/report/examination.h"
#include "reaper/report/narrator.h"

namespace foster {

class StackDump {
 public:
  // `spec` and `narrator` must outlive this.
  StackDump(const JobSpec& spec, Narrator& narrator,
            std::function<Question()> ask)
      : narrator_(narrator),
        examination_(spec.origin->explainer, std::move(ask)) {}

  // The loop calls `on_done` once the step has nothing more to do. The step's
  // time is up at `due`, and the engine then calls Cancel.
  void Begin(absl::Time due, const Callback& on_done) {
    examination_.Begin(
        std::min(due, Now() + absl::Seconds(2)), [this, on_done] {
          narrator_.Complain(Level::kWarning, examination_.End().text);
          on_done();
        });
  }
  void Cancel() { examination_.Cancel(); }

 private:
  Narrator& narrator_;
  Examination examination_;
};

}  // namespace foster
