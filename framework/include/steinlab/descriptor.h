/* The one symbol that a plugin exports. It is plain C, so the host can refuse a
   library built for another SDK before it runs any of its C++. */
#pragma once

#include <stdint.h> /* NOLINT(modernize-deprecated-headers) */

/* Rises whenever a class of the SDK changes its layout or its virtual functions. */
#define STEINLAB_SDK_VERSION 2

#define STEINLAB_API __attribute__((visibility("default")))

struct steinlab_descriptor {
    uint32_t size; /* sizeof(struct steinlab_descriptor) */
    uint32_t sdk_version;
    uint32_t library_abi; /* tells incompatible C++ standard libraries apart */
    const char* kind;
    const char* name;
    const char* summary;
    void* (*create)(); /* returns a steinlab::Plugin* that the caller owns */
};
