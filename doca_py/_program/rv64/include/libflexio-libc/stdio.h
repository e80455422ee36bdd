/* The name under which FlexIO ships <stdio.h>. */
#pragma once

#include <stdio.h>
