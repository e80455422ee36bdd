/* The name under which FlexIO ships <stdlib.h>. */
#pragma once

#include <stdlib.h>
