// Replaces operator new and delete, as the C++ standard allows. Their other
// forms call these two.
#include "docker/release/small_heap.h"

#include <new>

namespace {

constinit foster::SmallHeap heap;

}  // namespace

void* operator new(size_t bytes) {
  void* block = heap.Take(bytes);
  if (block == nullptr) block = malloc(bytes);
  if (block == nullptr) abort();
  return block;
}

void operator delete(void* block) noexcept {
  if (heap.Holds(block)) {
    heap.GiveBack(block);
  } else {
    free(block);
  }
}

void operator delete(void* block, size_t /*bytes*/) noexcept {
  operator delete(block);
}
