#pragma once

#include "cushrink/investigation/wrong_code/gpu/launch.h"
#include "cushrink/syntax/origins.h"

/// PTX changed in ways that a kernel without undefined behaviour cannot notice, or only in its rounding.
namespace cushrink {

/// No multiply and add may be fused, and no division or root approximated, so each build rounds alike.
Source withExactArithmetic(const Source &ptx);

/// The bytes that unset memory is filled with. As floating-point numbers they are finite. Only the last fails
/// a test of whether a value is true.
constexpr std::array<std::uint8_t, 3> fillings = {0xA5, 0x5A, 0};
constexpr std::uint64_t filledWord(std::uint8_t filling, unsigned bits) {
  return (UINT64_MAX / UINT8_MAX * filling) >> (64 - bits);
}
/// Every byte of the registers, of the local and the shared memory, or of all three starts as this.
std::string withRegistersFilled(const std::string &ptx, std::uint8_t filling);
std::string withMemoryFilled(const std::string &ptx, std::uint8_t filling);
std::string withFilling(const std::string &ptx, std::uint8_t filling);
/// Shared memory starts as 0, for this launch's block. There is no loop, since a branch that threads may take
/// apart changes how ptxas compiles all that follows.
std::string withSharedMemoryCleared(const std::string &ptx, const Launch &launch);
/// Holds the address in the stores that fill or clear memory.
constexpr StringRef fillingRegister = "%fill_at";

/// Blocks, warps and threads do their work in another order, as far as the kernel allows that.
std::string inAnotherOrder(const std::string &ptx, const Launch &launch);

/// After each read of a special register such as "tid.x", `change` gives an instruction on the register read
/// into, which is empty for none. Where it gives a number, that is read instead.
Source withSpecialRegister(const Source &ptx, StringRef special,
                           llvm::function_ref<std::string(StringRef)> change);

} // namespace cushrink
