// Tells the options of `ctl` from the request that they stand in. Pure.
#pragma once

#include "config/text/words.h"

namespace foster {

// How many plain words come between `verb` and its command; SIZE_MAX if it
// takes no command.
size_t WordsBeforeCommand(absl::string_view verb);

// Takes them out of `request`, which starts with its verb, and returns them.
// It leaves alone the value of another option, the command, and all that
// follows an option that it does not know.
Words TakeOwnOptions(Words& request);

}  // namespace foster
