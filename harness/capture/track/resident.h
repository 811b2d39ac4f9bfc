/* The fat binaries that lie in the program's own files. The runtime of CUDA 11 hands those to the
 * driver through a private entry point, so no callback shows them. */
#pragma once

#include "capture/track/tracker.h"

typedef LIST(struct image *) image_list;

/* The images of each loaded file that has the kernel's name in it. The list is in the arena. */
image_list resident_images(struct arena *arena, struct tracker *tracker, const char *symbol);
