/* The name under which FlexIO ships <string.h>. */
#pragma once

#include <string.h>
