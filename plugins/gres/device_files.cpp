#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "gres/device_files.hpp"

namespace slices {

void DeviceFileList::assign(const std::vector<Chip>& chips) {
    clear();
    for (uint32_t chip = 0; chip < chips.size(); ++chip) {
        for (const std::string& path : chips[chip].device_files) {
            add(chip, path.c_str());
        }
    }
}

void DeviceFileList::clear() {
    FREE_NULL_LIST(list_);
}

void DeviceFileList::pack(buf_t* buffer) const {
    pack32(list_ ? static_cast<uint32_t>(list_count(list_)) : 0, buffer);
    if (!list_) {
        return;
    }
    const auto pack_one = [](void* item, void* destination) {
        const auto* device = static_cast<gres_device_t*>(item);
        pack32(static_cast<uint32_t>(device->index), static_cast<buf_t*>(destination));
        packstr(device->path, static_cast<buf_t*>(destination));
        return 0;
    };
    list_for_each(list_, pack_one, buffer);
}

bool DeviceFileList::unpack(buf_t* buffer) {
    clear();
    uint32_t count = 0;
    if (unpack32(&count, buffer) != SLURM_SUCCESS) {
        return false;
    }
    for (; count > 0; --count) {
        uint32_t chip = 0;
        char* path = nullptr;
        uint32_t size = 0;
        if (unpack32(&chip, buffer) != SLURM_SUCCESS ||
            unpackmem_ptr(&path, &size, buffer) != SLURM_SUCCESS) {
            return false;
        }
        add(chip, path);
    }
    return true;
}

void DeviceFileList::add(uint32_t chip, const char* path) {
    struct stat status{};
    if (stat(path, &status) != 0) {
        error("gres/tpu: chip %u has lost its device file %s: %m", chip, path);
        return;
    }
    if (!list_) {
        list_ = list_create(destroy_gres_device);
    }
    auto* device = static_cast<gres_device_t*>(xmalloc(sizeof(gres_device_t)));
    *device = {
        .index = static_cast<int>(chip),
        .dev_desc = {major(status.st_rdev), minor(status.st_rdev), DEV_TYPE_CHAR},
        .dev_num = static_cast<int>(chip),
        .path = xstrdup(path),
    };
    list_append(list_, device);
}

} // namespace slices
