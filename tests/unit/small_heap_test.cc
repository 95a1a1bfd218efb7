// The release's heap. Each is allocated by itself, so that ASan sees any access
// outside it.
#include "docker/release/small_heap.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <memory>
#include <random>
#include <vector>

namespace foster {
namespace {

class SmallHeapTest : public testing::Test {
 protected:
  char* Take(size_t bytes) { return static_cast<char*>(heap_->Take(bytes)); }

  std::unique_ptr<SmallHeap> heap_ = std::make_unique<SmallHeap>();
};

TEST_F(SmallHeapTest, LeavesEmptyAndLargeBlocksToMalloc) {
  EXPECT_EQ(Take(0), nullptr);
  EXPECT_EQ(Take(SmallHeap::kLargestBlock + 1), nullptr);
  EXPECT_EQ(Take(SIZE_MAX), nullptr);
  EXPECT_TRUE(heap_->Holds(Take(SmallHeap::kLargestBlock)));
  EXPECT_FALSE(heap_->Holds(nullptr));
  EXPECT_FALSE(heap_->Holds(heap_.get()));
  EXPECT_FALSE(heap_->Holds(heap_.get() + 1));
}

TEST_F(SmallHeapTest, FillsItsAreaWithEverySizeAndThenReusesEachBlock) {
  for (size_t bytes = 1; bytes <= SmallHeap::kLargestBlock; bytes += 15) {
    heap_ = std::make_unique<SmallHeap>();
    std::vector<char*> blocks;
    while (char* block = Take(bytes)) {
      ASSERT_TRUE(heap_->Holds(block) && heap_->Holds(block + bytes - 1));
      memset(block, 0xff, bytes);
      blocks.push_back(block);
    }
    // A header and the rounding each cost 16 bytes at most.
    ASSERT_GE(blocks.size(), SmallHeap::kAreaBytes / (bytes + 32)) << bytes;
    for (char* block : blocks) heap_->GiveBack(block);
    for (; !blocks.empty(); blocks.pop_back())
      ASSERT_EQ(Take(bytes), blocks.back());
    ASSERT_EQ(Take(bytes), nullptr);
  }
}

TEST_F(SmallHeapTest, RandomBlocksAreAlignedAndKeepTheirContents) {
  struct Block {
    char* start;
    std::string contents;
  };
  std::mt19937 random(1);
  std::vector<Block> live;
  int checked = 0;
  for (int step = 0; step < 50'000; ++step) {
    if (live.empty() || random() % 2 == 0) {
      const size_t bytes = 1 + random() % (step % 500 == 0 ? 4096 : 200);
      char* start = Take(bytes);
      if (start == nullptr) continue;
      ASSERT_EQ(reinterpret_cast<uintptr_t>(start) % alignof(max_align_t), 0U);
      live.push_back({start, std::string(bytes, static_cast<char>(step))});
      live.back().contents.copy(start, bytes);
      continue;
    }
    std::swap(live[random() % live.size()], live.back());
    const Block& block = live.back();
    ASSERT_EQ(std::string(block.start, block.contents.size()), block.contents);
    heap_->GiveBack(block.start);
    live.pop_back();
    ++checked;
  }
  EXPECT_GT(checked, 10'000);
}

TEST_F(SmallHeapTest, AbortsWhenItIsMisused) {
  const testing::KilledBySignal aborted(SIGABRT);
  char* first = Take(32);
  char* second = Take(32);
  char* freed = Take(32);
  heap_->GiveBack(freed);
  EXPECT_EXIT(heap_->GiveBack(freed), aborted, "");
  EXPECT_EXIT(heap_->GiveBack(first + 1), aborted, "");
  EXPECT_EXIT(heap_->GiveBack(first + 16), aborted, "");
  EXPECT_EXIT(heap_->GiveBack(freed + 1024), aborted, "");
  // One byte too many reaches the header of the next block.
  memset(first, 'x', 33);
  EXPECT_EXIT(heap_->GiveBack(second), aborted, "");
  memset(second, 'x', 33);
  EXPECT_EXIT(Take(32), aborted, "");
}

}  // namespace
}  // namespace foster
