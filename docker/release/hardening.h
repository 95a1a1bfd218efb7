// Every file of the release includes this first. Some builds of zig wrap the
// compiler and drop options without a word, and these macros show what got
// through.
#pragma once

#ifndef __SSP_STRONG__
#error \
    "the compiler dropped -fstack-protector-strong; use the zig that build.sh names"
#endif
#ifndef __PIC__
#error "the compiler dropped -fPIE; use the zig that build.sh names"
#endif
