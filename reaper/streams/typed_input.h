// Types a job's Input on its terminal, as fast as the terminal takes it.
#pragma once

#include "reaper/identity/identity.h"
#include "reaper/output/outlet.h"

namespace foster {

class TypedInput {
 public:
  // `input` is non-blocking. `job` must outlive this.
  TypedInput(Fd input, const Fd& master, const Identity& job);

 private:
  void TypeSome();
  void Pace();

  Fd input_;
  bool input_is_fifo_;
  const Identity& job_;
  Fd master_;  // A copy, since a descriptor can have only one watch.
  Outlet keys_;
  Watch readable_;
  Timer next_writer_;
};

}  // namespace foster
