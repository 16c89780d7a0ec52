#include <steinlab/simd.hpp>

#include <hwy/targets.h>

namespace steinlab {
namespace {

InstructionSet detect() {
    const auto targets = hwy::SupportedTargets();
    if ((targets & HWY_AVX3) != 0) return InstructionSet::avx512;
    if ((targets & HWY_AVX2) != 0) return InstructionSet::avx2;
    return InstructionSet::baseline;
}

InstructionSet chosen = detect();

}  // namespace

InstructionSet instruction_set() {
    return chosen;
}

void limit_instruction_set(InstructionSet limit) {
    // Highway gives the wider sets the lower bits.
    const std::int64_t wider_than_avx2 = HWY_AVX2 - 1;
    hwy::DisableTargets(limit == InstructionSet::avx512 ? 0
                        : limit == InstructionSet::avx2 ? wider_than_avx2
                                                        : wider_than_avx2 | HWY_AVX2);
    chosen = detect();
    hwy::GetChosenTarget().DeInit();
}

}  // namespace steinlab
