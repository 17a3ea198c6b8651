// The inputs that are kept, seeds and findings alike, as an ordinary test.
#include "base/text_file.hpp"
#include "targets.hpp"
#include "unit.hpp"

using namespace unit;

TEST(every_kept_input_passes_its_target) {
    for (const fuzz::Target& target : fuzz::targets) {
        const auto folder = std::filesystem::path(INPUTS) / target.name;
        check(!std::filesystem::is_empty(folder), target.name);
        for (const auto& entry : std::filesystem::directory_iterator(folder)) {
            const auto& file = entry.path();
            const std::string input = value_of(slices::read_text_file(file, 1000000));
            try {
                target.run(input);
            } catch (const std::exception& broken) {
                check(false, fmt::format("{}: {}", file.native(), broken.what()));
            }
        }
    }
}
