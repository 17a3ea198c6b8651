#include "rig.hpp"

namespace rig {
namespace {

Call kind_of(const HttpRequest& request) {
    const auto has = [&](const char* part) { return request.url.find(part) != std::string::npos; };
    const bool is_stock = has("/instanceTemplates") || has("/resourcePolicies");
    if (request.method == "DELETE") {
        return is_stock ? Call::sweep : Call::erase;
    }
    if (request.method == "POST") {
        return is_stock                       ? Call::make_stock
               : has("/createInstances")      ? Call::fill
               : has("/listManagedInstances") ? Call::vms
                                              : Call::insert;
    }
    return has("/token")                   ? Call::token
           : has("/operations/")           ? Call::poll
           : has("/locations/-/")          ? Call::tpu_search
           : has("/aggregated/instances?") ? Call::vm_survey
           : !has("filter=")               ? Call::get
           : is_stock                      ? Call::stock
           : has("/aggregated/")           ? Call::survey
                                           : Call::list;
}

std::string group_in(const std::string& url) {
    const auto start = url.find("Managers/") + std::string_view("Managers/").size();
    return url.substr(start, url.find_first_of("/?", start) - start);
}

} // namespace

Json json(std::string_view text) {
    return unit::value_of(Json::parse(text));
}

HttpReply refusal(int status, std::string_view reason) {
    return {status, fmt::format(R"({{"error":{{"errors":[{{"reason":"{}"}}]}}}})", reason)};
}

SliceOrder order(const std::string& id, std::string_view layout) {
    const auto type = *std::get<TpuRequest>(unit::value_of(parse_layout(layout)).hardware).type;
    SliceOrder result{.id = id, .node_set = "set", .type = type, .zone = "us-east5-a"};
    for (std::uint32_t host = 0; host < type.hosts(); ++host) {
        result.hosts.push_back(fmt::format("lab-set-{}", host));
    }
    return result;
}

void Rig::restart(Seconds retention) {
    Transport& transport = *this;
    tracker.emplace(transport, Endpoints{"http://api.invalid/compute/v1/", "metadata.invalid"},
                    Site{"project", "lab", {"us-east5-a"}, retention}, now, ++seed_);
}

void Rig::run_for(Duration length) {
    const Time end = now + length;
    for (tracker->advance(now); now < end; tracker->advance(now)) {
        now = std::min(end, tracker->next_deadline());
    }
}

void Rig::make(const SliceOrder& wanted) {
    cloud().create(wanted);
    run_for(1s);
    unit::check(slice(wanted.id).phase == Phase::active, "the slice is not active");
}

void Rig::release() {
    held.clear();
    for (const auto& deliver : std::exchange(deliveries_, {})) {
        deliver();
    }
    run_for(0s);
}

std::size_t Rig::calls() {
    std::size_t total = 0;
    for (const auto& [call, requests] : sent) {
        total += requests.size();
    }
    return total;
}

void Rig::set_status(std::string_view status) {
    for (auto& [name, group] : groups) {
        group.set("status", json(status));
    }
}

void Rig::send(HttpRequest request, Done done) {
    unit::check(request.time_limit > 0s && request.reply_limit > 0, "a call has no limits");
    const Call call = kind_of(request);
    sent[call].push_back(request);
    Result<HttpReply> reply;
    if (script[call].empty()) {
        reply = serve(call, request);
    }
    if (auto& replies = script[call].empty() ? disguise[call] : script[call]; !replies.empty()) {
        reply = replies.front();
        replies.pop_front();
    }
    if (held.contains(call)) {
        deliveries_.emplace_back([done, reply] { done(reply); });
    } else {
        done(reply);
    }
}

HttpReply Rig::serve(Call call, const HttpRequest& request) {
    const Json body = Json::parse(request.body).value_or(Json());
    const auto group = groups.find(group_in(request.url));
    if ((call == Call::fill || call == Call::erase || call == Call::get) && group == groups.end()) {
        return refusal(404);
    }
    Json all = Json::array();
    if (call == Call::list || call == Call::survey) {
        for (const auto& [name, each] : groups) {
            all.append(each);
        }
    }
    switch (call) {
    case Call::token:
        return {200,
                fmt::format(R"({{"access_token":"secret{}","expires_in":3599}})", count(call))};
    case Call::survey:
        return {200, R"({"items":{"zones/us-east5-a":{"instanceGroupManagers":)" + all.compact() +
                         "}}}"};
    case Call::list:
        return {200, Json::object({{"items", all}}).compact()};
    case Call::get:
        return {200, group->second.compact()};
    case Call::insert:
        if (!groups.emplace(body["name"].text(), body).second) {
            return refusal(409);
        }
        break;
    case Call::fill: {
        if (group->second["targetSize"].integer() > 0) {
            return refusal(400);
        }
        const auto size = body["instances"].elements().size();
        Json status = json(R"({"appliedAcceleratorTopologies":[{"state":"ACTIVE"}]})");
        status.set("currentInstanceStatuses", Json::object({{"running", size}}));
        group->second.set("status", status);
        group->second.set("targetSize", size);
        break;
    }
    case Call::erase:
        groups.erase(group);
        break;
    default:
        break;
    }
    return {200, R"({"name":"op","status":"DONE"})"};
}

} // namespace rig
