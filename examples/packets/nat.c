/* Source NAT for TCP and UDP over IPv4: the hosts of 10.0.0.0/8 share one public address.
 * Flow i gets the public port FIRST_PORT + i. Frames go back to the router that sent them. */
#include "port.h"

#define PUBLIC_ADDRESS 0xcb007101 /* 203.0.113.1 */
#define FIRST_PORT 40000
#define MAX_FLOWS 64

struct __attribute__((packed)) headers {
    uint8_t macs[12];
    uint16_t ethertype;
    uint8_t version_and_length, traffic_class;
    uint16_t length, id, fragment;
    uint8_t hops, protocol;
    uint16_t checksum;
    uint32_t source, target;
    uint16_t source_port, target_port;
};

struct flow {
    uint32_t address; /* big endian, as is the port */
    uint16_t port, protocol;
    uint32_t frames_out, frames_in;
};

struct nat {
    struct port port;
    uint32_t flow_count, dropped;
    struct flow flows[MAX_FLOWS];
};

static int translate_outgoing(struct nat *nat, struct headers *headers)
{
    struct flow *flow = nat->flows, *end = nat->flows + nat->flow_count;

    while (flow < end && (flow->address != headers->source || flow->port != headers->source_port ||
                          flow->protocol != headers->protocol))
        flow++;
    if (flow == end) {
        if (nat->flow_count == MAX_FLOWS)
            return 0;
        nat->flow_count++;
        *flow = (struct flow){headers->source, headers->source_port, headers->protocol, 0, 0};
    }
    flow->frames_out++;
    headers->source = cpu_to_be32(PUBLIC_ADDRESS);
    headers->source_port = cpu_to_be16(FIRST_PORT + (flow - nat->flows));
    return 1;
}

static int translate_incoming(struct nat *nat, struct headers *headers)
{
    uint32_t index = be16_to_cpu(headers->target_port) - FIRST_PORT;

    if (headers->target != cpu_to_be32(PUBLIC_ADDRESS) || index >= nat->flow_count ||
        nat->flows[index].protocol != headers->protocol)
        return 0;
    nat->flows[index].frames_in++;
    headers->target = nat->flows[index].address;
    headers->target_port = nat->flows[index].port;
    return 1;
}

/* It takes neither IP options nor fragments. */
static int translate(struct nat *nat, struct headers *headers)
{
    if (headers->ethertype != cpu_to_be16(0x0800) || headers->version_and_length != 0x45 ||
        be16_to_cpu(headers->fragment) & 0x3fff || (headers->protocol != 6 && headers->protocol != 17))
        return 0;
    if (be32_to_cpu(headers->source) >> 24 == 10)
        return translate_outgoing(nat, headers);
    return translate_incoming(nat, headers);
}

__dpa_global__ void run_nat(uint64_t argument)
{
    struct nat *nat = (struct nat *)argument;
    struct port *port = &nat->port;
    uint8_t *frame;
    uint32_t size;

    while ((frame = next_frame(port, &size)) != NULL) {
        /* The NIC works out the new checksums. */
        if (size >= sizeof(struct headers) && translate(nat, (struct headers *)frame))
            send_frame(port, start_reply(port, frame, size), size, FLEXIO_ETH_SEG_L3CS | FLEXIO_ETH_SEG_L4CS);
        else
            nat->dropped++;
        release_frame(port);
    }
    wait_for_frames(port);
}
