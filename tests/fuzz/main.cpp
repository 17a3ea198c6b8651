// libFuzzer's entry points. It ignores arguments that start with --, so one of those is ours.
#include "targets.hpp"

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <span>

namespace {

const fuzz::Target* chosen = nullptr;

} // namespace

extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
    for (const std::string_view argument : std::span(*arguments, *count)) {
        for (const fuzz::Target& target : fuzz::targets) {
            if (argument == std::string("--").append(target.name)) {
                chosen = &target;
            }
        }
    }
    if (chosen == nullptr) {
        std::fputs("usage: fuzzer --TARGET [OPTION]... FOLDER...; see tests/fuzz/README.md\n",
                   stderr);
        std::exit(2);
    }
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    chosen->run({reinterpret_cast<const char*>(data), size});
    return 0;
}
