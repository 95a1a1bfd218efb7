// The fields that every event has.
#pragma once

#include "config/text/json_writer.h"

namespace foster {

// An event with its version, time and name.
JsonObject NewEvent(absl::string_view name);

// The same, with a job's name and id.
JsonObject NewJobEvent(absl::string_view name, absl::string_view job,
                       int64_t id);

}  // namespace foster
