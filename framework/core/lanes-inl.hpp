// Loads and stores of the first lanes of a vector. Highway includes this once for each instruction set.
#if defined(STEINLAB_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef STEINLAB_LANES_INL
#undef STEINLAB_LANES_INL
#else
#define STEINLAB_LANES_INL
#endif

#include <steinlab/view.hpp>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace steinlab::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::ScalableTag<T>;
template <class T>
using Vector = hn::Vec<Tag<T>>;
template <class T>
constexpr Index lanes = hn::MaxLanes(Tag<T>());

/// The other lanes are zero. `count` is in [0, lanes].
template <class T>
HWY_INLINE Vector<T> load_first(const T* from, Index count) {
#if HWY_MEM_OPS_MIGHT_FAULT || HWY_TARGET == HWY_SCALAR  // which loads even under an empty mask
    if (count == lanes<T>) return hn::LoadU(Tag<T>(), from);
    T padded[lanes<T>] = {};
    std::copy_n(from, count, padded);
    return hn::LoadU(Tag<T>(), padded);
#else
    return hn::MaskedLoad(hn::FirstN(Tag<T>(), count), Tag<T>(), from);
#endif
}

template <class T>
HWY_INLINE void store_first(Vector<T> values, T* to, Index count) {
    if (count == lanes<T>) return hn::StoreU(values, Tag<T>(), to);
#if HWY_MEM_OPS_MIGHT_FAULT
    T padded[lanes<T>];
    hn::StoreU(values, Tag<T>(), padded);
    std::copy_n(padded, count, to);
#else
    hn::BlendedStore(values, hn::FirstN(Tag<T>(), count), Tag<T>(), to);
#endif
}

}  // namespace steinlab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
