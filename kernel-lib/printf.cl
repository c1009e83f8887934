// The device's half of printf. The compiler packs each call's arguments into a record, and the host
// formats the records after the launch. runtime/abi/src/printf describes the layout.

#include "primitives.h"

enum { RESERVED, ROOM, FIRST_RECORD };

int __crosscl_printf(const private uint *record, uint words)
{
    volatile global uint *buffer = (volatile global uint *)__crosscl_printf_buffer();
    uint room = buffer[ROOM];

    // Without this test, endless printing would wrap the count round.
    if (buffer[RESERVED] >= room)
        return -1;
    uint start = atomic_add(&buffer[RESERVED], words);
    if (start >= room)
        return -1;

    global uint *destination = (global uint *)buffer + FIRST_RECORD + start;
    if (words > room - start) {
        destination[0] = 0;
        return -1;
    }
    for (uint index = 0; index < words; index++)
        destination[index] = record[index];
    return 0;
}
