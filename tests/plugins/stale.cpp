// What is left of a plugin after the SDK has moved on. The host must not call `create`.
#include <steinlab/descriptor.h>

extern "C" STEINLAB_API const steinlab_descriptor steinlab_plugin = {
    sizeof(steinlab_descriptor), STEINLAB_SDK_VERSION - 1, 0, "kernel", "stale", "Built for an older SDK", nullptr};
