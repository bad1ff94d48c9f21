// swapcontext makes a system call, and so does longjmp under AddressSanitizer, which would be most
// of a test's time. So a context only starts a fiber, and the compiler's own jump resumes it.
#include "fiber.h"

#include <sanitizer/asan_interface.h>

namespace {

constexpr size_t STACK_BYTES = size_t{128} << 10;
Fiber *leaving, *entering;

// It may not share a function with __builtin_setjmp.
[[gnu::noinline, gnu::no_sanitize_address]] void jump(void **point) {
    __builtin_longjmp(point, 1);
}

} // namespace

// Otherwise AddressSanitizer gives each of a thousand fibers megabytes of fake stack.
extern "C" const char *__asan_default_options() {
    return "detect_stack_use_after_return=0";
}

Fiber::Fiber(void (*entry)()) : entry_(entry), started_(false), stack_bytes_(STACK_BYTES) {
    getcontext(&context_);
    stack_ = context_.uc_stack.ss_sp = new char[STACK_BYTES];
    context_.uc_stack.ss_size = STACK_BYTES;
    makecontext(&context_, start, 0);
}

void Fiber::start() {
    entering->started_ = true;
    entering->finish_switch();
    entering->entry_();
}

[[gnu::no_sanitize_address]] void Fiber::switch_to(Fiber &next) {
    leaving = this;
    entering = &next;
    __sanitizer_start_switch_fiber(&fake_stack_, next.stack_, next.stack_bytes_);
    if (__builtin_setjmp(resume_point_) == 0) {
        if (entering->started_) jump(entering->resume_point_);
        setcontext(&entering->context_);
    }
    entering->finish_switch();
}

// This is also how the first stack's bounds become known.
void Fiber::finish_switch() {
    __sanitizer_finish_switch_fiber(fake_stack_, &leaving->stack_, &leaving->stack_bytes_);
}
