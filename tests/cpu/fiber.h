// A stack of its own, and a cheap way to move between stacks.
#pragma once
#include <cstddef>
#include <ucontext.h>

class Fiber {
  public:
    // The stack that the program started on.
    Fiber() = default;
    // A new stack, on which `entry` starts at the first switch. It must never return.
    explicit Fiber(void (*entry)());

    // Called on this fiber. Returns when another switches back to it.
    void switch_to(Fiber &next);

  private:
    static void start();
    void finish_switch();

    void (*entry_)() = nullptr;
    bool started_ = true;
    const void *stack_ = nullptr;
    void *fake_stack_ = nullptr; // AddressSanitizer's
    size_t stack_bytes_ = 0;
    ucontext_t context_ = {};
    void *resume_point_[5] = {};
};
