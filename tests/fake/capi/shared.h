#include <stdint.h>

struct pair { uint8_t tag; uint64_t weight; };
struct block { uint32_t words[10]; };
struct place { uint32_t window, lkey; uint64_t address; };
