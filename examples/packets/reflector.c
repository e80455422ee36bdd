/* Sends each frame back to where it came from. */
#include "port.h"

__dpa_global__ void reflect(uint64_t argument)
{
    struct port *port = (struct port *)argument;
    uint8_t *frame;
    uint32_t size;

    while ((frame = next_frame(port, &size)) != NULL) {
        if (size)
            send_frame(port, start_reply(port, frame, size), size, 0);
        release_frame(port);
    }
    wait_for_frames(port);
}
