// A GPU or CPU VM that is in no group. One bulk insert creates all of a batch or none. Each VM has
// its host's name and the batch's mark, and is deleted by itself.
#pragma once

#include "gce/api/reservation.hpp"
#include "gce/backends/managed_resource.hpp"

namespace slices::gce {

class StandaloneVm final : public ManagedResource {
public:
    /// Google's limit for a project.
    static constexpr int most_bulk_inserts = 10;

    StandaloneVm(BackendContext& context, const CloudSlice& batch, const std::string& host,
                 const Result<std::string>& mark, std::vector<std::string> policy_paths);

    static ManagedResources order(BackendContext& context, const Order& order);
    static std::shared_ptr<ManagedResource> adopt(BackendContext& context, const CloudSlice& marked,
                                                  const std::string& mark, const Json& vm);

    void claim() override;

private:
    using Batch = std::vector<std::shared_ptr<StandaloneVm>>;

    static Async<> place(BackendContext& context, Order order, Batch batch);
    static Async<Result<>> insert_reserved(BackendContext& context, const Order& order,
                                           const Batch& batch, Json& failure);
    static Async<Result<>> insert_placed(BackendContext& context, const Order& order,
                                         const Batch& batch, ReservationTerms terms, Json& failure);
    static Async<Result<>> insert(BackendContext& context, const Order& order, const Batch& batch,
                                  const ReservationTerms& terms, Json& failure);
    static Async<> await_grant(BackendContext& context, Batch batch);
    static Mutation insertion_of(const Batch& batch);

    bool read(const Json& vm) override;
    void update_phase() override;
    void release() override;
    [[nodiscard]] bool is_being_deleted() const override { return status_ == "STOPPING"; }
    [[nodiscard]] bool has_hardware() const {
        return exists_ && (status_ == "STAGING" || status_ == "RUNNING");
    }

    std::vector<std::string> policy_paths_;
    std::string status_;
    bool is_batch_granted_ = false;
};

} // namespace slices::gce
