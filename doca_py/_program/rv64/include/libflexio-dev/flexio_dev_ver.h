/* Version numbers of the FlexIO device library. */
#pragma once

#define FLEXIO_DEV_VER(major, minor, patch) ((major) << 24 | (minor) << 16 | (patch))
#define FLEXIO_DEV_VER_LATEST 0xffffffff
