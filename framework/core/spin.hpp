#pragma once

#include <thread>

namespace steinlab {

/// One turn of a wait for another thread. Short waits stay on the core; longer ones offer it to whoever else
/// wants it, who may be the thread waited for.
inline void spin(int turn) {
    constexpr int patience = 128;
    if (turn >= patience) {
        std::this_thread::yield();
    } else {
#if defined(__x86_64__)
        __builtin_ia32_pause();
#endif
    }
}

template <class Condition>
void spin_until(Condition ready) {
    for (int turn = 0; !ready(); turn += turn < 1 << 30 ? 1 : 0) spin(turn);
}

}  // namespace steinlab
