// Stands in for the ICD loader on RISC-V, for which Debian 12 has none. OCL_ICD_VENDORS names the
// library.

#include <CL/cl_icd.h>
#include <dlfcn.h>

static const cl_icd_dispatch *dispatch;

static cl_int load_driver(cl_uint count, cl_platform_id *platforms, cl_uint *found)
{
    void *library = dlopen(getenv("OCL_ICD_VENDORS"), RTLD_NOW);
    if (!library) {
        puts(dlerror());
        return CL_PLATFORM_NOT_FOUND_KHR;
    }
    void *(*find)(const char *) = dlsym(library, "clGetExtensionFunctionAddress");
    cl_int (*list)(cl_uint, cl_platform_id *, cl_uint *) = find("clIcdGetPlatformIDsKHR");
    cl_int code = list(count, platforms, found);
    dispatch = *(const cl_icd_dispatch **)platforms[0];
    return code;
}

#define clGetPlatformIDs load_driver
#define clBuildProgram dispatch->clBuildProgram
#define clCompileProgram dispatch->clCompileProgram
#define clCreateBuffer dispatch->clCreateBuffer
#define clCreateCommandQueue dispatch->clCreateCommandQueue
#define clCreateContext dispatch->clCreateContext
#define clCreateKernel dispatch->clCreateKernel
#define clCreateProgramWithBinary dispatch->clCreateProgramWithBinary
#define clCreateProgramWithSource dispatch->clCreateProgramWithSource
#define clEnqueueNDRangeKernel dispatch->clEnqueueNDRangeKernel
#define clEnqueueReadBuffer dispatch->clEnqueueReadBuffer
#define clGetDeviceIDs dispatch->clGetDeviceIDs
#define clGetDeviceInfo dispatch->clGetDeviceInfo
#define clGetProgramBuildInfo dispatch->clGetProgramBuildInfo
#define clLinkProgram dispatch->clLinkProgram
#define clSetKernelArg dispatch->clSetKernelArg
