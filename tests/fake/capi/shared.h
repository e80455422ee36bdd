#include <stdint.h>

struct pair { uint8_t tag; uint64_t weight; };
struct block { uint32_t words[10]; };
