#include "bind/start.h"
#include "compile/nvrtc.h"

#include <string.h>

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], NVRTC_COMMAND) == 0)
        return nvrtc_main(argc - 2, argv + 2);
    return bind_main(argc, argv);
}
