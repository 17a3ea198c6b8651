#include "faults.hpp"

#include "base/text.hpp"
#include "base/text_file.hpp"
#include "config/values.hpp"

#include <algorithm>
#include <cmath>

namespace elastic {

using namespace slices;

Result<Faults> Faults::read(const std::filesystem::path& file) {
    constexpr std::size_t largest = 16 << 20;
    const auto text = read_text_file(file, largest);
    if (!text) {
        return pass_on(text);
    }
    const auto time_of = [](double day) { return Time(Seconds(std::llround(day * 86400))); };
    Faults faults;
    const auto lines = split(trim(*text), '\n');
    for (std::size_t i = 1; i < lines.size(); ++i) {
        auto fields = split(trim(lines[i]), ',');
        fields.resize(3);
        const auto start = parse_decimal(fields[0]);
        const auto end = parse_decimal(fields[1]);
        const auto host = parse_number(fields[2]);
        if (!start || !end || !host || *host >= slice_count * slice_hosts) {
            return refuse("{}:{}: write start_day,end_day,host, with a host below {}",
                          file.string(), i + 1, slice_count * slice_hosts);
        }
        faults.by_slice[*host / slice_hosts].push_back({time_of(*start), time_of(*end)});
        faults.moments.insert({time_of(*start), time_of(*end)});
        faults.end = std::max(faults.end, time_of(*start));
    }
    return faults;
}

bool Faults::strikes(std::uint32_t slice, Time from, Time to) const {
    return std::ranges::any_of(by_slice[slice], [&](const Fault& fault) {
        return fault.start <= to && (fault.repaired > from || fault.start >= from);
    });
}

double Faults::most_work(std::uint32_t least) const {
    double work = 0;
    Time from;
    for (auto moment = moments.begin(); moment != moments.upper_bound(end); from = *moment++) {
        std::uint32_t sound = 0;
        for (std::uint32_t slice = 0; slice < slice_count; ++slice) {
            sound += strikes(slice, from + Duration(1), from + Duration(1)) ? 0 : 1;
        }
        work += sound >= least ? sound * days(*moment - from) : 0;
    }
    return work;
}

} // namespace elastic
