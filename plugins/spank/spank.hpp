#pragma once

// The header declares the entry points outside its own extern "C".
extern "C" {
#include <slurm/spank.h>
}
