# OpenCL cannot copy a struct out of constant memory, as Metal can, nor pass a reference to a kernel.
s/constant Params& params/device const Params* params/
s/params\.serial/params->serial/
s/body\(call, params\)/body(call, *params)/
