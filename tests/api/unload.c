/* Loads the library named in the argument as an ICD loader does, and unloads it with work pending. */
#include "check.h"
#include <CL/cl_icd.h>
#include <dlfcn.h>

enum { BYTES = 4 << 20 };

int main(int argc, char **argv) {
    void *library = dlopen(argv[argc - 1], RTLD_NOW);
    cl_api_clGetPlatformIDs get_platforms = dlsym(library, "clIcdGetPlatformIDsKHR");
    cl_platform_id platform;
    cl_device_id device;
    get_platforms(1, &platform, NULL);
    cl_icd_dispatch *cl = *(cl_icd_dispatch **)platform;
    cl->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context own_context = cl->clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue own_queue = cl->clCreateCommandQueue(own_context, device, 0, NULL);
    cl_mem buffer = cl->clCreateBuffer(own_context, 0, BYTES, NULL, NULL);

    cl_int failure = CL_SUCCESS;
    for (int i = 0; i < 200; i++)
        failure |= cl->clEnqueueFillBuffer(own_queue, buffer, &i, sizeof i, 0, BYTES, ALONE);
    failure |= cl->clFlush(own_queue);
    dlclose(library);
    usleep(2000);
    return failure != CL_SUCCESS;
}
