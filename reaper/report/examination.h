// One explanation in the making. It ends with the helper's answer, or else with
// a brief list and the reason why there is no more.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "reaper/report/helper.h"

namespace foster {

class Examination {
 public:
  // `ask` describes the job as it is at the time of the call.
  // `logger` is needed for a question that wants stacks.
  Examination(Explainer explainer, std::function<Question()> ask,
              Helper::Logger logger = nullptr);

  // Drops any earlier one. The loop calls `on_done`, if set, as soon as there
  // is nothing more to wait for, and at `due` at the latest.
  void Begin(absl::Time due, Callback on_done = nullptr);
  // The best that is known now. It never waits.
  Answer End();
  void Cancel();

  bool begun() const { return begun_; }

 private:
  void StartHelper();
  void DropOutdatedAnswer();
  void KeepUpToDate();
  void Settle(std::string why_brief);

  const Explainer explainer_;
  const std::function<Question()> ask_;
  const Helper::Logger logger_;
  bool begun_ = false;
  absl::Time due_;
  Callback on_done_;
  HelperSlot slot_;
  std::optional<Helper> helper_;
  std::optional<Answer> answer_;
  std::string why_brief_;
  Timer retry_;
  Timer review_;
  Timer done_;
};

}  // namespace foster
