# The lab copies it to where the job's agent looks for NVIDIA's.
shared_module('lab-nvml', 'stand-ins/nvml.cpp')
